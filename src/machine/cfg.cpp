#include "machine/cfg.hpp"

#include <algorithm>

#include "support/error.hpp"

namespace tepui::machine {
namespace {

// A block is taken to run so many times more often for each loop around it, and so much less often if it is rare.
constexpr float kTripsPerLoop = 8;
constexpr float kRareShare = 1.0F / 32;
/// Low enough for sums of many frequencies to stay finite.
constexpr float kHighestFrequency = 1e18F;

}  // namespace

Cfg::Cfg(const Function& function, Edge::Kind kind) {
  const Table<Block, uint32_t> node_of = add_reachable_nodes(function, kind);
  add_edges(function, kind, node_of);
  dominance_ = analyses::Dominance(graph_);
  check_edges_and_find_headers();
  nest_loops_in_layout();

  // An inner loop's header comes after that of the loop around it, so this takes inner loops first.
  std::vector<uint32_t> worklist;
  for (uint32_t node = size(); node-- > 0;)
    if (is_header(node)) find_loop_members(node, worklist);
  estimate_frequencies();
}

/// Returns the node of each block, or kNone. One sweep finds them all, since only back edges go backward.
Table<Block, uint32_t> Cfg::add_reachable_nodes(const Function& function, Edge::Kind kind) {
  const Adjacency targets(function.blocks.size(), [&](auto add) {
    for (const Edge& edge : function.edges)
      if (edge.kind & kind) add(edge.from.index(), edge.to.index());
  });
  std::vector<bool> is_reached(function.blocks.size());
  is_reached[function.layout.front().index()] = true;

  Table<Block, uint32_t> node_of(function.blocks.size(), kNone);
  nodes_.reserve(function.layout.size());
  for (uint32_t blocks_before = 0; blocks_before < function.layout.size(); ++blocks_before) {
    const Block block = function.layout[blocks_before];
    if (!is_reached[block.index()]) continue;
    const BlockInfo& info = function.blocks[block];
    node_of[block] = static_cast<uint32_t>(nodes_.size());
    // Each earlier block has a gap before each of its instructions, and one more at its end.
    nodes_.push_back({.block = block, .first_gap = info.begin + blocks_before, .rare = info.rare});
    for (uint32_t target : targets[block.index()]) is_reached[target] = true;
  }
  return node_of;
}

void Cfg::add_edges(const Function& function, Edge::Kind kind, const Table<Block, uint32_t>& node_of) {
  std::vector<Graph::Edge> edges;
  std::vector<uint32_t> phi_use_of_edge;
  edges.reserve(function.edges.size());
  phi_use_of_edge.reserve(function.edges.size());
  Table<Block, uint32_t> edges_into(function.blocks.size());
  for (const Edge& edge : function.edges) {
    if (!(edge.kind & kind)) continue;
    // A phi has a use for an unreachable edge too.
    const uint32_t phi_use = edges_into[edge.to]++;
    const uint32_t from = node_of[edge.from], to = node_of[edge.to];
    if (from == kNone) continue;
    if (to == kNone || to == 0)
      throw InternalError(format("no edge from earlier in the layout enters b{}", edge.to.index()));
    edges.push_back({.from = from, .to = to});
    phi_use_of_edge.push_back(phi_use);
  }
  graph_ = Graph(static_cast<uint32_t>(nodes_.size()), edges);
  phi_uses_ = Adjacency(size(), [&](auto add) {
    for (size_t i = 0; i < edges.size(); ++i) add(edges[i].to, phi_use_of_edge[i]);
  });
}

void Cfg::check_edges_and_find_headers() {
  for (uint32_t to = 0; to < size(); ++to) {
    uint32_t index = 0;
    for (uint32_t from : predecessors(to)) {
      nodes_[from].index_in_successor = index++;
      const auto refuse = [&](const char* fault) {
        throw InternalError(
            format("the edge from b{} to b{} is {}", nodes_[from].block.index(), nodes_[to].block.index(), fault));
      };
      if (successors(from).size() > 1 && predecessors(to).size() > 1) refuse("critical");
      if (from < to) continue;
      if (!dominance_.dominates(to, from)) refuse("backward but closes no loop");
      nodes_[to].loop_last = is_header(to) ? std::max(nodes_[to].loop_last, from) : from;
    }
  }
}

/// A loop that starts within another's stretch of the layout is within it, and extends it if it ends later.
void Cfg::nest_loops_in_layout() {
  for (uint32_t header = size(); header-- > 0;) {
    if (!is_header(header)) continue;
    uint32_t& last = nodes_[header].loop_last;
    for (uint32_t node = header + 1; node <= last; ++node) {
      nodes_[node].laid_out_in = header;
      if (!is_header(node)) continue;
      // The nodes of the inner loop are done.
      node = nodes_[node].loop_last;
      last = std::max(last, node);
    }
  }
}

/// Walks backward from the back edges to the header. The inner loops are known, and each is crossed in one step.
void Cfg::find_loop_members(uint32_t header, std::vector<uint32_t>& worklist) {
  nodes_[header].loop = header;
  for (uint32_t latch : predecessors(header))
    if (latch > header) worklist.push_back(latch);
  const auto go_on_from = [&](uint32_t node) {
    worklist.insert(worklist.end(), predecessors(node).begin(), predecessors(node).end());
  };

  while (!worklist.empty()) {
    const uint32_t node = worklist.back();
    worklist.pop_back();
    if (nodes_[node].loop == kNone) {
      nodes_[node].loop = header;
      go_on_from(node);
      continue;
    }
    uint32_t outermost = nodes_[node].loop;
    while (nodes_[outermost].outer_loop != kNone) outermost = nodes_[outermost].outer_loop;
    if (outermost == header) continue;
    nodes_[outermost].outer_loop = header;
    go_on_from(outermost);
  }
}

void Cfg::estimate_frequencies() {
  std::vector<float> loop_frequency(size());
  const auto frequency_in = [&](uint32_t loop) { return loop == kNone ? 1 : loop_frequency[loop]; };
  for (uint32_t node = 0; node < size(); ++node) {
    Node& info = nodes_[node];
    if (is_header(node))
      loop_frequency[node] = std::min(frequency_in(info.outer_loop) * kTripsPerLoop, kHighestFrequency);
    // A block that only a rare one leads to is rare too.
    if (predecessors(node).size() == 1) info.rare |= nodes_[predecessors(node)[0]].rare;
    info.frequency = frequency_in(info.loop) * (info.rare ? kRareShare : 1);
  }
}

}  // namespace tepui::machine
