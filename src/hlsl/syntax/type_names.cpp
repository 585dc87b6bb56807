// Names, template arguments, qualifiers and types.
#include "hlsl/builtins/functions.hpp"
#include "hlsl/syntax/parser.hpp"
#include "hlsl/tree/limits.hpp"

namespace tepui::hlsl::syntax {
namespace {

/// Most of these words may also name a variable, so they count only before another word.
struct QualifierWord {
  std::string_view word;
  Qualifiers qualifiers;
};
constexpr QualifierWord kQualifierWords[] = {
    {"const", Qualifiers::Const},
    {"static", Qualifiers::Static},
    {"in", Qualifiers::In},
    {"out", Qualifiers::Out},
    {"inout", Qualifiers::In | Qualifiers::Out},
    {"uniform", Qualifiers::Uniform},
    {"groupshared", Qualifiers::GroupShared},
    {"precise", Qualifiers::Precise},
    {"globallycoherent", Qualifiers::GloballyCoherent},
    {"row_major", Qualifiers::RowMajor},
    {"column_major", Qualifiers::ColumnMajor},
    {"linear", Qualifiers::Linear},
    {"center", Qualifiers::Linear},
    {"centroid", Qualifiers::Centroid},
    {"nointerpolation", Qualifiers::NoInterpolation},
    {"noperspective", Qualifiers::NoPerspective},
    {"sample", Qualifiers::Sample},
    {"point", Qualifiers::Point},
    {"line", Qualifiers::Line},
    {"triangle", Qualifiers::Triangle},
    {"lineadj", Qualifiers::LineAdjacency},
    {"triangleadj", Qualifiers::TriangleAdjacency},
    {"vertices", Qualifiers::Vertices},
    {"indices", Qualifiers::Indices},
    {"primitives", Qualifiers::Primitives},
    {"payload", Qualifiers::Payload},
    {"export", Qualifiers::Export},
    {"inline", Qualifiers::Inline},
    {"extern", Qualifiers::Extern},
    {"shared", Qualifiers::Extern},
    {"volatile", Qualifiers::Volatile},
    {"unorm", Qualifiers::Normalized},
    {"snorm", Qualifiers::Normalized},
};

constexpr std::string_view kKeywords[] = {
    "break",    "case", "cbuffer", "class",    "const",       "continue", "default", "discard", "do",
    "else",     "enum", "false",   "for",      "groupshared", "if",       "in",      "inout",   "namespace",
    "operator", "out",  "return",  "sizeof",   "static",      "struct",   "switch",  "tbuffer", "template",
    "this",     "true", "typedef", "typename", "unsigned",    "using",    "while"};

constexpr std::string_view kTypeKeywords[] = {"struct",   "class",  "interface", "enum",      "typename",
                                              "unsigned", "signed", "decltype",  "__decltype"};

bool is_type_kind(NameKind kind) { return kind == NameKind::Type || kind == NameKind::TypeTemplate; }
bool is_template_kind(NameKind kind) { return kind == NameKind::TypeTemplate || kind == NameKind::ValueTemplate; }

std::optional<Qualifiers> qualifier_at(const Parser& parser, size_t distance) {
  const Cursor& tokens = parser.tokens;
  const std::string_view word = tokens.peek(distance).text;
  const bool precedes_word = tokens.at_name(distance + 1) || tokens.at("::", distance + 1) ||
                             (tokens.at("[", distance + 1) && tokens.at("[", distance + 2));
  if (!precedes_word && word != "const") return std::nullopt;
  for (const QualifierWord& row : kQualifierWords)
    if (row.word == word && !is_type_kind(parser.names.unqualified(word))) return row.qualifiers;
  return std::nullopt;
}

bool is_type_keyword(const Parser& parser, size_t distance) {
  const std::string_view word = parser.tokens.peek(distance).text;
  if (word == "interface" || word == "signed") return parser.tokens.at_name(distance + 1);
  return std::ranges::find(kTypeKeywords, word) != std::end(kTypeKeywords);
}

/// `scope` is the word before the `::`, or empty.
NameKind kind_of_name(const Parser& parser, std::string_view scope, std::string_view name) {
  if (scope.empty()) return parser.names.unqualified(name);
  const NameKind declared = parser.names.member(name);
  if (declared != NameKind::Value || scope != "vk") return declared;
  const std::string qualified = format("vk::{}", name);
  return builtins::is_function(qualified) ? NameKind::ValueTemplate : built_in_kind(qualified);
}

/// The distance of the token after the template arguments that begin at `distance`, or 0 if they do not end.
size_t skip_template_arguments(const Cursor& tokens, size_t distance) {
  ptrdiff_t angles = 0, parentheses = 0;
  for (const size_t limit = distance + limits::kNesting; distance < limit; ++distance) {
    const source::Token& token = tokens.peek(distance);
    if (token.kind == source::TokenKind::End || token.text == ";" || token.text == "{") return 0;
    if (token.text == "(") ++parentheses;
    if (token.text == ")" && --parentheses < 0) return 0;
    if (parentheses != 0) continue;
    if (token.text == "<") ++angles;
    if (token.text == ">" || token.text == ">>") angles -= std::ssize(token.text);
    if (angles <= 0) return angles == 0 ? distance + 1 : 0;
  }
  return 0;
}

void parse_qualifiers(Parser& parser, TypeName& type, Attributes& attributes) {
  while (true) {
    if (parser.tokens.at("[") && parser.tokens.at("[", 1)) {
      parse_attributes(parser, attributes);
    } else if (const std::optional<Qualifiers> qualifiers = qualifier_at(parser, 0)) {
      type.qualifiers = type.qualifiers | *qualifiers;
      parser.tokens.take();
    } else {
      return;
    }
  }
}

/// After `unsigned` or `signed`, which mean `int` if no other type follows.
void parse_signed_type(Parser& parser, TypeName& type) {
  type.is_unsigned = parser.tokens.take().text == "unsigned";
  if (is_type_kind(built_in_kind(parser.tokens.peek().text))) {
    type.name = parse_name(parser, true);
  } else {
    type.name.text = "int";
    type.name.position = type.position;
  }
}

void parse_type_proper(Parser& parser, TypeName& type) {
  Cursor& tokens = parser.tokens;
  type.position = tokens.position();
  if (!tokens.at_name() && !tokens.at("::")) tokens.expected("a type");
  if (!is_type_keyword(parser, 0) || tokens.accept("typename")) {
    type.name = parse_name(parser, true);
  } else if (tokens.at("unsigned") || tokens.at("signed")) {
    parse_signed_type(parser, type);
  } else if (tokens.accept("decltype") || tokens.accept("__decltype")) {
    tokens.expect("(");
    type.type_of = parse_expression(parser);
    tokens.expect(")");
  } else {
    type.definition = tokens.at("enum") ? parse_enum(parser) : parse_struct(parser, false);
  }
}

}  // namespace

bool is_keyword(std::string_view word) { return std::ranges::find(kKeywords, word) != std::end(kKeywords); }

NamePart parse_identifier(Parser& parser) {
  if (!parser.tokens.at_name() || is_keyword(parser.tokens.peek().text)) parser.tokens.expected("a name");
  const source::Token token = parser.tokens.take();
  return {.text = token.text, .position = token.position};
}

Name parse_name(Parser& parser, bool is_type) {
  Cursor& tokens = parser.tokens;
  Name name;
  name.is_global = tokens.accept("::");
  while (true) {
    const bool says_template = !name.scopes.empty() && tokens.accept("template");
    NamePart part = parse_identifier(parser);
    if (tokens.at("<")) {
      const std::string_view scope = name.scopes.empty() ? "" : name.scopes.back().text;
      if (is_type || says_template || is_template_kind(kind_of_name(parser, scope, part.text)))
        parse_template_arguments(parser, part);
    }
    if (!tokens.at("::") || tokens.at("operator", 1)) {
      static_cast<NamePart&>(name) = std::move(part);
      return name;
    }
    tokens.take();
    name.scopes.push_back(std::move(part));
  }
}

TemplateArgument parse_template_argument(Parser& parser) {
  const TypeAhead ahead = look_for_type(parser, 0);
  if (ahead.is_known && !parser.tokens.at("(", ahead.end)) return {.type = parse_abstract_type(parser)};
  return {.value = parse_template_value(parser)};
}

void parse_template_arguments(Parser& parser, NamePart& name) {
  const Level level(parser);
  Cursor& tokens = parser.tokens;
  tokens.expect("<");
  name.has_arguments = true;
  if (!tokens.peek().text.starts_with('>')) {
    do {
      name.arguments.push_back(parse_template_argument(parser));
    } while (tokens.accept(","));
  }
  tokens.expect_closing_angle();
}

TypeName* parse_type(Parser& parser, Attributes& attributes) {
  TypeName& type = parser.file.types.emplace_back();
  type.pragma_order = parser.tokens.pragma_order();
  parse_qualifiers(parser, type, attributes);
  parse_type_proper(parser, type);
  // Only a word can go on here: in `float sample[2]` and `struct S {...} point;` it is the declarator's.
  while (parser.tokens.at("const") || (parser.tokens.at_name(1) && qualifier_at(parser, 0)))
    parse_qualifiers(parser, type, attributes);
  return &type;
}

const TypeName* parse_abstract_type(Parser& parser) {
  Attributes attributes;
  TypeName* const type = parse_type(parser, attributes);
  if (!attributes.empty()) parser.diagnostics.abandon(attributes.front().position, "an attribute cannot stand here");
  type->dimensions = parse_dimensions(parser);
  return type;
}

Dimensions parse_dimensions(Parser& parser) {
  Dimensions dimensions;
  while (parser.tokens.at("[") && !parser.tokens.at("[", 1)) {
    parser.tokens.take();
    dimensions.push_back(parser.tokens.at("]") ? nullptr : parse_conditional(parser));
    parser.tokens.expect("]");
  }
  return dimensions;
}

TypeAhead look_for_type(const Parser& parser, size_t distance) {
  const Cursor& tokens = parser.tokens;
  if (tokens.at_name(distance) && (qualifier_at(parser, distance) || is_type_keyword(parser, distance)))
    return {.end = distance, .is_known = true};
  if (tokens.at("::", distance)) ++distance;
  std::string_view scope;
  while (tokens.at_name(distance)) {
    const bool says_template = !scope.empty() && tokens.at("template", distance);
    if (says_template) ++distance;
    const std::string_view word = tokens.peek(distance++).text;
    const NameKind kind = kind_of_name(parser, scope, word);
    if (kind == NameKind::Value && is_keyword(word)) break;
    if (tokens.at("<", distance) && (says_template || is_template_kind(kind))) {
      const size_t after = skip_template_arguments(tokens, distance);
      // The arguments may be closed by the first half of a `>>`, or be too long to look through.
      if (after == 0) return {.end = distance, .is_known = is_type_kind(kind)};
      distance = after;
    }
    if (!tokens.at("::", distance)) return {.end = distance, .is_known = is_type_kind(kind)};
    scope = word;
    ++distance;
  }
  return {};
}

}  // namespace tepui::hlsl::syntax
