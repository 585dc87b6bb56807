#include "wave/entry_point.hpp"

#include <algorithm>

#include "support/limits.hpp"

namespace tepui::wave {
using ir::Op;

void check_entry_point(const ir::Module& module, spv::ExecutionModel stage) {
  for (const ir::Inst& inst : module.preamble) {
    if (inst.op == Op::EntryPoint && spv::ExecutionModel(inst.literal(0)) != stage)
      fail("this target does not support {} shaders", name_of(ir::OperandKind::ExecutionModel, inst.literal(0)));
  }
  if (module.functions.size() != 1) fail("the module has no entry point");
  if (module.float_mode == ir::FloatMode::Opaque)
    fail("this target does not support the execution modes RoundingModeRTZ and DenormFlushToZero");
}

std::array<uint32_t, 3> workgroup_size(const ir::Module& module) {
  std::array<uint32_t, 3> size = {1, 1, 1};
  const auto take = [&](ir::Values constants) {
    for (size_t axis = 0; axis < std::min<size_t>(constants.size(), 3); ++axis)
      size[axis] = static_cast<uint32_t>(module.scalar_bits(constants[axis]).value_or(0));
  };
  for (const ir::Inst& inst : module.preamble) {
    if (inst.op != Op::ExecutionMode && inst.op != Op::ExecutionModeId) continue;
    const auto mode = spv::ExecutionMode(inst.literal(0));
    if (mode == spv::ExecutionMode::LocalSize) std::ranges::copy(inst.literals().subspan(1, 3), size.begin());
    if (mode == spv::ExecutionMode::LocalSizeId) take(inst.operands().subspan(1));
  }
  for (const ir::Inst& inst : module.globals) {
    if (inst.op != Op::ConstantComposite || !inst.notes) continue;
    const auto built_in = module.decoration(inst, spv::Decoration::BuiltIn);
    if (built_in && spv::BuiltIn(built_in->front()) == spv::BuiltIn::WorkgroupSize) take(inst.operands());
  }
  const uint64_t invocations = std::min(uint64_t{size[0]} * size[1], uint64_t{limits::kInvocations} + 1) * size[2];
  if (invocations == 0 || invocations > limits::kInvocations)
    fail("the workgroup size is {}x{}x{}; it must total from 1 to the limit of {}", size[0], size[1], size[2],
         limits::kInvocations);
  return size;
}

bool has_square_quads(const ir::Module& module) {
  return std::ranges::any_of(module.preamble, [](const ir::Inst& inst) {
    return inst.op == Op::ExecutionMode &&
           spv::ExecutionMode(inst.literal(0)) == spv::ExecutionMode::DerivativeGroupQuadsNV;
  });
}

}  // namespace tepui::wave
