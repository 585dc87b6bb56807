#include "analyses/dominance_text.hpp"

#include "support/format.hpp"
#include "support/graphviz.hpp"

namespace tepui::analyses {
namespace {

std::string graphviz_node(uint32_t node, const NodeLabel& label) {
  return format("  n{} [label={}];\n", node, graphviz_string(label(node)));
}

std::string graphviz_header(std::string_view title) {
  return format("digraph {} {{\n  node [shape=box];\n", graphviz_string(title));
}

}  // namespace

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
