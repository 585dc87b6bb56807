// Spilling on SSA, after Braun and Hack, "Register Spilling and Live-Range Splitting for SSA-Form Programs". The result
// is in SSA form again, and never wants more than `limit` registers unless one instruction does.
//
// The names of the input are called values here. The output has a name for each stay of a value in a register: the
// first stay keeps the value's own, and each reload makes a new one. [a] is the slot of a. With a limit of two:
//
//   a = ...             a = ...
//   b = ...             b = ...
//                       [a] = a         c needs room, and the next use of a is farther than that of b
//   c = ...             c = ...
//   d = b + c           d = b + c
//                       a.1 = [a]
//   use a, d            use a.1, d
//
// At every point a live value is in a register, in its slot, or in both. A constant has no slot, and counts as always
// stored. A store is a Copy that defines the value's own name `in_memory`, which liveness does not see as a definition.
//
// The phases:
//  1. Walk the blocks in layout order, keeping the set of values in registers (residents.hpp). Before each step, reload
//     what it reads and evict what is farthest from its next use (next_use.hpp). Where paths meet, choose the set anew
//     (entry_sets.hpp), and add a phi for each value that they may bring in different places.
//  2. Give a slot to each value that was stored (slots.hpp).
//  3. Point each operand of a phi at the place where its predecessor has the value. The phis are thus all the code that
//     an edge needs: one that reads a slot is a reload, and one that defines a slot is a store.
//  4. Store a value once, at its definition, where that is cheaper than at each of its evictions.
//  5. Remove the phis that turned out to be trivial (simplify.cpp).
//
// O(steps × limit), plus one scan of each loop.
#pragma once

#include "machine/bank_view.hpp"
#include "machine/liveness.hpp"
#include "machine/slots.hpp"

namespace tepui::machine {

struct SpilledView {
  BankView view;
  Slots slots;
};

/// The usual case: if everything fits, no step clobbers the bank and no constant may need a register, marks the uses of
/// constants `in_memory` as spill() would, and returns true. The view and its liveness then serve as they are.
bool fits_without_spilling(BankView& view, const Liveness& liveness, uint32_t limit);

SpilledView spill(const BankView& view, const Liveness& liveness, uint32_t limit);

}  // namespace tepui::machine
