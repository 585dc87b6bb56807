// Building and printing an interference graph. It is a plain list of edges until it is coloured.
#include <algorithm>
#include <stdexcept>

#include "support/format.hpp"
#include "support/graphviz.hpp"
#include "tepui/regalloc.hpp"

namespace tepui::regalloc {

Node InterferenceGraph::add_node(Class of, float spill_cost) {
  (void)registers_->size(of);  // Throws if there is no such class.
  nodes_.push_back({.register_class = of, .spill_cost = spill_cost, .precolour = kNoRegister});
  return static_cast<Node>(nodes_.size() - 1);
}

void InterferenceGraph::precolour(Node node, Register first) {
  NodeInfo& info = nodes_.at(static_cast<size_t>(node));
  if (uint64_t{first} + registers_->size(info.register_class) > registers_->count())
    throw std::out_of_range(format("node {} does not fit at register {}", static_cast<uint32_t>(node), first));
  info.precolour = first;
}

void InterferenceGraph::add_edges(Node a, std::span<const Node> others) {
  if (others.empty()) return;
  // If the highest of the nodes exists, all do.
  auto highest = static_cast<uint32_t>(a);
  for (const Node other : others) highest = std::max(highest, static_cast<uint32_t>(other));
  checked(static_cast<Node>(highest));
  fan_others_.insert(fan_others_.end(), others.begin(), others.end());
  fans_.push_back({.node = a, .end = fan_others_.size()});
}

std::string InterferenceGraph::to_graphviz(const std::function<std::string(Node)>& label,
                                           const Colouring* colouring) const {
  std::string text = "graph interference {\n";
  for (uint32_t i = 0; i < nodes_.size(); ++i) {
    const Register colour = colouring ? colouring->registers.at(i) : nodes_[i].precolour;
    const std::string name = label(static_cast<Node>(i)) + (colour == kNoRegister ? "" : format("\nr{}", colour));
    text += format("  n{} [label={}{}];\n", i, graphviz_string(name),
                   nodes_[i].precolour == kNoRegister ? "" : ", shape=box");
  }

  std::vector<std::pair<Node, Node>> pairs;
  for_each_edge([&](Node a, Node b) {
    if (a != b) pairs.emplace_back(std::minmax(a, b));
  });
  std::ranges::sort(pairs);
  pairs.erase(std::unique(pairs.begin(), pairs.end()), pairs.end());

  auto print_edge = [&](Node a, Node b, std::string_view style) {
    text += format("  n{} -- n{}{};\n", static_cast<uint32_t>(a), static_cast<uint32_t>(b), style);
  };
  for (const auto& [a, b] : pairs) print_edge(a, b, "");
  for (const Preference& preference : preferences_) print_edge(preference.a, preference.b, " [style=dashed]");
  return text + "}\n";
}

}  // namespace tepui::regalloc
