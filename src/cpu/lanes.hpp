// Chooses how many invocations run at a time: one vector register's worth, or two registers side by side.
#pragma once

#include "ir/module.hpp"
#include "passes/runner.hpp"

namespace tepui::cpu {

/// Gives `register_lanes`, the words in one vector register, or twice that. `wanted` is the user's choice, or 0 for
/// none. A shader that works across lanes gets one register's worth whatever is wanted, since that is the subgroup
/// size.
uint32_t choose_lanes(const ir::Module& module, passes::Level level, uint32_t register_lanes, uint32_t wanted);

}  // namespace tepui::cpu
