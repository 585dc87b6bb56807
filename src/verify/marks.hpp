// Puts into a flat module, as Effects, what its decorations say and the lowerings would lose: which loads poll, which
// float operations keep infinities and NaNs, and which indices choose an image. Linear.
//
// This reads the decorations for itself, so that a mistake in the optimizer's reading of them is not shared.
#pragma once

#include "verify/program.hpp"

namespace tepui::verify {

/// Rewrites the program's module, and sets `names`, `polls` and `preserves_specials`.
void add_marks(Program& program);

/// Whether a load, a store or an image read is Volatile, by its operands or by a decoration of what it points to.
bool is_volatile_access(const ir::Module& module, const ir::Code& code, const ir::Inst& inst);

}  // namespace tepui::verify
