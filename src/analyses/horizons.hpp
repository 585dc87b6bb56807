// The first half of the analysis of live ranges: how far back each read of a component may have to look.
//
// A read's *horizon* is the position just after the nearest write that dominates it, or 0 if none does. Every path to
// the read passes that write, so the read sees nothing older. A join whose every edge has been written counts as a
// write too, with the earliest horizon of those edges:
//
//   1  if ...: write a
//   2  else:   write a
//   3  read a              Neither write dominates this, but the join does. The horizon is just after position 1.
//
// It is like renaming for SSA form: a walk in dominator preorder, with a stack of the writes that dominate the present
// block. The walk visits only the component's own accesses and written joins, so a component costs nothing in the
// blocks that do not touch it. A horizon may be earlier than it need be, which only lengthens a range.
#pragma once

#include "analyses/live_ranges.hpp"

namespace tepui::analyses {

inline constexpr uint32_t kNoHorizon = UINT32_MAX;

/// The horizon of each access, or kNoHorizon if it is no read or cannot be reached. The arguments are those of
/// find_live_ranges().
std::vector<uint32_t> find_horizons(const Graph& graph, std::span<const uint32_t> block_starts,
                                    std::span<const StorageAccess> accesses, size_t component_count);

}  // namespace tepui::analyses
