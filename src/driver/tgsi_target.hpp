// The TGSI target, as the driver's table takes it.
#pragma once

#include "driver/compile.hpp"

namespace tepui::driver {

/// Text, with its bindings, its warnings and the statistics `instructions` and `temps`.
Compiled compile_for_tgsi(ir::Module& module, const Options& options);

}  // namespace tepui::driver
