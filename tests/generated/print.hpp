#pragma once

#include <string>

#include "generated/program.hpp"

namespace tepui::generated {

/// The program's GLSL, without the functions and resources that `main` does not reach.
std::string print(const Program& program);

}  // namespace tepui::generated
