// Cuts text into C's preprocessing tokens, dropping comments and joining lines that end with a backslash.
#pragma once

#include <optional>
#include <string_view>

#include "source/diagnostics.hpp"
#include "source/sources.hpp"

namespace tepui::source {

/// A token, with what only the preprocessor needs to know of it.
struct Lexeme {
  std::string_view text;
  Position position;
  TokenKind kind = TokenKind::End;
  bool starts_line : 1 = false;
  bool follows_space : 1 = false;
  bool is_stray : 1 = false;       ///< No token of the language. That is an error only if it reaches the parser.
  bool never_expands : 1 = false;  ///< It names a macro, and was met within that macro's own expansion.
  uint16_t parameter = 0;          ///< In a macro's body, which parameter it names, counting from 1.

  bool is(std::string_view punctuator) const { return kind == TokenKind::Punctuator && text == punctuator; }
};

class Lexer {
 public:
  /// `text` ends with a line feed, has a zero byte after that, and lies at `start`.
  Lexer(std::string_view text, Position start, Sources& sources, Diagnostics& diagnostics);

  Lexeme next();
  /// Gives End at the end of the line, and stays there.
  Lexeme next_in_line();
  /// Whether the next token begins with `letter`. A zero stands for the end.
  bool next_begins_with(char letter);

  /// `"name"` or `<name>` if that is next in the line. A backslash in it is no escape.
  std::optional<Lexeme> header_name();
  /// Passes over the rest of the line, and gives it as it is written.
  std::string_view skip_line();
  /// Passes over lines, quickly, up to one that begins with `#`, or to the end.
  void skip_to_directive();

  Position position() const { return position_of(at_); }

 private:
  Position position_of(const char* place) const { return Position(start_.index() + (place - begin_)); }
  void skip_space(bool stays_in_line);
  bool skip_comment();
  Lexeme scan();
  void advance();
  bool accept(char letter);
  void scan_name();
  void scan_number();
  bool scan_quoted();
  bool scan_punctuator();

  const char *begin_, *end_, *at_;
  Position start_;
  Sources& sources_;
  Diagnostics& diagnostics_;
  bool starts_line_ = true, follows_space_ = false;
  bool is_spliced_ = false;  ///< The token at hand spans a backslash and a line feed.
};

}  // namespace tepui::source
