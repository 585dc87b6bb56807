// Operations on floats and doubles, and conversions between those and integers. Hardware without native operations
// converts signed words only.
#include <cmath>
#include <numbers>

#include "wave/arithmetic.hpp"

namespace tepui::wave {
namespace {

using ir::Op;

/// Where the exponent is in the top word.
struct Encoding {
  uint32_t position, bias;
};
Encoding encoding_of(Scalar x) { return x.is_double() ? Encoding{20, 1023} : Encoding{23, 127}; }

Scalar top_word(Scalar x) { return x.is_double() ? high(x) : as_word(x); }
Scalar with_top_word(Scalar x, Scalar word) { return x.is_double() ? join(low(x), word) : as_float(word); }
Scalar is_nan(Scalar x) { return test(Op::FUnordNotEqual, x, x); }

/// In three steps, since one power of two cannot take the least number to the greatest.
Scalar scale(Scalar x, Scalar exponent) {
  const auto [position, bias] = encoding_of(x);
  const PreciseScope precise(x.scalars());
  for (int step = 0; step < 3; ++step) {
    const Scalar part = apply(Op::SMin, apply(Op::SMax, exponent, 1.0 - bias), bias);
    x = x * with_top_word(x.like(0), (part + bias) << position);
    exponent = exponent - part;
  }
  return x;
}

bool is_constant_number(Scalar x) { return x.constant() && is_nan(x).constant() == 0; }

/// FMin or FMax. Equal numbers can differ only in the sign of a zero, and -0 counts as the lesser.
Scalar extreme(Op op, Scalar a, Scalar b) {
  const Scalar result = apply(op, a, b);
  if (!a.scalars().minds_special_values()) return result;
  const Scalar top = op == Op::FMin ? top_word(a) | top_word(b) : top_word(a) & top_word(b);
  return select(equal(a, b), with_top_word(a, top), result);
}

Scalar sign_of(Scalar x) {
  const Scalar zero = select(is_nan(x), x.like(0), x);  // No float controls let it give a NaN.
  return select(x > 0, x.like(1), select(x < 0, x.like(-1), zero));
}

/// NMin or NMax, where a NaN loses to a number. A target without native operations gets them only with a constant
/// number as the second operand.
Scalar ignoring_nan(Op op, Scalar a, Scalar b) {
  if (!a.scalars().minds_special_values()) {
    if (is_constant_number(b)) return apply(op, a, b);
    if (is_constant_number(a)) return apply(op, b, a);
  }
  return select(is_nan(a), b, select(is_nan(b), a, extreme(op == Op::NMin ? Op::FMin : Op::FMax, a, b)));
}

}  // namespace

Scalar real(Op op, Scalar a, Scalar b, Scalar c) {
  if (const Scalar result = natively(op, a, b, c)) return result;
  switch (op) {
    case Op::FNegate:
    case Op::FAbs:
    case Op::Floor:
    case Op::Ceil:
    case Op::Trunc:
    case Op::RoundEven:
    case Op::Sqrt:
    case Op::InverseSqrt: return apply(op, a);
    case Op::FAdd:
    case Op::FSub:
    case Op::FMul:
    case Op::FDiv: return apply(op, a, b);
    case Op::FMin:
    case Op::FMax: return extreme(op, a, b);
    case Op::FOrdEqual:
    case Op::FUnordEqual:
    case Op::FOrdNotEqual:
    case Op::FUnordNotEqual:
    case Op::FOrdLessThan:
    case Op::FUnordLessThan:
    case Op::FOrdGreaterThan:
    case Op::FUnordGreaterThan:
    case Op::FOrdLessThanEqual:
    case Op::FUnordLessThanEqual:
    case Op::FOrdGreaterThanEqual:
    case Op::FUnordGreaterThanEqual: return test(op, a, b);
    case Op::Fma:
    case Op::FmaKHR: return fma(a, b, c);
    case Op::VectorTimesScalar: return a * b;
    case Op::Round: return apply(Op::RoundEven, a);
    case Op::Fract: return a - apply(Op::Floor, a);
    case Op::FRem: return a - b * apply(Op::Trunc, a / b);
    case Op::FMod: return a - b * apply(Op::Floor, a / b);
    case Op::FSign: return sign_of(a);
    case Op::Radians: return a * (std::numbers::pi / 180);
    case Op::Degrees: return a * (180 / std::numbers::pi);
    case Op::FClamp: return clamp(a, b, c);
    case Op::NMin:
    case Op::NMax: return ignoring_nan(op, a, b);
    case Op::NClamp: return ignoring_nan(Op::NMin, ignoring_nan(Op::NMax, a, b), c);
    case Op::FMix: return a * (c.like(1) - c) + b * c;
    case Op::Step: return select(b < a, a.like(0), 1);
    case Op::SmoothStep: {
      const Scalar t = clamp((c - a) / (b - a), 0, 1);
      return t * t * fma(t, -2, 3);
    }
    case Op::IsNan: return is_nan(a);
    case Op::IsInf: return equal(abs(a), INFINITY);
    case Op::Ldexp: return scale(a, b);
    case Op::QuantizeToF16: return select(abs(a) < 0x1p-14, as_float(as_word(a) & 0x80000000), from_half(to_half(a)));
    default: return a.is_double() ? Scalar() : transcendental(op, a, b);
  }
}

Scalar to_real(Scalar x, uint32_t bits, bool is_signed, ir::Type type) {
  Scalars& scalars = x.scalars();
  const PreciseScope precise(scalars);
  const auto convert = [&](Scalar word) { return scalars.emit(Op::ConvertSToF, type, {word}); };
  if (bits == 64) {
    const ir::Type wide = scalars.double_type;
    const Scalar sum = fma(to_real(high(x), 32, is_signed, wide), 0x1p32, to_real(low(x), 32, false, wide));
    return type == wide ? sum : scalars.emit(Op::FConvert, type, {sum});
  }
  if (is_signed || x.upper_bound() <= INT32_MAX) return convert(resize(x, bits, 32, is_signed));
  if (scalars.native) return scalars.emit(Op::ConvertUToF, type, {x});
  return fma(convert(x >> 16), 0x1p16, convert(x & 0xffff));
}

Scalar to_integer(Scalar x, uint32_t bits, bool is_signed) {
  Scalars& scalars = x.scalars();
  const PreciseScope precise(scalars);
  const auto convert = [&](Scalar number) { return scalars.emit(Op::ConvertFToS, scalars.word_type, {number}); };
  if (bits < 32 || (bits == 32 && is_signed)) return resize(convert(x), 32, bits, false);
  if (bits == 32 && scalars.native) return scalars.emit(Op::ConvertFToU, scalars.word_type, {x});
  if (bits == 32) return select(x < 0x1p31, convert(x), convert(x - 0x1p31) ^ 0x80000000);
  const Scalar whole = apply(Op::Trunc, abs(x)), upper = apply(Op::Trunc, whole * 0x1p-32);
  const Scalar magnitude = join(to_integer(fma(upper, -0x1p32, whole), 32, false), to_integer(upper, 32, false));
  return is_signed ? select(x < 0, integer(Op::SNegate, 64, magnitude), magnitude) : magnitude;
}

std::pair<Scalar, Scalar> split_fraction(Scalar x) {
  const Scalar whole = apply(Op::Trunc, x);
  if (!x.scalars().minds_special_values()) return {x - whole, whole};
  constexpr uint32_t kSignBit = 0x80000000;
  const Scalar fraction = select(equal(x, whole), x.like(0), x - whole);
  return {with_top_word(fraction, top_word(fraction) | (top_word(x) & kSignBit)), whole};
}

std::pair<Scalar, Scalar> split_exponent(Scalar x) {
  const auto [position, bias] = encoding_of(x);
  const PreciseScope precise(x.scalars());
  const uint32_t field = (2 * bias + 1) << position;
  const Scalar is_tiny = equal(top_word(x) & field, 0), is_zero = equal(x, 0);
  const Scalar normal = select(is_tiny, x * 0x1p64, x), top = top_word(normal);
  const Scalar exponent = ((top & field) >> position) - select(is_tiny, top.like(bias - 1 + 64), bias - 1);
  return {select(is_zero, x, with_top_word(normal, (top & ~field) | ((bias - 1) << position))),
          select(is_zero, top.like(0), exponent)};
}

}  // namespace tepui::wave
