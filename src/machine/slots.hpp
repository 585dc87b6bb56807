// Spill slots: one for each merge set that has a member in memory, so that a spilled phi needs no moves. Sets whose
// spans in the layout do not overlap share slots, by a linear scan over the sorted spans. O(n log n).
#pragma once

#include <vector>

#include "machine/bank_view.hpp"
#include "machine/liveness.hpp"

namespace tepui::machine {

struct Slots {
  Table<Name, uint32_t> first;  ///< For each name that is ever in memory, other than constants.
  uint32_t count = 0;
};

/// `view` is the one before spilling: a slot is reserved for as long as its value is live there.
Slots assign_slots(const BankView& view, const Liveness& liveness, std::span<const Name> spilled);

}  // namespace tepui::machine
