// What a CPU adds to the lowering to wave code (wave/lowering.hpp). The interpreter of `tepui verify` adds the same.
#pragma once

#include "wave/lowering.hpp"

namespace tepui::cpu {

/// Replaces the code of a compute shader's entry point.
wave::Interface lower_to_waves(ir::Module& module, const wave::Layout& layout);

/// Sends each device address through the table that cpu/address_table.hpp describes.
class CheckedAddressing final : public wave::Addressing {
 public:
  explicit CheckedAddressing(wave::Context& context) : context_(context) {}

  wave::Pointer pointer_at(wave::Scalar address, ir::Type pointee) override;
  wave::Pointer resolve(const wave::Pointer& pointer) override;

 private:
  wave::Context& context_;
};

/// What wave::Visitor::enter() does on a CPU: the lanes past the workgroup's size leave, and the variables are set up.
void enter_workgroup(wave::Context& context, wave::Lowering& lowering);

}  // namespace tepui::cpu
