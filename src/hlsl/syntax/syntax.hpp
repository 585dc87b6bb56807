// HLSL as it was written: what the parser gives to the checker. No name is resolved, so a template's tree serves for
// each of its instantiations.
#pragma once

#include <deque>
#include <optional>
#include <string_view>
#include <vector>

#include "hlsl/tree/types.hpp"
#include "source/token.hpp"

namespace tepui::hlsl::syntax {

struct Declaration;
struct Expression;
struct Statement;
struct TypeName;

/// One of the two is set. The parser may take a plain name for the wrong one, so the checker looks again.
struct TemplateArgument {
  const TypeName* type = nullptr;
  const Expression* value = nullptr;
};

struct NamePart {
  std::string_view text;  ///< An operator function's is its symbol, such as "+" or "[]".
  source::Position position;
  bool has_arguments = false;
  std::vector<TemplateArgument> arguments;
};

/// `a::b<c>::d`, whose last part is `d`.
struct Name : NamePart {
  bool is_global = false;  ///< Begins with `::`.
  std::vector<NamePart> scopes;

  bool is_qualified() const { return is_global || !scopes.empty(); }
};

/// The lengths in `[2][3]`. One that is left out is null.
using Dimensions = std::vector<const Expression*>;

struct TypeName {
  source::Position position;
  Qualifiers qualifiers = Qualifiers::None;
  bool is_unsigned = false;
  std::optional<MatrixOrder> pragma_order;  ///< By `#pragma pack_matrix`.
  // One of these three gives the type.
  Name name;
  const Declaration* definition = nullptr;  ///< A struct or an enum.
  const Expression* type_of = nullptr;      ///< `decltype`.
  Dimensions dimensions;                    ///< Where no declarator follows, as in a cast.
};

enum class ExpressionKind : uint8_t {
  Number,  ///< `basic` and `bits`. Also a character, `true` and `false`.
  String,  ///< `text`, with its escapes replaced.
  Name,
  This,
  Prefix,       ///< The operator `text` on {operand}.
  Postfix,      ///< The same.
  Binary,       ///< The operator `text` on {left, right}, with assignments and the comma.
  Conditional,  ///< {condition, if true, if false}
  Member,       ///< `name` of {object}.
  Index,        ///< {object, index}
  Call,         ///< {callee, arguments...}. The callee may name a type.
  Cast,         ///< {operand} to `type`.
  SizeOf,       ///< Of `type`, or else of {operand}.
  List,         ///< Braces around its operands.
};

struct Expression {
  ExpressionKind kind = ExpressionKind::Number;
  Basic basic = Basic::Bool;
  bool is_decimal_integer = false;
  source::Position position;
  uint64_t bits = 0;
  std::string_view text;
  const Name* name = nullptr;
  const TypeName* type = nullptr;
  std::vector<const Expression*> operands;
};

struct Attribute {
  std::string_view space, name;
  source::Position position;
  std::vector<const Expression*> arguments;
};
using Attributes = std::vector<Attribute>;

/// A register that may be for some profiles only, as in `register(ps_5_0, t0)`.
struct RegisterClause {
  std::string_view profile;
  Register bound;
};

/// What follows the type, for one variable, function or typedef.
struct Declarator {
  Name name;  ///< Its text is empty for a parameter that has none.
  Dimensions dimensions;
  std::string_view semantic;
  std::vector<RegisterClause> registers;
  std::optional<uint32_t> pack_offset;  ///< In bytes.
  const Expression* bit_width = nullptr;
  const Expression* initializer = nullptr;
  Attributes attributes;
};

struct TemplateParameter {
  std::string_view name;
  source::Position position;
  const TypeName* value_type = nullptr;  ///< Null for a parameter that is a type.
  std::optional<TemplateArgument> fallback;
};
using TemplateParameters = std::vector<TemplateParameter>;

enum class DeclarationKind : uint8_t {
  Variables,       ///< `type` and any number of `declarators`.
  Typedef,         ///< The same. Also `using name = type`.
  Function,        ///< `type`, one declarator, the parameters as `members`, and perhaps a `body`.
  Struct,          ///< `name`, `bases` and `members`.
  Enum,            ///< `name`, perhaps the underlying `type`, and the enumerators as `declarators`.
  Buffer,          ///< A `cbuffer` or `tbuffer`: one declarator, and `members`.
  Namespace,       ///< `name` and `members`.
  UsingNamespace,  ///< `name`.
  Using,           ///< `name`.
  StaticAssert,    ///< `condition` and `message`.
};

struct Declaration {
  DeclarationKind kind = DeclarationKind::Variables;
  bool is_definition = false;  ///< A Struct or an Enum with its braces.
  bool is_scoped = false;      ///< An `enum class`.
  bool is_interface = false;
  bool is_texture_buffer = false;
  source::Position position;
  Attributes attributes;
  /// One list for each `template<...>` before it. A member of a template has two where it is defined outside.
  std::vector<TemplateParameters> templates;
  Name name;
  const TypeName* type = nullptr;
  std::vector<Declarator> declarators;
  std::vector<const TypeName*> bases;
  std::vector<const Declaration*> members;
  const Statement* body = nullptr;
  const Expression* condition = nullptr;
  std::string_view message;
};

enum class StatementKind : uint8_t {
  Block,        ///< `body`. An empty statement is one too.
  Expression,   ///< `value`.
  Declaration,  ///< `declaration`.
  If,           ///< `value`, and one or two in `body`.
  While,        ///< `value` and `body`.
  Do,           ///< The same.
  For,          ///< `first`, `value` and `step`, each of which may be null, and `body`.
  Switch,       ///< `value` and `body`.
  Case,         ///< The label alone, whose `value` is null for `default`.
  Break,
  Continue,
  Return,  ///< `value`, or null.
  Discard,
};

struct Statement {
  StatementKind kind = StatementKind::Block;
  source::Position position;
  Attributes attributes;
  const Expression* value = nullptr;
  const Expression* step = nullptr;
  /// For a Declaration, and for a condition that declares a variable, which `value` then names.
  const Declaration* declaration = nullptr;
  const Statement* first = nullptr;
  std::vector<const Statement*> body;
};

struct File {
  std::vector<const Declaration*> top_level;

  // The storage of all nodes
  std::deque<Declaration> declarations;
  std::deque<Statement> statements;
  std::deque<Expression> expressions;
  std::deque<TypeName> types;
  std::deque<Name> names;
  std::deque<std::string> strings;
};

}  // namespace tepui::hlsl::syntax
