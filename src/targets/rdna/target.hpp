// The gfx1030 target's row: a code object or assembly text, with the statistics that docs/gfx1030.md lists.
#pragma once

#include "targets/rdna/compile.hpp"
#include "targets/target.hpp"

namespace tepui::rdna {

extern const targets::TargetInfo kTarget;

/// Optimizes and compiles. The module is left as wave code.
Kernel compile_shader(ir::Module& module, const targets::Options& options);

/// The same, for a report. (listing.cpp)
targets::Listing list_code(ir::Module& module, const targets::Options& options);

}  // namespace tepui::rdna
