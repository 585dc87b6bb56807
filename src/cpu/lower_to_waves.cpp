#include "cpu/lower_to_waves.hpp"

#include "cpu/access_checks.hpp"
#include "cpu/address_table.hpp"
#include "wave/built_ins.hpp"
#include "wave/entry_point.hpp"

namespace tepui::cpu {
namespace {

/// The high word of an address takes the place of a buffer, so only the low word has arithmetic done on it.
class RealAddressing final : public wave::Addressing {
 public:
  explicit RealAddressing(wave::Interface& interface) : interface_(interface) {}

  wave::Pointer pointer_at(wave::Scalar address, ir::Type pointee) override {
    if (region_ == 0) {
      region_ = static_cast<uint32_t>(interface_.regions.size());
      interface_.regions.push_back({.space = wave::Space::Window});
    }
    return {.pointee = pointee, .region = region_, .buffer = high(address), .offset = low(address)};
  }

 private:
  wave::Interface& interface_;
  uint32_t region_ = 0;
};

class WaveLowering final : public wave::Visitor {
 public:
  WaveLowering(wave::Context& context, const Environment& environment)
      : context_(context),
        is_checked_(environment.is_checked),
        table_addresses_(context),
        real_addresses_(context.interface),
        checks_(context),
        common_(context, {.visitor = *this,
                          .addressing = addressing_for(environment),
                          .accesses = is_checked_ ? &checks_ : nullptr}) {}

  WaveShader run() { return {.interface = common_.run(), .checked_sites = checks_.take_sites()}; }

 private:
  wave::Addressing& addressing_for(const Environment& environment) {
    if (environment.has_real_addresses) return real_addresses_;
    return table_addresses_;
  }

  void enter() override {
    if (is_checked_) checks_.start(common_.control_flow());
    enter_workgroup(context_, common_);
  }
  wave::Pointer declare(ir::Value variable) override { return common_.declare(variable); }
  ir::Value control(ir::Value at) override { return common_.control_flow().lower(at); }
  wave::Parts instruction(ir::Value at) override {
    if (is_checked_) checks_.before(at);
    return common_.instruction(at);
  }

  wave::Context& context_;
  const bool is_checked_;
  CheckedAddressing table_addresses_;
  RealAddressing real_addresses_;
  AccessChecks checks_;
  wave::Lowering common_;
};

}  // namespace

WaveShader lower_to_waves(ir::Module& module, wave::Layout layout, const Environment& environment) {
  wave::check_entry_point(module, spv::ExecutionModel::GLCompute);
  layout.find_buffers = environment.find_buffers;
  // In planes, an index past the end of an array would reach the next plane, and pass the check.
  if (environment.is_checked) layout.shared_in_planes = false;
  wave::Context context(module, layout);
  return WaveLowering(context, environment).run();
}

wave::Pointer CheckedAddressing::pointer_at(wave::Scalar address, ir::Type pointee) {
  return {.pointee = pointee, .buffer = high(address), .offset = low(address)};
}

wave::Pointer CheckedAddressing::resolve(const wave::Pointer& pointer) {
  const wave::Scalar number = pointer.buffer;
  const wave::Scalar is_bad = number > wave::system_value(context_.scalars, kAddressCount);
  wave::Pointer resolved = pointer;
  resolved.buffer = select(is_bad, number.like(0), number) + empty_entry(context_.interface);
  return resolved;
}

void enter_workgroup(wave::Context& context, wave::Lowering& lowering) {
  const uint32_t invocations = context.interface.invocations();
  if (invocations % context.lanes.count() != 0) {
    const wave::Scalar exists = wave::lane_in_workgroup(context) < invocations;
    wave::emit_if(~exists, [&] { lowering.control_flow().exit_body(); });
  }
  lowering.declare_globals();
  if (lowering.regions().shared_starts_as_zero())
    lowering.memory().zero_shared_memory(wave::local_invocation_index(context));
}

}  // namespace tepui::cpu
