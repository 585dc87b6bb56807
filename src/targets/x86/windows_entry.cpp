#include "targets/x86/windows_entry.hpp"

#include "targets/x86/assembler.hpp"
#include "targets/x86/conventions.hpp"

namespace tepui::x86 {

std::vector<uint8_t> with_windows_entry(std::span<const uint8_t> code) {
  using enum Mnemonic;
  // Beyond what System V keeps, a function must keep rsi, rdi, and xmm6 to xmm15.
  constexpr unsigned kFirstKept = 6, kKeptCount = 10;
  constexpr int64_t kSavedBytes = kKeptCount * kXmmBytes + kPointerBytes;  // This aligns the stack for the call.
  constexpr Argument kStack = general(4, kPointerBytes);
  const auto kept = [](unsigned index) { return ymm(kFirstKept + index).sized(kXmmBytes); };
  const auto saved = [&](unsigned index) { return at(kStack, int64_t{index} * kXmmBytes, kXmmBytes); };

  Assembler entry(false);
  const Label body = entry.add_label();
  entry.emit(push, rsi);
  entry.emit(push, rdi);
  entry.emit(sub, kStack, immediate(kSavedBytes));
  for (unsigned index = 0; index < kKeptCount; ++index) entry.emit(vmovups, saved(index), kept(index));

  entry.emit(mov, rdi, rcx);
  entry.emit(mov, rsi, rdx);
  entry.emit(mov, rdx, r8);
  entry.emit(mov, rcx, r9);
  entry.call(body);

  for (unsigned index = 0; index < kKeptCount; ++index) entry.emit(vmovups, kept(index), saved(index));
  entry.emit(add, kStack, immediate(kSavedBytes));
  entry.emit(pop, rdi);
  entry.emit(pop, rsi);
  entry.emit(ret);
  entry.align(kCacheLineBytes);
  entry.bind(body);

  std::vector<uint8_t> bytes = entry.take_bytes();
  bytes.insert(bytes.end(), code.begin(), code.end());
  return bytes;
}

}  // namespace tepui::x86
