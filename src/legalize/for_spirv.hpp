// The last steps before SPIR-V is written.
#pragma once

#include <span>

#include "passes/runner.hpp"

namespace tepui::legalize {

/// Removes what passes/legality.hpp lists from a module that optimize() has been through, at any level, or fails with
/// the place and the reason. A module that has none of it is only looked over.
void for_spirv(ir::Module& module, const passes::Options& options);

/// All that it may run besides the optimizer's steps.
std::span<const passes::Step> spirv_steps();

// Its passes. Each is one file, whose header says what it does. Those on one function return whether they changed it.
bool spell_out_logical_copies(ir::Module& module, ir::Code& code, const passes::CostModel& costs);
bool load_resources_directly(ir::Module& module, ir::Code& code, const passes::CostModel& costs);
bool trace_interpolants(ir::Module& module, ir::Code& code, const passes::CostModel& costs);
bool fix_texel_offsets(ir::Module& module, ir::Code& code, const passes::CostModel& costs);
bool unsign_negative_indices(ir::Module& module, ir::Code& code, const passes::CostModel& costs);
void flatten_resource_arrays(ir::Module& module);
void place_interlocks(ir::Module& module);

/// For a module whose dead globals have been removed, and which is only written afterwards.
void trim_capabilities(ir::Module& module);

}  // namespace tepui::legalize
