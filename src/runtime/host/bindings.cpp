#include "runtime/host/bindings.hpp"

#include "cpu/address_table.hpp"
#include "support/error.hpp"

namespace tepui::runtime::host {
namespace {

cpu::BufferEntry entry_for(std::span<std::byte> bytes) {
  if (bytes.size() > cpu::kMaxBufferBytes)
    fail("a buffer has {} bytes, and the CPU's limit is {}", bytes.size(), cpu::kMaxBufferBytes);
  return {bytes.data(), bytes.size()};
}

}  // namespace

Bindings::Bindings(const wave::Interface& interface)
    : interface_(interface), storage_(cpu::kEntriesBeforeTable + cpu::first_address_entry(interface)) {
  new (storage_.data()) cpu::Arguments;
}

void Bindings::bind(BindPoint bind_point, std::span<std::byte> bytes) {
  for (const wave::BufferBinding& binding : interface_.buffers)
    if (bind_point.set == binding.set && bind_point.binding == binding.binding && bind_point.element < binding.count)
      storage_[cpu::kEntriesBeforeTable + binding.first + bind_point.element] = entry_for(bytes);
}

uint64_t Bindings::give_address(std::span<std::byte> bytes) {
  storage_.push_back(entry_for(bytes));
  return cpu::device_address(++arguments().address_count);
}

}  // namespace tepui::runtime::host
