// The operations that RDNA2 has instructions for, or shorter formulas than the general ones.
#include <bit>
#include <numbers>

#include "targets/rdna/lowering.hpp"

namespace tepui::rdna {
namespace {

using ir::Op;
using enum Mnemonic;

Scalar reciprocal(Scalar x) { return apply(Op::FDiv, x.like(1), x); }
Scalar turns(Scalar radians) { return radians * (0.5 / std::numbers::pi); }

/// Newton's method on the hardware's estimate, and the hardware's answers for zeros and infinities.
Scalar divide_doubles(Scalar a, Scalar b) {
  Scalar inverse = vector_instruction(v_rcp_f64, {b});
  for (int step = 0; step < 2; ++step) inverse = fma(fma(-b, inverse, 1), inverse, inverse);
  const Scalar estimate = a * inverse;
  return vector_instruction(v_div_fixup_f64, {fma(fma(-b, estimate, a), inverse, estimate), b, a});
}

/// Rodeheffer, "Software Integer Division" (2008). Value numbering shares the inverse among divisions.
Scalar divide_words(Scalar a, Scalar b) {
  wave::Scalars& scalars = a.scalars();
  const wave::PreciseScope precise(scalars);
  const Scalar scaled = reciprocal(scalars.emit(Op::ConvertUToF, scalars.float_type, {b})) * (0x1p32 - 512);
  Scalar inverse = scalars.emit(Op::ConvertFToU, scalars.word_type, {scaled});
  inverse = inverse + apply(Op::WaveMultiplyHigh, inverse, -b * inverse);
  const Scalar first = apply(Op::WaveMultiplyHigh, a, inverse), remainder = a - first * b;
  const Scalar is_short = test(Op::UGreaterThanEqual, remainder, b);
  // Where the subtraction wraps, the remainder was already the smaller.
  return first + count(is_short) + count(test(Op::UGreaterThanEqual, min(remainder, remainder - b), b));
}

Scalar on_doubles(Op op, Scalar a, Scalar b) {
  return op == Op::FDiv ? divide_doubles(a, b) : op == Op::Ldexp ? vector_instruction(v_ldexp_f64, {a, b}) : Scalar();
}

}  // namespace

Scalar intrinsic(wave::Scalars& scalars, Op op, Intrinsic which, ir::Type type, List<Scalar> operands,
                 ir::Words parameters, uint32_t largest) {
  constexpr size_t kMost = 40;  // An export's.
  FixedVector<ir::Value, kMost> values;
  FixedVector<uint32_t, kMost> literals(ir::Words{largest, static_cast<uint32_t>(which)});
  for (const Scalar operand : operands) values.push_back(operand.value());
  for (const uint32_t word : parameters) literals.push_back(word);
  return {scalars, scalars.builder().emit(op, type, values, literals)};
}

Scalar vector_instruction(Mnemonic mnemonic, List<Scalar> sources) {
  return intrinsic(sources[0].scalars(), Op::TargetValue, Intrinsic::Instruction, sources[0].type(), sources,
                   {static_cast<uint32_t>(mnemonic), 0, false});
}

Scalar native_arithmetic(Op op, Scalar a, Scalar b, Scalar c) {
  switch (op) {
    case Op::NMin:
    case Op::NMax: return apply(op, a, b);
    case Op::NClamp: return apply(Op::NMin, apply(Op::NMax, a, b), c);
    case Op::FMix: return a.scalars().precise ? Scalar() : fma(b, c, fma(-a, c, a));
    default:
      if (a.is_double()) return on_doubles(op, a, b);
  }
  switch (op) {
    case Op::FDiv: return a * reciprocal(b);
    case Op::Sin: return vector_instruction(v_sin_f32, {turns(a)});
    case Op::Cos: return vector_instruction(v_cos_f32, {turns(a)});
    case Op::Tan: return native_arithmetic(Op::Sin, a, b, c) / native_arithmetic(Op::Cos, a, b, c);
    case Op::Ldexp: return vector_instruction(v_ldexp_f32, {a, b});
    case Op::Fract:
    case Op::Exp2:
    case Op::Log2:
    case Op::BitReverse:
    case Op::FindILsb: return apply(op, a);
    case Op::UDiv: return b.constant().value_or(0) != 0 ? Scalar() : divide_words(a, b);
    case Op::SDiv: {
      const uint64_t divisor = b.constant().value_or(0);
      if (!std::has_single_bit(divisor) || divisor == 1 || divisor > INT32_MAX || a.upper_bound() <= INT32_MAX)
        return {};
      const int shift = std::countr_zero(divisor);
      return shift_signed(a + (shift_signed(a, shift == 1 ? 0 : 31) >> (32 - shift)), shift);
    }
    case Op::BitFieldUExtract:
    case Op::BitFieldSExtract: {
      if (c.constant() && (op == Op::BitFieldUExtract || b.constant())) return {};
      const Scalar field = vector_instruction(op == Op::BitFieldUExtract ? v_bfe_u32 : v_bfe_i32, {a, b, c});
      return c.upper_bound() < 32 ? field : select(c < 32, field, a);
    }
    default: return {};
  }
}

}  // namespace tepui::rdna
