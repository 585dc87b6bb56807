// The allocation checker, in the manner of regalloc2's. It shares nothing with the allocator but the CFG.
//
// A forward data-flow analysis finds which of the original values each register and slot holds, on every path of the
// bank's CFG. A definition puts its value in a place, a move carries over what a place holds, and a join keeps what all
// its edges agree on. Each use must then find its value in the place that it was given. The operands' constraints are
// verified too.
#pragma once

#include "machine/function.hpp"

namespace tepui::machine {

/// Throws InternalError, naming the instruction, unless `allocated` does what `original` does.
void check_allocation(const Function& original, const Function& allocated, const Machine& machine);

}  // namespace tepui::machine
