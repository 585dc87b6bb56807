// Restores the rule that a value is used only within its region, for code in which definitions merely dominate their
// uses. Such a value leaves through phis; a pointer or a handle is computed again at its use. Linear.
#pragma once

#include "ir/module.hpp"

namespace tepui::ir {

void close_regions(Module& module, Code& code);

}  // namespace tepui::ir
