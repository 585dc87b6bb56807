// dot's time grows quickly with the nodes and with the ranks that edges pass, so a large shader has only its first
// blocks drawn. Dominators come first in the layout, so those blocks have a dominator tree of their own.
#include "report/graphs.hpp"

#include <algorithm>

#include "analyses/dominance.hpp"
#include "report/wording.hpp"
#include "support/error.hpp"
#include "support/system/filter.hpp"

namespace tepui::report {
namespace {

constexpr uint32_t kMaxBlocks = 600, kMaxEdgeLength = 4000;  // the second in blocks, over all edges
constexpr uint32_t kPlacementRounds = 2400;                  // after which dot stops straightening edges
constexpr size_t kMaxSvgBytes = size_t{64} << 20;

std::string run_dot(std::string_view graph) {
  Filtered dot = run_filter("dot", "-Tsvg", graph, kMaxSvgBytes);
  if (!dot.start_error.empty())
    fail("cannot run `dot`, which draws the page's graphs: {}. Install Graphviz, and have it on the PATH",
         dot.start_error);
  std::erase(dot.output, '\r');  // On Windows its lines end in CR LF.
  const size_t start = dot.output.find("<svg");
  if (!dot.succeeded || start == std::string::npos) fail("Graphviz's `dot` failed to draw the page's graphs");
  return dot.output.substr(start);
}

uint32_t drawable_blocks(const Graph& graph) {
  uint32_t length = 0;
  for (uint32_t block = 0; block < std::min(graph.size(), kMaxBlocks); ++block) {
    for (const std::span<const uint32_t> others : {graph.predecessors(block), graph.successors(block)})
      for (const uint32_t other : others) length += other < block ? block - other : 0;
    if (length > kMaxEdgeLength) return block;
  }
  return std::min(graph.size(), kMaxBlocks);
}

/// The start of a graph, with its nodes. The page finds their blocks by their IDs.
std::string nodes(const Report& report, uint32_t count, std::string_view prefix) {
  std::string text = format(
      "digraph \"\" {{\n  id={}; bgcolor=transparent; ranksep=0.28; nodesep=0.22; nslimit={}; mclimit=0.5\n"
      "  node [shape=box, style=rounded, fontname=\"Helvetica\", fontsize=10, height=0.3, margin=\"0.1,0.04\"]\n"
      "  edge [arrowsize=0.6]\n",
      prefix, kPlacementRounds / count);
  for (uint32_t index = 0; index < count; ++index) {
    const Block& block = report.blocks[index];
    const std::span rows = std::span(report.rows).subspan(block.begin, block.end - block.begin);
    const auto placed = std::ranges::find_if(rows, [](const Row& row) { return bool(row.place); });
    const size_t size = rows.size() - std::ranges::count(rows, Row::Kind::Label, &Row::kind);
    text += format("  B{0} [id=\"{1}-{0}\", class=\"{2}\", label=\"B{0}{3}\\n{4}\"]\n", index, prefix,
                   block.diverges ? "divergent" : "uniform",
                   placed == rows.end() ? "" : format(", line {}", report.places[placed->place][0].line),
                   counted(size, "instruction"));
  }
  return text;
}

}  // namespace

Drawings draw_graphs(const Report& report) {
  const uint32_t count = drawable_blocks(report.graph);
  const analyses::Dominance dominance(report.graph);
  std::string flow = nodes(report, count, "cfg"), tree = nodes(report, count, "tree");
  for (uint32_t block = 0; block < count; ++block) {
    for (const uint32_t next : report.graph.successors(block))
      if (next < count) flow += format("  B{} -> B{}{}\n", block, next, next <= block ? " [style=dashed]" : "");
    if (block != 0) tree += format("  B{} -> B{}\n", dominance.immediate_dominator(block), block);
  }
  return {run_dot(flow + "}\n"), run_dot(tree + "}\n"), count};
}

}  // namespace tepui::report
