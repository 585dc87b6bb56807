// A report: what a compile made of a shader, in terms of its source. docs/report.md describes it for users.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "support/graph.hpp"
#include "targets/target.hpp"

namespace tepui::report {

using machine::kNone;
using targets::Figure;

struct SourceFile {
  std::string name;
  std::map<uint32_t, std::string> lines;  ///< By number. Those that the input does not hold are missing.
};

struct Frame {
  uint32_t file = 0, line = 0;
  std::string function;
};

/// A line, and then the calls that it was inlined through.
using Place = std::vector<Frame>;
using PlaceId = Handle<struct PlaceIdTag>;

struct Variable {
  std::string name, function;  ///< A global one has no function.
};
using VariableId = Handle<struct VariableIdTag>;

struct Loop {
  PlaceId place;
  std::string trips, outcome, reason;  ///< The first is empty if the unroller never saw it.
  uint32_t copies = 1;                 ///< Made by inlining or by unrolling an outer loop, and all with this fate.
};

/// A line of the assembly text.
struct Row {
  enum class Kind : uint8_t { Instruction, Label, DivergentBranch, Spill, Reload };

  std::string text;
  PlaceId place;
  Kind kind = Kind::Instruction;
  uint32_t instruction = kNone;  ///< In machine::Trace::after.
};

/// A value wants `registers` after each of the rows from `begin` up to `end`.
struct LiveRange {
  uint32_t begin = 0, end = 0, registers = 0;
  VariableId variable;  ///< None for a temporary.
  PlaceId definition;
};

struct Spill {
  VariableId variable;
  PlaceId definition;  ///< Of the first value that is spilled.
  uint32_t stores = 0, reloads = 0;
};

struct Bank {
  std::string name;   ///< In the plural.
  uint32_t used = 0;  ///< By the code, after spilling.
  std::vector<LiveRange> ranges;
  std::vector<uint32_t> pressure;  ///< After each row, before spilling.
  std::vector<Spill> spills;       ///< The costliest first.
};

struct Block {
  uint32_t begin = 0, end = 0;  ///< Its rows.
  bool diverges = false;
};

struct Report {
  std::string input, target;
  std::vector<std::string> remarks;  ///< On what the input lacks, and on whose the figures are.
  bool has_lines = false;            ///< If not, the one file is the input's IR.
  std::vector<SourceFile> files;
  Table<PlaceId, Place> places;
  Table<VariableId, Variable> variables;
  std::vector<Figure> figures;
  std::vector<Loop> loops;

  // Only for targets with machine code.
  std::vector<Row> rows;
  std::vector<Bank> banks;  ///< Vector registers first.
  std::vector<PlaceId> divergent_branches;
  std::vector<Block> blocks;
  Graph graph;  ///< Of the blocks.
};

/// Compiles the module exactly as the target always does, and watches.
Report make_report(ir::Module& module, const std::string& input, const targets::TargetInfo& target,
                   targets::Options options);

std::string to_text(const Report& report);
/// One page of HTML that needs no other file. Runs Graphviz's `dot`.
std::string to_page(const Report& report);

}  // namespace tepui::report
