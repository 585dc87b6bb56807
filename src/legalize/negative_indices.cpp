// Makes a negative constant index of an access chain unsigned, since SPIR-V forbids the first and means the same by the
// second. Unrolling leaves such an index in code that does not run. Works in place, and is linear.
#include "ir/memory.hpp"
#include "ir/numbers.hpp"
#include "legalize/for_spirv.hpp"

namespace tepui::legalize {

bool unsign_negative_indices(ir::Module& module, ir::Code& code, const passes::CostModel& /*costs*/) {
  bool changed = false;
  for (ir::Inst& inst : code) {
    if (!ir::is_access_chain(inst.op)) continue;
    for (ir::Value& index : inst.operands().subspan(1)) {
      const std::optional<uint64_t> bits = module.scalar_bits(index);
      if (!bits) continue;
      const ir::Shape shape = module.shape(module[index].type);
      if (!shape.is_signed || ir::sign_extend(*bits, shape.bits) >= 0) continue;
      index = module.constant(module.int_type(shape.bits), *bits);
      changed = true;
    }
  }
  return changed;
}

}  // namespace tepui::legalize
