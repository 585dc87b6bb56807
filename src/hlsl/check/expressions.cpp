#include "hlsl/check/expressions.hpp"

#include "hlsl/builtins/functions.hpp"
#include "hlsl/builtins/objects.hpp"
#include "hlsl/check/calls.hpp"
#include "hlsl/check/conversions.hpp"
#include "hlsl/check/initializers.hpp"
#include "hlsl/check/literals.hpp"
#include "hlsl/check/members.hpp"
#include "hlsl/check/operators.hpp"
#include "hlsl/check/resolve_types.hpp"
#include "hlsl/check/variables.hpp"

namespace tepui::hlsl::check {
namespace {

const Expression* check_number(Context& context, const syntax::Expression& number) {
  const bool is_half = number.basic == Basic::Half;
  const Type* const type = context.types.single(is_half ? Basic::LiteralFloat : number.basic);
  const Expression* const constant = make_constant(context, type, number.bits, number.position);
  if (is_half) return settle(context, constant, context.options.has_16_bit_types ? Basic::Float16 : Basic::Half);
  if (context.options.version <= 2021 || !has_literal_type(*constant)) return constant;
  // The next version of HLSL has no literal types. As in C, a decimal number without a suffix is never unsigned.
  if (number.is_decimal_integer && number.bits > INT32_MAX) return settle(context, constant, Basic::Int64);
  return settle(context, constant);
}

const Expression* check_cast(Context& context, const syntax::Expression& syntax) {
  const Type* const type = resolve_type(context, *syntax.type).type;
  const syntax::Expression& operand = *syntax.operands[0];
  if (operand.kind == syntax::ExpressionKind::List) return check_initializer(context, operand, type);
  return cast(context, check_expression(context, operand), type, syntax.position);
}

const Expression* check_size_of(Context& context, const syntax::Expression& syntax) {
  const Type* const type = syntax.type != nullptr ? resolve_type(context, *syntax.type).type
                                                  : unevaluated_type(context, *syntax.operands[0]);
  return make_constant(context, context.types.single(Basic::Uint), size_of(context, type, syntax.position),
                       syntax.position);
}

const Expression* check_two_sides(Context& context, const syntax::Expression& syntax) {
  const Expression* const left = check_expression(context, *syntax.operands[0]);
  const syntax::Expression& right = *syntax.operands[1];
  if (syntax.kind == syntax::ExpressionKind::Index)
    return check_subscript(context, left, check_expression(context, right), syntax.position);
  const bool assigns_list = syntax.text == "=" && right.kind == syntax::ExpressionKind::List;
  return check_binary(context, syntax.text, left,
                      assigns_list ? check_initializer(context, right, left->type) : check_expression(context, right),
                      syntax.position);
}

}  // namespace

const Expression* current_object(Context& context, source::Position position) {
  return context.here.self == nullptr ? nullptr : make_variable(context, *context.here.self, position);
}

const Expression* check_name(Context& context, const syntax::Name& name) {
  const Found found = look_up(context, name);
  if (found.entity != nullptr) {
    const bool is_field = found.entity->kind == EntityKind::Field;
    return value_of(context, *found.entity, name, is_field ? current_object(context, name.position) : nullptr);
  }
  if (const std::optional<uint32_t> number = builtins::find_constant(found.built_in_name))
    return make_constant(context, context.types.single(Basic::Uint), *number, name.position);
  if (const Type* type = builtins::find_variable(context.types, found.built_in_name))
    return make_variable(context, add_built_in_variable(context, name, type), name.position);
  if (builtins::is_function(found.built_in_name))
    context.fail(name.position, "the function '{}' can only be called", name.text);
  if (type_named(context, found, name)) context.fail(name.position, "'{}' is a type, and not a value", name.text);
  fail_undeclared(context, name, "use of undeclared identifier");
}

const Type* unevaluated_type(Context& context, const syntax::Expression& syntax) {
  const Visit visit(context);
  context.here.is_evaluated = false;
  if (syntax.kind == syntax::ExpressionKind::Name)
    if (const std::optional<QualifiedType> type = type_named(context, look_up(context, *syntax.name), *syntax.name))
      return type->type;
  return settle(context, check_expression(context, syntax))->type;
}

const Expression* check_expression(Context& context, const syntax::Expression& syntax) {
  using Kind = syntax::ExpressionKind;
  const Step step(context, syntax.position);
  const auto operand = [&](size_t at) { return check_expression(context, *syntax.operands[at]); };
  switch (syntax.kind) {
    case Kind::Number: return check_number(context, syntax);
    case Kind::String: {
      Expression* const string = make(context, ExpressionKind::String, context.types.string_type(), syntax.position);
      string->text = syntax.text;
      return string;
    }
    case Kind::Name: return check_name(context, *syntax.name);
    case Kind::This:
      if (context.here.self == nullptr) context.fail(syntax.position, "there is no 'this' outside a method");
      return current_object(context, syntax.position);
    case Kind::Prefix:
    case Kind::Postfix:
      if (syntax.text.size() == 1) return check_prefix(context, syntax.text, operand(0), syntax.position);
      return check_step(context, syntax.text, operand(0), syntax.kind == Kind::Postfix, syntax.position);
    case Kind::Binary:
    case Kind::Index: return check_two_sides(context, syntax);
    case Kind::Conditional: {
      const Expression* const condition = operand(0);
      const Expression* const if_true = operand(1);
      return check_conditional(context, condition, if_true, operand(2), syntax.position);
    }
    case Kind::Member: return check_member(context, operand(0), *syntax.name);
    case Kind::Call: return check_call(context, syntax);
    case Kind::Cast: return check_cast(context, syntax);
    case Kind::SizeOf: return check_size_of(context, syntax);
    case Kind::List: break;
  }
  context.fail(syntax.position, "a list in braces cannot stand here");
}

}  // namespace tepui::hlsl::check
