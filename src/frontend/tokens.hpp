// Cuts GLSL into tokens, roughly: an operator of two characters, or a number with a point, is several.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <vector>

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
    for (size = 1; size < text.size() && text[size] != '"' && text[size] != '\n';) size += text[size] == '\\' ? 2 : 1;
    size = std::min(size, text.size());
    size += text.substr(size).starts_with('"') ? 1 : 0;
  }
  const Token token = text.substr(0, std::max<size_t>(size, 1));
  text.remove_prefix(token.size());
  return token;
}

inline bool is_name(Token token) { return !token.empty() && is_in_word(token[0]) && token[0] > '9'; }

/// The tokens of a preprocessed text, without its directives, and with each bracket paired.
class BracketedTokens {
 public:
  explicit BracketedTokens(std::string_view text);

  size_t size() const { return tokens_.size(); }
  /// Empty past the end.
  Token operator[](size_t at) const { return at < size() ? tokens_[at] : Token(); }
  /// The other bracket of the pair. Any other token is its own partner.
  size_t partner(size_t at) const { return partners_[at]; }
  std::string_view text(size_t first, size_t last) const { return {tokens_[first].begin(), tokens_[last].end()}; }
  /// The first comma, semicolon or closing bracket from `at` on that is in no further brackets.
  size_t end_of_item(size_t at) const;
  /// Whether a name and a parenthesis are here, and no type before them makes a declaration of it.
  bool is_call(size_t at) const;

 private:
  std::vector<Token> tokens_;
  std::vector<size_t> partners_;
};

/// Overwrites the `#line` and `#version` directives of preprocessed text with blanks, and returns the latter's line.
/// With that line in front, glslang can parse the text again.
std::string blank_placing_directives(std::string& text);

}  // namespace tepui::frontend
