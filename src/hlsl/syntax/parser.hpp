// The parser's state, and what its files ask of each other. Each function begins at the first token of its piece.
#pragma once

#include "hlsl/syntax/cursor.hpp"
#include "hlsl/syntax/known_names.hpp"
#include "hlsl/syntax/syntax.hpp"

namespace tepui::hlsl::syntax {

struct Parser {
  Cursor tokens;
  source::Diagnostics& diagnostics;
  File& file;
  uint32_t version = 0;
  KnownNames names;
  uint32_t depth = 0;
  bool is_in_function = false;
};

/// Counts a level of nesting for as long as it lives, and stops the compile past the limit.
class Level {
 public:
  explicit Level(Parser& parser) : parser_(parser), outer_(parser.depth) { deepen(); }
  Level(const Level&) = delete;
  ~Level() { parser_.depth = outer_; }

  /// Counts one more, for a link of a chain that is parsed by a loop.
  void deepen();

 private:
  Parser& parser_;
  uint32_t outer_;
};

// literals.cpp
const Expression* parse_number(Parser& parser);
const Expression* parse_character(Parser& parser);
const Expression* parse_string(Parser& parser);

// type_names.cpp
bool is_keyword(std::string_view word);
/// An identifier that is no keyword.
NamePart parse_identifier(Parser& parser);
/// Template arguments are taken where the name is known to have them, or always if it must be a type.
Name parse_name(Parser& parser, bool is_type);
void parse_template_arguments(Parser& parser, NamePart& name);
TemplateArgument parse_template_argument(Parser& parser);
/// Attributes among the qualifiers are added to `attributes`.
TypeName* parse_type(Parser& parser, Attributes& attributes);
/// A type with its own dimensions, as in a cast.
const TypeName* parse_abstract_type(Parser& parser);
Dimensions parse_dimensions(Parser& parser);

/// A look ahead at what may be a type.
struct TypeAhead {
  size_t end = 0;         ///< The distance of the token after its name, or of its first keyword. 0 if it has neither.
  bool is_known = false;  ///< It is a type for certain.
};
TypeAhead look_for_type(const Parser& parser, size_t distance);

// expressions.cpp
Expression* add_expression(Parser& parser, ExpressionKind kind, source::Position position);
const Expression* parse_expression(Parser& parser);
const Expression* parse_assignment(Parser& parser);
const Expression* parse_conditional(Parser& parser);
/// One that ends at a `>`.
const Expression* parse_template_value(Parser& parser);
const Expression* parse_initializer(Parser& parser);
/// From the opening parenthesis.
void parse_arguments(Parser& parser, std::vector<const Expression*>& arguments);

// statements.cpp
const Statement* parse_block(Parser& parser);

// declarations.cpp
void parse_attributes(Parser& parser, Attributes& attributes);
bool starts_declaration(const Parser& parser);
/// Null for one that has no effect.
const Declaration* parse_declaration(Parser& parser, Attributes attributes);
/// One variable with no semicolon after it: a parameter or a condition.
const Declaration* parse_single_variable(Parser& parser);
/// From `struct`, `class`, `interface` or `enum`.
Declaration* parse_struct(Parser& parser, bool is_template);
Declaration* parse_enum(Parser& parser);

// annotations.cpp
/// All that follows a declarator behind colons: its semantic, registers, offset and width.
void parse_annotations(Parser& parser, Declarator& declarator);

}  // namespace tepui::hlsl::syntax
