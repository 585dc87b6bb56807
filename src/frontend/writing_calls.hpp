// Finds the calls in GLSL whose later arguments may write to memory, and so may change an earlier argument.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "frontend/tokens.hpp"

namespace tepui::frontend {

/// The closing parenthesis of each such call of one of the shader's own functions, in ascending order. `module` is
/// glslang's translation of the tokens. It may find too many, which costs only time. Linear.
std::vector<size_t> calls_with_writing_arguments(const BracketedTokens& tokens, std::span<const uint32_t> module);

}  // namespace tepui::frontend
