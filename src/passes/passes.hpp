// The passes. Each is one file, whose header says what it does. Those on one function return whether they changed it.
#pragma once

#include "passes/options.hpp"

namespace tepui::passes {

void specialize(ir::Module& module, const Options& options);
void strip(ir::Module& module, const Options& options);
void keep_one_entry_point(ir::Module& module, const Options& options);
/// `clean` is called on each function that stays or is copied several times, callees first.
void inline_calls(ir::Module& module, const Options& options, const std::function<void(ir::Function&)>& clean);
void localize_private_variables(ir::Module& module, const Options& options);
void remove_dead_globals(ir::Module& module, const Options& options);

bool simplify(ir::Module& module, ir::Code& code, const CostModel& costs);
bool promote_variables(ir::Module& module, ir::Code& code, const CostModel& costs);
bool propagate_copies(ir::Module& module, ir::Code& code, const CostModel& costs);
bool propagate_constants(ir::Module& module, ir::Code& code, const CostModel& costs);
bool forward_memory(ir::Module& module, ir::Code& code, const CostModel& costs);
bool simplify_control(ir::Module& module, ir::Code& code, const CostModel& costs);
bool remove_dead_code(ir::Module& module, ir::Code& code, const CostModel& costs);
bool guard_loops(ir::Module& module, ir::Code& code, const CostModel& costs);
bool unroll_loops(ir::Module& module, ir::Code& code, const Options& options);
/// For wave code. `allowance` gives the most instructions that a loop with that body may have once it is unrolled.
bool unroll_loops_up_to(ir::Module& module, ir::Code& code, const std::function<uint32_t(ir::Range)>& allowance);
bool unroll_partially(ir::Module& module, ir::Code& code, const Options& options);
bool hoist_invariants(ir::Module& module, ir::Code& code, const CostModel& costs);
bool merge_arrays(ir::Module& module, ir::Code& code, const CostModel& costs);
bool reduce_strength(ir::Module& module, ir::Code& code, const CostModel& costs);
bool resolve_resources(ir::Module& module, ir::Code& code, const CostModel& costs);
bool load_copied_operands(ir::Module& module, ir::Code& code, const CostModel& costs);

}  // namespace tepui::passes
