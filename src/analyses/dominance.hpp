// Dominance over any CFG, after Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm". Node a dominates node
// b if every path from the entry to b passes through a. The nearest such a is b's parent in the dominator tree.
//
//       0              0
//      / \           / | \         Neither 1 nor 2 is on every path to 3, so its parent is 0, their common ancestor.
//     1   2         1  2  3        The dominance of each ends at 3, which is thus in the frontier of both.
//      \ /
//       3
//
//  1. Order the nodes in reverse postorder, in which each comes after all its dominators.
//  2. In that order, make each node's parent the nearest common ancestor of its predecessors, in the tree so far.
//     Repeat until nothing changes. A reducible graph takes one sweep, and a second to see that.
//  3. Number the tree in preorder. A subtree is then a range of numbers, so a query is one comparison.
//
// The graph may be irreducible, numbered in any order, and have nodes that the entry does not reach. Those are outside
// the tree: they dominate nothing and nothing dominates them. Nothing recurses.
#pragma once

#include <cstdint>
#include <span>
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
  bool dominates(uint32_t a, uint32_t b) const {
    // If b is numbered before a, the difference wraps round to more than any size.
    return nodes_[b].preorder - nodes_[a].preorder < nodes_[a].subtree_size;
  }
  /// The nearest common ancestor. If one node is unreachable, the other.
  uint32_t common_dominator(uint32_t a, uint32_t b) const;

  /// Each node's dominance frontier, in ascending order. `graph` is the one that this was built from.
  Adjacency frontiers(const Graph& graph) const;

 private:
  struct Node {
    uint32_t parent = kNone;
    uint32_t preorder = kNone;
    uint32_t subtree_size = 0;  ///< Counts the node itself, if it is reachable.
  };

  void find_immediate_dominators(const Graph& graph);
  void number_tree();

  std::vector<Node> nodes_;
  std::vector<uint32_t> reverse_postorder_;
  Adjacency children_;
};

}  // namespace tepui::analyses
