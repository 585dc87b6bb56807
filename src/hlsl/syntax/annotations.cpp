// What is said about a declaration: attributes before it, and semantics, registers and offsets after it.
#include "hlsl/syntax/parser.hpp"
#include "support/text.hpp"

namespace tepui::hlsl::syntax {
namespace {

constexpr uint32_t kRegisterBytes = 16, kComponentBytes = 4;

Attribute parse_attribute(Parser& parser) {
  Cursor& tokens = parser.tokens;
  if (!tokens.at_name()) tokens.expected("the name of an attribute");
  Attribute attribute = {.position = tokens.position()};
  attribute.name = tokens.take().text;
  if (tokens.accept("::")) {
    attribute.space = attribute.name;
    attribute.name = parse_identifier(parser).text;
  }
  if (tokens.at("(")) parse_arguments(parser, attribute.arguments);
  return attribute;
}

/// The number of `t3` or `space1`, whose letters are `prefix` long.
uint32_t number_after(Parser& parser, const NamePart& word, size_t prefix) {
  const std::optional<uint32_t> number = tepui::parse_number<uint32_t>(word.text.substr(prefix));
  if (!number) parser.diagnostics.abandon(word.position, "'{}' must end in a number of up to 32 bits", word.text);
  return *number;
}

bool is_space(std::string_view word) { return word.starts_with("space"); }
/// Such as `ps` or `vs_5_0`.
bool is_profile(std::string_view word) { return word.size() >= 2 && word[1] == 's'; }

void parse_register_number(Parser& parser, Register& bound) {
  const NamePart word = parse_identifier(parser);
  bound.register_class = static_cast<char>(word.text.front() | ' ');
  if (std::string_view("btsuci").find(bound.register_class) == std::string_view::npos)
    parser.diagnostics.abandon(word.position, "'{}' is no register: one begins with b, t, s, u or c", word.text);
  bound.number = number_after(parser, word, 1);
  if (!parser.tokens.accept("[")) return;
  if (parser.tokens.peek().kind != source::TokenKind::Number) parser.tokens.expected("a number");
  bound.number += static_cast<uint32_t>(parse_number(parser)->bits);
  parser.tokens.expect("]");
}

RegisterClause parse_register(Parser& parser) {
  Cursor& tokens = parser.tokens;
  RegisterClause clause = {.bound = {.position = tokens.take().position}};
  tokens.expect("(");
  if (tokens.at(",", 1) && (is_profile(tokens.peek().text) || !is_space(tokens.peek(2).text))) {
    clause.profile = tokens.take().text;
    tokens.take();
  }
  bool has_space = true;
  if (!is_space(tokens.peek().text)) {
    parse_register_number(parser, clause.bound);
    has_space = tokens.accept(",");
  }
  if (has_space) {
    if (!is_space(tokens.peek().text)) tokens.expected("a space, such as 'space1',");
    clause.bound.space = number_after(parser, parse_identifier(parser), std::string_view("space").size());
  }
  tokens.expect(")");
  return clause;
}

uint32_t parse_pack_offset(Parser& parser) {
  Cursor& tokens = parser.tokens;
  tokens.take();
  tokens.expect("(");
  const NamePart word = parse_identifier(parser);
  if ((word.text.front() | ' ') != 'c')
    parser.diagnostics.abandon(word.position, "'packoffset' takes a register such as c0");
  const uint32_t number = number_after(parser, word, 1);
  if (number >= UINT32_MAX / kRegisterBytes) parser.diagnostics.abandon(word.position, "the offset is too large");
  size_t component = 0;
  if (tokens.accept(".")) {
    const NamePart letter = parse_identifier(parser);
    component = std::string_view("xyzwrgba").find(letter.text.front());
    if (component == std::string_view::npos || letter.text.size() != 1)
      parser.diagnostics.abandon(letter.position, "the component of 'packoffset' must be x, y, z or w");
  }
  tokens.expect(")");
  return number * kRegisterBytes + static_cast<uint32_t>(component) * kComponentBytes % kRegisterBytes;
}

}  // namespace

void parse_attributes(Parser& parser, Attributes& attributes) {
  Cursor& tokens = parser.tokens;
  while (tokens.accept("[")) {
    const bool is_double = tokens.accept("[");
    do {
      attributes.push_back(parse_attribute(parser));
    } while (tokens.accept(","));
    tokens.expect("]");
    if (is_double) tokens.expect("]");
  }
}

void parse_annotations(Parser& parser, Declarator& declarator) {
  Cursor& tokens = parser.tokens;
  while (tokens.accept(":")) {
    if (tokens.at("register")) {
      declarator.registers.push_back(parse_register(parser));
    } else if (tokens.at("packoffset")) {
      declarator.pack_offset = parse_pack_offset(parser);
    } else if ((tokens.at("read") || tokens.at("write")) && tokens.at("(", 1)) {
      // Which stages use a field of a ray's payload is a promise that SPIR-V has no use for.
      tokens.take();
      tokens.skip_brackets();
    } else if (tokens.at_name() && !tokens.at("sizeof") && !tokens.at("::", 1)) {
      declarator.semantic = tokens.take().text;
    } else {
      declarator.bit_width = parse_conditional(parser);
    }
  }
}

}  // namespace tepui::hlsl::syntax
