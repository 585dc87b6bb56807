#include "source/preprocessor.hpp"

#include <algorithm>

#include "source/directives.hpp"
#include "source/encoding.hpp"
#include "source/limits.hpp"

namespace tepui::source {
namespace {

void report_stray(const Lexeme& token, Diagnostics& diagnostics) {
  if (token.kind != TokenKind::Punctuator)
    diagnostics.error(token.position, "missing terminating {} character", token.text[0]);
  else if (!first_character(token.text))
    diagnostics.error(token.position, "a byte that is not UTF-8, outside a comment");
  else
    diagnostics.error(token.position, "unexpected character '{}'", token.text);
}

/// Whether two tokens could be read as others if nothing lay between them.
bool could_merge(const Lexeme& left, const Lexeme& right) {
  constexpr std::string_view kSeparators = "()[]{},;";
  if (left.text.data() + left.text.size() == right.text.data()) return false;
  if (kSeparators.find(left.text[0]) != std::string_view::npos) return false;
  if (kSeparators.find(right.text[0]) != std::string_view::npos) return false;
  if (left.kind == TokenKind::Number || (left.is(".") && right.kind == TokenKind::Number)) return true;
  return (left.kind == TokenKind::Punctuator) == (right.kind == TokenKind::Punctuator);
}

class TextWriter {
 public:
  void write(const Lexeme& token, const Location& location) {
    const bool is_pragma = token.kind == TokenKind::Pragma;
    if (is_pragma) end_line();
    go_to(location, token);
    if (previous_ && (token.follows_space || could_merge(*previous_, token))) text_ += ' ';
    if (is_pragma) text_ += "#pragma ";
    text_ += token.text;
    previous_ = token;
    if (is_pragma) end_line();
  }

  size_t size() const { return text_.size(); }

  std::string finish() {
    end_line();
    return std::move(text_);
  }

 private:
  void go_to(const Location& location, const Lexeme& token) {
    constexpr uint32_t kMostBlankLines = 8, kMostIndentation = 120;
    const bool is_same_file = location.name == name_;
    // The arguments of a macro may come from later lines than the rest of its expansion.
    if (is_same_file && previous_ && !token.starts_line && location.line <= line_) return;
    if (is_same_file && location.line >= line_ && location.line - line_ <= kMostBlankLines) {
      if (location.line != line_) previous_.reset();
      text_.append(location.line - line_, '\n');
    } else {
      end_line();
      text_ += format("#line {} {}\n", location.line, as_string_literal(location.name));
    }
    name_ = location.name;
    line_ = location.line;
    if (!previous_ && token.kind != TokenKind::Pragma)
      text_.append(std::min(location.column - 1, kMostIndentation), ' ');
  }

  void end_line() {
    if (!previous_) return;
    text_ += '\n';
    ++line_;
    previous_.reset();
  }

  std::string text_;
  std::string_view name_;
  uint32_t line_ = 0;
  std::optional<Lexeme> previous_;  ///< In the line at hand.
};

}  // namespace

std::vector<Token> preprocess(PreprocessorInput input, Sources& sources, Diagnostics& diagnostics) {
  Directives directives(std::move(input), sources, diagnostics);
  constexpr size_t kExpectedTokens = 1 << 15;  // Pages that are never written cost nothing, and copying does.
  std::vector<Token> tokens;
  tokens.reserve(kExpectedTokens);
  do {
    const Lexeme token = directives.expanded();
    if (token.is_stray) report_stray(token, diagnostics);
    tokens.push_back({.text = token.text, .position = token.position, .kind = token.kind});
  } while (tokens.back().kind != TokenKind::End);
  if (diagnostics.has_errors()) diagnostics.stop();
  return tokens;
}

std::string preprocess_to_text(PreprocessorInput input, Sources& sources, Diagnostics& diagnostics) {
  Directives directives(std::move(input), sources, diagnostics);
  TextWriter writer;
  for (Lexeme token = directives.expanded(); token.kind != TokenKind::End; token = directives.expanded()) {
    writer.write(token, sources.locate(token.position));
    if (writer.size() > limits::kFileBytes)
      diagnostics.fatal(token.position, "the text is larger than the limit of {} MiB", limits::kFileBytes >> 20);
  }
  if (diagnostics.has_errors()) diagnostics.stop();
  return writer.finish();
}

}  // namespace tepui::source
