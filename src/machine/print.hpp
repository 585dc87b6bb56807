// The machine IR as text, before or after allocation.
#pragma once

#include <string>

#include "machine/function.hpp"

namespace tepui::machine {

std::string to_string(const Function& function, const Machine& machine);
std::string to_string(const Instruction& instruction, const Function& function, const Machine& machine);

}  // namespace tepui::machine
