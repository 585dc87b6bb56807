// Traces each row of the final code back to wave code, and cuts the rows into the blocks of the wave's CFG. Blocks
// that left no code are skipped, and those that only follow one another are joined. Linear.
#include <algorithm>
#include <set>

#include "analyses/divergence.hpp"
#include "machine/cfg.hpp"
#include "report/machine_code.hpp"

namespace tepui::report {
namespace {

Row::Kind kind_of_move(const machine::Function& function, const machine::Instruction& move) {
  const auto is_slot = [](std::span<const machine::Operand> operands) {
    return !operands.empty() && operands[0].location.kind == machine::Location::Kind::Slot;
  };
  return is_slot(function.definitions(move)) ? Row::Kind::Spill
         : is_slot(function.uses(move))      ? Row::Kind::Reload
                                             : Row::Kind::Instruction;
}

/// The instructions after which the wave may go two ways.
std::vector<bool> find_forks(const machine::Function& function) {
  std::vector<bool> forks(function.instructions.size());
  Table<machine::Block, uint32_t> successors(function.blocks.size());
  for (const machine::Edge& edge : function.edges) {
    const machine::BlockInfo& block = function.blocks[edge.from];
    if ((edge.kind & machine::Edge::Linear) != 0 && ++successors[edge.from] > 1 && block.begin < block.end)
      forks[block.end - 1] = true;
  }
  return forks;
}

void describe_rows(const machine::Trace& trace, const ir::Module& module, uint32_t lanes, Sources& sources,
                   Report& report) {
  const ir::Code& code = module.functions.front().code;
  const analyses::Divergence divergence(module, code, lanes);
  const auto diverges = [&](ir::Value at) { return code[at].op == ir::Op::If && divergence.construct(at).splits; };
  for (const ir::Value at : code.positions())
    if (diverges(at)) report.divergent_branches.push_back(sources.place(code[at].location));

  const std::vector<bool> forks = find_forks(trace.after);
  for (Row& row : report.rows) {
    if (row.instruction == kNone || row.kind == Row::Kind::Label) continue;
    const machine::Instruction& instruction = trace.after.instructions[row.instruction];
    const bool is_move = instruction.opcode < machine::Opcode::FirstTarget;
    if (is_move) row.kind = kind_of_move(trace.after, instruction);
    const uint32_t origin = trace.before.instructions[instruction.origin].origin;
    if (origin == kNone) continue;
    // What is done between a construct's arms and at its end belongs to its first line.
    const ir::Value at = ir::Value::local(origin);
    const ir::Value owner = code[at].op == ir::Op::Else || code[at].op == ir::Op::End ? code[at].link : at;
    row.place = sources.place(code[owner].location);
    if (!is_move && diverges(owner) && (owner == at || forks[row.instruction])) row.kind = Row::Kind::DivergentBranch;
  }
}

void find_blocks(const machine::Function& function, Report& report) {
  const machine::Cfg cfg(function, machine::Edge::Linear);
  const std::vector<uint32_t> rows = first_rows(report, function.instructions.size(), std::identity());
  const auto begin = [&](uint32_t node) { return rows[function.blocks[cfg[node].block].begin]; };
  const auto end = [&](uint32_t node) { return rows[function.blocks[cfg[node].block].end]; };

  std::vector<uint32_t> leads_to(cfg.size());  // itself, unless it is skipped
  std::vector<std::set<uint32_t>> successors(cfg.size());
  std::vector<uint32_t> predecessor_counts(cfg.size());
  for (uint32_t node = cfg.size(); node-- > 0;) {
    for (const uint32_t next : cfg.successors(node)) successors[node].insert(next > node ? leads_to[next] : next);
    const bool is_skipped =
        node != 0 && begin(node) == end(node) && !cfg.is_header(node) && successors[node].size() == 1;
    leads_to[node] = is_skipped ? *successors[node].begin() : node;
    for (const uint32_t next : successors[node]) predecessor_counts[next] += is_skipped ? 0 : 1;
  }

  std::vector<uint32_t> block_of(cfg.size()), last_nodes;
  for (uint32_t node = 0; node < cfg.size(); ++node) {
    if (leads_to[node] != node) continue;
    if (node == 0 || predecessor_counts[node] != 1 || successors[last_nodes.back()] != std::set{node}) {
      report.blocks.push_back({begin(node)});
      last_nodes.emplace_back();
    }
    report.blocks.back().end = end(node);
    last_nodes.back() = node;
    block_of[node] = static_cast<uint32_t>(report.blocks.size() - 1);
  }
  std::vector<Graph::Edge> edges;
  for (uint32_t index = 0; index < report.blocks.size(); ++index) {
    Block& block = report.blocks[index];
    for (uint32_t row = block.begin; row < block.end; ++row)
      block.diverges |= report.rows[row].kind == Row::Kind::DivergentBranch;
    for (const uint32_t next : successors[last_nodes[index]]) edges.push_back({index, block_of[next]});
  }
  report.graph = Graph(static_cast<uint32_t>(report.blocks.size()), edges);
}

}  // namespace

void follow_flow(const machine::Trace& trace, const ir::Module& wave_module, uint32_t lanes, Sources& sources,
                 Report& report) {
  describe_rows(trace, wave_module, lanes, sources, report);
  find_blocks(trace.after, report);
}

}  // namespace tepui::report
