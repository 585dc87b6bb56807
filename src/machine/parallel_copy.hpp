// Orders the moves of a parallel copy, on the graph of transfers between locations (Boissinot et al., section 4).
//
// A move is made once nothing else reads its destination. What is then left are cycles, which need no free register
// however long they are: one of registers becomes swaps, and one with a slot in it goes through a spare slot.
// O(n log n) for n transfers.
#pragma once

#include <vector>

#include "machine/function.hpp"

namespace tepui::machine {

/// One register's worth.
struct Transfer {
  Location to, from;
  Value value;
  uint32_t gap = 0;  ///< Where it goes; see Step::gap.
  bool is_swap = false;
};

class ParallelCopy {
 public:
  /// Transfers to one location must carry equal contents.
  void add(Location to, Location from, Value value) {
    if (to != from) transfers_.push_back({to, from, value});
  }

  /// Appends the moves and swaps to `ordered`, and starts afresh.
  void order(uint32_t gap, Location spare_slot, std::vector<Transfer>& ordered);

 private:
  struct Node {
    uint32_t overwriter;  ///< The transfer that writes this one's source.
    uint32_t readers;     ///< Transfers not yet made that read this one's destination.
  };

  void link();
  void break_cycle(uint32_t first, Location spare_slot, std::vector<Transfer>& ordered);

  std::vector<Transfer> transfers_;
  std::vector<Node> nodes_;
};

}  // namespace tepui::machine
