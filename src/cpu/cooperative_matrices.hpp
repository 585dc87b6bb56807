// The steps that take cooperative matrices out of a shader for a CPU, before the optimizer's main run.
#pragma once

#include "passes/runner.hpp"

namespace tepui::cpu {

inline constexpr passes::Step kCooperativeMatrices = passes::required("cooperative-matrices");

/// Does nothing to a module that has none. Otherwise it specializes and optimizes the module, expands the matrices,
/// and changes `options` for the run of the optimizer that must follow.
void lower_cooperative_matrices(ir::Module& module, passes::Options& options, uint32_t subgroup_size);

}  // namespace tepui::cpu
