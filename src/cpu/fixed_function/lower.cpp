#include "cpu/fixed_function/lower.hpp"

#include <algorithm>

#include "cpu/fixed_function/passes.hpp"

namespace tepui::cpu {
namespace {

bool is_fragment(const ir::Module& module) {
  return std::ranges::any_of(module.preamble, [](const ir::Inst& inst) {
    return inst.op == ir::Op::EntryPoint && spv::ExecutionModel(inst.literal(0)) == spv::ExecutionModel::Fragment;
  });
}

bool has_images(const ir::Module& module) {
  return std::ranges::any_of(module.globals, [](const ir::Inst& inst) { return inst.op == ir::Op::TypeImage; });
}

}  // namespace

bool needs_graphics_lowering(const ir::Module& module) {
  return is_fragment(module) || has_images(module) || graphics::prints(module);
}

GraphicsBindings lower_graphics(ir::Module& module, const KnownDescriptors& known, bool marks_precision,
                                uint32_t input_reach) {
  TEPUI_ASSERT(module.functions.size() == 1);
  for (const ir::Inst& global : module.globals)
    if (const auto set = module.decoration(global, spv::Decoration::DescriptorSet);
        set && set->front() == graphics::kReservedSet)
      fail("descriptor set {} is reserved", graphics::kReservedSet);

  GraphicsBindings bindings{.is_fragment = is_fragment(module)};
  if (graphics::prints(module)) bindings.printing = graphics::lower_printing(module);
  if (has_images(module)) bindings.images = lower_images(module, known, marks_precision);
  // Last, since the others leave it derivatives to lower, and stores to keep helper lanes from making.
  if (bindings.is_fragment) lower_fragment_stage(module, input_reach);
  return bindings;
}

}  // namespace tepui::cpu
