#include "analyses/live_ranges.hpp"

#include <numeric>
#include <queue>
#include <utility>

#include "analyses/dominance.hpp"

namespace tepui::analyses {
namespace {

using AccessKind = StorageAccess::Kind;

constexpr uint32_t kNowhere = UINT32_MAX;

/// For each read, its horizon: the position before which nothing that it can see was written.
class Horizons {
 public:
  Horizons(const Graph& graph, const Dominance& dominance)
      : dominance_(dominance),
        incoming_(graph.size(),
                  [&](auto add) {
                    for (uint32_t block = 0; block < graph.size(); ++block)
                      for (const uint32_t from : graph.predecessors(block))
                        if (from < block && dominance.reachable(from)) add(block, from);
                  }),
        next_join_(graph.size(), kNowhere),
        joins_(graph.size()) {
    // Walks up the tree skip the blocks that already have a join, as in a union-find.
    std::vector<uint32_t> up(graph.size());
    std::iota(up.begin(), up.end(), 0);
    const auto unassigned_ancestor = [&](uint32_t block) {
      while (up[block] != block) block = up[block] = up[up[block]];
      return block;
    };
    for (uint32_t join = 0; join < graph.size(); ++join) {
      std::ranges::sort(incoming_[join], {}, [&](uint32_t from) { return dominance.preorder(from); });
      for (uint32_t block : incoming_[join]) {
        while (!dominance.dominates(block = unassigned_ancestor(block), join)) {
          next_join_[block] = join;
          up[block] = dominance.immediate_dominator(block);
        }
      }
    }
  }

  void begin_component() {
    ++component_;
    writes_.clear();
    written_joins_ = {};
  }

  /// A component's accesses come in dominator preorder, in which a join follows all its predecessors.
  uint32_t read(uint32_t block) {
    advance_to(block);
    return writes_.empty() ? 0 : writes_.back().horizon;
  }
  void write(uint32_t block, uint32_t position) {
    advance_to(block);
    record({block, position + 1});
  }

 private:
  struct Write {
    uint32_t block, horizon;
  };
  struct Join {
    uint32_t component = 0;  ///< That the rest is about.
    uint32_t written_edges = 0, horizon = kNowhere;
  };

  void leave_for(uint32_t block) {
    while (!writes_.empty() && !dominance_.dominates(writes_.back().block, block)) writes_.pop_back();
  }

  void advance_to(uint32_t block) {
    while (!written_joins_.empty() && written_joins_.top().first <= dominance_.preorder(block)) {
      const uint32_t join = written_joins_.top().second;
      written_joins_.pop();
      leave_for(join);
      record({join, joins_[join].horizon});
    }
    leave_for(block);
  }

  /// A join takes at least two writes to become one, so there are fewer of those than of real ones.
  void record(Write write) {
    writes_.push_back(write);
    const uint32_t target = next_join_[write.block];
    if (target == kNowhere) return;
    Join& join = joins_[target];
    if (join.component != component_) join = {component_};
    const auto unwritten = std::as_const(incoming_)[target].subspan(join.written_edges);
    const auto is_dominated = [&](uint32_t from) { return dominance_.dominates(write.block, from); };
    if (unwritten.empty() || !is_dominated(unwritten.front())) return;
    const auto rest = std::ranges::partition_point(unwritten, is_dominated);
    join.written_edges += static_cast<uint32_t>(rest - unwritten.begin());
    join.horizon = std::min(join.horizon, write.horizon);
    if (rest == unwritten.end()) written_joins_.emplace(dominance_.preorder(target), target);
  }

  using Numbered = std::pair<uint32_t, uint32_t>;  // preorder, block

  const Dominance& dominance_;
  Adjacency incoming_;               ///< Forward edges, in dominator preorder.
  std::vector<uint32_t> next_join_;  ///< The first block in each block's dominance frontier, bar loop headers.
  std::vector<Join> joins_;
  uint32_t component_ = 0;
  std::vector<Write> writes_;  ///< Each dominates the next.
  std::priority_queue<Numbered, std::vector<Numbered>, std::greater<>> written_joins_;
};

/// kNowhere for what is no read, or cannot be reached.
std::vector<uint32_t> find_horizons(const Graph& graph, std::span<const uint32_t> block_starts,
                                    std::span<const StorageAccess> accesses, size_t component_count) {
  const Dominance dominance(graph);
  std::vector<uint32_t> block_of(accesses.size());
  for (uint32_t i = 0, block = 0; i < accesses.size(); block_of[i++] = block)
    while (accesses[i].position >= block_starts[block + 1]) ++block;
  const Adjacency by_preorder(graph.size(), [&](auto add) {
    for (uint32_t i = 0; i < accesses.size(); ++i)
      if (dominance.reachable(block_of[i])) add(dominance.preorder(block_of[i]), i);
  });
  const Adjacency by_component(component_count, [&](auto add) {
    for (uint32_t number = 0; number < graph.size(); ++number)
      for (const uint32_t i : by_preorder[number]) add(accesses[i].component, i);
  });

  Horizons horizons(graph, dominance);
  std::vector<uint32_t> result(accesses.size(), kNowhere);
  for (uint32_t component = 0; component < component_count; ++component) {
    horizons.begin_component();
    for (const uint32_t i : by_component[component]) {
      if (accesses[i].kind == AccessKind::Read) result[i] = horizons.read(block_of[i]);
      if (accesses[i].kind == AccessKind::Write || accesses[i].kind == AccessKind::Forget)
        horizons.write(block_of[i], accesses[i].position);
    }
  }
  return result;
}

/// The loops around a position that only moves forward.
class LoopNest {
 public:
  LoopNest(const Graph& graph, std::span<const uint32_t> block_starts) {
    for (uint32_t header = 0; header < graph.size(); ++header)
      for (const uint32_t latch : graph.predecessors(header))
        if (latch >= header) loops_.push_back({block_starts[header], block_starts[latch + 1] - 1});
  }

  void advance_to(uint32_t position) {
    while (!open_.empty() && open_.back().last < position) open_.pop_back();
    for (; next_ < loops_.size() && loops_[next_].first <= position; ++next_)
      if (loops_[next_].last >= position) open_.push_back(loops_[next_]);
  }

  /// Empty if none of them begins at or after `horizon`.
  LiveRange outermost_from(uint32_t horizon) const {
    const auto loop = std::ranges::lower_bound(open_, horizon, {}, &LiveRange::first);
    return loop == open_.end() ? LiveRange() : *loop;
  }

 private:
  std::vector<LiveRange> loops_, open_;
  size_t next_ = 0;
};

}  // namespace

std::vector<LiveRange> find_live_ranges(const Graph& graph, std::span<const uint32_t> block_starts,
                                        std::span<const StorageAccess> accesses, size_t component_count) {
  const std::vector<uint32_t> horizons = find_horizons(graph, block_starts, accesses, component_count);
  struct Summary {
    uint32_t horizon = kNowhere, last_read = 0;
    bool is_written = false;
  };
  std::vector<Summary> summaries(component_count);
  for (size_t i = 0; i < accesses.size(); ++i) {
    Summary& summary = summaries[accesses[i].component];
    summary.horizon = std::min(summary.horizon, horizons[i]);
    if (horizons[i] != kNowhere) summary.last_read = accesses[i].position;
    summary.is_written |= accesses[i].kind == AccessKind::Write || accesses[i].kind == AccessKind::WriteElement;
  }

  std::vector<LiveRange> ranges(component_count);
  LoopNest nest(graph, block_starts);
  for (size_t i = 0; i < accesses.size(); ++i) {
    const StorageAccess& access = accesses[i];
    const Summary& summary = summaries[access.component];
    if (!summary.is_written || access.kind == AccessKind::Forget) continue;
    LiveRange& range = ranges[access.component];
    nest.advance_to(access.position);
    // What one iteration writes may be what a read after the loop sees, so it must survive the start of the next.
    if (range.empty() && summary.last_read >= access.position) range = nest.outermost_from(summary.horizon);
    range.include(nest.outermost_from(horizons[i]));
    range.include({access.position, access.position});
  }
  return ranges;
}

}  // namespace tepui::analyses
