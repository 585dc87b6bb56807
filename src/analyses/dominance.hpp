// Dominance over any CFG, after Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm".
//
// The graph may be irreducible, numbered in any order, and have nodes that the entry does not reach. Those are outside
// the tree: they dominate nothing and nothing dominates them. A reducible graph takes two sweeps. Nothing recurses.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "support/graph.hpp"

namespace tepui::analyses {

class Dominance {
 public:
  static constexpr uint32_t kNone = UINT32_MAX;

  Dominance() = default;
  explicit Dominance(const Graph& graph, uint32_t entry = 0);

  bool reachable(uint32_t node) const { return nodes_[node].preorder != kNone; }
  /// kNone for the entry and for unreachable nodes.
  uint32_t immediate_dominator(uint32_t node) const { return nodes_[node].parent; }
  /// In reverse postorder.
  std::span<const uint32_t> children(uint32_t node) const { return children_[node]; }
  /// The reachable nodes. The search takes successors last to first, so that earlier successors come earlier.
  std::span<const uint32_t> reverse_postorder() const { return reverse_postorder_; }
  /// The node's number in a preorder walk of the tree.
  uint32_t preorder(uint32_t node) const { return nodes_[node].preorder; }

  /// In constant time. A reachable node dominates itself.
  bool dominates(uint32_t a, uint32_t b) const { return nodes_[b].preorder - nodes_[a].preorder < nodes_[a].tree_size; }
  /// The nearest common ancestor. If one node is unreachable, the other.
  uint32_t common_dominator(uint32_t a, uint32_t b) const;

  /// Each node's dominance frontier, in ascending order. `graph` is the one that this was built from.
  Adjacency frontiers(const Graph& graph) const;

 private:
  struct Node {
    uint32_t parent = kNone;
    uint32_t preorder = kNone;
    uint32_t tree_size = 0;
  };

  void find_immediate_dominators(const Graph& graph);
  void number_tree();

  std::vector<Node> nodes_;
  std::vector<uint32_t> reverse_postorder_;
  Adjacency children_;
};

/// Names a node. The text may be anything: it is escaped.
using NodeLabel = std::function<std::string(uint32_t)>;

std::string cfg_to_graphviz(const Graph& graph, std::string_view title, const NodeLabel& label);
std::string dominator_tree_to_graphviz(const Dominance& dominance, std::string_view title, const NodeLabel& label);
/// A line for each reachable node, such as `a: {b, c}`.
std::string frontiers_to_string(const Graph& graph, const Dominance& dominance, const NodeLabel& label);

}  // namespace tepui::analyses
