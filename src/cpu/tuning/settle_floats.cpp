// A product is fused with its sum if nothing else uses it. Later passes change who uses what, so the choice is made
// once, and kept in the instructions' flags. Those count in value numbering, so no pass can mix the two kinds. Linear.
#include <algorithm>

#include "cpu/tuning/tune.hpp"
#include "ir/effects.hpp"

namespace tepui::cpu {

void settle_floats(ir::Module& module, ir::Code& code) {
  using ir::Op;
  std::vector<uint8_t> uses(code.size());
  for (const ir::Inst& inst : code)
    for (const ir::Value operand : inst.operands())
      if (operand.is_local() && uses[operand.index()] < 2) ++uses[operand.index()];

  const auto may_fuse = [&](ir::Value operand) {
    return operand.is_local() && code[operand].op == Op::FMul && uses[operand.index()] == 1 &&
           ir::may_contract(module, code[operand]);
  };
  std::vector<bool> is_fused(code.size());
  for (const ir::Value at : code.positions()) {
    const ir::Inst& sum = code[at];
    const bool adds_floats = (sum.op == Op::FAdd || sum.op == Op::FSub) && module.shape(sum.type).bits == 32;
    if (!adds_floats || !ir::may_contract(module, sum)) continue;
    // Of two products the later is fused, so that the sum need not wait for it.
    const ir::Value product = sum.operand(may_fuse(sum.operand(1)) ? 1 : 0);
    if (may_fuse(product)) is_fused[at.index()] = is_fused[product.index()] = true;
  }

  for (const ir::Value at : code.positions()) {
    ir::Inst& inst = code[at];
    const bool could_be_fused = inst.op == Op::FAdd || inst.op == Op::FSub || inst.op == Op::FMul;
    if (could_be_fused && !is_fused[at.index()]) inst.flags = inst.flags | ir::Flags::NoContraction;
  }
  module.float_mode = ir::FloatMode::Opaque;
}

}  // namespace tepui::cpu
