// The functions that work on each component by itself.
#include <cmath>
#include <numbers>

#include "hlsl/lower/functions/groups.hpp"

namespace tepui::hlsl::lowering {
namespace {

using builtins::Operation;
using ir::Op;

/// The faster form of a minimum, maximum or clamp, if the options rule out NaNs.
Op for_options(const Options& options, Op op) {
  if (!options.assumes_finite_math) return op;
  switch (op) {
    case Op::NMin: return Op::FMin;
    case Op::NMax: return Op::FMax;
    case Op::NClamp: return Op::FClamp;
    default: return op;
  }
}

/// A NaN gives 0.
Value sign_of(const BuiltinCall& call) {
  Emitter& code = call.code;
  const Value x = call[0];
  const Basic basic = x.type->basic;
  if (info(basic).is_signed) return code.convert(code.elementwise(Op::SSign, x.type, {x}), Basic::Int);
  const Value zero = code.number(x.type, 0);
  const Value one_if_positive = code.convert(code.binary(Operator::Greater, x, zero), Basic::Int);
  if (is_integer(basic)) return one_if_positive;
  return code.select(code.binary(Operator::Less, x, zero), code.number(call.result, -1), one_if_positive);
}

/// Whether the magnitude is below infinity, and no less than `least`.
Value is_finite_from(const BuiltinCall& call, std::optional<double> least) {
  Emitter& code = call.code;
  const Value x = call[0];
  const Value is_nan = code.elementwise(Op::IsNan, call.result, {x});
  const Value is_infinite = code.elementwise(Op::IsInf, call.result, {x});
  const Value is_finite = code.unary(Operator::Not, code.binary(Operator::BitOr, is_nan, is_infinite));
  if (!least) return is_finite;
  const Value magnitude = code.elementwise(Op::FAbs, x.type, {x});
  return code.binary(Operator::BitAnd, is_finite,
                     code.binary(Operator::GreaterEqual, magnitude, code.number(x.type, *least)));
}

double least_normal(Basic basic) {
  constexpr double kLeastNormalHalf = 0x1p-14;
  return info(basic).bits == 16 ? kLeastNormalHalf : std::numeric_limits<float>::min();
}

/// The exponent is given as a float.
Value split_exponent(const BuiltinCall& call) {
  Emitter& code = call.code;
  const auto member = [&](Basic basic, uint32_t index) {
    return code.by_rows(call.with_basic(call.result, basic), {call[0]}, [&](const Type* row, Values operands) {
      const ir::Value significands = ir::as_value(code.type_of(operands[0].id));
      const ir::Value exponents = ir::as_value(call.context.types.plain(call.with_basic(row, Basic::Int)));
      const ir::Type pair = ir::as_type(call.context.module.intern({Op::TypeStruct, {}, {significands, exponents}}));
      return Value{.type = row, .id = code.extract(code.emit_raw(Op::FrexpStruct, pair, {operands[0].id}), index)};
    });
  };
  call.give(1, code.convert(member(Basic::Int, 1), call.result->basic));
  return member(call.result->basic, 0);
}

Value select_one(const BuiltinCall& call) {
  const Value if_true = call.any_value(1);
  return call.code.select(call[0], if_true, call.any_value(2));
}

}  // namespace

Value lower_mathematics(const BuiltinCall& call) {
  Emitter& code = call.code;
  const Type* const type = call[0].type;
  const auto apply = [&](Op op, Values operands) {
    return code.elementwise(for_options(call.context.options, op), type, operands);
  };
  switch (call.function.operation) {
    case Operation::Absolute: return call.opcode() == Op::Nop ? call[0] : apply(call.opcode(), {call[0]});
    case Operation::Frexp: return split_exponent(call);
    case Operation::IsFinite: return is_finite_from(call, std::nullopt);
    case Operation::IsNormal: return is_finite_from(call, least_normal(type->basic));
    case Operation::Ldexp: return code.binary(Operator::Multiply, call[0], apply(Op::Exp2, {call[1]}));
    case Operation::Log10: {
      constexpr double kLog10Of2 = std::numbers::ln2 / std::numbers::ln10;
      const Value logarithm = apply(Op::Log2, {call[0]});
      return code.binary(Operator::Multiply, logarithm, code.number(type, kLog10Of2));
    }
    case Operation::Modf: {
      const Value whole = apply(Op::Trunc, {call[0]});
      call.give(1, whole);
      return code.binary(Operator::Subtract, call[0], whole);
    }
    case Operation::MultiplyAdd:
      if (is_float(type->basic)) return apply(Op::Fma, call.values());
      return code.binary(Operator::Add, code.binary(Operator::Multiply, call[0], call[1]), call[2]);
    case Operation::Reciprocal: return code.binary(Operator::Divide, code.number(type, 1), call[0]);
    case Operation::Saturate: return apply(Op::NClamp, {call[0], code.number(type, 0), code.number(type, 1)});
    case Operation::Select: return select_one(call);
    case Operation::Sign: return sign_of(call);
    case Operation::SineCosine:
      call.give(1, apply(Op::Sin, {call[0]}));
      call.give(2, apply(Op::Cos, {call[0]}));
      return {.type = call.result};
    default: return code.elementwise(for_options(call.context.options, call.opcode()), call.result, call.values());
  }
}

}  // namespace tepui::hlsl::lowering
