// Instruction selection: wave code to machine IR, in one forward walk.
//
// wave::lower_flow() makes the blocks and the masks, and asks select.cpp for the code in them. That passes each
// instruction to the select_*.cpp file for its subject. They find their operands in `Forms`, and write with a
// `Builder`.
#pragma once

#include "ir/module.hpp"
#include "targets/x86/selected_code.hpp"

namespace tepui::x86 {

SelectedCode select_instructions(const ir::Module& module, const wave::Interface& interface);

}  // namespace tepui::x86
