#include "targets/rdna/target.hpp"

#include "passes/pipeline.hpp"

namespace tepui::rdna {
namespace {

Compiled compile_to_file(ir::Module& module, const targets::Options& options) {
  const Kernel kernel = compile_shader(module, options);
  return {options.assembly ? assembly_file(kernel) : code_object(kernel),
          {{"instructions", kernel.instruction_count},
           {"code_bytes", 4 * kernel.code.size()},
           {"spills", kernel.spills},
           {"copies", kernel.copies},
           {"vgprs", kernel.vgprs},
           {"sgprs", kernel.sgprs},
           {"scratch_bytes", kernel.scratch_bytes},
           {"waves", kernel.waves},
           {"wave_size", options.wave_size}}};
}

}  // namespace

constexpr targets::TargetInfo kTarget = {.name = "gfx1030",
                                         .binary_extension = "hsaco",
                                         .text_extension = "s",
                                         .compile = compile_to_file,
                                         .steps = [] { return std::span<const passes::Step>(kSteps); },
                                         .list = list_code};

Kernel compile_shader(ir::Module& module, const targets::Options& options) {
  passes::Options pass_options = options.passes;
  pass_options.costs = cost_model();
  // The lowering looks only at the globals that the code uses.
  pass_options.disabled.emplace_back(passes::kDeadGlobals.step.name);
  passes::optimize(module, pass_options);
  return compile(module, pass_options, {options.wave_size, options.max_vgprs, options.allocation});
}

}  // namespace tepui::rdna
