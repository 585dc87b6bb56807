// Makes the blocks, jumps and phis that ControlFlow asks for, and puts its variables into SSA form.
//
// A *variable* is a scalar that may be assigned many times: it is just the name of whichever virtual register holds it
// at this point. Each linear edge into a Join records those names, and where the edges differ, the Join gets a phi.
// Variables form a stack, like the constructs that they belong to, and are known by their index in it.
#pragma once

#include "targets/rdna/selection/writer.hpp"

namespace tepui::rdna::selection {

/// What the edges into a block bring for its phis: a row for each edge, with a column for each phi.
struct PhiInputs {
  std::vector<machine::Value> values;
  uint32_t edges = 0;

  size_t columns() const { return values.size() / edges; }
  machine::Value at(size_t edge, size_t column) const { return values[edge * columns() + column]; }
};

/// A block that lies ahead, and the linear edges into it so far.
struct Join {
  machine::Block block;  ///< The first edge makes it, unless it is set before.
  PhiInputs variables;

  bool is_reached() const { return variables.edges != 0; }
};

class Blocks {
 public:
  struct Variable {
    machine::Value value;  ///< It is none while the variable is undefined.
    uint8_t size = 1;

    Source source() const { return {.value = value, .size = size}; }
  };

  /// Starts the entry block.
  explicit Blocks(Writer& writer) : writer_(writer), function_(writer.function()) { start(add()); }

  machine::Block add() { return function_.add_block(); }
  /// Puts the block next in the layout, and makes it the current one.
  void start(machine::Block block);
  /// Adds an edge from the current block.
  void add_edge(machine::Block to, machine::Edge::Kind kind) { function_.add_edge(current_, to, kind); }

  // Each of these ends the current block, and adds its edges.
  void jump(machine::Block to, machine::Edge::Kind kind, bool clears_exec = false);
  void branch_if_lanes(machine::Block if_some, machine::Block if_none);
  void end_program();

  size_t variable_count() const { return variables_.size(); }
  Variable& variable(size_t index) { return variables_[index]; }
  void push_variable(Variable variable) { variables_.push_back(variable); }
  void pop_variables_from(size_t first) { variables_.resize(first); }

  /// Records the first `count` variables for a linear edge that the caller adds from here to the join.
  void record_edge(Join& join, size_t count);
  /// Starts the join's block, and gives its variables their values there.
  void arrive(const Join& join);

  /// Gives the value of one column in the current block: a new phi, unless all edges bring the same.
  machine::Value merge(const PhiInputs& inputs, size_t column, uint8_t bank, uint8_t size);
  /// The index that the next phi will have, for close_loop_phi().
  size_t next_phi() const { return function_.instructions.size(); }
  /// Adds a phi at the head of a loop. The value from the back edge comes later.
  machine::Value open_loop_phi(machine::Value initial, uint8_t bank, uint8_t size);
  void close_loop_phi(size_t phi, machine::Value repeated);

 private:
  machine::Value add_phi(std::span<const machine::Operand> inputs, uint8_t bank, uint8_t size);

  Writer& writer_;
  machine::Function& function_;
  machine::Block current_;
  std::vector<Variable> variables_;
  std::vector<machine::Operand> operands_;  ///< Working space for merge().
};

}  // namespace tepui::rdna::selection
