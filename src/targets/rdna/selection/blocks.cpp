#include "targets/rdna/selection/blocks.hpp"

#include <algorithm>

namespace tepui::rdna::selection {

void Blocks::start(machine::Block block) {
  current_ = block;
  function_.start_block(block);
}

void Blocks::jump(machine::Block to, machine::Edge::Kind kind, bool clears_exec) {
  writer_.append(Macro::Jump, {}, {}, {.immediate = to.index(), .control = clears_exec}).terminator = true;
  add_edge(to, kind);
}

void Blocks::branch_if_lanes(machine::Block if_some, machine::Block if_none) {
  const Extras targets = {.immediate = if_some.index(), .control = if_none.index()};
  writer_.append(Macro::BranchIfLanes, {}, {}, targets).terminator = true;
  add_edge(if_some, machine::Edge::Linear);
  add_edge(if_none, machine::Edge::Linear);
}

void Blocks::end_program() { writer_.append(Mnemonic::s_endpgm, {}, {}).terminator = true; }

void Blocks::record_edge(Join& join, size_t count) {
  if (!join.block) join.block = add();
  std::vector<machine::Value>& values = join.variables.values;
  // Most joins have two edges.
  if (!join.is_reached()) values.reserve(2 * count);
  const size_t first = values.size();
  values.resize(first + count);
  std::ranges::transform(std::span(variables_).first(count), values.data() + first, &Variable::value);
  ++join.variables.edges;
}

void Blocks::arrive(const Join& join) {
  start(join.block);
  const size_t count = join.variables.columns();
  const std::vector<machine::Value>& values = join.variables.values;
  for (size_t i = 0; i < count; ++i) {
    // In a deep nest there are many variables, and the edges agree on nearly all.
    size_t at = i + count;
    while (at < values.size() && values[at] == values[i]) at += count;
    variables_[i].value = at < values.size() ? merge(join.variables, i, kScalarBank, variables_[i].size) : values[i];
  }
}

machine::Value Blocks::merge(const PhiInputs& inputs, size_t column, uint8_t bank, uint8_t size) {
  operands_.clear();
  for (size_t edge = 0; edge < inputs.edges; ++edge) operands_.emplace_back(inputs.at(edge, column));
  const machine::Value first = operands_.front().value;
  if (std::ranges::all_of(operands_, [&](const machine::Operand& input) { return input.value == first; })) return first;
  return add_phi(operands_, bank, size);
}

machine::Value Blocks::open_loop_phi(machine::Value initial, uint8_t bank, uint8_t size) {
  const std::array<machine::Operand, 2> inputs = {initial, initial};
  return add_phi(inputs, bank, size);
}

void Blocks::close_loop_phi(size_t phi, machine::Value repeated) {
  function_.uses(function_.instructions[phi]).back() = repeated;
}

machine::Value Blocks::add_phi(std::span<const machine::Operand> inputs, uint8_t bank, uint8_t size) {
  const machine::Operand phi = writer_.fresh(bank, size).value;
  function_.append(machine::Opcode::Phi, std::span(&phi, 1), inputs);
  return phi.value;
}

}  // namespace tepui::rdna::selection
