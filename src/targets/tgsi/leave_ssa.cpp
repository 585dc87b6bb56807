// Replaces phis with copies. The variables that phis mention are described to the machine layer as one-register values,
// whose merge sets become one variable each; the copies that remain are ordered as parallel copies.
#include <algorithm>
#include <numeric>

#include "machine/merge_sets.hpp"
#include "machine/parallel_copy.hpp"
#include "targets/tgsi/program.hpp"

namespace tepui::tgsi {
namespace {

/// Only the definitions and uses of what phis mention.
class Description {
 public:
  explicit Description(const Program& program) : value_of_(program.variable_count) {
    for (const Block& block : program.blocks) {
      function.add_block();
      for (const Phi& phi : block.phis) {
        add_value(phi.variable);
        for (const Scalar operand : phi.operands)
          if (operand.is_variable()) add_value(operand.index);
      }
    }
    for (const Graph::Edge edge : program.edges) function.add_edge(machine::Block(edge.from), machine::Block(edge.to));
    for (size_t index = 0; index < program.blocks.size(); ++index) {
      function.start_block(machine::Block(index));
      for (const Phi& phi : program.blocks[index].phis) describe(phi);
      for (const Instruction& instruction : program.blocks[index].code) describe(instruction);
    }
  }

  machine::Function function;
  Table<machine::Value, uint32_t> variable_of;

 private:
  void add_value(uint32_t variable) {
    if (value_of_[variable]) return;
    value_of_[variable] = function.add_value({});
    variable_of.add(variable);
  }

  machine::Value value_of(Scalar scalar) const {
    return scalar.is_variable() ? value_of_[scalar.index] : machine::Value();
  }

  void describe(const Phi& phi) {
    definitions_.assign(1, value_of_[phi.variable]);
    uses_.clear();
    for (const Scalar operand : phi.operands) uses_.emplace_back(value_of(operand));
    function.append(machine::Opcode::Phi, definitions_, uses_);
  }

  void describe(const Instruction& instruction) {
    definitions_.clear();
    uses_.clear();
    for (const Scalar result : instruction.results)
      if (value_of(result)) definitions_.emplace_back(value_of(result));
    Instruction::for_each_read(instruction, [&](Scalar scalar) {
      if (value_of(scalar)) uses_.emplace_back(value_of(scalar));
    });
    if (!definitions_.empty() || !uses_.empty()) function.append(machine::Opcode::FirstTarget, definitions_, uses_);
  }

  std::vector<machine::Value> value_of_;
  std::vector<machine::Operand> definitions_, uses_;
};

/// For each variable, the one that stands for its merge set.
std::vector<uint32_t> find_leaders(const Program& program) {
  const Description description(program);
  const machine::Cfg cfg(description.function, machine::Edge::Linear);
  machine::BankView described = machine::extract_bank(description.function, 0, cfg);
  const machine::Liveness liveness(described);
  const machine::MergeSets sets(described, liveness);

  std::vector<uint32_t> leaders(program.variable_count);
  std::iota(leaders.begin(), leaders.end(), 0);
  const auto variable = [&](machine::Name name) { return description.variable_of[described.names[name].value]; };
  for (size_t index = 0; index < described.names.size(); ++index)
    leaders[variable(machine::Name(index))] = variable(sets.leader(machine::Name(index)));
  return leaders;
}

Scalar variable(uint32_t index) { return {.file = File::Variable, .index = index}; }

/// Appends moves that take effect one after another, several to an instruction where that changes nothing.
class Moves {
 public:
  explicit Moves(std::vector<Instruction>& code) : code_(code) {}

  void add(Scalar to, Scalar from, uint32_t vector) {
    if (lanes_ == 0 || lanes_ == kChannels || vector != vector_ ||
        std::ranges::count(code_.back().results, from) != 0 || std::ranges::count(code_.back().results, to) != 0) {
      code_.emplace_back();
      lanes_ = 0;
      vector_ = vector;
    }
    code_.back().results[lanes_] = to;
    code_.back().sources[0][lanes_++] = from;
  }

 private:
  std::vector<Instruction>& code_;
  uint32_t lanes_ = 0, vector_ = 0;
};

void copy_on_edge(Program& program, Graph::Edge edge, uint32_t operand) {
  const std::vector<Phi>& phis = program.blocks[edge.to].phis;
  if (phis.empty()) return;
  // As slots, because a cycle of registers would become swaps, which TGSI lacks.
  machine::ParallelCopy copy;
  for (const Phi& phi : phis)
    if (const Scalar from = phi.operands[operand]; from.is_variable())
      copy.add(machine::Location::in_slot(phi.variable), machine::Location::in_slot(from.index),
               machine::Value(phi.vector));
  std::vector<machine::Transfer> transfers;
  copy.order(0, machine::Location::in_slot(program.add_variable().index), transfers);

  Moves moves(program.blocks[edge.from].code);
  for (const machine::Transfer& transfer : transfers)
    moves.add(variable(transfer.to.index), variable(transfer.from.index), transfer.value.index());
  for (const Phi& phi : phis)
    if (const Scalar from = phi.operands[operand]; !from.is_variable() && from.file != File::Undefined)
      moves.add(variable(phi.variable), from, phi.vector);
  for (const Phi& phi : phis)
    if (phi.operands[operand].file == File::Undefined)
      program.blocks[edge.from].code.push_back({.opcode = FORGET, .results = {variable(phi.variable)}});
}

}  // namespace

void leave_ssa(Program& program) {
  if (std::ranges::all_of(program.blocks, [](const Block& block) { return block.phis.empty(); })) return;
  const std::vector<uint32_t> leaders = find_leaders(program);
  const auto rename = [&](Scalar& scalar) {
    if (scalar.is_variable()) scalar.index = leaders[scalar.index];
  };
  for (Block& block : program.blocks) {
    for (Phi& phi : block.phis) {
      phi.variable = leaders[phi.variable];
      std::ranges::for_each(phi.operands, rename);
    }
    for (Instruction& instruction : block.code) {
      std::ranges::for_each(instruction.results, rename);
      Instruction::for_each_read(instruction, rename);
    }
  }
  std::vector<uint32_t> edges_into(program.blocks.size());
  for (const Graph::Edge edge : program.edges) copy_on_edge(program, edge, edges_into[edge.to]++);
  for (Block& block : program.blocks) block.phis.clear();
}

}  // namespace tepui::tgsi
