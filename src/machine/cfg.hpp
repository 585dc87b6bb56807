// The linear or the logical CFG of a machine function, with its loops and estimated frequencies.
#pragma once

#include <vector>

#include "analyses/dominance.hpp"
#include "machine/function.hpp"
#include "support/graph.hpp"

namespace tepui::machine {

/// Its nodes are the blocks that the entry reaches, numbered in layout order. A loop is named by its header.
/// Its members are the nodes that can reach its back edge. A node on a way out, such as one that ends in a `break`, is
/// no member, though it may be laid out among them.
class Cfg {
 public:
  struct Node {
    Block block;
    uint32_t first_gap = 0;           ///< See Step::gap.
    uint32_t loop = kNone;            ///< The innermost loop that it is a member of. For a header, its own.
    uint32_t outer_loop = kNone;      ///< For a header: the next loop out.
    uint32_t laid_out_in = kNone;     ///< The innermost other loop whose stretch of the layout it lies in.
    uint32_t loop_last = kNone;       ///< For a header: the last node of that stretch.
    uint32_t index_in_successor = 0;  ///< For a node with one successor: its place among the predecessors.
    float frequency = 1;              ///< How often it is thought to run, for each run of the entry.
    bool rare = false;
  };

  /// Throws InternalError if the function breaks the rules on edges in function.hpp.
  Cfg(const Function& function, Edge::Kind kind);

  uint32_t size() const { return graph_.size(); }
  const Node& operator[](uint32_t node) const { return nodes_[node]; }
  std::span<const uint32_t> successors(uint32_t node) const { return graph_.successors(node); }
  std::span<const uint32_t> predecessors(uint32_t node) const { return graph_.predecessors(node); }
  bool is_header(uint32_t node) const { return nodes_[node].loop_last != kNone; }
  const analyses::Dominance& dominance() const { return dominance_; }

  /// For each predecessor, which use of the node's phis is its own. They differ where some edges are unreachable.
  std::span<const uint32_t> phi_uses(uint32_t node) const { return phi_uses_[node]; }

 private:
  Table<Block, uint32_t> add_reachable_nodes(const Function& function, Edge::Kind kind);
  void add_edges(const Function& function, Edge::Kind kind, const Table<Block, uint32_t>& node_of);
  void check_edges_and_find_headers();
  void nest_loops_in_layout();
  void find_loop_members(uint32_t header, std::vector<uint32_t>& worklist);
  void estimate_frequencies();

  std::vector<Node> nodes_;
  Graph graph_;
  Adjacency phi_uses_;
  analyses::Dominance dominance_;
};

inline Edge::Kind cfg_kind(const Bank& bank) { return bank.spares_inactive_lanes ? Edge::Logical : Edge::Linear; }

}  // namespace tepui::machine
