// Tokens to a syntax tree, by recursive descent and with no backtracking.
#pragma once

#include <span>

#include "hlsl/syntax/syntax.hpp"
#include "source/diagnostics.hpp"

namespace tepui::hlsl::syntax {

/// `tokens` end with an End. After an error, it goes on from the next statement or declaration.
void parse(std::span<const source::Token> tokens, uint32_t version, source::Diagnostics& diagnostics, File& file);

}  // namespace tepui::hlsl::syntax
