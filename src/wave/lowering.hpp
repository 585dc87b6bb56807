// Lowers a shader to wave code (ir/wave.hpp): composites become scalars, pointers become byte offsets, narrow and wide
// types become words, and built-in functions become arithmetic.
//
// Needs a module with one entry point, no calls and no open specialization constants, which has been through the
// passes of legalization.hpp. One forward copy through ir::Builder, linear in the scalars that it makes.
//
// A target makes a Context and a Lowering, and calls run(). That walks over the source and shows each instruction to
// the target's Visitor (wave/hooks.hpp), which hands back to the Lowering what all targets do alike. The parts are:
//
//   types, value_map    the scalars of each type and of each value
//   operations          what depends only on its operands
//   control_flow        constructs and phis
//   regions             where each variable is
//   pointer, memory     access chains, loads, stores and atomics
//   lanes, subgroups    operations across lanes
//   built_ins           the inputs of a compute shader
#pragma once

#include "wave/control_flow.hpp"
#include "wave/memory.hpp"

namespace tepui::wave {

class Lowering {
 public:
  /// It keeps the hooks, and calls none of them before run().
  Lowering(Context& context, const Hooks& hooks);

  /// Gives the entry point its new code.
  Interface run();

  /// Has the Visitor declare each global variable that the source uses.
  void declare_globals();
  /// Puts a variable in memory, or computes it if it is a built-in input.
  Pointer declare(ir::Value variable);
  Parts instruction(ir::Value at);

  ControlFlow& control_flow() { return control_flow_; }
  const Regions& regions() const { return regions_; }
  Memory& memory() { return memory_; }

 private:
  void visit_instruction(ir::Value at);
  bool is_ordered_read(const ir::Inst& inst) const;
  Parts compute(const ir::Inst& inst);

  Context& context_;
  Visitor& visitor_;
  Scanner* scanner_;
  ControlFlow control_flow_;
  Regions regions_;
  Memory memory_;
};

}  // namespace tepui::wave
