// Runs Tepui's optimized SPIR-V in the interpreter, and holds it to the shader as it was given. That shows what one
// Vulkan device may forgive and the next may not: an access out of range, a race, or a value that has become
// undefined or mediump.
#pragma once

#include "verify/spread.hpp"

namespace tepui::verify {

/// Describes what the optimized shader does wrong on the inputs of `source`. None if nothing.
std::optional<std::string> check_optimized(Spread& source, TestedShader& optimized);

}  // namespace tepui::verify
