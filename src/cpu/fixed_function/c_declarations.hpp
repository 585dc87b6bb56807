// What a C program needs in order to fill the buffers that lowering added.
#pragma once

#include <string>

#include "cpu/fixed_function/lower.hpp"

namespace tepui::cpu {

/// To follow the kernel's own header, whose macros start with `symbol` in capitals. Empty if nothing was lowered.
std::string c_declarations(const GraphicsBindings& bindings, std::string_view symbol);

}  // namespace tepui::cpu
