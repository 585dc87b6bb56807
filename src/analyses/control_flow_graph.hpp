// The basic blocks of a function, for algorithms and pictures that want a graph and not regions.
#pragma once

#include <string>
#include <vector>

#include "ir/module.hpp"
#include "support/graph.hpp"

namespace tepui::analyses {

struct ControlFlowGraph {
  std::vector<ir::Range> blocks;  ///< In program order. The first is the entry.
  Graph graph;
};

/// Linear.
ControlFlowGraph control_flow_graph(const ir::Code& code);

// Each of these covers all functions. The first two are for Graphviz.
std::string draw_control_flow(const ir::Module& module);
std::string draw_dominators(const ir::Module& module);
std::string list_frontiers(const ir::Module& module);

}  // namespace tepui::analyses
