// What a target needs to know of a module's entry point before it lowers it.
#pragma once

#include <array>

#include "ir/module.hpp"

namespace tepui::wave {

/// Refuses a module that is of another stage, or that no lowering can take.
void check_entry_point(const ir::Module& module, spv::ExecutionModel stage);

/// Refuses a size that is zero or past the limit.
std::array<uint32_t, 3> workgroup_size(const ir::Module& module);

/// Whether each four lanes of a workgroup must be a square of its invocations, and not a row.
bool has_square_quads(const ir::Module& module);

}  // namespace tepui::wave
