#include "analyses/live_ranges.hpp"

#include "analyses/horizons.hpp"

namespace tepui::analyses {
namespace {

/// The loops around a position that only moves forward.
class LoopNest {
 public:
  LoopNest(const Graph& graph, std::span<const uint32_t> block_starts) {
    for (uint32_t header = 0; header < graph.size(); ++header)
      for (const uint32_t latch : graph.predecessors(header))
        if (latch >= header) loops_.push_back({.first = block_starts[header], .last = block_starts[latch + 1] - 1});
  }

  void advance_to(uint32_t position) {
    while (!open_.empty() && open_.back().last < position) open_.pop_back();
    for (; next_ < loops_.size() && loops_[next_].first <= position; ++next_)
      if (loops_[next_].last >= position) open_.push_back(loops_[next_]);
  }

  /// The outermost of them that begins at or after `horizon`, or an empty range.
  LiveRange outermost_from(uint32_t horizon) const {
    const auto loop = std::ranges::lower_bound(open_, horizon, {}, &LiveRange::first);
    return loop == open_.end() ? LiveRange() : *loop;
  }

 private:
  std::vector<LiveRange> loops_;  ///< In order of their starts.
  size_t next_ = 0;               ///< The first of those that has not begun.
  std::vector<LiveRange> open_;   ///< The outermost is first.
};

struct ComponentSummary {
  uint32_t earliest_horizon = kNoHorizon;  ///< Of all its reads. If it has none, no loop begins as late as this.
  bool is_written = false;
};

std::vector<ComponentSummary> summarize(std::span<const StorageAccess> accesses, std::span<const uint32_t> horizons,
                                        size_t component_count) {
  std::vector<ComponentSummary> summaries(component_count);
  for (size_t i = 0; i < accesses.size(); ++i) {
    const StorageAccess& access = accesses[i];
    ComponentSummary& summary = summaries[access.component];
    summary.earliest_horizon = std::min(summary.earliest_horizon, horizons[i]);
    summary.is_written |= access.kind == StorageAccess::Kind::Write || access.kind == StorageAccess::Kind::WriteElement;
  }
  return summaries;
}

}  // namespace

std::vector<LiveRange> find_live_ranges(const Graph& graph, std::span<const uint32_t> block_starts,
                                        std::span<const StorageAccess> accesses, size_t component_count) {
  const std::vector<uint32_t> horizons = find_horizons(graph, block_starts, accesses, component_count);
  const std::vector<ComponentSummary> summaries = summarize(accesses, horizons, component_count);

  std::vector<LiveRange> ranges(component_count);
  LoopNest loops(graph, block_starts);
  for (size_t i = 0; i < accesses.size(); ++i) {
    const StorageAccess& access = accesses[i];
    const ComponentSummary& summary = summaries[access.component];
    if (!summary.is_written || access.kind == StorageAccess::Kind::Forget) continue;
    LiveRange& range = ranges[access.component];
    loops.advance_to(access.position);
    const bool is_first_access = range.empty();
    range.include({.first = access.position, .last = access.position});

    // A loop around a read that begins after its horizon can come round to the read with no write on the way.
    if (horizons[i] != kNoHorizon) range.include(loops.outermost_from(horizons[i]));

    // A read beyond a loop, with its horizon before that loop, may see what any trip wrote. So the value must survive
    // the start of the next trip. Only the loops around the first access need a look: one that begins later lies
    // between that access and the read, and so is in the range anyway.
    if (is_first_access) range.include(loops.outermost_from(summary.earliest_horizon));
  }
  return ranges;
}

}  // namespace tepui::analyses
