// The parser's place among the tokens. It steps over pragmas, and keeps what they say.
#pragma once

#include <optional>
#include <span>

#include "hlsl/tree/types.hpp"
#include "source/diagnostics.hpp"

namespace tepui::hlsl::syntax {

class Cursor {
 public:
  Cursor(std::span<const source::Token> tokens, source::Diagnostics& diagnostics);

  const source::Token& peek() const { return current_; }
  /// The token `distance` after the current one, or the End.
  const source::Token& peek(size_t distance) const {
    return distance == 0 ? current_ : tokens_[std::min(index_ + distance, tokens_.size() - 1)];
  }
  source::Position position() const { return current_.position; }
  size_t index() const { return index_; }
  bool at(std::string_view text, size_t distance = 0) const { return peek(distance).text == text; }
  bool at_name(size_t distance = 0) const { return peek(distance).kind == source::TokenKind::Name; }
  bool at_end() const { return current_.kind == source::TokenKind::End; }

  source::Token take();
  bool accept(std::string_view text) {
    if (!at(text)) return false;
    take();
    return true;
  }
  void expect(std::string_view text);
  /// Takes the `>` that ends template arguments, which may be the start of `>>` or `>=`.
  void expect_closing_angle();
  /// Reports that `what` should have come here.
  [[noreturn]] void expected(std::string_view what) const;

  /// Takes an opening bracket, and all up to its match.
  void skip_brackets();
  /// After an error in what began at `start`: goes past its `;` or its braces, or up to the `}` around it.
  void recover(size_t start);

  std::optional<MatrixOrder> pragma_order() const { return pragma_order_; }

 private:
  void settle();
  void read_pragma(const source::Token& pragma);

  std::span<const source::Token> tokens_;
  source::Diagnostics& diagnostics_;
  size_t index_ = 0;
  source::Token current_;
  std::optional<MatrixOrder> pragma_order_;
};

}  // namespace tepui::hlsl::syntax
