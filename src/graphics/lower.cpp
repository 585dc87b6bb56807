#include "graphics/lower.hpp"

#include <algorithm>

#include "graphics/context.hpp"

namespace tepui::graphics {
namespace {

bool is_fragment(const ir::Module& module) {
  return std::ranges::any_of(module.preamble, [](const ir::Inst& inst) {
    return inst.op == ir::Op::EntryPoint && spv::ExecutionModel(inst.literal(0)) == spv::ExecutionModel::Fragment;
  });
}

bool has_images(const ir::Module& module) {
  return std::ranges::any_of(module.globals, [](const ir::Inst& inst) { return inst.op == ir::Op::TypeImage; });
}

bool prints(const ir::Module& module) {
  return std::ranges::any_of(module.functions.front().code,
                             [&](const ir::Inst& inst) { return is_printing(module, inst); });
}

}  // namespace

bool needs_lowering(const ir::Module& module) { return is_fragment(module) || has_images(module) || prints(module); }

Bindings lower(ir::Module& module, const KnownDescriptors& known, bool marks_precision, uint32_t input_reach) {
  TEPUI_ASSERT(module.functions.size() == 1);
  for (const ir::Inst& global : module.globals)
    if (const auto set = module.decoration(global, spv::Decoration::DescriptorSet); set && set->front() == kReservedSet)
      fail("descriptor set {} is reserved", kReservedSet);

  Bindings bindings{.is_fragment = is_fragment(module)};
  if (prints(module)) lower_printing(module, bindings);
  if (has_images(module)) lower_images(module, known, marks_precision, bindings);
  // Last, since the others leave it derivatives to lower, and stores to keep helper lanes from making.
  if (bindings.is_fragment) lower_fragment_stage(module, input_reach);
  return bindings;
}

}  // namespace tepui::graphics
