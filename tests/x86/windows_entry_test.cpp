#include "targets/x86/windows_entry.hpp"

#include <gtest/gtest.h>

#include <array>
#include <numeric>

#include "runtime/host/pages.hpp"
#include "support/system/platform.hpp"
#include "targets/x86/conventions.hpp"

namespace tepui::x86 {
namespace {

using enum Mnemonic;

/// The places of registers in a record, in words of 64 bits. xmm6 to xmm15 come first, with two each.
enum Recorded : uint8_t { kRsi = 20, kRdi, kFirstParameter, kSecondParameter, kThirdParameter, kRecordWords };
using Record = std::array<uint64_t, kRecordWords>;

Argument in_record(Argument record, size_t word, uint8_t bytes = kPointerBytes) {
  return at(record, static_cast<int64_t>(word * sizeof(uint64_t)), bytes);
}

/// Records its first three parameters where the fourth points, and changes all that System V lets it.
std::vector<uint8_t> wasteful_function() {
  Assembler code(false);
  code.emit(mov, in_record(rcx, kFirstParameter), rdi);
  code.emit(mov, in_record(rcx, kSecondParameter), rsi);
  code.emit(mov, in_record(rcx, kThirdParameter), rdx);
  for (const Argument changed : {rsi, rdi}) code.emit(xor_, changed, changed);
  for (unsigned number = 0; number < 16; ++number) code.emit(vpxor, ymm(number), ymm(number), ymm(number));
  code.emit(ret);
  return code.take_bytes();
}

/// A System V function of two records. It loads registers from the first, calls `callee` as Windows would, and stores
/// them in the second.
std::vector<uint8_t> windows_caller_of(std::span<const uint8_t> callee) {
  Assembler code(false);
  const Label end = code.add_label();
  code.emit(push, rbx);
  code.emit(mov, rbx, rsi);
  for (size_t word = 0; word < kRsi; word += 2)
    code.emit(vmovups, ymm(6 + word / 2).sized(kXmmBytes), in_record(rdi, word, kXmmBytes));
  code.emit(mov, rcx, in_record(rdi, kFirstParameter));
  code.emit(mov, rdx, in_record(rdi, kSecondParameter));
  code.emit(mov, r8, in_record(rdi, kThirdParameter));
  code.emit(mov, r9, rbx);
  code.emit(mov, rsi, in_record(rdi, kRsi));
  code.emit(mov, rdi, in_record(rdi, kRdi));
  code.call(end);
  for (size_t word = 0; word < kRsi; word += 2)
    code.emit(vmovups, in_record(rbx, word, kXmmBytes), ymm(6 + word / 2).sized(kXmmBytes));
  code.emit(mov, in_record(rbx, kRsi), rsi);
  code.emit(mov, in_record(rbx, kRdi), rdi);
  code.emit(pop, rbx);
  code.emit(vzeroupper);
  code.emit(ret);
  code.align(kYmmBytes);
  code.bind(end);
  std::vector<uint8_t> bytes = code.take_bytes();
  bytes.insert(bytes.end(), callee.begin(), callee.end());
  return bytes;
}

TEPUI_CALLS_GENERATED_CODE Record after_calling(std::span<const uint8_t> callee, const Record& before) {
  const std::vector<uint8_t> caller = windows_caller_of(callee);
  const auto pages = runtime::host::Pages::executable(kIsWindows ? with_windows_entry(caller) : caller);
  Record after = {};
  reinterpret_cast<void (*)(const Record*, Record*)>(pages.data())(&before, &after);
  return after;
}

TEST(WindowsEntry, PassesTheParametersAndKeepsTheCallersRegisters) {
  Record before = {};
  std::iota(before.begin(), before.end(), uint64_t{1} << 60);
  EXPECT_EQ(after_calling(with_windows_entry(wasteful_function()), before), before);
}

}  // namespace
}  // namespace tepui::x86
