#include "analyses/dominance.hpp"

#include <algorithm>

namespace tepui::analyses {
namespace {

std::vector<uint32_t> find_reverse_postorder(const Graph& graph, uint32_t entry) {
  struct Visit {
    uint32_t node;
    size_t successors_left;
  };
  std::vector<Visit> stack;
  std::vector<bool> is_seen(graph.size());
  const auto enter = [&](uint32_t node) {
    is_seen[node] = true;
    stack.push_back({.node = node, .successors_left = graph.successors(node).size()});
  };

  std::vector<uint32_t> order;
  order.reserve(graph.size());
  enter(entry);
  while (!stack.empty()) {
    Visit& visit = stack.back();
    if (visit.successors_left == 0) {
      order.push_back(visit.node);
      stack.pop_back();
      continue;
    }
    --visit.successors_left;
    const uint32_t successor = graph.successors(visit.node)[visit.successors_left];
    if (!is_seen[successor]) enter(successor);
  }
  std::ranges::reverse(order);
  return order;
}

/// The dominator tree while it is being found. Its nodes are ranks in reverse postorder, so the root is 0 and an
/// ancestor is always the smaller.
class RankTree {
 public:
  explicit RankTree(size_t size) : parent_(size, Dominance::kNone), passed_in_search_(size) { parent_[0] = 0; }

  bool contains(uint32_t node) const { return parent_[node] != Dominance::kNone; }
  uint32_t parent(uint32_t node) const { return parent_[node]; }
  void set_parent(uint32_t node, uint32_t to) { parent_[node] = to; }

  /// Begins a search for the common ancestor of several nodes.
  void begin_search() { ++search_; }

  /// `common` is the result of this search so far. Of two different nodes the larger cannot be the ancestor, so that
  /// one climbs, until they meet.
  ///
  /// The climb from `other` also stops at a node that this search has passed, for that lies under `common`. The paper
  /// lacks this, and takes n² steps at a join with n predecessors along one chain, as n early returns make.
  uint32_t common_ancestor(uint32_t common, uint32_t other) {
    while (common != other) {
      if (common > other)
        common = climb(common);
      else if (passed_in_search_[other] != search_)
        other = climb(other);
      else
        break;
    }
    return common;
  }

 private:
  uint32_t climb(uint32_t node) {
    passed_in_search_[node] = search_;
    return parent_[node];
  }

  std::vector<uint32_t> parent_;
  std::vector<uint32_t> passed_in_search_;
  uint32_t search_ = 0;
};

}  // namespace

Dominance::Dominance(const Graph& graph, uint32_t entry)
    : nodes_(graph.size()), reverse_postorder_(find_reverse_postorder(graph, entry)) {
  find_immediate_dominators(graph);
  number_tree();
}

void Dominance::find_immediate_dominators(const Graph& graph) {
  const auto count = static_cast<uint32_t>(reverse_postorder_.size());
  std::vector<uint32_t> rank_of(graph.size(), kNone);
  for (uint32_t rank = 0; rank < count; ++rank) rank_of[reverse_postorder_[rank]] = rank;

  RankTree tree(count);
  for (bool changed = true; changed;) {
    changed = false;
    for (uint32_t rank = 1; rank < count; ++rank) {
      // The first sweep passes over the back edges, whose sources are not in the tree yet. That still leaves the edge
      // by which the depth-first search came.
      uint32_t common = kNone;
      tree.begin_search();
      for (uint32_t predecessor : graph.predecessors(reverse_postorder_[rank])) {
        const uint32_t other = rank_of[predecessor];
        if (other == kNone || !tree.contains(other)) continue;
        common = common == kNone ? other : tree.common_ancestor(common, other);
      }
      changed |= tree.parent(rank) != common;
      tree.set_parent(rank, common);
    }
  }
  for (uint32_t rank = 1; rank < count; ++rank)
    nodes_[reverse_postorder_[rank]].parent = reverse_postorder_[tree.parent(rank)];
}

/// Parents come before their children in reverse postorder, so sizes are summed backward and numbers dealt out forward.
void Dominance::number_tree() {
  children_ = Adjacency(nodes_.size(), [&](auto add) {
    for (uint32_t node : reverse_postorder().subspan(1)) add(nodes_[node].parent, node);
  });
  for (size_t rank = reverse_postorder_.size(); rank-- > 0;) {
    Node& node = nodes_[reverse_postorder_[rank]];
    ++node.subtree_size;
    if (node.parent != kNone) nodes_[node.parent].subtree_size += node.subtree_size;
  }
  nodes_[reverse_postorder_.front()].preorder = 0;
  for (uint32_t node : reverse_postorder_) {
    uint32_t next = nodes_[node].preorder + 1;
    for (uint32_t child : children(node)) {
      nodes_[child].preorder = next;
      next += nodes_[child].subtree_size;
    }
  }
}

uint32_t Dominance::common_dominator(uint32_t a, uint32_t b) const {
  if (!reachable(a)) return b;
  if (!reachable(b)) return a;
  // Only the earlier in preorder can itself be the answer, so the climb starts there.
  if (preorder(a) > preorder(b)) std::swap(a, b);
  while (!dominates(a, b)) a = nodes_[a].parent;
  return a;
}

// A join is in the frontier of the nodes that dominate a predecessor of it, but do not strictly dominate the join. They
// lie on the way up the tree from each predecessor to the join's parent.
Adjacency Dominance::frontiers(const Graph& graph) const {
  return Adjacency(graph.size(), [&](auto add) {
    std::vector<uint32_t> last_added(graph.size(), kNone);
    for (uint32_t join = 0; join < graph.size(); ++join) {
      for (uint32_t predecessor : graph.predecessors(join)) {
        if (!reachable(predecessor)) continue;
        for (uint32_t node = predecessor; node != nodes_[join].parent; node = nodes_[node].parent) {
          // The way up from another predecessor has covered the rest.
          if (last_added[node] == join) break;
          last_added[node] = join;
          add(node, join);
        }
      }
    }
  });
}

}  // namespace tepui::analyses
