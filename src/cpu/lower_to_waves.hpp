// What a CPU adds to the lowering to wave code (wave/lowering.hpp). The interpreter of `tepui verify` adds the same.
#pragma once

#include "cpu/environment.hpp"
#include "cpu/faults.hpp"
#include "wave/lowering.hpp"

namespace tepui::cpu {

struct WaveShader {
  wave::Interface interface;
  std::vector<CheckedSite> checked_sites;
};

/// Replaces the code of a compute shader's entry point.
WaveShader lower_to_waves(ir::Module& module, wave::Layout layout, const Environment& environment = {});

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
