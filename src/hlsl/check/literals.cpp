#include "hlsl/check/literals.hpp"

#include "hlsl/check/conversions.hpp"
#include "hlsl/check/nodes.hpp"
#include "hlsl/tree/constants.hpp"

namespace tepui::hlsl::check {
namespace {

struct IntegerRange {
  int64_t least = 0, most = 0;
};

void widen_to_constants(const Expression& value, IntegerRange& range) {
  if (value.kind == ExpressionKind::Constant) {
    range.least = std::min(range.least, static_cast<int64_t>(value.bits));
    range.most = std::max(range.most, static_cast<int64_t>(value.bits));
  }
  for (const Expression* operand : value.operands)
    if (has_literal_type(*operand)) widen_to_constants(*operand, range);
}

Basic natural_basic(const Expression& value) {
  if (value.type->basic == Basic::LiteralFloat) return Basic::Float;
  IntegerRange range;
  widen_to_constants(value, range);
  if (range.least >= INT32_MIN && range.most <= INT32_MAX) return Basic::Int;
  return range.least >= 0 && range.most <= UINT32_MAX ? Basic::Uint : Basic::Int64;
}

/// What arithmetic on literals is done in. It is never narrower than 32 bits, so that no step overflows early.
Basic working_basic(const Expression& value, Basic use) {
  if (value.type->basic == Basic::LiteralFloat) return use == Basic::Double ? Basic::Double : Basic::Float;
  return is_integer(use) && info(use).bits == 64 ? Basic::Int64 : natural_basic(value);
}

/// The node and its literal operands as `basic`.
const Expression* retyped(Context& context, const Expression* value, Basic basic, bool is_working) {
  Operands operands = value->operands;
  for (const Expression*& operand : operands) {
    if (!has_literal_type(*operand)) continue;
    const bool is_arithmetic = operand->kind == ExpressionKind::Unary || operand->kind == ExpressionKind::Binary;
    operand = is_working && is_arithmetic ? retyped(context, operand, basic, true) : settle(context, operand, basic);
  }
  Expression* const copy =
      make(context, value->kind, context.types.with_basic(value->type, basic), value->position, std::move(operands));
  copy->op = value->op;
  copy->components = value->components;
  return copy;
}

const Expression* settle_constant(Context& context, const Expression* value, Basic basic) {
  const Basic from = value->type->basic;
  const std::optional<uint64_t> bits = convert_bits(value->bits, from, basic);
  if (!bits)
    return make(context, ExpressionKind::Convert, context.types.single(basic), value->position,
                {settle(context, value)});
  if (from == Basic::LiteralInt && is_integer(basic) && info(basic).bits < 64) {
    const auto number = static_cast<int64_t>(value->bits);
    const int64_t range = int64_t{1} << info(basic).bits;
    if ((number >= range || number < -range) && !context.here.is_trying)
      context.diagnostics.warning(value->position, "as '{}', {} becomes {} [-Wconstant-conversion]", info(basic).name,
                                  number, integer_value(*bits, basic));
  }
  return make_constant(context, context.types.single(basic), *bits, value->position);
}

}  // namespace

const Expression* settle(Context& context, const Expression* value, Basic basic) {
  switch (value->kind) {
    case ExpressionKind::Constant: return settle_constant(context, value, basic);
    case ExpressionKind::Convert:
      return convert_components(context, convert_components(context, value->operands[0], working_basic(*value, basic)),
                                basic);
    case ExpressionKind::Unary:
    case ExpressionKind::Binary:
      return convert_components(context, retyped(context, value, working_basic(*value, basic), true), basic);
    default: return retyped(context, value, basic, false);  // It only picks among its operands.
  }
}

const Expression* settle(Context& context, const Expression* value) {
  return has_literal_type(*value) ? settle(context, value, natural_basic(*value)) : value;
}

}  // namespace tepui::hlsl::check
