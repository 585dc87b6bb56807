// The last steps before SPIR-V is written.
#pragma once

#include <span>

#include "passes/runner.hpp"

namespace tepui::passes {

/// Removes what legality.hpp lists from a module that optimize() has been through, at any level, or fails with the
/// place and the reason. A module that has none of it is only looked over.
void legalize_for_spirv(ir::Module& module, const Options& options);

/// All that it may run besides the optimizer's steps.
std::span<const Step> legalization_steps();

}  // namespace tepui::passes
