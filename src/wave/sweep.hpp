// Removes the machine instructions whose results nothing needs, so that selection can make each value in every form
// that a user might want. Needs SSA form, and keeps it. Linear.
#pragma once

#include "machine/function.hpp"

namespace tepui::wave {

/// An instruction stays if it defines nothing, or if `has_effect` says so.
void sweep(machine::Function& function, bool (*has_effect)(const machine::Instruction&));

}  // namespace tepui::wave
