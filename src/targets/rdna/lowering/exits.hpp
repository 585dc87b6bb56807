// Flattens deep chains of constructs, such as a long `else if`, into the shape of a switch.
//
// Where an exit comes right after a construct's end, that construct's own exits can go straight to the same target. No
// lanes then meet at its end, so it needs neither phis nor a saved mask. Linear in the exits, times their targets'
// phis.
#pragma once

#include <vector>

#include "wave/control_flow.hpp"

namespace tepui::rdna::lowering {

class ExitShortcuts {
 public:
  ExitShortcuts(const ir::Code& source, wave::ControlFlow& control_flow)
      : source_(source), control_flow_(control_flow) {}

  /// It is told of each If and Scope before that is lowered, and of each construct that ends.
  void open(ir::Value header);
  void close(ir::Value header);

  bool any_is_open() const { return !shortcuts_.empty(); }
  /// Lowers an Exit, to wherever it leads in the end.
  void take(const ir::Inst& exit);

 private:
  /// Constructs and values are named by their positions in the source.
  struct Destination {
    ir::Value construct;
    std::vector<ir::Value> phi_inputs;
  };
  struct Shortcut {
    ir::Value header;
    Destination destination;  ///< Some of its inputs may be the phis of the construct at `header`.
  };

  Destination follow(const ir::Inst& exit) const;

  const ir::Code& source_;
  wave::ControlFlow& control_flow_;
  std::vector<Shortcut> shortcuts_;  ///< The outermost comes first.
};

}  // namespace tepui::rdna::lowering
