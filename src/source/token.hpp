// What the preprocessor gives a parser.
#pragma once

#include <cstdint>
#include <string_view>

#include "support/handle.hpp"

namespace tepui::source {

/// A place in a file, or in one expansion of a macro. `Sources` knows what it means.
using Position = Handle<struct PositionTag>;

enum class TokenKind : uint8_t {
  Name,        ///< An identifier or a keyword.
  Number,      ///< As C's preprocessor delimits one, so it may be malformed, and `1.xx` is a single token.
  String,      ///< With its quotes and escapes.
  Character,   ///< With its quotes and escapes.
  Punctuator,  ///< The longest that C++ has there, such as `>>=` or `::`.
  Pragma,      ///< A pragma that is not the preprocessor's own. Its text is all that follows the word `pragma`.
  End,
};

struct Token {
  std::string_view text;  ///< Lives as long as the `Sources`.
  Position position;
  TokenKind kind = TokenKind::End;
};

}  // namespace tepui::source
