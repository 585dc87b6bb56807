// Replaces phis with copies. The variables that phis mention are described to the machine layer as one-register values,
// whose merge sets become one variable each; the copies that remain are ordered as parallel copies.
#include <algorithm>
#include <numeric>

#include "machine/merge_sets.hpp"
#include "machine/parallel_copy.hpp"
#include "targets/tgsi/function.hpp"

namespace tepui::tgsi {
namespace {

/// Only the definitions and uses of what phis mention.
class Description {
 public:
  explicit Description(const Function& function) : value_of_(function.variable_count) {
    for (const Block& block : function.blocks) {
      machine_function.add_block();
      for (const Phi& phi : block.phis) {
        add_value(phi.variable);
        for (const Component operand : phi.operands)
          if (operand.is_variable()) add_value(operand.index);
      }
    }
    for (const Graph::Edge edge : function.edges)
      machine_function.add_edge(machine::Block(edge.from), machine::Block(edge.to));
    for (size_t index = 0; index < function.blocks.size(); ++index) {
      machine_function.start_block(machine::Block(index));
      for (const Phi& phi : function.blocks[index].phis) describe(phi);
      for (const Instruction& instruction : function.blocks[index].code) describe(instruction);
    }
  }

  machine::Function machine_function;
  Table<machine::Value, uint32_t> variable_of;

 private:
  void add_value(uint32_t variable) {
    if (value_of_[variable]) return;
    value_of_[variable] = machine_function.add_value({});
    variable_of.add(variable);
  }

  machine::Value value_of(Component component) const {
    return component.is_variable() ? value_of_[component.index] : machine::Value();
  }

  void describe(const Phi& phi) {
    definitions_.assign(1, value_of_[phi.variable]);
    uses_.clear();
    for (const Component operand : phi.operands) uses_.emplace_back(value_of(operand));
    machine_function.append(machine::Opcode::Phi, definitions_, uses_);
  }

  void describe(const Instruction& instruction) {
    definitions_.clear();
    uses_.clear();
    for (const Component result : instruction.results)
      if (value_of(result)) definitions_.emplace_back(value_of(result));
    Instruction::for_each_read(instruction, [&](Component component) {
      if (value_of(component)) uses_.emplace_back(value_of(component));
    });
    if (!definitions_.empty() || !uses_.empty())
      machine_function.append(machine::Opcode::FirstTarget, definitions_, uses_);
  }

  std::vector<machine::Value> value_of_;
  std::vector<machine::Operand> definitions_, uses_;
};

/// For each variable, the one that stands for its merge set.
std::vector<uint32_t> find_leaders(const Function& function) {
  const Description description(function);
  const machine::Cfg cfg(description.machine_function, machine::Edge::Linear);
  machine::BankView described = machine::extract_bank(description.machine_function, 0, cfg);
  const machine::Liveness liveness(described);
  const machine::MergeSets sets(described, liveness);

  std::vector<uint32_t> leaders(function.variable_count);
  std::iota(leaders.begin(), leaders.end(), 0);
  const auto variable = [&](machine::Name name) { return description.variable_of[described.names[name].value]; };
  for (size_t index = 0; index < described.names.size(); ++index)
    leaders[variable(machine::Name(index))] = variable(sets.leader(machine::Name(index)));
  return leaders;
}

Component variable(uint32_t index) { return {.file = File::Variable, .index = index}; }

/// Appends moves that take effect one after another, several to an instruction where that changes nothing.
class Moves {
 public:
  explicit Moves(std::vector<Instruction>& code) : code_(code) {}

  void add(Component to, Component from, uint32_t vector) {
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

void copy_on_edge(Function& function, Graph::Edge edge, uint32_t operand) {
  const std::vector<Phi>& phis = function.blocks[edge.to].phis;
  if (phis.empty()) return;
  // As slots, because a cycle of registers would become swaps, which TGSI lacks.
  machine::ParallelCopy copy;
  for (const Phi& phi : phis)
    if (const Component from = phi.operands[operand]; from.is_variable())
      copy.add(machine::Location::in_slot(phi.variable), machine::Location::in_slot(from.index),
               machine::Value(phi.vector));
  std::vector<machine::Transfer> transfers;
  copy.order(0, machine::Location::in_slot(function.add_variable().index), transfers);

  Moves moves(function.blocks[edge.from].code);
  for (const machine::Transfer& transfer : transfers)
    moves.add(variable(transfer.to.index), variable(transfer.from.index), transfer.value.index());
  for (const Phi& phi : phis)
    if (const Component from = phi.operands[operand]; !from.is_variable() && from.file != File::Undefined)
      moves.add(variable(phi.variable), from, phi.vector);
  for (const Phi& phi : phis)
    if (phi.operands[operand].file == File::Undefined)
      function.blocks[edge.from].code.push_back({.opcode = FORGET, .results = {variable(phi.variable)}});
}

}  // namespace

void leave_ssa(Function& function) {
  if (std::ranges::all_of(function.blocks, [](const Block& block) { return block.phis.empty(); })) return;
  const std::vector<uint32_t> leaders = find_leaders(function);
  const auto rename = [&](Component& component) {
    if (component.is_variable()) component.index = leaders[component.index];
  };
  for (Block& block : function.blocks) {
    for (Phi& phi : block.phis) {
      phi.variable = leaders[phi.variable];
      std::ranges::for_each(phi.operands, rename);
    }
    for (Instruction& instruction : block.code) {
      std::ranges::for_each(instruction.results, rename);
      Instruction::for_each_read(instruction, rename);
    }
  }
  std::vector<uint32_t> edges_into(function.blocks.size());
  for (const Graph::Edge edge : function.edges) copy_on_edge(function, edge, edges_into[edge.to]++);
  for (Block& block : function.blocks) block.phis.clear();
}

}  // namespace tepui::tgsi
