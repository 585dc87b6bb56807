// The CFG and the dominator tree of a report's blocks, drawn by Graphviz.
#pragma once

#include <string>

#include "report/report.hpp"

namespace tepui::report {

struct Drawings {
  std::string control_flow, dominators;  ///< `svg` elements. They hold no text of the user's.
  uint32_t blocks = 0;                   ///< How many are drawn, from the first.
};

/// Fails if `dot` cannot be run.
Drawings draw_graphs(const Report& report);

}  // namespace tepui::report
