// Takes each resource straight from its descriptor. Promoting HLSL's variables leaves two detours: an element is
// extracted from an array of resources that was loaded whole, or an image is copied to a type of another format.
// The builder also finds where a combined image is paired with its own sampler. Linear.
#include <algorithm>

#include "ir/memory.hpp"
#include "ir/retype.hpp"
#include "ir/rewriter.hpp"
#include "legalize/for_spirv.hpp"

namespace tepui::legalize {

bool load_resources_directly(ir::Module& module, ir::Code& code, const passes::CostModel& /*costs*/) {
  using ir::Op;
  const auto is_detour = [&](const ir::Inst& inst) {
    if (inst.op == Op::CopyLogical) return module.shape(inst.type).is_handle;
    if (inst.op != Op::CompositeExtract || !module.shape(inst.type).holds_handle) return false;
    const ir::Inst& whole = ir::definition(module, code, inst.operand(0));
    return whole.op == Op::Load && module.storage_class(ir::definition(module, code, whole.operand(0)).type) ==
                                       spv::StorageClass::UniformConstant;
  };
  const auto pairs_a_combined_image = [&](const ir::Inst& inst) {
    return inst.op == Op::SampledImage && ir::definition(module, code, inst.operand(0)).op == Op::Image;
  };
  if (std::ranges::none_of(code, is_detour) && std::ranges::none_of(code, pairs_a_combined_image)) return false;

  ir::Builder builder(module, ir::Builder::Mode::Simplify, code.size());
  ir::Rewriter rewriter(code, builder);
  while (const ir::Value at = rewriter.next()) {
    const ir::Inst& inst = code[at];
    if (is(inst.op, ir::Trait::Control)) {
      rewriter.copy(at);
    } else if (!is_detour(inst)) {
      const ir::Expression copy{inst.op, inst.type, rewriter.map(inst.operands()), inst.literals(), inst.flags};
      rewriter.bind(at, ir::emit_retyped(builder, copy, inst.notes));
    } else if (inst.op == Op::CopyLogical) {
      rewriter.bind(at, rewriter.map(inst.operand(0)));
    } else {
      const ir::Inst& whole = code[inst.operand(0)];
      const ir::Flags flags = (inst.flags | whole.flags) & ir::Flags::NonUniform;
      std::vector<ir::Value> chain{rewriter.map(whole.operand(0))};
      for (const uint32_t index : inst.literals()) chain.push_back(module.uint_constant(index));
      rewriter.bind(at, builder.emit(Op::Load, inst.type, {builder.access_chain(chain, flags)}, {}, flags));
    }
  }
  code = builder.finish();
  return true;
}

}  // namespace tepui::legalize
