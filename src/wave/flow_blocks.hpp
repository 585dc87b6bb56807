// The lower half of flow.hpp: builds machine blocks and edges in layout order, and keeps a stack of variables in SSA
// form across them. A variable is simply assigned. Edges are numbered as they are recorded, and each variable keeps its
// earlier values with the numbers of the edges that saw them. Where the edges into a join saw different values, the
// join gets phis.
#pragma once

#include <span>
#include <vector>

#include "wave/flow.hpp"

namespace tepui::wave {

class FlowBlocks {
 public:
  /// A place that lies ahead, with the edges into it so far.
  struct Join {
    machine::Block block;         ///< None until something must name it.
    std::vector<uint32_t> edges;  ///< Their numbers, ascending.
    size_t variable_count = 0;    ///< How many variables, from the bottom of the stack, are still needed there.
  };

  /// Starts the entry block.
  FlowBlocks(FlowTarget& target, machine::Function& function);

  // Variables.

  size_t variable_count() const { return variables_.size(); }
  /// Its value may be none, for undefined.
  void push_variable(Registers value, FlowTarget::Storage storage) {
    variables_.push_back({.current = {.value = value, .first_edge = next_edge_}, .storage = storage});
  }
  void pop_variables_from(size_t first) { variables_.resize(first); }
  Registers value(size_t variable) const { return variables_[variable].current.value; }
  void assign(size_t variable, Registers value);
  FlowTarget::Storage storage(size_t variable) const { return variables_[variable].storage; }

  // Forward edges.

  void start(machine::Block block);
  /// Adds the edges for a two-way branch that the target has just appended.
  void add_branch_edges(machine::Block first, machine::Block second);
  /// Notes the variables' values for an edge from here to the join.
  void record_edge(Join& join);

  /// Ends the block with an edge to the join. The jump is put off, in case this is the only edge and the join comes
  /// next. So the join must stay at its address until arrive() or complete_jump() is called.
  void leave_for(Join& join);
  void complete_jump();
  /// Ends the block, and the function with it.
  void finish();

  /// Goes on at the join, and gives the variables from `first_variable` on the values that its edges bring. Returns
  /// false if it has no edge.
  bool arrive(Join& join, size_t first_variable);

  // Loops.

  /// The head of a loop, whose phis are its first instructions.
  struct LoopHead {
    machine::Block block;
    size_t next_open_phi = 0;  ///< In Function::instructions: the first that still lacks its use for the back edge.
  };

  /// Ends the block with a jump to a new head, and starts that.
  LoopHead begin_loop();
  /// Adds phis to the head that was just begun.
  Registers open_loop_phi(Registers initial, FlowTarget::Storage storage);
  /// Gives them their value from the back edge. They must be closed in the order they were opened.
  void close_loop_phi(LoopHead& head, Registers next, FlowTarget::Storage storage);
  /// Ends the block with the back edge.
  void repeat(const LoopHead& head);

 private:
  /// A value that a variable had, from some edge until the next version's.
  struct Version {
    Registers value;
    uint32_t first_edge = 0;
    uint32_t previous = 0;  ///< In `old_versions_`. A variable's first version has none, and no edge needs one.
  };
  struct Variable {
    Version current;
    FlowTarget::Storage storage;
  };
  struct PendingJump {
    machine::Block from;
    Join* to = nullptr;
  };

  /// Fills `incoming_` with the value that each edge saw.
  void recall(const Variable& variable, std::span<const uint32_t> edges);
  template <class Incoming>
  Registers add_phis(FlowTarget::Storage storage, size_t edge_count, Incoming incoming);

  FlowTarget& target_;
  machine::Function& function_;
  std::vector<Variable> variables_;
  std::vector<Version> old_versions_;
  uint32_t next_edge_ = 0;
  machine::Block block_;  ///< The one being filled. It is none from the end of one block to the start of the next.
  PendingJump pending_;
  std::vector<Registers> incoming_;
  std::vector<machine::Operand> phi_uses_;
};

}  // namespace tepui::wave
