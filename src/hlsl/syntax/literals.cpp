// Numbers, characters and strings.
#include <bit>
#include <charconv>
#include <cmath>

#include "hlsl/syntax/parser.hpp"
#include "ir/numbers.hpp"

namespace tepui::hlsl::syntax {
namespace {

struct Suffix {
  std::string_view text;
  Basic basic;
};
constexpr Suffix kIntegerSuffixes[] = {{"", Basic::LiteralInt}, {"u", Basic::Uint},    {"l", Basic::Int64},
                                       {"ll", Basic::Int64},    {"ul", Basic::Uint64}, {"lu", Basic::Uint64},
                                       {"ull", Basic::Uint64},  {"llu", Basic::Uint64}};
constexpr Suffix kFloatSuffixes[] = {
    {"", Basic::LiteralFloat}, {"f", Basic::Float}, {"h", Basic::Half}, {"l", Basic::Double}, {"lf", Basic::Double}};

Basic basic_of_suffix(Parser& parser, const Expression& number, std::string_view text, List<Suffix> suffixes) {
  const auto same_letter = [](char written, char lower) { return (written | ' ') == lower; };
  for (const Suffix& suffix : suffixes)
    if (std::ranges::equal(text, suffix.text, same_letter)) return suffix.basic;
  parser.diagnostics.abandon(number.position, "invalid suffix '{}' on a number", text);
}

void read_integer(Parser& parser, std::string_view digits, int base, Expression& number) {
  const char* const last = digits.data() + digits.size();
  const std::from_chars_result read = std::from_chars(digits.data(), last, number.bits, base);
  if (read.ec == std::errc::result_out_of_range)
    parser.diagnostics.abandon(number.position, "the integer is too large for 64 bits");
  if (read.ec != std::errc() || (read.ptr != last && *read.ptr >= '0' && *read.ptr <= '9'))
    parser.diagnostics.abandon(number.position, "invalid digit in an integer of base {}", base);
  number.basic = basic_of_suffix(parser, number, {read.ptr, last}, kIntegerSuffixes);
  number.is_decimal_integer = base == 10;
  const uint64_t largest = number.basic == Basic::Uint ? UINT32_MAX : INT64_MAX;
  if (number.bits > largest) number.basic = Basic::Uint64;
}

/// Reads in the type's own precision, so that the number is rounded once.
template <class Float>
double read_float_as(std::string_view digits, std::chars_format form) {
  Float value = 0;
  const std::errc problem = std::from_chars(digits.data(), digits.data() + digits.size(), value, form).ec;
  if (problem != std::errc::result_out_of_range) return value;
  if constexpr (std::is_same_v<Float, float>) return read_float_as<double>(digits, form);
  const size_t exponent = digits.find_first_of(form == std::chars_format::hex ? "pP" : "eE");
  const bool is_tiny = exponent == std::string_view::npos ? digits.starts_with("0.") || digits.starts_with('.')
                                                          : digits.substr(exponent + 1).starts_with('-');
  return is_tiny ? 0 : INFINITY;
}

/// A Half keeps the bits of a double, since its width is not known here.
void set_float(Expression& number, double value) {
  number.bits = number.basic == Basic::Float ? ir::from_double(value, 32) : std::bit_cast<uint64_t>(value);
}

void read_float(Parser& parser, std::string_view text, std::chars_format form, Expression& number) {
  const char* const last = text.data() + text.size();
  double ignored = 0;
  const char* const suffix = std::from_chars(text.data(), last, ignored, form).ptr;
  if (suffix == text.data()) parser.diagnostics.abandon(number.position, "a number needs digits");
  number.basic = basic_of_suffix(parser, number, {suffix, last}, kFloatSuffixes);
  const std::string_view digits(text.data(), suffix);
  set_float(number,
            number.basic == Basic::Float ? read_float_as<float>(digits, form) : read_float_as<double>(digits, form));
}

void read_number(Parser& parser, std::string_view text, Expression& number) {
  const auto has_any = [&](const char* characters) { return text.find_first_of(characters) != std::string_view::npos; };
  const bool is_hexadecimal = text.starts_with("0x") || text.starts_with("0X");
  constexpr std::string_view kInfinity = "1.#INF";
  if (text.starts_with(kInfinity)) {
    number.basic = basic_of_suffix(parser, number, text.substr(kInfinity.size()), kFloatSuffixes);
    set_float(number, INFINITY);
  } else if (is_hexadecimal && has_any("pP")) {
    read_float(parser, text.substr(2), std::chars_format::hex, number);
  } else if (is_hexadecimal) {
    read_integer(parser, text.substr(2), 16, number);
  } else if (text.starts_with("0b") || text.starts_with("0B")) {
    read_integer(parser, text.substr(2), 2, number);
  } else if (has_any(".eEfFhH")) {
    read_float(parser, text, std::chars_format::general, number);
  } else {
    read_integer(parser, text, text.starts_with('0') ? 8 : 10, number);
  }
}

/// Takes one character or escape from the front of `text`.
char take_character(std::string_view& text) {
  const char first = text.front();
  text.remove_prefix(1);
  if (first != '\\' || text.empty()) return first;

  constexpr size_t kOctalDigits = 3;
  const bool is_hexadecimal = text.front() == 'x';
  const std::string_view digits = is_hexadecimal ? text.substr(1) : text.substr(0, kOctalDigits);
  uint64_t code = 0;
  const char* const end =
      std::from_chars(digits.data(), digits.data() + digits.size(), code, is_hexadecimal ? 16 : 8).ptr;
  if (end != digits.data()) {
    text.remove_prefix(end - text.data());
    return static_cast<char>(code);
  }
  constexpr std::string_view kLetters = "abfnrtv", kMeanings = "\a\b\f\n\r\t\v";
  const char escaped = text.front();
  text.remove_prefix(1);
  const size_t letter = kLetters.find(escaped);
  return letter == std::string_view::npos ? escaped : kMeanings[letter];
}

std::string unescaped(std::string_view quoted) {
  std::string text;
  std::string_view rest = quoted.substr(1, quoted.size() - 2);
  while (!rest.empty()) text += take_character(rest);
  return text;
}

}  // namespace

const Expression* parse_number(Parser& parser) {
  const source::Token token = parser.tokens.take();
  // The swizzles of `1.0.xx` are part of its token.
  std::string_view text = token.text;
  std::vector<std::string_view> swizzles;
  for (size_t dot = text.rfind('.'); dot != std::string_view::npos && dot != 0; dot = text.rfind('.')) {
    const std::string_view letters = text.substr(dot + 1);
    if (letters.empty() || letters.find_first_not_of("xyzwrgba") != std::string_view::npos) break;
    swizzles.push_back(letters);
    text = text.substr(0, dot);
  }
  Expression* result = add_expression(parser, ExpressionKind::Number, token.position);
  read_number(parser, text, *result);

  Level level(parser);
  for (; !swizzles.empty(); swizzles.pop_back()) {
    level.deepen();
    Name& name = parser.file.names.emplace_back();
    name.text = swizzles.back();
    name.position = token.position;
    Expression* const member = add_expression(parser, ExpressionKind::Member, token.position);
    member->name = &name;
    member->operands = {result};
    result = member;
  }
  return result;
}

const Expression* parse_character(Parser& parser) {
  const source::Token token = parser.tokens.take();
  const std::string text = unescaped(token.text);
  if (text.size() != 1) parser.diagnostics.abandon(token.position, "a character constant must have one character");
  Expression* const number = add_expression(parser, ExpressionKind::Number, token.position);
  number->basic = Basic::LiteralInt;
  number->bits = static_cast<unsigned char>(text.front());
  return number;
}

const Expression* parse_string(Parser& parser) {
  Expression* const string = add_expression(parser, ExpressionKind::String, parser.tokens.position());
  std::string& text = parser.file.strings.emplace_back();
  while (parser.tokens.peek().kind == source::TokenKind::String) text += unescaped(parser.tokens.take().text);
  string->text = text;
  return string;
}

}  // namespace tepui::hlsl::syntax
