#include "source/condition.hpp"

#include <algorithm>
#include <charconv>
#include <compare>

#include "source/limits.hpp"

namespace tepui::source {
namespace {

struct Integer {
  uint64_t bits = 0;
  bool is_unsigned = false;

  int64_t as_signed() const { return static_cast<int64_t>(bits); }
};

Integer truth(bool holds) { return {.bits = holds ? 1U : 0U}; }

constexpr std::pair<std::string_view, int> kBinaryPrecedences[] = {
    {"||", 1}, {"&&", 2}, {"|", 3},  {"^", 4},  {"&", 5}, {"==", 6}, {"!=", 6}, {"<", 7},  {">", 7},
    {"<=", 7}, {">=", 7}, {"<<", 8}, {">>", 8}, {"+", 9}, {"-", 9},  {"*", 10}, {"/", 10}, {"%", 10}};

/// 0 for what is no binary operator.
int precedence_of(const Lexeme& token) {
  for (const auto& [name, precedence] : kBinaryPrecedences)
    if (token.is(name)) return precedence;
  return 0;
}

Integer shifted(Integer left, std::string_view operation, uint64_t count) {
  count = std::min<uint64_t>(count, 63);
  if (operation == "<<")
    left.bits <<= count;
  else
    left.bits = left.is_unsigned ? left.bits >> count : static_cast<uint64_t>(left.as_signed() >> count);
  return left;
}

uint64_t divided(Integer left, bool wants_remainder, Integer right) {
  if (right.bits == 0) return 0;
  if (left.is_unsigned || right.is_unsigned) return wants_remainder ? left.bits % right.bits : left.bits / right.bits;
  if (right.as_signed() == -1) return wants_remainder ? 0 : 0 - left.bits;  // The least integer would overflow.
  return wants_remainder ? left.as_signed() % right.as_signed() : left.as_signed() / right.as_signed();
}

Integer applied(Integer left, std::string_view operation, Integer right) {
  if (operation == "||") return truth(left.bits != 0 || right.bits != 0);
  if (operation == "&&") return truth(left.bits != 0 && right.bits != 0);
  if (operation == "<<" || operation == ">>") return shifted(left, operation, right.bits);
  const bool is_unsigned = left.is_unsigned || right.is_unsigned;
  const std::strong_ordering order = is_unsigned ? left.bits <=> right.bits : left.as_signed() <=> right.as_signed();
  const bool allows_equal = operation.ends_with('=');
  switch (operation[0]) {
    case '=': return truth(std::is_eq(order));
    case '!': return truth(std::is_neq(order));
    case '<': return truth(allows_equal ? std::is_lteq(order) : std::is_lt(order));
    case '>': return truth(allows_equal ? std::is_gteq(order) : std::is_gt(order));
    case '|': return {left.bits | right.bits, is_unsigned};
    case '^': return {left.bits ^ right.bits, is_unsigned};
    case '&': return {left.bits & right.bits, is_unsigned};
    case '+': return {left.bits + right.bits, is_unsigned};
    case '-': return {left.bits - right.bits, is_unsigned};
    case '*': return {left.bits * right.bits, is_unsigned};
    default: return {divided(left, operation == "%", right), is_unsigned};
  }
}

/// A descent parser. `is_live` is false in an operand that `&&`, `||` or `?:` passes over, where 1 / 0 is no error.
class Condition {
 public:
  Condition(std::span<const Lexeme> tokens, Diagnostics& diagnostics) : at_(tokens.data()), diagnostics_(diagnostics) {}

  bool whole() {
    const Integer value = conditional(true);
    if (at_->kind != TokenKind::End)
      diagnostics_.abandon(at_->position, "'{}' is not a binary operator of the preprocessor", at_->text);
    return value.bits != 0;
  }

 private:
  Integer conditional(bool is_live) {
    const Integer test = binary(1, is_live);
    if (!at_->is("?")) return test;
    ++at_;
    descend();
    const Integer if_true = conditional(is_live && test.bits != 0);
    expect(":");
    const Integer if_false = conditional(is_live && test.bits == 0);
    --depth_;
    return {test.bits != 0 ? if_true.bits : if_false.bits, if_true.is_unsigned || if_false.is_unsigned};
  }

  Integer binary(int least_precedence, bool is_live) {
    Integer left = unary(is_live);
    for (int precedence = 0; (precedence = precedence_of(*at_)) >= least_precedence;) {
      const Lexeme& operation = *at_++;
      const bool is_decided = operation.is(left.bits != 0 ? "||" : "&&");
      const Integer right = binary(precedence + 1, is_live && !is_decided);
      if (is_live && right.bits == 0 && (operation.is("/") || operation.is("%")))
        diagnostics_.abandon(operation.position, "division by zero in a preprocessor expression");
      left = applied(left, operation.text, right);
    }
    return left;
  }

  Integer unary(bool is_live) {
    const Lexeme& token = *at_++;
    if (token.kind == TokenKind::Name) return truth(token.text == "true");
    if (token.kind == TokenKind::Number) return number(token);
    if (token.kind == TokenKind::Character && !token.is_stray) return character(token);
    if (!token.is("(") && !token.is("+") && !token.is("-") && !token.is("~") && !token.is("!"))
      diagnostics_.abandon(token.position, "expected a value in the preprocessor expression");
    descend();
    Integer value = token.is("(") ? conditional(is_live) : unary(is_live);
    --depth_;
    if (token.is("(")) expect(")");
    if (token.is("-")) value.bits = 0 - value.bits;
    if (token.is("~")) value.bits = ~value.bits;
    return token.is("!") ? truth(value.bits == 0) : value;
  }

  Integer number(const Lexeme& token) {
    constexpr std::pair<std::string_view, int> kPrefixes[] = {{"0x", 16}, {"0X", 16}, {"0b", 2}, {"0B", 2}};
    std::string_view digits = token.text.substr(0, token.text.find_last_not_of("uUlL") + 1);
    const bool has_unsigned_suffix = token.text.find_first_of("uU") != std::string_view::npos;
    int base = digits.starts_with('0') ? 8 : 10;
    for (const auto& [prefix, its_base] : kPrefixes) {
      if (!token.text.starts_with(prefix)) continue;
      digits.remove_prefix(prefix.size());
      base = its_base;
    }
    Integer value;
    const char* const end = digits.data() + digits.size();
    const std::from_chars_result result = std::from_chars(digits.data(), end, value.bits, base);
    if (result.ec != std::errc() || result.ptr != end)
      diagnostics_.abandon(token.position, "'{}' is not an integer of at most 64 bits", token.text);
    value.is_unsigned = has_unsigned_suffix || value.as_signed() < 0;
    return value;
  }

  Integer character(const Lexeme& token) {
    constexpr std::string_view kEscapes = "abfnrtv\\'\"?", kMeanings = "\a\b\f\n\r\t\v\\'\"?";
    const std::string_view inside = token.text.substr(1, token.text.size() - 2);
    if (inside.size() == 1) return {.bits = static_cast<uint8_t>(inside[0])};
    if (inside.starts_with('\\')) {
      if (const size_t escape = kEscapes.find(inside[1]); inside.size() == 2 && escape != std::string_view::npos)
        return {.bits = static_cast<uint8_t>(kMeanings[escape])};
      const bool is_hexadecimal = inside[1] == 'x';
      const char* const end = inside.data() + inside.size();
      uint8_t code = 0;
      const std::from_chars_result result =
          std::from_chars(inside.data() + (is_hexadecimal ? 2 : 1), end, code, is_hexadecimal ? 16 : 8);
      if (result.ec == std::errc() && result.ptr == end) return {.bits = code};
    }
    diagnostics_.abandon(token.position, "{} is not one character", token.text);
  }

  void descend() {
    if (++depth_ > limits::kPreprocessorDepth)
      diagnostics_.fatal(at_->position, "the condition is nested deeper than the limit of {}",
                         limits::kPreprocessorDepth);
  }

  void expect(std::string_view punctuator) {
    if (!at_->is(punctuator))
      diagnostics_.abandon(at_->position, "expected '{}' in the preprocessor expression", punctuator);
    ++at_;
  }

  const Lexeme* at_;
  Diagnostics& diagnostics_;
  uint32_t depth_ = 0;
};

}  // namespace

bool evaluate_condition(std::span<const Lexeme> tokens, Diagnostics& diagnostics) {
  return Condition(tokens, diagnostics).whole();
}

}  // namespace tepui::source
