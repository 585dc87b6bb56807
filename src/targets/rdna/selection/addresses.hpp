// Divides the address of an access between the registers and the immediate of its instruction. The hardware checks the
// range of buffers and of shared memory. It does not check scratch or the push constants, so those offsets are clamped.
#pragma once

#include "targets/rdna/selection/arguments.hpp"

namespace tepui::rdna::selection {

class Addresses {
 public:
  Addresses(const Survey& survey, Writer& writer, Values& values, Arguments& arguments)
      : survey_(survey), writer_(writer), values_(values), arguments_(arguments) {}

  /// Appends what computes the address. `largest_immediate` is the instruction's limit: its bits are those that the
  /// immediate may have.
  Address of(const Inst& access, uint32_t largest_immediate);

 private:
  Source fixed_base(const Inst& access);
  Address clamped(const Inst& access, Source base, uint32_t largest_immediate);
  Address with_device_address(Value pointer, Address relative, bool has_only_immediate);
  uint32_t assured_immediate(const Inst& access, uint32_t largest_immediate) const;
  Source add_to_offset(Value offset, uint32_t addend, uint8_t bank);

  const Survey& survey_;
  Writer& writer_;
  Values& values_;
  Arguments& arguments_;
};

}  // namespace tepui::rdna::selection
