// Spilling on SSA, after Braun and Hack, "Register Spilling and Live-Range Splitting for SSA-Form Programs": one walk
// in layout order that keeps the set of values in registers, and makes room by evicting the one whose next use is
// farthest. The result is in SSA form again, with a new name for each reload, and never wants more than `limit`
// registers unless one instruction does. O(steps × limit), plus one scan of each loop.
//
// Departures: next uses come from the layout and the loop nest, not from a data-flow analysis; the code for an edge is
// phis with operands in memory; and a value is stored once at its definition if that is cheaper than at its evictions.
#pragma once

#include "machine/bank_view.hpp"
#include "machine/liveness.hpp"
#include "machine/slots.hpp"

namespace tepui::machine {

struct SpilledView {
  BankView view;
  Slots slots;
};

/// The usual case: if everything fits and no constant needs a register, marks the uses of constants as spill() would,
/// and returns true. The view and its liveness then serve as they are.
bool fits_without_spilling(BankView& view, const Liveness& liveness, uint32_t limit);

SpilledView spill(const BankView& view, const Liveness& liveness, uint32_t limit);

}  // namespace tepui::machine
