#include "frontend/nesting.hpp"

#include "support/error.hpp"
#include "support/limits.hpp"

namespace tepui::frontend {

/// Closes the statements that ended before `next`. An `else` takes the place of its `if`, and a `while` of its `do`.
void Nesting::end_statements(Token next) {
  while (!open_.empty() && open_.back().kind != Kind::Bracket) {
    const Kind kind = open_.back().kind;
    open_.pop_back();
    if ((kind == Kind::If && next == "else") || (kind == Kind::Do && next == "while")) return;
  }
}

void Nesting::follow(Token token) {
  const char letter = token[0];
  const bool closes = brackets_ != 0 && (letter == ')' || letter == ']' || letter == '}');
  if (has_ended_ || closes) end_statements(token);
  has_ended_ = letter == ';' || letter == '}';
  if (closes) {
    open_.pop_back();
    --brackets_;
  } else if (letter == '(' || letter == '[' || letter == '{') {
    open_.push_back({Kind::Bracket});
    if (++brackets_ > limits::kBracketDepth)
      fail("brackets are nested deeper than the limit of {}", limits::kBracketDepth);
  } else if (token == "if" || token == "else" || token == "for" || token == "while" || token == "do" ||
             token == "switch") {
    open_.push_back({token == "if" ? Kind::If : token == "do" ? Kind::Do : Kind::OtherStatement});
    if (open_.size() - brackets_ > limits::kStatementDepth)
      fail("statements are nested deeper than the limit of {}; each `else if` is a level", limits::kStatementDepth);
  } else if (token == "case" && !open_.empty() && ++open_.back().cases > limits::kCases) {
    fail("a switch has more cases than the limit of {}", limits::kCases);
  }
}

}  // namespace tepui::frontend
