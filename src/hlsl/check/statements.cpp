#include "hlsl/check/statements.hpp"

#include <set>

#include "hlsl/check/conversions.hpp"
#include "hlsl/check/declarations.hpp"
#include "hlsl/check/expressions.hpp"
#include "hlsl/check/initializers.hpp"
#include "hlsl/check/literals.hpp"
#include "hlsl/check/variables.hpp"
#include "hlsl/tree/constants.hpp"

namespace tepui::hlsl::check {
namespace {

using Statements = std::vector<const Statement*>;

/// The statements around the one at hand that a jump may leave.
struct Enclosing {
  bool has_loop = false, has_switch = false;
};

class BodyChecker {
 public:
  explicit BodyChecker(Context& context) : context_(context) {}

  const Statement* check_body(const syntax::Statement& body) {
    Statement& block = add(StatementKind::Block, body.position);
    for (const syntax::Statement* statement : body.body) check_into(*statement, {}, block.body);
    return &block;
  }
  bool has_return() const { return has_return_; }

 private:
  /// A `switch` whose cases are being gathered.
  struct OpenSwitch {
    Statement& statement;
    Statements& before;  ///< Where variables go that are declared ahead of the first label.
    Statement* last_case = nullptr;
    std::set<uint64_t> labels;
    bool has_default = false;
  };

  Statement& add(StatementKind kind, source::Position position) {
    return context_.unit.statements.emplace_back(Statement{.kind = kind, .position = position});
  }
  Scope* inner_scope() { return context_.add_scope(ScopeKind::Block, context_.here.scope); }

  void check_into(const syntax::Statement& syntax, Enclosing enclosing, Statements& out) {
    try {
      const Step step(context_, syntax.position);
      check_statement(syntax, enclosing, out);
    } catch (const source::Abandoned&) {
      // The error has been reported.
    }
  }

  /// One statement with a scope of its own.
  const Statement* check_scoped(const syntax::Statement& syntax, Enclosing enclosing) {
    const Visit visit(context_, inner_scope());
    Statement& block = add(StatementKind::Block, syntax.position);
    if (syntax.kind != syntax::StatementKind::Block) check_into(syntax, enclosing, block.body);
    if (syntax.kind == syntax::StatementKind::Block)
      for (const syntax::Statement* statement : syntax.body) check_into(*statement, enclosing, block.body);
    return &block;
  }

  void declare_into(const syntax::Declaration& declaration, bool is_of_loop, Statements& out) {
    for (const Variable* variable : check_declaration(context_, declaration, is_of_loop)) {
      Statement& statement = add(StatementKind::Declare, variable->position);
      statement.variable = variable;
      out.push_back(&statement);
    }
  }

  /// An error here does not keep the governed statements from being checked.
  const Expression* check_condition(const syntax::Statement& syntax, Statements& before) {
    try {
      if (syntax.declaration != nullptr) declare_into(*syntax.declaration, false, before);
      return to_condition(context_, check_expression(context_, *syntax.value));
    } catch (const source::Abandoned&) {
      return make_constant(context_, context_.types.single(Basic::Bool), 0, syntax.position);
    }
  }

  void check_if(const syntax::Statement& syntax, Enclosing enclosing, Statements& out) {
    const Visit visit(context_, syntax.declaration != nullptr ? inner_scope() : context_.here.scope);
    Statement& statement = add(StatementKind::If, syntax.position);
    statement.attributes = check_attributes(context_, syntax.attributes, AttributePlace::Branch);
    statement.value = check_condition(syntax, out);
    for (const syntax::Statement* arm : syntax.body) statement.body.push_back(check_scoped(*arm, enclosing));
    out.push_back(&statement);
  }

  /// A condition that declares a variable becomes the start of the body: `T x = ...; if (x) {} else break;`.
  void move_condition_into_body(Statement& loop, Statements start) {
    Statement& test = add(StatementKind::If, loop.position);
    test.value = std::exchange(loop.value, nullptr);
    test.body = {&add(StatementKind::Block, loop.position), &add(StatementKind::Break, loop.position)};
    Statement& body = add(StatementKind::Block, loop.position);
    body.body = std::move(start);
    body.body.insert(body.body.end(), {&test, loop.body.front()});
    loop.body = {&body};
  }

  void check_loop(const syntax::Statement& syntax, Enclosing enclosing, Statements& out) {
    const bool leaks_variables = !context_.is_2021() && syntax.first != nullptr && syntax.first->declaration != nullptr;
    if (leaks_variables) declare_into(*syntax.first->declaration, true, out);
    const Visit visit(context_, inner_scope());
    if (syntax.first != nullptr && !leaks_variables) check_into(*syntax.first, enclosing, out);
    Statement& loop = add(StatementKind::Loop, syntax.position);
    loop.attributes = check_attributes(context_, syntax.attributes, AttributePlace::Loop);
    loop.tests_last = syntax.kind == syntax::StatementKind::Do;
    Statements start;
    if (syntax.value != nullptr) loop.value = check_condition(syntax, start);
    if (syntax.step != nullptr) loop.step = check_effect(*syntax.step);
    loop.body = {check_scoped(*syntax.body.front(), {.has_loop = true})};
    if (!start.empty()) move_condition_into_body(loop, std::move(start));
    out.push_back(&loop);
  }

  void add_label(const syntax::Statement& label, OpenSwitch& open) {
    if (open.last_case == nullptr || !open.last_case->body.empty()) {
      open.last_case = &add(StatementKind::Case, label.position);
      open.statement.body.push_back(open.last_case);
    }
    if (label.value == nullptr) {
      if (std::exchange(open.has_default, true)) context_.fail(label.position, "the switch has two defaults");
      open.last_case->is_default = true;
      return;
    }
    const int64_t number = constant_integer(context_, *check_expression(context_, *label.value), "a case");
    const uint64_t bits = *convert_bits(static_cast<uint64_t>(number), Basic::Int64, open.statement.value->type->basic);
    if (!open.labels.insert(bits).second)
      context_.fail(label.value->position, "the switch has the case {} twice", number);
    if (open.labels.size() > limits::kCases)
      context_.stop(label.position, format("the switch has more than the limit of {} cases", limits::kCases));
    open.last_case->labels.push_back(bits);
  }

  /// Labels may stand within braces, so those only begin a scope.
  void gather_cases(const syntax::Statement& syntax, Enclosing enclosing, OpenSwitch& open) {
    const Step step(context_, syntax.position);
    if (syntax.kind == syntax::StatementKind::Block) {
      const Visit visit(context_, inner_scope());
      for (const syntax::Statement* statement : syntax.body) gather_cases(*statement, enclosing, open);
    } else if (syntax.kind == syntax::StatementKind::Case) {
      add_label(syntax, open);
    } else if (open.last_case != nullptr) {
      check_into(syntax, enclosing, open.last_case->body);
    } else {
      Statements unreached;
      check_into(syntax, enclosing, unreached);
      for (const Statement* statement : unreached) {
        if (statement->kind != StatementKind::Declare) continue;
        context_.unit.variables[statement->variable->index].initializer = nullptr;
        open.before.push_back(statement);
      }
    }
  }

  void check_switch(const syntax::Statement& syntax, Enclosing enclosing, Statements& out) {
    const Visit visit(context_, inner_scope());
    Statement& statement = add(StatementKind::Switch, syntax.position);
    statement.attributes = check_attributes(context_, syntax.attributes, AttributePlace::Branch);
    if (syntax.declaration != nullptr) declare_into(*syntax.declaration, false, out);
    const Expression* const selector = settle(context_, check_expression(context_, *syntax.value));
    const Type* const type = selector->type;
    if ((!type->is_numeric() && type->kind != TypeKind::Enum) || type->components() != 1)
      context_.fail(selector->position, "a switch needs a scalar, and this is '{}'", describe(type));
    const bool keeps_type = type->basic == Basic::Uint || type->basic == Basic::Int64 || type->basic == Basic::Uint64;
    statement.value =
        cast(context_, selector, context_.types.single(keeps_type ? type->basic : Basic::Int), selector->position);
    OpenSwitch open = {.statement = statement, .before = out};
    gather_cases(*syntax.body.front(), {.has_loop = enclosing.has_loop, .has_switch = true}, open);
    out.push_back(&statement);
  }

  const Statement* check_return(const syntax::Statement& syntax) {
    has_return_ = true;
    const Function& function = *context_.here.function;
    Statement& statement = add(StatementKind::Return, syntax.position);
    if (syntax.value != nullptr)
      statement.value = check_initializer(context_, *syntax.value, function.type);
    else if (function.type->kind != TypeKind::Void)
      context_.fail(syntax.position, "'{}' must return a value of type '{}'", function.name, describe(function.type));
    return &statement;
  }

  const Expression* check_effect(const syntax::Expression& syntax) {
    const Expression* const value = settle(context_, check_expression(context_, syntax));
    if (value->type->kind == TypeKind::String) context_.fail(value->position, "a string cannot stand here");
    return value;
  }

  const Statement* check_simple(const syntax::Statement& syntax, Enclosing enclosing) {
    using Kind = syntax::StatementKind;
    check_attributes(context_, syntax.attributes, AttributePlace::None);
    switch (syntax.kind) {
      case Kind::Block: return check_scoped(syntax, enclosing);
      case Kind::Return: return check_return(syntax);
      case Kind::Discard: return &add(StatementKind::Discard, syntax.position);
      case Kind::Break:
        if (!enclosing.has_loop && !enclosing.has_switch)
          context_.fail(syntax.position, "'break' is outside any loop or switch");
        return &add(StatementKind::Break, syntax.position);
      case Kind::Continue:
        if (!enclosing.has_loop) context_.fail(syntax.position, "'continue' is outside any loop");
        return &add(StatementKind::Continue, syntax.position);
      case Kind::Case:
        context_.fail(syntax.position, "a label must be in a switch, and not within another statement there");
      default: break;
    }
    Statement& statement = add(StatementKind::Expression, syntax.position);
    statement.value = check_effect(*syntax.value);
    return &statement;
  }

  void check_statement(const syntax::Statement& syntax, Enclosing enclosing, Statements& out) {
    using Kind = syntax::StatementKind;
    switch (syntax.kind) {
      case Kind::Declaration: return declare_into(*syntax.declaration, false, out);
      case Kind::If: return check_if(syntax, enclosing, out);
      case Kind::While:
      case Kind::Do:
      case Kind::For: return check_loop(syntax, enclosing, out);
      case Kind::Switch: return check_switch(syntax, enclosing, out);
      default: return out.push_back(check_simple(syntax, enclosing));
    }
  }

  Context& context_;
  bool has_return_ = false;
};

/// The ways in which control may leave a statement, other than by returning.
struct Exits {
  bool by_end = true, by_break = false, by_continue = false;
};

Exits exits_of(const Statement& statement) {
  Exits exits;
  const auto add_jumps = [&](const Exits& inner) {
    exits.by_break |= inner.by_break;
    exits.by_continue |= inner.by_continue;
    return inner.by_end;
  };
  switch (statement.kind) {
    case StatementKind::Block:
    case StatementKind::Case:
      exits.by_end =
          std::ranges::all_of(statement.body, [&](const Statement* inner) { return add_jumps(exits_of(*inner)); });
      return exits;
    case StatementKind::If:
      exits.by_end = statement.body.size() == 1;
      for (const Statement* arm : statement.body) exits.by_end |= add_jumps(exits_of(*arm));
      return exits;
    case StatementKind::Loop: {
      const Exits body = exits_of(*statement.body.front());
      const bool is_endless = statement.value == nullptr ||
                              (statement.value->kind == ExpressionKind::Constant && statement.value->bits != 0);
      const bool is_tested = !statement.tests_last || body.by_end || body.by_continue;
      return {.by_end = body.by_break || (is_tested && !is_endless)};
    }
    case StatementKind::Switch:
      for (const Statement* arm : statement.body) exits.by_end = add_jumps(exits_of(*arm));
      return {.by_end = exits.by_end || exits.by_break || std::ranges::none_of(statement.body, &Statement::is_default),
              .by_continue = exits.by_continue};
    case StatementKind::Break: return {.by_end = false, .by_break = true};
    case StatementKind::Continue: return {.by_end = false, .by_continue = true};
    case StatementKind::Return: return {.by_end = false};
    default: return exits;
  }
}

}  // namespace

const Statement* check_function_body(Context& context, const syntax::Statement& body) {
  const size_t errors = context.diagnostics.error_count();
  BodyChecker checker(context);
  const Statement* const checked = checker.check_body(body);
  const Function& function = *context.here.function;
  if (function.type->kind == TypeKind::Void || context.diagnostics.error_count() != errors ||
      !exits_of(*checked).by_end)
    return checked;
  if (checker.has_return())
    context.diagnostics.warning(function.position, "'{}' may reach its end without returning a value [-Wreturn-type]",
                                function.name);
  else
    context.diagnostics.error(function.position, "'{}' does not return a value of type '{}'", function.name,
                              describe(function.type));
  return checked;
}

}  // namespace tepui::hlsl::check
