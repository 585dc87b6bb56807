// The allocation checker, in the manner of regalloc2's: a data-flow analysis of which values each register and slot
// holds, on every path of the bank's CFG, against which each use is then verified. It also verifies the operands'
// constraints. It shares nothing with the allocator but the CFG.
#pragma once

#include "machine/function.hpp"

namespace tepui::machine {

/// Throws InternalError, naming the instruction, unless `allocated` does what `original` does.
void check_allocation(const Function& original, const Function& allocated, const Machine& machine);

}  // namespace tepui::machine
