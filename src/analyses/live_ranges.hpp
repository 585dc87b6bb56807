// Live ranges of storage that is not in SSA form: one interval of the layout for each component.
//
// An interval spans the component's accesses, and all of any loop round which a value may travel. That is a loop from
// whose header some read can be reached without passing a write:
//
//   loop:                   a   b   c
//     write a               |   |   |     a is written before it is read in each trip, so its range ends at the read.
//     if ...: write b       |   |   |     b may keep what an earlier trip wrote, so it lives for the whole loop.
//     read a, b             |   |   |
//     if ...: break             |   |
//     write c                   |   |     c is read after the break, which follows the write of the trip before.
//   read c                          |
//
// There is no data-flow iteration. Each read looks up the nearest write that dominates it (horizons.hpp), and then one
// sweep stretches each range over the loops that begin between such a write and its read. O(n log n) for n blocks and
// accesses, at any depth of nesting. It knows no IR: the optimizer's arrays and TGSI's temporaries both come here.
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
  void include(LiveRange other) {
    first = std::min(first, other.first);
    last = std::max(last, other.last);
  }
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
