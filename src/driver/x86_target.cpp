#include "driver/x86_target.hpp"

#include "passes/pipeline.hpp"
#include "runtime/cpu.hpp"
#include "support/stopwatch.hpp"
#include "targets/x86/compile.hpp"
#include "targets/x86/object_file.hpp"

namespace tepui::driver {
namespace {

x86::Kernel kernel_of(ir::Module& module, const Options& options) {
  passes::Options pass_options = options.passes;
  pass_options.costs = x86::cost_model();
  passes::optimize(module, pass_options);
  return x86::compile(module, pass_options, {options.lanes, options.assembly, options.allocation});
}

}  // namespace

Compiled compile_for_x86(ir::Module& module, const Options& options) {
  const x86::Kernel kernel = kernel_of(module, options);
  const std::string symbol = x86::symbol_from(options.symbol);
  if (options.c_header) *options.c_header = x86::c_header(kernel, symbol);
  return {options.assembly ? x86::assembly_file(kernel, symbol) : x86::elf_object(kernel, symbol),
          {{"instructions", kernel.instructions},
           {"code_bytes", kernel.code.size()},
           {"spills", kernel.spills},
           {"copies", kernel.copies}}};
}

runtime::Outcome compile_and_run_on_cpu(ir::Module& module, const analyses::Reflection& /*reflection*/,
                                        const Options& options, runtime::Job& job) {
  const Stopwatch stopwatch;
  const x86::Kernel kernel = kernel_of(module, options);
  const double compile_ms = stopwatch.milliseconds();
  runtime::Outcome outcome = runtime::run_on_cpu(kernel, job);
  outcome.compile_ms += compile_ms;
  return outcome;
}

}  // namespace tepui::driver
