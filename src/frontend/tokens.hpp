// Cuts GLSL or HLSL into tokens, roughly: an operator of two characters, or a number with a point, is several.
#pragma once

#include <algorithm>
#include <span>
#include <string_view>

namespace tepui::frontend {

using Token = std::string_view;
using Tokens = std::span<const Token>;

inline bool is_in_word(char letter) {
  return (letter >= '0' && letter <= '9') || ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z') || letter == '_';
}

/// Takes a word, a string or one other character, which may be a line feed. Skips comments. Empty at the end.
inline Token take_token(std::string_view& text) {
  while (!text.empty()) {
    size_t skipped = text[0] == ' ' || text[0] == '\t' ? 1 : text.starts_with("\\\n") ? 2 : 0;
    if (text.starts_with("//")) skipped = text.find('\n');
    if (text.starts_with("/*")) skipped = std::min(text.find("*/", 2), text.size()) + 2;
    if (skipped == 0) break;
    text.remove_prefix(std::min(skipped, text.size()));
  }
  size_t size = std::ranges::find_if_not(text, is_in_word) - text.begin();
  if (text.starts_with('"')) {
    size = std::min(text.find_first_of("\"\n", 1), text.size());
    size += text.substr(size).starts_with('"') ? 1 : 0;
  }
  const Token token = text.substr(0, std::max<size_t>(size, 1));
  text.remove_prefix(token.size());
  return token;
}

}  // namespace tepui::frontend
