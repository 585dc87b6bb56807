// The gfx1030 target and its emulated device, as the driver's tables take them.
#pragma once

#include "driver/compile.hpp"

namespace tepui::rdna {
struct Kernel;
}

namespace tepui::driver {

/// Optimizes and compiles. The module is left as wave code.
rdna::Kernel rdna_kernel(ir::Module& module, const Options& options);

/// A code object or assembly text, with the statistics that docs/gfx1030.md lists.
Compiled compile_for_rdna(ir::Module& module, const Options& options);

runtime::Outcome compile_and_run_on_emulator(ir::Module& module, const analyses::Reflection& reflection,
                                             const Options& options, runtime::Job& job);

}  // namespace tepui::driver
