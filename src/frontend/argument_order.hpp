// GLSL evaluates a call's arguments from left to right. glslang reads those that are variables only once it has
// evaluated all the others, so in `f(i, i++)` or `f(seed, next_random())` the first argument sees the second's effect.
//
// Its SPIR-V does not say where an argument begins: `f(i, i = 5)` and `i = 5; f(i, 5)` give the same. So a shader that
// may have such a call is translated once more, with line numbers, from a copy in which they number the tokens. That
// tells which instructions belong to which argument, and each read is moved to before the arguments that follow it.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/tokens.hpp"

namespace tepui::frontend {

/// Every step is linear.
class ArgumentOrder {
 public:
  /// `words` is glslang's translation of `preprocessed`, and must outlive this object.
  ArgumentOrder(std::string_view preprocessed, std::span<const uint32_t> words);

  /// Whether any call has an argument after the first that may write to memory.
  bool may_be_wrong() const { return !calls_.empty(); }
  /// The shader with a `#line` directive for each token that can take one.
  std::string numbered_text() const;
  /// `numbered` is the translation of numbered_text(), with line numbers.
  std::vector<uint32_t> corrected(std::span<const uint32_t> numbered) const;

 private:
  std::span<const uint32_t> words_;
  std::string code_, version_;
  BracketedTokens tokens_;
  std::vector<size_t> calls_;  ///< The closing parenthesis of each such call, in ascending order.
};

}  // namespace tepui::frontend
