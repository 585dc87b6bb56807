// Turns an image instruction's Offset into a ConstOffset where its value has become a constant, since Vulkan allows
// Offset only in gathers. A vector of specialization constants becomes one such constant. Works in place, and is
// linear.
#include <algorithm>

#include "legalize/for_spirv.hpp"
#include "passes/legality.hpp"

namespace tepui::legalize {

bool fix_texel_offsets(ir::Module& module, ir::Code& code, const passes::CostModel& /*costs*/) {
  constexpr auto kOffset = static_cast<uint32_t>(spv::ImageOperandsMask::Offset);
  constexpr auto kConstOffset = static_cast<uint32_t>(spv::ImageOperandsMask::ConstOffset);
  bool changed = false;
  for (ir::Inst& inst : code) {
    if (!passes::has_image_operands(inst.op)) continue;
    const std::optional<size_t> position = passes::offset_operand(inst);
    if (!position) continue;
    uint32_t& mask = inst.literals()[0];
    if ((mask & kOffset) != 0 && passes::is_gather(inst.op)) continue;
    ir::Value& offset = inst.operands()[*position];
    if (module.is_undef(offset)) offset = module.null_constant(module[offset].type);
    if (offset.is_local()) {
      const ir::Inst& vector = code[offset];
      if (vector.op != ir::Op::CompositeConstruct || vector.operand_count != module.element_count(vector.type) ||
          !std::ranges::all_of(vector.operands(), &ir::Value::is_global))
        continue;
      const bool is_fixed =
          std::ranges::all_of(vector.operands(), [&](ir::Value element) { return module.is_constant(element); });
      offset = module.intern(
          {is_fixed ? ir::Op::ConstantComposite : ir::Op::SpecConstantComposite, vector.type, vector.operands()});
      changed = true;
    }
    if ((mask & kOffset) != 0) mask ^= kOffset | kConstOffset;
  }
  return changed;
}

}  // namespace tepui::legalize
