// By precedence climbing.
#include "frontend/constant_expressions.hpp"

#include <charconv>

namespace tepui::frontend {
namespace {

/// Whatever does not fit 32 bits stands for a value that is not known.
constexpr uint64_t kUnknown = UINT64_MAX;

struct Operator {
  char letter;  ///< Doubled, for a shift.
  int precedence;
  uint64_t (*apply)(uint64_t, uint64_t);
};

constexpr Operator kOperators[] = {{'|', 0, [](uint64_t a, uint64_t b) { return a | b; }},
                                   {'^', 1, [](uint64_t a, uint64_t b) { return a ^ b; }},
                                   {'&', 2, [](uint64_t a, uint64_t b) { return a & b; }},
                                   {'<', 3, [](uint64_t a, uint64_t b) { return b < 32 ? a << b : kUnknown; }},
                                   {'>', 3, [](uint64_t a, uint64_t b) { return b < 32 ? a >> b : kUnknown; }},
                                   {'+', 4, [](uint64_t a, uint64_t b) { return a + b; }},
                                   {'-', 4, [](uint64_t a, uint64_t b) { return a - b; }},
                                   {'*', 5, [](uint64_t a, uint64_t b) { return a * b; }},
                                   {'/', 5, [](uint64_t a, uint64_t b) { return b != 0 ? a / b : kUnknown; }},
                                   {'%', 5, [](uint64_t a, uint64_t b) { return b != 0 ? a % b : kUnknown; }}};

uint64_t literal_value(Token token) {
  token = token.substr(0, token.find_last_not_of("uUlL") + 1);
  const bool is_hexadecimal = token.starts_with("0x") || token.starts_with("0X");
  if (is_hexadecimal) token.remove_prefix(2);
  const int base = is_hexadecimal ? 16 : token.starts_with('0') ? 8 : 10;
  const char* const end = token.data() + token.size();
  uint64_t value = kUnknown;
  return std::from_chars(token.data(), end, value, base).ptr == end ? value : kUnknown;
}

class Evaluator {
 public:
  Evaluator(Tokens expression, const Constants& constants) : rest_(expression), constants_(constants) {}

  std::optional<uint32_t> run() {
    const uint64_t value = expression(0);
    return value <= UINT32_MAX && rest_.empty() ? std::optional(static_cast<uint32_t>(value)) : std::nullopt;
  }

 private:
  Token take() {
    if (rest_.empty()) return {};
    const Token token = rest_[0];
    rest_ = rest_.subspan(1);
    return token;
  }

  /// Recurses for brackets alone, which have a limit.
  uint64_t operand() {
    const auto is_integer_type = [](Token token) { return token == "int" || token == "uint"; };
    Token token = take();
    if (is_integer_type(token)) token = take();
    if (token == "(") {
      const uint64_t value = expression(0);
      return take() == ")" ? value : kUnknown;
    }
    const auto constant = constants_.find(token);
    return constant != constants_.end() && constant->second ? *constant->second : literal_value(token);
  }

  uint64_t expression(int least_precedence) {
    uint64_t left = operand();
    while (left <= UINT32_MAX && !rest_.empty()) {
      const Operator* found = std::ranges::find(kOperators, rest_[0][0], &Operator::letter);
      if (found == std::end(kOperators) || found->precedence < least_precedence) break;
      const Token token = take();
      if ((token == "<" || token == ">") && take() != token) return kUnknown;
      const uint64_t right = expression(found->precedence + 1);
      left = right <= UINT32_MAX ? found->apply(left, right) : kUnknown;
    }
    return left;
  }

  Tokens rest_;
  const Constants& constants_;
};

}  // namespace

std::optional<uint32_t> evaluate(Tokens expression, const Constants& constants) {
  return Evaluator(expression, constants).run();
}

}  // namespace tepui::frontend
