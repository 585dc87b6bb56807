// An interpolation takes a pointer to an input, and an atomic on an image a pointer to its descriptor. HLSL gives them
// a pointer to a variable that holds a copy. This pass loads the copy on the spot, so that the variable can be promoted
// and each use sees what it held then. An interpolation takes the value itself, which `interpolants` later traces to
// its input. An image goes into a variable that is assigned only there, which `copies` replaces by the descriptor.
// Linear.
#include <algorithm>

#include "ir/memory.hpp"
#include "ir/rewriter.hpp"
#include "passes/legality.hpp"
#include "passes/passes.hpp"

namespace tepui::passes {

bool load_copied_operands(ir::Module& module, ir::Code& code, const CostModel& /*costs*/) {
  using ir::Op;
  const auto takes_a_copy = [&](const ir::Inst& inst) {
    if (inst.op != Op::ImageTexelPointer && !is_interpolation(inst.op)) return false;
    const ir::Type type = ir::definition(module, code, inst.operand(0)).type;
    return module.pointee(type) && ir::is_private(module.storage_class(type));
  };
  if (std::ranges::none_of(code, takes_a_copy)) return false;

  ir::Builder builder(module, ir::Builder::Mode::Verbatim, code.size());
  ir::Rewriter rewriter(code, builder);
  while (const ir::Value at = rewriter.next()) {
    const ir::Inst& inst = code[at];
    if (!takes_a_copy(inst)) {
      rewriter.copy(at);
      continue;
    }
    const ir::Values mapped = rewriter.map(inst.operands());
    std::vector<ir::Value> operands(mapped.begin(), mapped.end());
    const ir::Type type = module.pointee(builder.type_of(operands[0]));
    const ir::Value value = builder.emit(Op::Load, type, {operands[0]});
    operands[0] = value;
    if (inst.op == Op::ImageTexelPointer) {
      constexpr auto kLocal = spv::StorageClass::Function;
      operands[0] = builder.emit(Op::Variable, module.pointer_type(kLocal, type), {}, {static_cast<uint32_t>(kLocal)});
      builder.emit(Op::Store, {}, {operands[0], value});
    }
    rewriter.bind(at, builder.emit({inst.op, inst.type, operands, inst.literals(), inst.flags}, inst.notes));
  }
  code = builder.finish();
  return true;
}

}  // namespace tepui::passes
