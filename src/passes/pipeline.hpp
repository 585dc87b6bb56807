// The optimizer as a whole.
#pragma once

#include <span>

#include "passes/passes.hpp"
#include "passes/runner.hpp"

namespace tepui::passes {

void optimize(ir::Module& module, const Options& options);

/// The passes that targets run again, on the code that they have lowered.
inline constexpr FunctionPass kSimplify{{"simplify"}, simplify};
inline constexpr FunctionPass kControl{{"control"}, simplify_control};
inline constexpr FunctionPass kMemory{{"memory"}, forward_memory};
inline constexpr FunctionPass kHoist{{"hoist"}, hoist_invariants};
inline constexpr FunctionPass kDeadCode{{"dead-code", Step::Kind::Removes}, remove_dead_code};
inline constexpr FunctionPass kMergeArrays{{"merge-arrays"}, merge_arrays};
inline constexpr ModulePass kDeadGlobals{rewriting("dead-globals"), remove_dead_globals};

/// All that optimize() may run. Options::disabled and Options::after_pass use their names.
std::span<const Step> optimizer_steps();

}  // namespace tepui::passes
