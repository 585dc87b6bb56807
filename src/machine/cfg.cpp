#include "machine/cfg.hpp"

#include <algorithm>

#include "support/error.hpp"

namespace tepui::machine {
namespace {

constexpr float kTripsPerLoop = 8;
constexpr float kRareShare = 1.0F / 32;
constexpr float kHighestFrequency = 1e18F;  // Sums of many stay finite.

}  // namespace

Cfg::Cfg(const Function& function, Edge::Kind kind) {
  const Adjacency targets(function.blocks.size(), [&](auto add) {
    for (const Edge& edge : function.edges)
      if (edge.kind & kind) add(edge.from.index(), edge.to.index());
  });
  std::vector<bool> reached(function.blocks.size());
  Table<Block, uint32_t> node_of(function.blocks.size(), kNone);
  reached[function.layout.front().index()] = true;
  nodes_.reserve(function.layout.size());
  for (uint32_t i = 0; i < function.layout.size(); ++i) {
    const Block block = function.layout[i];
    if (!reached[block.index()]) continue;
    node_of[block] = static_cast<uint32_t>(nodes_.size());
    nodes_.push_back(
        {.block = block, .first_gap = function.blocks[block].begin + i, .rare = function.blocks[block].rare});
    for (uint32_t target : targets[block.index()]) reached[target] = true;
  }

  std::vector<Graph::Edge> edges, ordinals;
  Table<Block, uint32_t> edges_into(function.blocks.size());
  for (const Edge& edge : function.edges) {
    if (!(edge.kind & kind)) continue;
    const uint32_t ordinal = edges_into[edge.to]++;
    if (node_of[edge.from] == kNone) continue;
    if (node_of[edge.to] == kNone || node_of[edge.to] == 0)
      throw InternalError(format("no edge from earlier in the layout enters b{}", edge.to.index()));
    edges.push_back({node_of[edge.from], node_of[edge.to]});
    ordinals.push_back({node_of[edge.to], ordinal});
  }
  graph_ = Graph(static_cast<uint32_t>(nodes_.size()), edges);
  phi_uses_ = Adjacency(size(), [&](auto add) {
    for (Graph::Edge ordinal : ordinals) add(ordinal.from, ordinal.to);
  });
  dominance_ = analyses::Dominance(graph_);

  for (uint32_t node = 0; node < size(); ++node) {
    uint32_t index = 0;
    for (uint32_t from : predecessors(node)) {
      nodes_[from].index_in_successor = index++;
      const bool critical = successors(from).size() > 1 && predecessors(node).size() > 1;
      if (critical || (from >= node && !dominance_.dominates(node, from)))
        throw InternalError(format("the edge from b{} to b{} is {}", nodes_[from].block.index(),
                                   nodes_[node].block.index(), critical ? "critical" : "backward but closes no loop"));
      if (from >= node) nodes_[node].loop_last = is_header(node) ? std::max(nodes_[node].loop_last, from) : from;
    }
  }
  find_loops();
}

void Cfg::find_loops() {
  // A loop that starts within another's range is within it, even if its own back edge is laid out later.
  for (uint32_t node = size(); node-- > 0;) {
    if (!is_header(node)) continue;
    for (uint32_t inner = node + 1; inner <= nodes_[node].loop_last;) {
      nodes_[inner].laid_out_in = node;
      inner = (is_header(inner) ? nodes_[inner].loop_last : inner) + 1;
      nodes_[node].loop_last = std::max(nodes_[node].loop_last, inner - 1);
    }
  }

  // Inner loops first, each walked backward from its back edges.
  std::vector<uint32_t> stack;
  for (uint32_t header = size(); header-- > 0;) {
    if (!is_header(header)) continue;
    nodes_[header].loop = header;
    for (uint32_t latch : predecessors(header))
      if (latch > header) stack.push_back(latch);
    while (!stack.empty()) {
      uint32_t node = stack.back();
      stack.pop_back();
      if (nodes_[node].loop == kNone) {
        nodes_[node].loop = header;
      } else {
        for (node = nodes_[node].loop; nodes_[node].outer_loop != kNone;) node = nodes_[node].outer_loop;
        if (node == header) continue;
        nodes_[node].outer_loop = header;
      }
      stack.insert(stack.end(), predecessors(node).begin(), predecessors(node).end());
    }
  }

  std::vector<float> loop_frequency(size());
  auto frequency_of = [&](uint32_t loop) { return loop == kNone ? 1 : loop_frequency[loop]; };
  for (uint32_t node = 0; node < size(); ++node) {
    Node& info = nodes_[node];
    if (is_header(node))
      loop_frequency[node] = std::min(frequency_of(info.outer_loop) * kTripsPerLoop, kHighestFrequency);
    if (predecessors(node).size() == 1) info.rare |= nodes_[predecessors(node)[0]].rare;
    info.frequency = frequency_of(info.loop) * (info.rare ? kRareShare : 1);
  }
}

}  // namespace tepui::machine
