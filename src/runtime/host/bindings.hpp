// The arguments of one dispatch on the CPU. They borrow their buffers, which must outlive the dispatch.
#pragma once

#include <span>
#include <vector>

#include "cpu/kernel.hpp"
#include "runtime/job.hpp"

namespace tepui::runtime::host {

class Bindings {
 public:
  /// At first every buffer is empty, and the push constants are zero.
  explicit Bindings(const wave::Interface& interface);

  /// Does nothing if the code has no buffer there.
  void bind(BindPoint bind_point, std::span<std::byte> bytes);
  /// Returns the device address by which the code reaches these bytes, and no others.
  uint64_t give_address(std::span<std::byte> bytes);

  /// These three are valid until the next give_address().
  cpu::Arguments& arguments() { return *reinterpret_cast<cpu::Arguments*>(storage_.data()); }
  std::span<std::byte> push_constants() { return arguments().push_constants; }
  std::span<const cpu::BufferEntry> arguments_and_table() const { return storage_; }

 private:
  const wave::Interface& interface_;
  std::vector<cpu::BufferEntry> storage_;  ///< The Arguments, and after them the buffer table.
};

}  // namespace tepui::runtime::host
