#include "cpu/lower_to_waves.hpp"

#include "cpu/address_table.hpp"
#include "wave/built_ins.hpp"
#include "wave/entry_point.hpp"

namespace tepui::cpu {
namespace {

class WaveLowering final : public wave::Visitor {
 public:
  explicit WaveLowering(wave::Context& context)
      : context_(context), addressing_(context), common_(context, {.visitor = *this, .addressing = addressing_}) {}

  wave::Interface run() { return common_.run(); }

 private:
  void enter() override { enter_workgroup(context_, common_); }
  wave::Pointer declare(ir::Value variable) override { return common_.declare(variable); }
  ir::Value control(ir::Value at) override { return common_.control_flow().lower(at); }
  wave::Parts instruction(ir::Value at) override { return common_.instruction(at); }

  wave::Context& context_;
  CheckedAddressing addressing_;
  wave::Lowering common_;
};

}  // namespace

wave::Interface lower_to_waves(ir::Module& module, const wave::Layout& layout) {
  wave::check_entry_point(module, spv::ExecutionModel::GLCompute);
  wave::Context context(module, layout);
  return WaveLowering(context).run();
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
