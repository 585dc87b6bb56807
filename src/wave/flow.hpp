// Turns the constructs of wave code into machine blocks, phis and execution masks, and has a target select the rest.
//
// All lanes of a wave run one stream of instructions, and a mask says which of them are active. Where the divergence
// analysis shows that lanes stay together, an If is a branch and an Exit is a jump. Where it does not, both arms run in
// turn, and a lane that exits just drops out of the mask and *waits* until the stream reaches that construct's end.
//
// A construct that *gathers* lanes in this way has accumulators, one for the mask and one for each phi at its end. An
// Exit blends its lanes into them, and then *gives way*: it goes on to the nearest place where other lanes may be
// waiting, which is the second arm of an If, or the end of a gathering construct.
//
//   If c                     second = mask & ~c;  mask = mask & c
//                            if no lane is active, go to L1
//     ...; Exit with a       ...;  x = a
//   Else                 L1: mask = second
//                            if no lane is active, go to L2
//     ...; Exit with b       ...;  x = blend(x, b, mask)
//   End; x = Phi         L2: mask = the mask at the If
//
// The mask is accumulated only if the construct is *escaped*: some lanes may leave it for an outer one. If all might
// have, its end tests the mask too, and gives way if that is empty. In any other construct every lane that entered
// comes to the end, as above. None returns on the way, since wave code has only one Return, which comes last.
//
// A loop needs nothing more. The lanes that break wait at its end, and the others reach the Repeat. When there are no
// others, one of those tests for an empty mask gives way to the loop's end. The phis at a loop's head need no blend,
// since a lane that has left reads only what its Exit put into the accumulators.
//
// Code never runs with no lanes, but for short arms without effects, where a branch would cost more than the work.
//
// The result is the linear CFG, which is all that a target needs if its writes do not spare inactive lanes.
// Memory is linear in the code. Each join also takes a look at every accumulator that is open there.
#pragma once

#include <array>

#include "analyses/divergence.hpp"
#include "machine/function.hpp"

namespace tepui::wave {

/// The registers of one value. A target may use two side by side for twice the lanes; if not, both are the same.
using Registers = std::array<machine::Value, 2>;

class FlowTarget {
 public:
  struct Storage {
    machine::RegisterClass register_class;
    bool takes_two = false;  ///< The two of its Registers differ.
  };

  virtual ~FlowTarget() = default;

  /// Selects instructions that include no control flow and no phi.
  virtual void select(ir::Range instructions, Registers mask) = 0;

  virtual Storage mask_storage() = 0;
  virtual Registers constant_mask(bool all_lanes) = 0;
  /// The lanes of `mask` in which the condition has the value `holds`.
  virtual Registers where(Registers mask, ir::Value condition, bool holds) = 0;
  /// The union of two masks.
  virtual Registers either(Registers a, Registers b) = 0;
  /// `fresh` in the lanes of `mask`, and `old` in the others.
  virtual Registers blend(Registers old, Registers fresh, Registers mask) = 0;

  virtual Storage phi_storage(ir::Value phi) = 0;
  /// The operand in the form that the phi is stored in. This may append instructions.
  virtual Registers phi_input(ir::Value phi, ir::Value operand) = 0;
  /// Says where later instructions find the phi. This may append instructions too.
  virtual void bind_phi(ir::Value phi, Registers registers) = 0;

  // These append the terminator. The edges are added for them.
  virtual void branch(ir::Value uniform_condition, machine::Block holds, machine::Block fails) = 0;
  virtual void branch_if_any(Registers mask, machine::Block some, machine::Block none) = 0;
  virtual void jump(machine::Block target, bool is_backward) = 0;
  /// All lanes are done.
  virtual void finish() = 0;
};

void lower_flow(const ir::Code& code, const analyses::Divergence& divergence, FlowTarget& target,
                machine::Function& function);

}  // namespace tepui::wave
