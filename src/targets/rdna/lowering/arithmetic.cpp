#include "targets/rdna/lowering/arithmetic.hpp"

#include <bit>
#include <numbers>

namespace tepui::rdna::lowering {
namespace {

using ir::Op;
using enum Mnemonic;

Scalar reciprocal(Scalar x) { return apply(Op::FDiv, x.like(1), x); }
Scalar turns(Scalar radians) { return radians * (0.5 / std::numbers::pi); }

/// Newton's method on the hardware's estimate, and the hardware's answers for zeros and infinities.
Scalar divide_doubles(Scalar a, Scalar b) {
  constexpr int kNewtonSteps = 2;
  Scalar inverse = vector_instruction(v_rcp_f64, {b});
  for (int step = 0; step < kNewtonSteps; ++step) inverse = fma(fma(-b, inverse, 1), inverse, inverse);
  const Scalar estimate = a * inverse;
  return vector_instruction(v_div_fixup_f64, {fma(fma(-b, estimate, a), inverse, estimate), b, a});
}

/// Rodeheffer, "Software Integer Division" (2008). Value numbering shares the inverse among divisions.
Scalar divide_words(Scalar a, Scalar b) {
  // The scale is a little under 2^32, so that the estimate of 2^32 / b is never too large.
  constexpr double kScale = 0x1p32 - 512;
  wave::Scalars& scalars = a.scalars();
  const wave::PreciseScope precise(scalars);
  const Scalar scaled = reciprocal(scalars.emit(Op::ConvertUToF, scalars.float_type, {b})) * kScale;
  Scalar inverse = scalars.emit(Op::ConvertFToU, scalars.word_type, {scaled});
  inverse = inverse + apply(Op::WaveMultiplyHigh, inverse, -b * inverse);

  // The estimate falls short by at most two.
  const Scalar estimate = apply(Op::WaveMultiplyHigh, a, inverse);
  const Scalar remainder = a - estimate * b;
  const Scalar is_short = test(Op::UGreaterThanEqual, remainder, b);
  // Where the subtraction wraps, the remainder was already the smaller.
  return estimate + count(is_short) + count(test(Op::UGreaterThanEqual, min(remainder, remainder - b), b));
}

/// Adds `divisor - 1` to a negative dividend, so that a shift rounds towards zero. It gives none unless the divisor is
/// a power of two and the dividend may be negative.
Scalar divide_signed_by_shift(Scalar a, Scalar b) {
  const uint64_t divisor = b.constant().value_or(0);
  if (!std::has_single_bit(divisor) || divisor == 1 || divisor > INT32_MAX || a.upper_bound() <= INT32_MAX) return {};
  const int shift = std::countr_zero(divisor);
  const Scalar sign_on_top = shift_signed(a, shift == 1 ? 0 : 31);
  return shift_signed(a + (sign_on_top >> (32 - shift)), shift);
}

/// It gives none where constants make the general formula as short.
Scalar extract_bit_field(Scalar base, Scalar offset, Scalar width, bool is_signed) {
  if (width.constant() && (!is_signed || offset.constant())) return {};
  const Scalar field = vector_instruction(is_signed ? v_bfe_i32 : v_bfe_u32, {base, offset, width});
  // The instruction takes a width of 32 for zero.
  return width.upper_bound() < 32 ? field : select(width < 32, field, base);
}

Scalar native_on_doubles(Op op, Scalar a, Scalar b) {
  if (op == Op::FDiv) return divide_doubles(a, b);
  if (op == Op::Ldexp) return vector_instruction(v_ldexp_f64, {a, b});
  return {};
}

Scalar native_on_words(Op op, Scalar a, Scalar b, Scalar c) {
  switch (op) {
    case Op::FDiv: return a * reciprocal(b);
    case Op::Sin: return vector_instruction(v_sin_f32, {turns(a)});
    case Op::Cos: return vector_instruction(v_cos_f32, {turns(a)});
    case Op::Tan: return native_on_words(Op::Sin, a, b, c) / native_on_words(Op::Cos, a, b, c);
    case Op::Ldexp: return vector_instruction(v_ldexp_f32, {a, b});
    case Op::Fract:
    case Op::Exp2:
    case Op::Log2:
    case Op::BitReverse:
    case Op::FindILsb: return apply(op, a);
    case Op::UDiv: return b.constant().value_or(0) != 0 ? Scalar() : divide_words(a, b);
    case Op::SDiv: return divide_signed_by_shift(a, b);
    case Op::BitFieldUExtract:
    case Op::BitFieldSExtract: return extract_bit_field(a, b, c, op == Op::BitFieldSExtract);
    default: return {};
  }
}

}  // namespace

Scalar native_arithmetic(Op op, Scalar a, Scalar b, Scalar c) {
  switch (op) {
    case Op::NMin:
    case Op::NMax: return apply(op, a, b);
    case Op::NClamp: return apply(Op::NMin, apply(Op::NMax, a, b), c);
    case Op::FMix: return a.scalars().precise ? Scalar() : fma(b, c, fma(-a, c, a));
    default: return a.is_double() ? native_on_doubles(op, a, b) : native_on_words(op, a, b, c);
  }
}

}  // namespace tepui::rdna::lowering
