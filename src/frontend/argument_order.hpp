// GLSL evaluates a call's arguments from left to right. glslang reads those that are variables only once it has
// evaluated all the others, so in `f(i, i++)` or `f(seed, next_random())` the first argument sees the second's effect.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace tepui::frontend {

/// Moves the read of each such `in` argument to before the arguments that follow it. Linear.
///
/// An argument is taken to begin with the first instruction that its value depends on. So an effect before that, as in
/// `f(i, i = 5)` or to the left of a comma operator, is still seen.
std::vector<uint32_t> order_arguments(std::span<const uint32_t> words);

}  // namespace tepui::frontend
