#include "hlsl/syntax/cursor.hpp"

namespace tepui::hlsl::syntax {

Cursor::Cursor(std::span<const source::Token> tokens, source::Diagnostics& diagnostics)
    : tokens_(tokens), diagnostics_(diagnostics) {
  settle();
}

void Cursor::settle() {
  while (tokens_[index_].kind == source::TokenKind::Pragma) read_pragma(tokens_[index_++]);
  current_ = tokens_[index_];
}

void Cursor::read_pragma(const source::Token& pragma) {
  std::string text(pragma.text);
  std::erase_if(text, [](char c) { return c == ' ' || c == '\t'; });
  if (text.starts_with("pack_matrix(row_major)"))
    pragma_order_ = MatrixOrder::RowMajor;
  else if (text.starts_with("pack_matrix(column_major)"))
    pragma_order_ = MatrixOrder::ColumnMajor;
  else if (text.starts_with("pack_matrix"))
    diagnostics_.error(pragma.position, "'#pragma pack_matrix' takes (row_major) or (column_major)");
}

source::Token Cursor::take() {
  const source::Token taken = current_;
  if (!at_end()) {
    ++index_;
    settle();
  }
  return taken;
}

void Cursor::expect(std::string_view text) {
  if (accept(text)) return;
  // A missing semicolon belongs to the line before.
  if (text == ";" && index_ != 0) {
    const source::Token& last = tokens_[index_ - 1];
    diagnostics_.abandon(last.position, "expected ';' after '{}'", last.text);
  }
  expected(format("'{}'", text));
}

void Cursor::expect_closing_angle() {
  if (current_.text.size() > 1 && current_.text.front() == '>')
    current_.text.remove_prefix(1);
  else
    expect(">");
}

void Cursor::expected(std::string_view what) const {
  if (at_end()) diagnostics_.abandon(position(), "expected {} at the end of the file", what);
  diagnostics_.abandon(position(), "expected {} before '{}'", what, current_.text);
}

void Cursor::skip_brackets() {
  const std::string_view opening = take().text;
  const std::string_view closing = opening == "{" ? "}" : opening == "(" ? ")" : ">";
  for (size_t depth = 1; depth != 0; take()) {
    if (at_end()) expected(format("'{}'", closing));
    if (at(opening)) ++depth;
    if (at(closing)) --depth;
  }
}

void Cursor::recover(size_t start) {
  size_t depth = 0;
  for (const source::Token& token : tokens_.subspan(start, index_ - start)) {
    if (token.text == "{") ++depth;
    if (token.text == "}" && depth != 0) --depth;
  }
  while (!at_end()) {
    if (at("}") && depth == 0 && index_ != start) return;
    const std::string_view text = take().text;
    if (text == "{") ++depth;
    if (text == "}" && depth != 0) --depth;
    if (depth == 0 && (text == ";" || text == "}")) return;
  }
}

}  // namespace tepui::hlsl::syntax
