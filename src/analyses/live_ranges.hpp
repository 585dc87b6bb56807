// Live ranges of storage that is not in SSA form: one interval of the layout for each component.
//
// An interval spans the component's accesses, and all of any loop round which a value may travel. That is a loop from
// whose header some read can be reached without passing a write. So a component lives for a whole loop if it is read
// before it is written there, or written only conditionally, or after a conditional exit and read beyond that exit.
//
// Each read looks up the nearest write that dominates it. A join whose every edge has been written counts as a write,
// so a component that is written in both arms, or in all cases, is written. O(n log n) for n blocks and accesses, at
// any depth of nesting. It knows no IR: the optimizer's arrays and TGSI's temporaries both come here.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "support/graph.hpp"

namespace tepui::analyses {

/// Positions from `first` to `last`, both included. A default one is empty.
struct LiveRange {
  uint32_t first = UINT32_MAX, last = 0;

  bool empty() const { return first > last; }
  bool overlaps(LiveRange other) const { return std::max(first, other.first) <= std::min(last, other.last); }
  void include(LiveRange other) { *this = {std::min(first, other.first), std::max(last, other.last)}; }
  friend bool operator==(LiveRange, LiveRange) = default;
};

struct StorageAccess {
  enum class Kind : uint8_t {
    Read,
    Write,         ///< Replaces all that the component holds.
    WriteElement,  ///< Leaves the rest of an array as it was, so it never ends a range.
    Forget,        ///< Makes the contents undefined, and needs no storage.
  };

  uint32_t component, position;
  Kind kind;
};

/// The blocks of `graph` are numbered in layout order, as structured control flow gives it: only a loop's one back edge
/// goes backward, and loops nest. `block_starts` has the first position of each, and then the end. `accesses` are in
/// order of position; those in unreachable blocks only stretch a range to themselves.
///
/// A write that is never read is in its range. A component that is never written has an empty one.
std::vector<LiveRange> find_live_ranges(const Graph& graph, std::span<const uint32_t> block_starts,
                                        std::span<const StorageAccess> accesses, size_t component_count);

}  // namespace tepui::analyses
