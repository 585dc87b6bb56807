// Copies the source's constructs into wave code, and splits their phis into words. An If whose condition is known
// becomes a Scope around the one arm that runs.
#pragma once

#include <vector>

#include "wave/context.hpp"
#include "wave/hooks.hpp"

namespace tepui::wave {

class ControlFlow {
 public:
  /// `phis` may be null.
  ControlFlow(Context& context, PhiEncoding* phis);

  /// The whole source goes into one Scope, so that a return is an exit and the one Return comes last.
  void begin_body() { body_ = builder_.begin_scope(); }
  void exit_body() { builder_.exit(body_); }
  void end_body() { builder_.end(); }

  /// Lowers a control marker or a terminator, and returns the position to go on from.
  ir::Value lower(ir::Value at);
  /// Does what lower() does for a Loop, for a target that has cells. `carried` are those that the loop changes.
  void begin_loop(ir::Value header, List<ir::Cell> carried);
  /// Leaves the open construct that begins at `header`. `inputs` are values of the source, one for each of its phis.
  void exit_to(ir::Value header, ir::Values inputs);

  /// How many of the source's constructs are open.
  size_t depth() const { return open_.size(); }
  bool is_in_loop() const;

 private:
  struct OpenConstruct {
    ir::Value header;  ///< It is a position in the source.
    ir::Label label;
    bool is_decided = false;  ///< It is an If on a known condition.
  };

  ir::Value begin_if(ir::Value header);
  ir::Label label_of(ir::Value header) const;
  void append_phi_input(ir::Value phi, ir::Value input);
  ir::Values edge_values(ir::Value marker, uint32_t edge);
  void bind_phis(ir::Value marker, ir::Values words);

  const ir::Code& source_;
  ir::Builder& builder_;
  ValueMap& values_;
  PhiEncoding* phis_;
  ir::Label body_;
  std::vector<OpenConstruct> open_;    ///< The outermost comes first.
  std::vector<ir::Value> edge_words_;  ///< What the edge being lowered carries.
};

}  // namespace tepui::wave
