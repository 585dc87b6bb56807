#include "driver/x86_target.hpp"

#include "graphics/c_declarations.hpp"
#include "passes/pipeline.hpp"
#include "runtime/cpu.hpp"
#include "runtime/device_steps.hpp"
#include "runtime/graphics_job.hpp"
#include "support/stopwatch.hpp"
#include "targets/x86/compile.hpp"
#include "targets/x86/object_file.hpp"

namespace tepui::driver {
namespace {

struct Program {
  x86::Kernel kernel;
  std::optional<graphics::Bindings> graphics;
};

Program program_of(ir::Module& module, const Options& options, const graphics::KnownDescriptors& known = {}) {
  passes::Options pass_options = options.passes;
  pass_options.costs = x86::cost_model();
  passes::optimize(module, pass_options);
  std::optional<graphics::Bindings> bindings;
  if (graphics::needs_lowering(module)) {
    passes::Runner(module, pass_options).run(x86::kLowerGraphics, [&] { bindings = graphics::lower(module, known); });
    passes::optimize(module, pass_options);
  }
  return {x86::compile(module, pass_options, {options.lanes, options.assembly, options.allocation}), bindings};
}

}  // namespace

x86::Kernel x86_kernel(ir::Module& module, const Options& options) { return program_of(module, options).kernel; }

Compiled compile_for_x86(ir::Module& module, const Options& options) {
  const auto [kernel, bindings] = program_of(module, options);
  const std::string symbol = x86::symbol_from(options.symbol);
  if (options.c_header)
    *options.c_header = x86::c_header(kernel, symbol) + (bindings ? graphics::c_declarations(*bindings, symbol) : "");
  return {options.assembly ? x86::assembly_file(kernel, symbol) : x86::elf_object(kernel, symbol),
          {{"instructions", kernel.instructions},
           {"code_bytes", kernel.code.size()},
           {"spills", kernel.spills},
           {"copies", kernel.copies},
           {"workspace_bytes", kernel.workspace_size}}};
}

runtime::Outcome compile_and_run_on_cpu(ir::Module& module, const analyses::Reflection& reflection,
                                        const Options& options, runtime::Job& job) {
  for (const runtime::Buffer& buffer : job.buffers)
    if (buffer.slot) runtime::check_unsized_array(reflection, *buffer.slot);
  const Stopwatch stopwatch;
  const Program program = program_of(
      module, options, [&](const graphics::ImageBinding& binding) { return runtime::describe(job, binding); });
  const double compile_ms = stopwatch.milliseconds();
  auto run = [&](runtime::Job& plain) { return runtime::run_on_cpu(program.kernel, plain); };
  runtime::Outcome outcome = program.graphics ? runtime::run_with_buffers(*program.graphics, job, run) : run(job);
  outcome.compile_ms += compile_ms;
  return outcome;
}

}  // namespace tepui::driver
