// dot's time grows quickly with the nodes and with the ranks that edges pass, so a large shader has only its first
// blocks drawn. Dominators come first in the layout, so those blocks have a dominator tree of their own.
#include "report/graphs.hpp"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "analyses/dominance.hpp"
#include "report/wording.hpp"
#include "support/error.hpp"

namespace tepui::report {
namespace {

constexpr uint32_t kMaxBlocks = 600, kMaxEdgeLength = 4000;  // the second in blocks, over all edges
constexpr uint32_t kPlacementRounds = 2400;                  // after which dot stops straightening edges
constexpr size_t kMaxSvgBytes = size_t{64} << 20;

/// A file without a name, which a child can read or write while nothing here waits on a pipe.
class MemoryFile {
 public:
  MemoryFile() : descriptor_(memfd_create("graph", MFD_CLOEXEC)) {
    if (descriptor_ < 0) fail("cannot make a file for Graphviz: {}", std::strerror(errno));
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  int descriptor() const { return descriptor_; }

  void fill(std::string_view contents) const {
    if (pwrite(descriptor_, contents.data(), contents.size(), 0) != static_cast<ssize_t>(contents.size()))
      fail("cannot write a graph for Graphviz: {}", std::strerror(errno));
  }
  std::string contents() const {
    std::string text(std::min(static_cast<size_t>(lseek(descriptor_, 0, SEEK_END)), kMaxSvgBytes), '\0');
    text.resize(std::max<ssize_t>(pread(descriptor_, text.data(), text.size(), 0), 0));
    return text;
  }

 private:
  int descriptor_;
};

std::string run_dot(std::string_view graph) {
  const MemoryFile input, output;
  input.fill(graph);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input.descriptor(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output.descriptor(), STDOUT_FILENO);
  char program[] = "dot", language[] = "-Tsvg";
  char* const arguments[] = {program, language, nullptr};
  pid_t child = 0;
  const int error = posix_spawnp(&child, program, &actions, nullptr, arguments, environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0)
    fail("cannot run `dot`, which draws the page's graphs: {}. Install Graphviz, and have it on the PATH",
         std::strerror(error));
  int status = 0;
  const bool succeeded = waitpid(child, &status, 0) == child && status == 0;
  const std::string svg = output.contents();
  if (!succeeded || svg.find("<svg") == std::string::npos) fail("Graphviz's `dot` failed to draw the page's graphs");
  return svg.substr(svg.find("<svg"));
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
