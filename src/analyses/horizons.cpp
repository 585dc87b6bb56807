#include "analyses/horizons.hpp"

#include <numeric>
#include <queue>

#include "analyses/dominance.hpp"

namespace tepui::analyses {
namespace {

constexpr uint32_t kNoBlock = UINT32_MAX;

/// For each block, the reachable blocks with a forward edge to it, in dominator preorder. So those that any one block
/// dominates are consecutive.
Adjacency find_forward_predecessors(const Graph& graph, const Dominance& dominance) {
  Adjacency predecessors(graph.size(), [&](auto add) {
    for (uint32_t block = 0; block < graph.size(); ++block)
      for (const uint32_t from : graph.predecessors(block))
        if (from < block && dominance.reachable(from)) add(block, from);
  });
  for (uint32_t block = 0; block < graph.size(); ++block)
    std::ranges::sort(predecessors[block], {}, [&](uint32_t from) { return dominance.preorder(from); });
  return predecessors;
}

/// For each block, the first join in its dominance frontier, leaving out back edges. Whole frontiers can be quadratic.
/// A write counts only towards this one join, which in structured code is the end of the construct around it.
std::vector<uint32_t> find_next_joins(const Adjacency& forward_predecessors, const Dominance& dominance,
                                      uint32_t block_count) {
  // A block that has its join points up the tree, so that later climbs skip it, as in a union-find with path halving.
  std::vector<uint32_t> skip_to(block_count);
  std::iota(skip_to.begin(), skip_to.end(), 0);
  const auto nearest_without_join = [&](uint32_t block) {
    while (skip_to[block] != block) {
      skip_to[block] = skip_to[skip_to[block]];
      block = skip_to[block];
    }
    return block;
  };

  std::vector<uint32_t> next_joins(block_count, kNoBlock);
  for (uint32_t join = 0; join < block_count; ++join) {
    for (const uint32_t predecessor : forward_predecessors[join]) {
      uint32_t block = nearest_without_join(predecessor);
      while (!dominance.dominates(block, join)) {
        next_joins[block] = join;
        skip_to[block] = dominance.immediate_dominator(block);
        block = nearest_without_join(block);
      }
    }
  }
  return next_joins;
}

/// Follows one component at a time. Its accesses must come in dominator preorder, in which a join follows the sources
/// of all its forward edges.
class WriteTracker {
 public:
  WriteTracker(const Graph& graph, const Dominance& dominance)
      : dominance_(dominance),
        forward_predecessors_(find_forward_predecessors(graph, dominance)),
        next_joins_(find_next_joins(forward_predecessors_, dominance, graph.size())),
        joins_(graph.size()) {}

  void begin_component() {
    ++component_;
    dominating_writes_.clear();
    written_joins_ = {};
  }

  /// Returns the horizon.
  uint32_t read(uint32_t block) {
    advance_to(block);
    return dominating_writes_.empty() ? 0 : dominating_writes_.back().horizon;
  }

  void write(uint32_t block, uint32_t position) {
    advance_to(block);
    add_write({.block = block, .horizon = position + 1});
  }

 private:
  struct Write {
    uint32_t block, horizon;
  };
  struct JoinState {
    uint32_t component = 0;         ///< The one that the rest is about, so that nothing is cleared between components.
    uint32_t written_edges = 0;     ///< So many of its edges, from the first, are dominated by a write.
    uint32_t horizon = kNoHorizon;  ///< The earliest of those writes'.
  };
  struct WrittenJoin {
    uint32_t preorder, block;
    auto operator<=>(const WrittenJoin&) const = default;
  };

  /// Passes the written joins on the way to `block`, each of which acts as a write.
  void advance_to(uint32_t block) {
    while (!written_joins_.empty() && written_joins_.top().preorder <= dominance_.preorder(block)) {
      const uint32_t join = written_joins_.top().block;
      written_joins_.pop();
      keep_writes_that_dominate(join);
      add_write({.block = join, .horizon = joins_[join].horizon});
    }
    keep_writes_that_dominate(block);
  }

  void keep_writes_that_dominate(uint32_t block) {
    while (!dominating_writes_.empty() && !dominance_.dominates(dominating_writes_.back().block, block))
      dominating_writes_.pop_back();
  }

  void add_write(Write added) {
    dominating_writes_.push_back(added);
    if (const uint32_t join = next_joins_[added.block]; join != kNoBlock) count_written_edges(join, added);
  }

  /// Edges and writes are both in preorder. So a write either covers a run that starts at the first unwritten edge, or
  /// is of no use: it repeats an earlier one, or comes after an edge that will never be written.
  ///
  /// A join takes at least two writes to become one, so there are fewer written joins than real writes.
  void count_written_edges(uint32_t join, Write added) {
    JoinState& state = joins_[join];
    if (state.component != component_) state = {.component = component_};
    const std::span<const uint32_t> unwritten = forward_predecessors_[join].subspan(state.written_edges);
    const auto is_covered = [&](uint32_t from) { return dominance_.dominates(added.block, from); };
    if (unwritten.empty() || !is_covered(unwritten.front())) return;

    const auto still_unwritten = std::ranges::partition_point(unwritten, is_covered);
    state.written_edges += static_cast<uint32_t>(still_unwritten - unwritten.begin());
    state.horizon = std::min(state.horizon, added.horizon);
    if (still_unwritten == unwritten.end()) written_joins_.push({.preorder = dominance_.preorder(join), .block = join});
  }

  const Dominance& dominance_;
  const Adjacency forward_predecessors_;
  const std::vector<uint32_t> next_joins_;

  uint32_t component_ = 0;  ///< Counts the calls of begin_component().
  std::vector<JoinState> joins_;
  std::vector<Write> dominating_writes_;  ///< Each dominates the next.
  /// Those that the walk has yet to reach, the nearest on top.
  std::priority_queue<WrittenJoin, std::vector<WrittenJoin>, std::greater<>> written_joins_;
};

std::vector<uint32_t> find_blocks_of(std::span<const StorageAccess> accesses, std::span<const uint32_t> block_starts) {
  std::vector<uint32_t> blocks(accesses.size());
  uint32_t block = 0;
  for (size_t i = 0; i < accesses.size(); ++i) {
    while (accesses[i].position >= block_starts[block + 1]) ++block;
    blocks[i] = block;
  }
  return blocks;
}

}  // namespace

std::vector<uint32_t> find_horizons(const Graph& graph, std::span<const uint32_t> block_starts,
                                    std::span<const StorageAccess> accesses, size_t component_count) {
  const Dominance dominance(graph);
  const std::vector<uint32_t> block_of = find_blocks_of(accesses, block_starts);

  // Two stable bucket sorts order the reachable accesses by component, then by preorder, then by position.
  const Adjacency by_preorder(graph.size(), [&](auto add) {
    for (uint32_t i = 0; i < accesses.size(); ++i)
      if (dominance.reachable(block_of[i])) add(dominance.preorder(block_of[i]), i);
  });
  const Adjacency by_component(component_count, [&](auto add) {
    for (uint32_t preorder = 0; preorder < graph.size(); ++preorder)
      for (const uint32_t i : by_preorder[preorder]) add(accesses[i].component, i);
  });

  WriteTracker tracker(graph, dominance);
  std::vector<uint32_t> horizons(accesses.size(), kNoHorizon);
  for (uint32_t component = 0; component < component_count; ++component) {
    tracker.begin_component();
    for (const uint32_t i : by_component[component]) {
      switch (accesses[i].kind) {
        case StorageAccess::Kind::Read: horizons[i] = tracker.read(block_of[i]); break;
        case StorageAccess::Kind::Write:
        case StorageAccess::Kind::Forget: tracker.write(block_of[i], accesses[i].position); break;
        case StorageAccess::Kind::WriteElement: break;
      }
    }
  }
  return horizons;
}

}  // namespace tepui::analyses
