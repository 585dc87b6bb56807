#include "hlsl/lower/expressions.hpp"

#include <utility>

#include "hlsl/lower/leaves.hpp"
#include "hlsl/lower/variables.hpp"

namespace tepui::hlsl::lowering {
namespace {

bool is_bit_field(const Expression& expression) {
  return expression.kind == ExpressionKind::Field &&
         expression.operands[0]->type->structure->fields[expression.index].bit_width.has_value();
}

bool converts_object(const Expression& expression) {
  return expression.kind == ExpressionKind::Convert &&
         (expression.type->kind == TypeKind::Object || expression.operands[0]->type->kind == TypeKind::Object);
}

}  // namespace

Value Expressions::value(const Expression& expression) {
  const At at(context_.reporter, expression.position);
  return {expression.type, compute(expression).id};
}

Place Expressions::place(const Expression& expression) {
  const At at(context_.reporter, expression.position);
  Place found = locate(expression);
  found.type = expression.type;
  return found;
}

void Expressions::run(const Expression& expression) {
  if (expression.is_place)
    place(expression);
  else
    value(expression);
}

std::vector<Value> Expressions::values(const Expression& parent) {
  std::vector<Value> all;
  all.reserve(parent.operands.size());
  for (const Expression* operand : parent.operands) all.push_back(value(*operand));
  return all;
}

Value Expressions::compute(const Expression& expression) {
  Emitter& code = context_.code;
  const Type* type = expression.type;
  const auto operand = [&](size_t index) { return value(*expression.operands[index]); };
  switch (expression.kind) {
    case ExpressionKind::Constant: return code.constant(type, expression.bits);
    case ExpressionKind::String: return {type};
    case ExpressionKind::Field:
    case ExpressionKind::Element:
    case ExpressionKind::Swizzle: return part_of_value(expression);
    case ExpressionKind::Convert:
      if (converts_object(expression)) break;
      return code.convert(operand(0), type->basic);
    case ExpressionKind::Fill: return fill(context_, type, operand(0));
    case ExpressionKind::Construct: return construct(context_, type, values(expression));
    case ExpressionKind::Flatten: return flatten(context_, type, values(expression));
    case ExpressionKind::Unary: return code.unary(expression.op, operand(0));
    case ExpressionKind::Binary: {
      const Value left = operand(0);
      return code.binary(expression.op, left, operand(1));
    }
    case ExpressionKind::Conditional: return choose(expression);
    case ExpressionKind::Select: {
      const std::vector<Value> all = values(expression);
      return code.select(all[0], all[1], all[2]);
    }
    case ExpressionKind::Comma:
      for (size_t index = 0; index + 1 < expression.operands.size(); ++index) run(*expression.operands[index]);
      return value(*expression.operands.back());
    case ExpressionKind::Assign:
    case ExpressionKind::Update: return assign(expression).result;
    case ExpressionKind::Held: return held_;
    case ExpressionKind::Given: return given_;
    case ExpressionKind::Call: return call_function(expression);
    case ExpressionKind::Output: TEPUI_ASSERT(false); break;
    default: break;
  }
  return load(context_, place(expression));
}

Place Expressions::locate(const Expression& expression) {
  const auto whole = [&] { return place(*expression.operands[0]); };
  switch (expression.kind) {
    case ExpressionKind::Variable: return context_.variables->place_of(*expression.variable);
    case ExpressionKind::Field: return field(context_, whole(), expression.index);
    case ExpressionKind::Element: {
      const Place indexed = whole();
      return element(context_, indexed, value(*expression.operands[1]));
    }
    case ExpressionKind::Swizzle: return swizzle(context_, whole(), expression.components, expression.type);
    case ExpressionKind::Contents: return lower_contents(context_, whole());
    case ExpressionKind::Assign:
    case ExpressionKind::Update: return assign(expression).target;
    case ExpressionKind::Subscript:
    case ExpressionKind::BuiltinCall:
    case ExpressionKind::MethodCall: return call_built_in(expression);
    default:
      if (converts_object(expression)) return convert_object(context_, whole(), expression.type);
      return constant_place(value(expression));
  }
}

Value Expressions::part_of_value(const Expression& expression) {
  // Only as much is loaded as is needed, but a vector is cheaper to load whole than in pieces.
  const bool picks_several = expression.kind == ExpressionKind::Swizzle && expression.components.size() > 1;
  if (expression.operands[0]->is_place && !picks_several) return load(context_, place(expression));
  const Value whole = value(*expression.operands[0]);
  if (expression.kind == ExpressionKind::Field) return field(context_, whole, expression.index);
  if (expression.kind == ExpressionKind::Element) return element(context_, whole, value(*expression.operands[1]));
  return context_.code.swizzle(whole, expression.components, expression.type);
}

Value Expressions::choose(const Expression& conditional) {
  const Value condition = value(*conditional.operands[0]);
  // A value with resources inside goes through a variable, which the optimizer splits.
  const ir::Shape shape = context_.module.shape(context_.types.plain(conditional.type));
  const Place merged = shape.holds_handle && !shape.is_handle ? temporary(context_, conditional.type) : Place();
  const auto arm = [&](size_t index) {
    const Value result = value(*conditional.operands[index]);
    if (!merged.type) return result;
    store(context_, merged, result);
    return Value();
  };
  const Value chosen = context_.code.branch(
      condition, [&] { return arm(1); }, [&] { return arm(2); });
  return merged.type ? load(context_, merged) : chosen;
}

Expressions::Assignment Expressions::assign(const Expression& assignment) {
  Value given = value(*assignment.operands[1]);
  const Place target = place(*assignment.operands[0]);
  Value old;
  if (assignment.kind == ExpressionKind::Update) {
    old = load(context_, target);
    given = apply(*assignment.operands[2], old, given);
  }
  store(context_, target, given);
  if (assignment.yields_old) return {.target = constant_place(old), .result = old};
  return {.target = target, .result = is_bit_field(*assignment.operands[0]) ? load(context_, target) : given};
}

Value Expressions::apply(const Expression& formula, Value held, Value given) {
  const Value outer_held = std::exchange(held_, held);
  const Value outer_given = std::exchange(given_, given);
  const Value result = value(formula);
  held_ = outer_held;
  given_ = outer_given;
  return result;
}

}  // namespace tepui::hlsl::lowering
