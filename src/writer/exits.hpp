// SPIR-V can leave to a selection's own merge, to the nearest switch's, and to the nearest loop's merge or continue
// target. The IR can leave to any enclosing construct.
#pragma once

#include "ir/module.hpp"

namespace tepui::writer {

/// How a Scope is written. Some drivers fail on a switch that has only a default.
enum class ScopeForm : uint8_t { Switch, LoopOfOneTrip };

/// The first instruction from `at` on that is not debug information.
ir::Value skip_debug(const ir::Code& code, ir::Value at);

/// Whether the If at `at` has nothing but an exit in one arm, and only goes on in the other.
bool is_guard(const ir::Code& code, ir::Value at);

/// The Scope directly in `loop` whose end can be its continue target, if there is one. Any other Scope is written in
/// its ScopeForm.
ir::Value continue_scope(const ir::Code& code, ir::Value loop);

/// Makes each exit that SPIR-V lacks set a flag and leave one construct at a time. Linear in the size of the code
/// times the depth of its loops.
void legalize_exits(ir::Module& module, ir::Code& code, ScopeForm form = ScopeForm::Switch);

}  // namespace tepui::writer
