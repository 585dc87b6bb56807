// Statements.
#include "hlsl/syntax/parser.hpp"

namespace tepui::hlsl::syntax {
namespace {

const Statement* parse_statement(Parser& parser);

Statement& add_statement(Parser& parser) {
  Statement& statement = parser.file.statements.emplace_back();
  statement.position = parser.tokens.position();
  return statement;
}

/// An expression, or the declaration of the variable that is tested.
void parse_condition(Parser& parser, Statement& statement) {
  if (!starts_declaration(parser)) {
    statement.value = parse_expression(parser);
    return;
  }
  statement.declaration = parse_single_variable(parser);
  const Declarator& variable = statement.declaration->declarators.front();
  if (variable.initializer == nullptr) parser.tokens.expected("an initializer");
  Expression* const name = add_expression(parser, ExpressionKind::Name, variable.name.position);
  name->name = &variable.name;
  statement.value = name;
}

/// The statement that another governs. A label is no statement of its own there.
const Statement* parse_governed(Parser& parser) {
  const KnownNames::Block block(parser.names);
  const Statement* const first = parse_statement(parser);
  if (first->kind != StatementKind::Case) return first;
  Statement& labelled = add_statement(parser);
  labelled.body = {first};
  while (labelled.body.back()->kind == StatementKind::Case) labelled.body.push_back(parse_statement(parser));
  return &labelled;
}

/// The rest of an `if`, a `while` or a `switch`.
void parse_tested(Parser& parser, Statement& statement, StatementKind kind) {
  const KnownNames::Block block(parser.names);
  statement.kind = kind;
  parser.tokens.expect("(");
  parse_condition(parser, statement);
  parser.tokens.expect(")");
  statement.body = {parse_governed(parser)};
  if (kind == StatementKind::If && parser.tokens.accept("else")) statement.body.push_back(parse_governed(parser));
}

void parse_do(Parser& parser, Statement& statement) {
  statement.kind = StatementKind::Do;
  statement.body = {parse_governed(parser)};
  parser.tokens.expect("while");
  parser.tokens.expect("(");
  statement.value = parse_expression(parser);
  parser.tokens.expect(")");
  parser.tokens.expect(";");
}

/// A declaration, an expression or nothing, with its semicolon.
void parse_simple(Parser& parser, Statement& statement) {
  if (starts_declaration(parser)) {
    statement.declaration = parse_declaration(parser, std::exchange(statement.attributes, {}));
    if (statement.declaration != nullptr) statement.kind = StatementKind::Declaration;
  } else if (!parser.tokens.accept(";")) {
    statement.kind = StatementKind::Expression;
    statement.value = parse_expression(parser);
    parser.tokens.expect(";");
  }
}

void parse_for(Parser& parser, Statement& statement) {
  const KnownNames::Block block(parser.names);
  Cursor& tokens = parser.tokens;
  statement.kind = StatementKind::For;
  tokens.expect("(");
  Statement& first = add_statement(parser);
  parse_simple(parser, first);
  statement.first = &first;
  if (!tokens.at(";")) parse_condition(parser, statement);
  tokens.expect(";");
  if (!tokens.at(")")) statement.step = parse_expression(parser);
  tokens.expect(")");
  statement.body = {parse_governed(parser)};
}

void parse_jump(Parser& parser, Statement& statement, StatementKind kind) {
  statement.kind = kind;
  if (kind == StatementKind::Return && !parser.tokens.at(";"))
    statement.value = parser.tokens.at("{") ? parse_initializer(parser) : parse_expression(parser);
  parser.tokens.expect(";");
}

void parse_block_into(Parser& parser, Statement& statement) {
  const KnownNames::Block block(parser.names);
  Cursor& tokens = parser.tokens;
  tokens.expect("{");
  while (!tokens.at("}") && !tokens.at_end()) {
    const size_t start = tokens.index();
    try {
      statement.body.push_back(parse_statement(parser));
    } catch (const source::Abandoned&) {
      tokens.recover(start);
    }
  }
  if (tokens.at_end()) {
    parser.diagnostics.error(tokens.position(), "expected '}}' at the end of the file");
    parser.diagnostics.note(statement.position, "to match this '{{'");
    parser.diagnostics.stop();
  }
  tokens.take();
}

const Statement* parse_statement(Parser& parser) {
  const Level level(parser);
  Cursor& tokens = parser.tokens;
  Statement& statement = add_statement(parser);
  parse_attributes(parser, statement.attributes);
  statement.position = tokens.position();
  if (tokens.at("{")) {
    parse_block_into(parser, statement);
  } else if (tokens.accept("if")) {
    parse_tested(parser, statement, StatementKind::If);
  } else if (tokens.accept("while")) {
    parse_tested(parser, statement, StatementKind::While);
  } else if (tokens.accept("switch")) {
    parse_tested(parser, statement, StatementKind::Switch);
  } else if (tokens.accept("do")) {
    parse_do(parser, statement);
  } else if (tokens.accept("for")) {
    parse_for(parser, statement);
  } else if (tokens.at("case") || tokens.at("default")) {
    statement.kind = StatementKind::Case;
    if (tokens.take().text == "case") statement.value = parse_conditional(parser);
    tokens.expect(":");
  } else if (tokens.accept("return")) {
    parse_jump(parser, statement, StatementKind::Return);
  } else if (tokens.accept("break")) {
    parse_jump(parser, statement, StatementKind::Break);
  } else if (tokens.accept("continue")) {
    parse_jump(parser, statement, StatementKind::Continue);
  } else if (tokens.accept("discard")) {
    parse_jump(parser, statement, StatementKind::Discard);
  } else if (tokens.at("goto")) {
    parser.diagnostics.abandon(tokens.position(), "HLSL has no 'goto'");
  } else {
    parse_simple(parser, statement);
  }
  return &statement;
}

}  // namespace

const Statement* parse_block(Parser& parser) {
  Statement& statement = add_statement(parser);
  parse_block_into(parser, statement);
  return &statement;
}

}  // namespace tepui::hlsl::syntax
