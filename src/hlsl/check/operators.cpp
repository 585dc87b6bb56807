#include "hlsl/check/operators.hpp"

#include "hlsl/check/calls.hpp"
#include "hlsl/check/conversions.hpp"
#include "hlsl/check/literals.hpp"
#include "hlsl/check/structs.hpp"
#include "ir/numbers.hpp"

namespace tepui::hlsl::check {
namespace {

enum class OperatorClass : uint8_t { Arithmetic, Shift, Bitwise, Equality, Order };

struct OperatorRow {
  std::string_view symbol;
  Operator op;
  OperatorClass group;
};
constexpr OperatorRow kOperatorRows[] = {
    {"*", Operator::Multiply, OperatorClass::Arithmetic},  {"+", Operator::Add, OperatorClass::Arithmetic},
    {"-", Operator::Subtract, OperatorClass::Arithmetic},  {"/", Operator::Divide, OperatorClass::Arithmetic},
    {"%", Operator::Remainder, OperatorClass::Arithmetic}, {"<<", Operator::ShiftLeft, OperatorClass::Shift},
    {">>", Operator::ShiftRight, OperatorClass::Shift},    {"&", Operator::BitAnd, OperatorClass::Bitwise},
    {"|", Operator::BitOr, OperatorClass::Bitwise},        {"^", Operator::BitXor, OperatorClass::Bitwise},
    {"==", Operator::Equal, OperatorClass::Equality},      {"!=", Operator::NotEqual, OperatorClass::Equality},
    {"<", Operator::Less, OperatorClass::Order},           {"<=", Operator::LessEqual, OperatorClass::Order},
    {">", Operator::Greater, OperatorClass::Order},        {">=", Operator::GreaterEqual, OperatorClass::Order},
};

/// Null if there is none.
const OperatorRow* find_operator(std::string_view symbol) {
  const OperatorRow* const row = std::ranges::find(kOperatorRows, symbol, &OperatorRow::symbol);
  return row == std::end(kOperatorRows) ? nullptr : row;
}

const Expression* make_operation(Context& context, Operator op, const Type* type, source::Position position,
                                 Operands operands) {
  const ExpressionKind kind = operands.size() == 1 ? ExpressionKind::Unary : ExpressionKind::Binary;
  Expression* const node = make(context, kind, type, position, std::move(operands));
  node->op = op;
  return folded(context, node);
}

[[noreturn]] void fail_operands(Context& context, std::string_view symbol, const Type* left, const Type* right,
                                source::Position position) {
  context.fail(position, "invalid operands to '{}': '{}' and '{}'", symbol, describe(left), describe(right));
}

/// The one of the two whose dimensions an operation on both has, or null.
const Type* common_dimensions(const Type* left, const Type* right) {
  if (!left->is_numeric() || !right->is_numeric()) return nullptr;
  if (right->components() == 1) return left->kind == TypeKind::Single ? right : left;
  if (left->components() == 1) return right;
  if (dimensions_convert(right, left)) return left;
  return dimensions_convert(left, right) ? right : nullptr;
}

Basic operation_basic(OperatorClass group, Basic left, Basic right) {
  if (group == OperatorClass::Shift) {
    if (left == Basic::LiteralInt && right != Basic::LiteralInt) return right == Basic::Uint ? Basic::Uint : Basic::Int;
    return left == Basic::Bool ? Basic::Int : left;
  }
  // An integer times a literal float still has no float type of its own.
  if (group == OperatorClass::Arithmetic && std::max(left, right) == Basic::LiteralFloat) return Basic::LiteralFloat;
  const Basic common = common_basic(left, right);
  const bool takes_booleans = group == OperatorClass::Bitwise || group == OperatorClass::Equality;
  return common == Basic::Bool && !takes_booleans ? Basic::Int : common;
}

const Expression* apply_operator(Context& context, const OperatorRow& row, const Expression* left,
                                 const Expression* right, source::Position position) {
  const bool compares = row.group == OperatorClass::Equality || row.group == OperatorClass::Order;
  if (compares && left->type == right->type && left->type->kind == TypeKind::Enum) {
    left = convert_components(context, left, left->type->basic);
    right = convert_components(context, right, right->type->basic);
  }
  left = decay_enum(context, left);
  right = decay_enum(context, right);
  const Type* const dimensions = common_dimensions(left->type, right->type);
  const bool needs_integers = row.group == OperatorClass::Shift || row.group == OperatorClass::Bitwise;
  if (dimensions == nullptr || (needs_integers && (is_float(left->type->basic) || is_float(right->type->basic))))
    fail_operands(context, row.symbol, left->type, right->type, position);

  const bool is_constant = left->kind == ExpressionKind::Constant && right->kind == ExpressionKind::Constant;
  if (compares && !is_constant && has_literal_type(*left) && has_literal_type(*right)) left = settle(context, left);
  const Type* const type =
      context.types.with_basic(dimensions, operation_basic(row.group, left->type->basic, right->type->basic));
  const Operands operands = {convert(context, left, type), convert(context, right, type)};
  const Expression* const result = make_operation(
      context, row.op, compares ? context.types.with_basic(type, Basic::Bool) : type, position, operands);
  return row.group == OperatorClass::Bitwise && type->basic == Basic::Bool
             ? convert_components(context, result, Basic::Int)
             : result;
}

const Expression* check_logical(Context& context, std::string_view symbol, const Expression* left,
                                const Expression* right, source::Position position) {
  const bool is_and = symbol == "&&";
  left = decay_enum(context, left);
  right = decay_enum(context, right);
  const Type* const dimensions = common_dimensions(left->type, right->type);
  if (dimensions == nullptr) fail_operands(context, symbol, left->type, right->type, position);
  if (!context.is_2021()) {
    const Type* const type = context.types.with_basic(dimensions, Basic::Bool);
    return make_operation(context, is_and ? Operator::BitAnd : Operator::BitOr, type, position,
                          {convert(context, left, type), convert(context, right, type)});
  }
  if (dimensions->components() != 1)
    context.fail(position, "in HLSL 2021 '{}' takes only scalars; for '{}', use {}(), or -HV 2018", symbol,
                 describe(dimensions), is_and ? "and" : "or");
  left = to_condition(context, left);
  right = to_condition(context, right);
  const Expression* const decided = make_constant(context, left->type, is_and ? 0 : 1, position);
  return folded(context, make(context, ExpressionKind::Conditional, left->type, position,
                              is_and ? Operands{left, right, decided} : Operands{left, decided, right}));
}

/// As in C++, an assignment stands for what it assigns to.
const Expression* as_place(Expression* assignment) {
  assignment->is_place = assignment->is_writable = true;
  return assignment;
}

Expression* make_update(Context& context, const OperatorRow& row, const Expression* place, const Expression* right,
                        source::Position position) {
  // A constant stands in the formula itself, where it takes its type.
  const bool is_constant = right->kind == ExpressionKind::Constant;
  const Expression* given = right;
  if (!is_constant) {
    if (has_literal_type(*right) && place->type->is_numeric())
      right = settle(context, right, common_basic(place->type->basic, right->type->basic));
    given = make(context, ExpressionKind::Given, right->type, right->position);
  }
  const Expression* const held = make(context, ExpressionKind::Held, place->type, place->position);
  const Expression* const formula = convert(context, apply_operator(context, row, held, given, position), place->type);
  if (is_constant) right = make_constant(context, context.types.single(Basic::Int), 0, position);
  return make(context, ExpressionKind::Update, place->type, position, {place, right, formula});
}

const Type* common_choice_type(Context& context, const Expression*& if_true, const Expression*& if_false,
                               source::Position position) {
  if (if_true->type == if_false->type) return if_true->type;
  if_true = decay_enum(context, if_true);
  if_false = decay_enum(context, if_false);
  if (const Type* dimensions = common_dimensions(if_true->type, if_false->type))
    return context.types.with_basic(dimensions, common_basic(if_true->type->basic, if_false->type->basic));
  if (conversion_cost(context, if_false->type, if_true->type)) return if_true->type;
  if (conversion_cost(context, if_true->type, if_false->type)) return if_false->type;
  fail_operands(context, "?:", if_true->type, if_false->type, position);
}

const Expression& root_of(const Expression& place) {
  const bool is_part = place.kind == ExpressionKind::Field || place.kind == ExpressionKind::Element ||
                       place.kind == ExpressionKind::Swizzle;
  return is_part && !place.operands.front()->is_writable ? root_of(*place.operands.front()) : place;
}

}  // namespace

void require_writable(Context& context, const Expression& place, std::string_view use) {
  if (place.is_writable) return;
  const Expression& root = root_of(place);
  const auto fail_because = [&](std::string_view reason) {
    context.fail(place.position, "{} cannot be {}", reason, use);
  };
  if (root.kind == ExpressionKind::Variable) {
    const Variable& variable = *root.variable;
    if (has(variable.qualifiers, Qualifiers::Const))
      context.fail_with_note(place.position, format("'{}' is const, and cannot be {}", variable.name, use),
                             variable.position, "it is declared here");
    if (variable.storage == Storage::External || variable.storage == Storage::BufferMember)
      context.fail_with_note(place.position, format("'{}' is a uniform, and cannot be {}", variable.name, use),
                             variable.position, "a global that is not 'static' is set by the application");
  }
  if (root.kind == ExpressionKind::Swizzle) fail_because("a swizzle that repeats a component");
  if (root.kind == ExpressionKind::Field) fail_because("a const member");
  if (root.kind == ExpressionKind::Subscript || root.kind == ExpressionKind::Contents)
    fail_because(format("what a read-only '{}' holds", describe(root.operands.front()->type)));
  fail_because("a value that is not in a variable");
}

const Expression* check_prefix(Context& context, std::string_view symbol, const Expression* operand,
                               source::Position position) {
  if (const Expression* call = call_operator(context, symbol, {operand}, position)) return call;
  operand = decay_enum(context, operand);
  if (!operand->type->is_numeric() || (symbol == "~" && is_float(operand->type->basic)))
    context.fail(position, "invalid operand to '{}': '{}'", symbol, describe(operand->type));
  if (symbol == "!") {
    operand = convert_components(context, operand, Basic::Bool);
    return make_operation(context, Operator::Not, operand->type, position, {operand});
  }
  if (operand->type->basic == Basic::Bool) operand = convert_components(context, operand, Basic::Int);
  if (symbol == "+") return read_only(context, operand);
  return make_operation(context, symbol == "-" ? Operator::Negate : Operator::Complement, operand->type, position,
                        {operand});
}

const Expression* check_step(Context& context, std::string_view symbol, const Expression* operand, bool is_postfix,
                             source::Position position) {
  if (!operand->type->is_numeric() || operand->type->basic == Basic::Bool)
    context.fail(position, "invalid operand to '{}': '{}'", symbol, describe(operand->type));
  require_writable(context, *operand, "changed");
  const Expression* const one = make_constant(context, context.types.single(Basic::LiteralInt), 1, position);
  Expression* const update = make_update(context, *find_operator(symbol.substr(1)), operand, one, position);
  update->yields_old = is_postfix;
  return is_postfix ? update : as_place(update);
}

const Expression* check_binary(Context& context, std::string_view symbol, const Expression* left,
                               const Expression* right, source::Position position) {
  if (symbol == ",") return make(context, ExpressionKind::Comma, right->type, position, {settle(context, left), right});
  if (symbol == "=") {
    require_writable(context, *left, "assigned");
    return as_place(
        make(context, ExpressionKind::Assign, left->type, position, {left, convert(context, right, left->type)}));
  }
  if (const Expression* call = call_operator(context, symbol, {left, right}, position)) return call;
  if (symbol == "&&" || symbol == "||") return check_logical(context, symbol, left, right, position);
  if (const OperatorRow* row = find_operator(symbol)) return apply_operator(context, *row, left, right, position);
  require_writable(context, *left, "assigned");
  return as_place(make_update(context, *find_operator(symbol.substr(0, symbol.size() - 1)), left, right, position));
}

const Expression* check_conditional(Context& context, const Expression* condition, const Expression* if_true,
                                    const Expression* if_false, source::Position position) {
  const Type* type = common_choice_type(context, if_true, if_false, position);
  if (type->kind == TypeKind::String) fail_operands(context, "?:", type, type, position);
  const bool is_elementwise = condition->type->is_numeric() && condition->type->components() != 1;
  if (is_elementwise) {
    if (context.is_2021())
      context.fail(condition->position,
                   "in HLSL 2021 the condition of '?:' must be a scalar; for '{}', use select(), or -HV 2018",
                   describe(condition->type));
    const Type* const dimensions = common_dimensions(type, condition->type);
    if (dimensions == nullptr) fail_operands(context, "?:", condition->type, type, position);
    type = context.types.with_basic(dimensions, type->basic);
    condition = convert(context, condition, context.types.with_basic(dimensions, Basic::Bool));
  } else {
    condition = to_condition(context, condition);
  }
  const bool evaluates_both = !context.is_2021() && type->kind != TypeKind::Void;
  const ExpressionKind kind = evaluates_both ? ExpressionKind::Select : ExpressionKind::Conditional;
  return folded(context, make(context, kind, type, position,
                              {condition, convert(context, if_true, type), convert(context, if_false, type)}));
}

}  // namespace tepui::hlsl::check
