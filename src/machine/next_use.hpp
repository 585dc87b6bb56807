// How far it is to the next use of a value, by which the spiller chooses what to keep in registers.
//
// Braun and Hack find this by a data-flow analysis. Here it is read off the layout, as if each enclosing loop were
// unrolled once. As in their paper, a use that lies beyond the end of a loop is farther than any use within it:
//
//   1  loop:
//   2    use a       From step 3, `b` is read at step 4. `a` is read in the next trip, at what would be step 6.
//   3    (here)      `c` is read at step 5, but only after one loop has ended, so it is the farthest.
//   4    use b
//   5  use c
#pragma once

#include "machine/liveness.hpp"

namespace tepui::machine {

/// Any number of steps is shorter than one more loop exit.
struct Distance {
  uint32_t loop_exits = 0;
  uint64_t steps = 0;

  friend auto operator<=>(Distance, Distance) = default;
};

/// Making a constant again is cheaper than any store and reload, so the spiller takes a constant to be this many steps
/// farther away than it is. That puts it behind all other values with as many loop exits.
inline constexpr uint64_t kConstantHandicap = uint64_t{1} << 31;

/// A default one stands for no use at all, which is farther than any.
struct NextUse {
  uint32_t loop_exits = kNone;  ///< How many of the enclosing loops end before it.
  uint32_t step = kNone;        ///< For a use in the next trip, the numbering goes on from the end of the loop.

  /// Counts the steps at both ends, so that even a use at `here` is farther than a default Distance.
  Distance distance_from(uint32_t here) const { return {loop_exits, uint64_t{step} - here + 1}; }
};

/// The first use of `value` at or after `from`. Takes O(log uses) for each enclosing loop.
NextUse find_next_use(const BankView& view, const Liveness& liveness, Name value, Point from);

}  // namespace tepui::machine
