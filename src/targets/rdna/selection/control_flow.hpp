// Turns the constructs of wave code (If, Loop and Scope) into blocks, phis and changes to EXEC.
//
// The idea
//
// All lanes of a wave run one stream of instructions, and EXEC has a bit for each lane that is active. Where the
// divergence analysis shows that lanes stay together, an If is a branch and an Exit is a jump. An If that *splits* the
// lanes runs both arms in turn instead. A lane that exits from there cannot jump, since the wave has others to serve.
// It drops out of EXEC and *waits* until the wave reaches the end of the Exit's target, which *gathers* such lanes.
// The wave meanwhile *gives way*: it goes to the nearest place where other lanes may be waiting. That is the second arm
// of an If that splits, or the end of a construct that gathers.
//
// So the blocks form two graphs, as in Mesa's ACO:
//  - The *logical* graph is the path of one lane. An Exit goes straight to its target. VGPRs live on this graph, since
//    writing one spares the inactive lanes, and so their phis are just those of the wave code.
//  - The *linear* graph is the path of the wave. SGPRs live on it, since writing one spares nothing. A phi in SGPRs is
//    a variable (blocks.hpp) that each Exit assigns, and that the wave carries from there to the construct's end.
//
// A construct that gathers must know which lanes to wake at its end:
//  - Usually they are all those that entered, so it saves EXEC at its start, as its *entry mask*. None has returned on
//    the way, since wave code has only one Return, which comes last.
//  - If it is *escaped*, some lanes may have left for an outer construct. Then the lanes to wake are those that are in
//    EXEC on arrival, and those that came earlier and were added to its *waiting mask*, which is a variable too.
//  - If it is *last*, only the return follows, and no lane needs to be woken.
//
// An example
//
//   Loop                        head:    ...
//     ...                                entry = exec;  exec &= c
//     If c                               if exec is empty, go to second
//       a; Exit to the Loop     first:   a
//     Else                               waiting |= exec;  exec = 0        these lanes now wait at the Loop's end
//       Exit to the If          second:  exec = entry & ~c
//     End                       if_end:  if exec is empty, go to loop_end  the If is escaped, so none may be left
//     b                         rest:    b
//     Repeat                             go to head
//   End                         loop_end: exec = the Loop's entry mask, or if the Loop is escaped, exec | waiting
//
// A lane that breaks goes from `first` to `loop_end` in the logical graph. The wave goes from `first` to `second` in
// the linear one, and leaves the loop only when no lane is left to repeat it. `waiting` is kept only if the Loop is
// escaped. Not shown are the empty blocks that split critical edges, most of which tidy.cpp removes.
//
// The invariants
//
//  1. In a block of the logical graph, EXEC holds the lanes that are in that block, so the moves that allocation puts
//     there for VGPRs affect just those. Blocks that are only linear get no such moves. (After a last construct, EXEC
//     is left as it is, since no VGPR is read again.)
//  2. Nothing runs with an empty EXEC but an Exit that gives way, which then changes nothing that a lane will read. So
//     no scalar effect happens and no loop turns on behalf of no lane.
//  3. On a linear edge into an escaped construct's end or second arm, EXEC holds just the lanes that are exiting to
//     that construct by this edge. There may be none. So EXEC can be added to the waiting lanes there, whichever edge
//     the wave came by.
//  4. Every edge goes forward in the layout but for a Repeat, so a block's edges are all known when it is started.
//
// Time is linear in the code, times the variables that are open at a branch.
#pragma once

#include "targets/rdna/selection/blocks.hpp"
#include "targets/rdna/selection/booleans.hpp"

namespace tepui::rdna::selection {

class ControlFlow {
 public:
  /// Starts the entry block.
  ControlFlow(const Survey& survey, Writer& writer, Values& values, BooleanSelector& booleans);

  /// Selects an instruction of control flow and any phis after it. Gives the position to go on from, which is not
  /// always the next: the arms of an If may be swapped, and code that nothing reaches is skipped.
  Value select(Value at);

 private:
  /// A place where lanes may wait, and what the linear edges into it have in EXEC.
  struct WaitingPlace {
    Join join;
    /// An edge *brings lanes* if it comes from an Exit to this place's own construct, whose lanes are still in EXEC.
    bool some_edge_brings_lanes = false;
    bool every_edge_brings_lanes = true;  ///< If so, EXEC is certainly not empty here.
  };

  /// The arm of an If that runs second. It may be either one in the wave code.
  struct SecondArm {
    Value start;  ///< It is none once the arm has begun, and in other constructs than an If.
    WaitingPlace linear_start;
    // These are for an If that splits.
    machine::Block logical_start;
    Source mask;  ///< The If's condition, or the operand of that if it is a LogicalNot.
    /// The arm takes the lanes whose bit in `mask` is set, or else those where it is clear.
    bool runs_where_set = false;
  };

  /// What an Exit brings to a phi, if that was made ready ahead of the If.
  struct EarlyInput {
    Value phi;
    uint32_t edge = 0;
    machine::Value value;  ///< A VGPR. A mask is in its variable instead.
  };

  struct LoopHead {
    machine::Block block;
    std::vector<size_t> carried_variables;
    size_t first_phi = 0;  ///< The phis of those variables come first, and then those of the wave code.
  };

  /// A construct that has begun and not yet ended.
  struct Construct {
    Value header;
    analyses::Divergence::Construct facts;
    bool is_last = false;
    size_t outer_waiting_depth = 0;  ///< What waiting_depth() was when it was opened.
    Values::Checkpoint values_at_start;
    Source entry_mask;
    /// Its variables are its waiting mask, and then one for each phi at its end that is in SGPRs.
    size_t first_variable = 0, end_variable = 0;
    WaitingPlace linear_end;
    machine::Block logical_end;  ///< Only for a construct that gathers. In any other, the linear end is both.
    PhiInputs vector_phi_inputs;
    std::vector<EarlyInput> early_inputs;  ///< In the order of their phis.
    SecondArm second_arm;
    LoopHead head;

    size_t waiting_mask() const { return first_variable; }
    size_t first_phi_variable() const { return first_variable + 1; }
    bool uses_waiting_mask() const { return facts.is_escaped && !is_last; }
    /// Gives the next place in this construct where lanes may be waiting, or null if it has none.
    WaitingPlace* next_waiting_place();
  };

  // The start and end of any construct.
  Construct& open(Value header);
  Construct& target_of(const Inst& exit);
  Value close();
  void wake_lanes(const Construct& ended, Source waiting_mask, Value next);

  // Ifs.
  Value begin_uniform_if(Value header);
  Value begin_splitting_if(Value header);
  Value exit_of_empty_arm(Value header) const;
  void assign_masks_early(Construct& construct);
  std::vector<EarlyInput> make_early_inputs(Value header, size_t most);
  bool should_swap_arms(Value header, Value else_marker) const;
  Value begin_second_arm();

  // Loops.
  Value begin_loop(Value header);
  std::vector<size_t> variables_assigned_in(const Construct& loop) const;
  void repeat();

  // The ways out of a block.
  void exit(const Inst& inst);
  size_t waiting_depth();
  void give_way(Construct* target, bool may_have_lanes);
  void add_active_lanes_to_waiting(const Construct& target);
  void enter_unless_empty(machine::Block block, Value first);

  // Phis.
  bool is_scalar_phi(Value phi) const;
  uint8_t bank_of(Value phi) const { return is_scalar_phi(phi) ? kScalarBank : kVectorBank; }
  machine::Value phi_input(Value phi, uint32_t edge);
  void pass_phi_inputs(Construct& target, uint32_t edge);
  machine::Value blend(Source old_mask, Source new_mask);
  void bind_phi(Value phi, machine::Value value);

  const Survey& survey_;
  const ir::Code& code_;
  Writer& writer_;
  Values& values_;
  BooleanSelector& booleans_;
  Blocks blocks_;
  const machine::Value no_lanes_;   ///< A mask that is this register is known to be empty.
  std::vector<Construct> open_;     ///< The outermost is first.
  bool exec_may_be_empty_ = false;  ///< This holds only at an Exit, by invariant 2.
};

}  // namespace tepui::rdna::selection
