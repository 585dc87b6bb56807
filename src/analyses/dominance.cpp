#include "analyses/dominance.hpp"

#include <algorithm>

#include "support/format.hpp"
#include "support/graphviz.hpp"

namespace tepui::analyses {
namespace {

std::vector<uint32_t> find_reverse_postorder(const Graph& graph, uint32_t entry) {
  struct Visit {
    uint32_t node;
    size_t successors_left;
  };
  std::vector<uint32_t> order;
  order.reserve(graph.size());
  std::vector<bool> seen(graph.size());
  std::vector<Visit> stack{{entry, graph.successors(entry).size()}};
  seen[entry] = true;
  while (!stack.empty()) {
    Visit& visit = stack.back();
    if (visit.successors_left == 0) {
      order.push_back(visit.node);
      stack.pop_back();
    } else if (uint32_t next = graph.successors(visit.node)[--visit.successors_left]; !seen[next]) {
      seen[next] = true;
      stack.push_back({next, graph.successors(next).size()});
    }
  }
  std::ranges::reverse(order);
  return order;
}

std::string graphviz_node(uint32_t node, const NodeLabel& label) {
  return format("  n{} [label={}];\n", node, graphviz_string(label(node)));
}

std::string graphviz_header(std::string_view title) {
  return format("digraph {} {{\n  node [shape=box];\n", graphviz_string(title));
}

}  // namespace

Dominance::Dominance(const Graph& graph, uint32_t entry)
    : nodes_(graph.size()), reverse_postorder_(find_reverse_postorder(graph, entry)) {
  find_immediate_dominators(graph);
  number_tree();
}

void Dominance::find_immediate_dominators(const Graph& graph) {
  // Works on ranks in reverse postorder, where a dominator is always the smaller.
  const auto count = static_cast<uint32_t>(reverse_postorder_.size());
  std::vector<uint32_t> rank(graph.size(), kNone), parent(count, kNone);
  for (uint32_t i = 0; i < count; ++i) rank[reverse_postorder_[i]] = i;
  parent[0] = 0;

  // A walk that meets one made earlier for the same join can stop: that one ended under the common dominator so far.
  // Otherwise a join with n predecessors along one chain, such as a function with n early returns, takes n² steps.
  std::vector<uint32_t> walked_for(count);
  uint32_t join = 0;
  auto intersect = [&](uint32_t common, uint32_t other) {
    while (common != other) {
      if (common > other) {
        walked_for[common] = join;
        common = parent[common];
      } else if (walked_for[other] == join) {
        break;
      } else {
        walked_for[other] = join;
        other = parent[other];
      }
    }
    return common;
  };

  for (bool changed = true; changed;) {
    changed = false;
    for (uint32_t i = 1; i < count; ++i) {
      uint32_t common = kNone;
      ++join;
      for (uint32_t predecessor : graph.predecessors(reverse_postorder_[i])) {
        const uint32_t other = rank[predecessor];
        if (other != kNone && parent[other] != kNone) common = common == kNone ? other : intersect(common, other);
      }
      changed |= parent[i] != common;
      parent[i] = common;
    }
  }
  for (uint32_t i = 1; i < count; ++i) nodes_[reverse_postorder_[i]].parent = reverse_postorder_[parent[i]];
}

void Dominance::number_tree() {
  const auto below_entry = reverse_postorder().subspan(1);
  children_ = Adjacency(nodes_.size(), [&](auto add) {
    for (uint32_t node : below_entry) add(nodes_[node].parent, node);
  });
  for (size_t i = reverse_postorder_.size(); i-- > 0;) {
    Node& node = nodes_[reverse_postorder_[i]];
    ++node.tree_size;
    if (node.parent != kNone) nodes_[node.parent].tree_size += node.tree_size;
  }
  nodes_[reverse_postorder_[0]].preorder = 0;
  for (uint32_t node : reverse_postorder_) {
    uint32_t next = nodes_[node].preorder + 1;
    for (uint32_t child : children(node)) {
      nodes_[child].preorder = next;
      next += nodes_[child].tree_size;
    }
  }
}

uint32_t Dominance::common_dominator(uint32_t a, uint32_t b) const {
  if (!reachable(a)) return b;
  if (!reachable(b)) return a;
  if (preorder(a) > preorder(b)) std::swap(a, b);
  while (!dominates(a, b)) a = nodes_[a].parent;
  return a;
}

Adjacency Dominance::frontiers(const Graph& graph) const {
  return Adjacency(graph.size(), [&](auto add) {
    std::vector<uint32_t> last_added(graph.size(), kNone);
    for (uint32_t join = 0; join < graph.size(); ++join) {
      for (uint32_t runner : graph.predecessors(join)) {
        if (!reachable(runner)) continue;
        for (; runner != nodes_[join].parent && last_added[runner] != join; runner = nodes_[runner].parent) {
          last_added[runner] = join;
          add(runner, join);
        }
      }
    }
  });
}

std::string cfg_to_graphviz(const Graph& graph, std::string_view title, const NodeLabel& label) {
  std::string text = graphviz_header(title);
  for (uint32_t node = 0; node < graph.size(); ++node) {
    text += graphviz_node(node, label);
    for (uint32_t successor : graph.successors(node)) text += format("  n{} -> n{};\n", node, successor);
  }
  return text + "}\n";
}

std::string dominator_tree_to_graphviz(const Dominance& dominance, std::string_view title, const NodeLabel& label) {
  std::string text = graphviz_header(title);
  for (uint32_t node : dominance.reverse_postorder()) {
    text += graphviz_node(node, label);
    for (uint32_t child : dominance.children(node)) text += format("  n{} -> n{};\n", node, child);
  }
  return text + "}\n";
}

std::string frontiers_to_string(const Graph& graph, const Dominance& dominance, const NodeLabel& label) {
  const Adjacency frontiers = dominance.frontiers(graph);
  std::string text;
  for (uint32_t node : dominance.reverse_postorder()) {
    std::string members;
    for (uint32_t member : frontiers[node]) members += (members.empty() ? "" : ", ") + label(member);
    text += format("{}: {{{}}}\n", label(node), members);
  }
  return text;
}

}  // namespace tepui::analyses
