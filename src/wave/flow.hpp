// Turns the constructs of wave code into machine blocks, phis and execution masks, and has a target select the rest.
//
// Where lanes stay together, an exit is a jump. A construct that gathers lanes has accumulators instead, one for the
// mask and one for each phi. An exit blends its lanes into them, and goes on to the nearest place where other lanes
// may be waiting: the other arm of an If, or the end of a gathering construct. Code never runs with no lanes, but for
// short arms without effects, where a branch would cost more than the work.
//
// The result is the linear CFG, which is all that a target needs if its writes do not spare inactive lanes.
// Time is linear in the code, times the accumulators that are open at a branch.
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
    bool takes_two = false;
  };

  virtual ~FlowTarget() = default;

  /// Selects instructions that include no control flow and no phi.
  virtual void select(ir::Range instructions, Registers mask) = 0;

  virtual Storage mask_storage() = 0;
  virtual Registers constant_mask(bool all_lanes) = 0;
  virtual Registers where(Registers mask, ir::Value condition, bool holds) = 0;
  virtual Registers either(Registers a, Registers b) = 0;
  virtual Registers blend(Registers old, Registers fresh, Registers mask) = 0;

  virtual Storage phi_storage(ir::Value phi) = 0;
  virtual Registers phi_input(ir::Value phi, ir::Value operand) = 0;
  virtual void bind_phi(ir::Value phi, Registers registers) = 0;

  // These append the terminator. The edges are added for them.
  virtual void branch(ir::Value uniform_condition, machine::Block holds, machine::Block fails) = 0;
  virtual void branch_if_any(Registers mask, machine::Block some, machine::Block none) = 0;
  virtual void jump(machine::Block target, bool is_backward) = 0;
  virtual void finish() = 0;
};

void lower_flow(const ir::Code& code, const analyses::Divergence& divergence, FlowTarget& target,
                machine::Function& function);

}  // namespace tepui::wave
