// The arithmetic of `#if`, in 64 bits.
#pragma once

#include <span>

#include "source/lexer.hpp"

namespace tepui::source {

/// `tokens` have had their macros and `defined` replaced, and end with an End. Names other than `true` count as 0.
/// Throws Abandoned after an error.
bool evaluate_condition(std::span<const Lexeme> tokens, Diagnostics& diagnostics);

}  // namespace tepui::source
