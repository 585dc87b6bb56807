// Turns a parallel copy, which reads all its sources before it writes any destination, into a sequence of moves. After
// Boissinot et al. (see merge_sets.hpp), but with swaps, so that it needs no free register.
//
// A transfer is *ready* once no other that is still to be made reads its destination. Making it may in turn make ready
// the one that overwrites its source. When none is ready, each that remains has a reader. Each has only one source, so
// there are just enough readers for one each, and the transfers form disjoint cycles:
//
//   a <- b, b <- c, c <- a, d <- a        d <- a; swap a, b; swap b, c
//
// A cycle with a slot in it cannot use swaps, and goes through a spare slot. O(n log n) for n transfers.
#pragma once

#include <vector>

#include "machine/function.hpp"

namespace tepui::machine {

/// The location of one register of a tuple that starts at `first`.
inline Location part_of(Location first, uint32_t part) { return {.kind = first.kind, .index = first.index + part}; }

/// Moves one register's worth, or with `is_swap` exchanges two registers.
struct Transfer {
  Location to, from;
  Value value;
  uint32_t gap = 0;  ///< Where it goes; see Step::gap.
  bool is_swap = false;
};

class ParallelCopy {
 public:
  /// Adds a transfer for each of `size` consecutive locations. Transfers to one location must carry equal contents,
  /// as they do where equal names share a register. Only one of them is made.
  void add(Location to, Location from, Value value, uint32_t size = 1) {
    if (to == from) return;
    for (uint32_t part = 0; part < size; ++part)
      transfers_.push_back({.to = part_of(to, part), .from = part_of(from, part), .value = value});
  }

  /// Appends the moves and swaps to `ordered`, and starts afresh.
  void order(uint32_t gap, Location spare_slot, std::vector<Transfer>& ordered);
  bool empty() const { return transfers_.empty(); }

 private:
  struct Dependencies {
    uint32_t overwriter = kNone;  ///< The transfer that writes this one's source, and so must wait for it.
    uint32_t readers = 0;         ///< How many transfers that are still to be made read this one's destination.
    bool is_made = false;
  };

  void sort_and_drop_repeats();
  void find_dependencies();
  void make_chain(uint32_t first, std::vector<Transfer>& ordered);
  void make_cycle(uint32_t first, Location spare_slot, std::vector<Transfer>& ordered);

  std::vector<Transfer> transfers_;
  std::vector<Dependencies> dependencies_;  ///< Of each transfer.
};

}  // namespace tepui::machine
