// A graph, its dominator tree and its dominance frontiers as text, for people.
#pragma once

#include <functional>
#include <string>

#include "analyses/dominance.hpp"

namespace tepui::analyses {

/// Names a node. The text may be anything: it is escaped.
using NodeLabel = std::function<std::string(uint32_t)>;

std::string cfg_to_graphviz(const Graph& graph, std::string_view title, const NodeLabel& label);
std::string dominator_tree_to_graphviz(const Dominance& dominance, std::string_view title, const NodeLabel& label);
/// A line for each reachable node, such as `a: {b, c}`.
std::string frontiers_to_string(const Graph& graph, const Dominance& dominance, const NodeLabel& label);

}  // namespace tepui::analyses
