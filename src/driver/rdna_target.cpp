#include "driver/rdna_target.hpp"

#include "passes/pipeline.hpp"
#include "runtime/device_steps.hpp"
#include "runtime/emulator/emulator.hpp"
#include "support/stopwatch.hpp"
#include "targets/rdna/compile.hpp"

namespace tepui::driver {

rdna::Kernel rdna_kernel(ir::Module& module, const Options& options) {
  passes::Options pass_options = options.passes;
  pass_options.costs = rdna::cost_model();
  passes::optimize(module, pass_options);
  return rdna::compile(module, pass_options, {options.wave_size, options.max_vgprs, options.allocation});
}

Compiled compile_for_rdna(ir::Module& module, const Options& options) {
  const rdna::Kernel kernel = rdna_kernel(module, options);
  return {options.assembly ? rdna::assembly_file(kernel) : rdna::code_object(kernel),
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

runtime::Outcome compile_and_run_on_emulator(ir::Module& module, const analyses::Reflection& reflection,
                                             const Options& options, runtime::Job& job) {
  for (const runtime::Buffer& buffer : job.buffers)
    if (buffer.slot) runtime::check_unsized_array(reflection, *buffer.slot);
  for (const runtime::Image& image : job.images) runtime::check_unsized_array(reflection, image.slot);
  for (const runtime::Sampler& sampler : job.samplers) runtime::check_unsized_array(reflection, sampler.slot);
  const Stopwatch stopwatch;
  const std::string object = rdna::code_object(rdna_kernel(module, options));
  const double compile_ms = stopwatch.milliseconds();
  runtime::Outcome outcome = emulator::run(emulator::load_kernel(object), job);
  outcome.compile_ms += compile_ms;
  return outcome;
}

}  // namespace tepui::driver
