// Expressions, with binary operators by precedence climbing.
#include "hlsl/syntax/parser.hpp"

namespace tepui::hlsl::syntax {
namespace {

struct Precedence {
  std::string_view symbol;
  int level;
};
constexpr Precedence kPrecedences[] = {{"*", 10}, {"+", 9},  {"-", 9},  {"/", 10}, {"%", 10}, {"<", 7},
                                       {">", 7},  {"&", 5},  {"|", 3},  {"^", 4},  {"<<", 8}, {">>", 8},
                                       {"<=", 7}, {">=", 7}, {"==", 6}, {"!=", 6}, {"&&", 2}, {"||", 1}};
constexpr std::string_view kAssignments[] = {"=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="};
constexpr std::string_view kPrefixOperators[] = {"-", "+", "!", "~", "++", "--"};

/// Whether a `>` is an operator, or the end of template arguments.
enum class Angle : uint8_t { Compares, Closes };

bool at_one_of(const Cursor& tokens, List<std::string_view> symbols) {
  return tokens.peek().kind == source::TokenKind::Punctuator &&
         std::ranges::find(symbols, tokens.peek().text) != symbols.end();
}

/// 0 if there is no binary operator here.
int precedence_at(const Cursor& tokens, Angle angle) {
  const std::string_view symbol = tokens.peek().text;
  if (angle == Angle::Closes && (symbol == ">" || symbol == ">>")) return 0;
  for (const Precedence& row : kPrecedences)
    if (row.symbol == symbol) return row.level;
  return 0;
}

Expression* take_operator(Parser& parser, ExpressionKind kind) {
  const source::Token token = parser.tokens.take();
  Expression* const operation = add_expression(parser, kind, token.position);
  operation->text = token.text;
  return operation;
}

const Expression* parse_unary(Parser& parser);

/// `static_cast<T>(x)`.
const Expression* parse_named_cast(Parser& parser) {
  Expression* const cast = take_operator(parser, ExpressionKind::Cast);
  parser.tokens.expect("<");
  cast->type = parse_abstract_type(parser);
  parser.tokens.expect_closing_angle();
  parser.tokens.expect("(");
  cast->operands = {parse_expression(parser)};
  parser.tokens.expect(")");
  return cast;
}

const Expression* parse_primary(Parser& parser) {
  Cursor& tokens = parser.tokens;
  switch (tokens.peek().kind) {
    case source::TokenKind::Number: return parse_number(parser);
    case source::TokenKind::Character: return parse_character(parser);
    case source::TokenKind::String: return parse_string(parser);
    default: break;
  }
  if (tokens.accept("(")) {
    const Expression* const inner = parse_expression(parser);
    tokens.expect(")");
    return inner;
  }
  if (tokens.at("true") || tokens.at("false")) {
    Expression* const truth = take_operator(parser, ExpressionKind::Number);
    truth->bits = truth->text == "true" ? 1 : 0;
    return truth;
  }
  if (tokens.at("this")) return take_operator(parser, ExpressionKind::This);
  if (tokens.at("static_cast")) return parse_named_cast(parser);
  const bool is_type = tokens.accept("typename");
  if (!tokens.at("::") && (!tokens.at_name() || is_keyword(tokens.peek().text))) tokens.expected("an expression");
  Expression* const name = add_expression(parser, ExpressionKind::Name, tokens.position());
  Name parsed = parse_name(parser, is_type);
  name->name = &parser.file.names.emplace_back(std::move(parsed));
  return name;
}

/// After a member's name. The methods of built-in objects are not declared, so `Load<float>` is known by its type.
bool has_template_arguments(const Parser& parser, std::string_view member) {
  if (!parser.tokens.at("<")) return false;
  if (parser.names.member(member) == NameKind::ValueTemplate) return true;
  const TypeAhead ahead = look_for_type(parser, 1);
  return ahead.is_known && !parser.tokens.at("(", ahead.end);
}

const Expression* parse_member(Parser& parser, const Expression* object) {
  Cursor& tokens = parser.tokens;
  tokens.expect(".");
  const bool says_template = tokens.accept("template");
  Name name;
  if (tokens.at("::", 1))
    name = parse_name(parser, false);
  else
    static_cast<NamePart&>(name) = parse_identifier(parser);
  if (says_template || has_template_arguments(parser, name.text)) parse_template_arguments(parser, name);
  Expression* const member = add_expression(parser, ExpressionKind::Member, name.position);
  member->name = &parser.file.names.emplace_back(std::move(name));
  member->operands = {object};
  return member;
}

const Expression* parse_postfix(Parser& parser) {
  Cursor& tokens = parser.tokens;
  Level level(parser);
  for (const Expression* result = parse_primary(parser);; level.deepen()) {
    if (tokens.at(".")) {
      result = parse_member(parser, result);
    } else if (tokens.at("(")) {
      Expression* const call = add_expression(parser, ExpressionKind::Call, result->position);
      call->operands = {result};
      parse_arguments(parser, call->operands);
      result = call;
    } else if (tokens.at("[")) {
      Expression* const index = take_operator(parser, ExpressionKind::Index);
      index->operands = {result, parse_expression(parser)};
      tokens.expect("]");
      result = index;
    } else if (tokens.at("++") || tokens.at("--")) {
      Expression* const step = take_operator(parser, ExpressionKind::Postfix);
      step->operands = {result};
      result = step;
    } else {
      return result;
    }
  }
}

/// Whether the parenthesis here holds a type.
bool starts_cast(const Parser& parser) {
  const Cursor& tokens = parser.tokens;
  if (!tokens.at("(")) return false;
  const TypeAhead ahead = look_for_type(parser, 1);
  if (ahead.end == 0) return false;
  if (ahead.is_known) return !tokens.at("(", ahead.end) && !tokens.at(".", ahead.end);
  // Nothing but a cast puts an operand straight after a parenthesis.
  const source::TokenKind after = tokens.peek(ahead.end + 1).kind;
  return tokens.at(")", ahead.end) && (after == source::TokenKind::Name || after == source::TokenKind::Number);
}

const Expression* parse_size_of(Parser& parser) {
  Expression* const size = take_operator(parser, ExpressionKind::SizeOf);
  if (starts_cast(parser)) {
    parser.tokens.take();
    size->type = parse_abstract_type(parser);
    parser.tokens.expect(")");
  } else {
    size->operands = {parse_unary(parser)};
  }
  return size;
}

const Expression* parse_unary(Parser& parser) {
  Cursor& tokens = parser.tokens;
  if (at_one_of(tokens, kPrefixOperators)) {
    const Level level(parser);
    Expression* const prefix = take_operator(parser, ExpressionKind::Prefix);
    prefix->operands = {parse_unary(parser)};
    return prefix;
  }
  if (tokens.at("sizeof")) {
    const Level level(parser);
    return parse_size_of(parser);
  }
  if (!starts_cast(parser)) return parse_postfix(parser);
  const Level level(parser);
  Expression* const cast = take_operator(parser, ExpressionKind::Cast);
  cast->type = parse_abstract_type(parser);
  tokens.expect(")");
  cast->operands = {tokens.at("{") ? parse_initializer(parser) : parse_unary(parser)};
  return cast;
}

const Expression* parse_binary(Parser& parser, int lowest, Angle angle) {
  const Expression* left = parse_unary(parser);
  int precedence = precedence_at(parser.tokens, angle);
  if (precedence < lowest) return left;
  for (Level level(parser); precedence >= lowest; level.deepen()) {
    Expression* const operation = take_operator(parser, ExpressionKind::Binary);
    operation->operands = {left, parse_binary(parser, precedence + 1, angle)};
    left = operation;
    precedence = precedence_at(parser.tokens, angle);
  }
  return left;
}

const Expression* parse_choice(Parser& parser, Angle angle) {
  const Expression* const condition = parse_binary(parser, 1, angle);
  if (!parser.tokens.at("?")) return condition;
  const Level level(parser);
  Expression* const choice = take_operator(parser, ExpressionKind::Conditional);
  const Expression* const if_true = parse_expression(parser);
  parser.tokens.expect(":");
  const Expression* const if_false = angle == Angle::Closes ? parse_choice(parser, angle) : parse_assignment(parser);
  choice->operands = {condition, if_true, if_false};
  return choice;
}

}  // namespace

Expression* add_expression(Parser& parser, ExpressionKind kind, source::Position position) {
  Expression& expression = parser.file.expressions.emplace_back();
  expression.kind = kind;
  expression.position = position;
  return &expression;
}

const Expression* parse_conditional(Parser& parser) { return parse_choice(parser, Angle::Compares); }
const Expression* parse_template_value(Parser& parser) { return parse_choice(parser, Angle::Closes); }

const Expression* parse_assignment(Parser& parser) {
  const Expression* const left = parse_conditional(parser);
  if (!at_one_of(parser.tokens, kAssignments)) return left;
  const Level level(parser);
  Expression* const assignment = take_operator(parser, ExpressionKind::Binary);
  assignment->operands = {left, parse_initializer(parser)};
  return assignment;
}

const Expression* parse_expression(Parser& parser) {
  const Expression* left = parse_assignment(parser);
  if (!parser.tokens.at(",")) return left;
  for (Level level(parser); parser.tokens.at(","); level.deepen()) {
    Expression* const comma = take_operator(parser, ExpressionKind::Binary);
    comma->operands = {left, parse_assignment(parser)};
    left = comma;
  }
  return left;
}

const Expression* parse_initializer(Parser& parser) {
  Cursor& tokens = parser.tokens;
  if (!tokens.at("{")) return parse_assignment(parser);
  const Level level(parser);
  Expression* const list = take_operator(parser, ExpressionKind::List);
  while (!tokens.at("}")) {
    list->operands.push_back(parse_initializer(parser));
    if (!tokens.accept(",")) break;
  }
  tokens.expect("}");
  return list;
}

void parse_arguments(Parser& parser, std::vector<const Expression*>& arguments) {
  parser.tokens.expect("(");
  if (parser.tokens.accept(")")) return;
  do {
    arguments.push_back(parse_assignment(parser));
  } while (parser.tokens.accept(","));
  parser.tokens.expect(")");
}

}  // namespace tepui::hlsl::syntax
