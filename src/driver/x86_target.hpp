// The x86-64 target and the CPU device, as the driver's tables take them.
#pragma once

#include "driver/compile.hpp"
#include "targets/x86/kernel.hpp"

namespace tepui::driver {

/// Optimizes and compiles. The module is left as wave code.
x86::Kernel x86_kernel(ir::Module& module, const Options& options);

/// An ELF object or assembly text, with the statistics `instructions`, `code_bytes`, `spills` and `copies`.
Compiled compile_for_x86(ir::Module& module, const Options& options);

runtime::Outcome compile_and_run_on_cpu(ir::Module& module, const analyses::Reflection& reflection,
                                        const Options& options, runtime::Job& job);

}  // namespace tepui::driver
