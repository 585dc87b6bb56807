#include "cpu/fixed_function/lower.hpp"

#include <algorithm>
#include <bit>

#include "analyses/call_graph.hpp"
#include "cpu/fixed_function/passes.hpp"

namespace tepui::cpu {
namespace {

bool has_images(const ir::Module& module) {
  return std::ranges::any_of(module.globals, [](const ir::Inst& inst) { return inst.op == ir::Op::TypeImage; });
}

}  // namespace

KnownWords KnownWords::all_of(const graphics::Descriptor& descriptor) {
  KnownWords words = {.values = std::bit_cast<decltype(values)>(descriptor)};
  words.is_known.set();
  return words;
}

bool needs_graphics_lowering(const ir::Module& module) {
  return analyses::is_fragment_shader(module) || has_images(module) || graphics::prints(module);
}

GraphicsBindings lower_graphics(ir::Module& module, const GraphicsOptions& options) {
  TEPUI_ASSERT(module.functions.size() == 1);
  for (const ir::Inst& global : module.globals)
    if (const auto set = module.decoration(global, spv::Decoration::DescriptorSet);
        set && set->front() == graphics::kReservedSet)
      fail("descriptor set {} is reserved", graphics::kReservedSet);

  GraphicsBindings bindings{.is_fragment = !options.lower_stage && analyses::is_fragment_shader(module)};
  if (graphics::prints(module)) bindings.printing = graphics::lower_printing(module);
  if (has_images(module)) bindings.images = lower_images(module, options);
  // Last, since the others leave it derivatives to lower, and stores to keep helper lanes from making.
  if (options.lower_stage)
    options.lower_stage(module);
  else if (bindings.is_fragment)
    lower_to_picture(module, options.picture);
  return bindings;
}

}  // namespace tepui::cpu
