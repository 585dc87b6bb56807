// Spilling on SSA, after Braun and Hack, "Register Spilling and Live-Range Splitting for SSA-Form Programs": one walk
// in layout order that keeps the set of values in registers, and makes room by evicting the one whose next use is
// farthest. The result is in SSA form again, with a new name for each reload, and never wants more than `limit`
// registers unless one instruction does. O(steps × limit), plus one scan of each loop.
//
// Departures: next uses come from the layout and the loop nest, not from a data-flow analysis; the code for an edge is
// phis with operands in memory; and a value is stored once at its definition if that is cheaper than at its evictions.
#pragma once

#include "machine/liveness.hpp"
#include "machine/program.hpp"
#include "machine/slots.hpp"

namespace tepui::machine {

struct SpilledProgram {
  Program program;
  Slots slots;
};

/// The usual case: if everything fits and no constant needs a register, marks the uses of constants as spill() would,
/// and returns true. The program and its liveness then serve as they are.
bool fits_without_spilling(Program& program, const Liveness& liveness, uint32_t limit);

SpilledProgram spill(const Program& program, const Liveness& liveness, uint32_t limit);

}  // namespace tepui::machine
