// Transcendental functions of floats, without branches or tables: reduce the argument, then evaluate a polynomial.
// The coefficients are minimax fits of the relative error on the ranges named. docs/x86-64.md has the error bounds.
#include <bit>
#include <cmath>
#include <numbers>

#include "wave/arithmetic.hpp"

namespace tepui::wave {
namespace {

using ir::Op;
using std::numbers::ln2;
using std::numbers::log2e;
using std::numbers::pi;

// Lowest power first. Those of odd functions give (f(x) - x) / x^3 from x^2.
constexpr double kSine[] = {-0.166666597, 0.00833306275, -0.000198093461, 2.60518209e-06};  // |x| <= pi / 2
constexpr double kArcTangent[] = {-0.333331525,  0.199937731,  -0.142110556,  0.106660038,
                                  -0.0755221248, 0.0432118364, -0.0163679142, 0.0029206886};          // |x| <= 1
constexpr double kArcSine[] = {0.166667521, 0.0749529749, 0.0454703756, 0.0241795164, 0.0421663076};  // |x| <= 1/2
constexpr double kHyperbolicSine[] = {0.166667163, 0.00833028369, 0.000203721938};                    // |x| <= 1
constexpr double kHyperbolicTangent[] = {-1.0 / 3, 2.0 / 15, -17.0 / 315, 62.0 / 2835};  // Taylor's, |x| <= 1/4
constexpr double kExp2[] = {1, 0.693147004, 0.240222424, 0.0555073358, 0.00967151299, 0.00132647273};  // |x| <= 1/2
// log2(1 + x) / x, where 1 + x is within a factor of sqrt(2) of 1.
constexpr double kLog2[] = {1.44269502,   -0.721347332, 0.480910629,  -0.360703677, 0.287916243,
                            -0.238944829, 0.215715617,  -0.207269683, 0.125836894};

/// Adding this rounds a small float to an integer, which is then in the low bits.
constexpr double kRounder = 0x1.8p23;

Scalar horner(Scalar x, std::span<const double> coefficients) {
  Scalar sum = fma(x, coefficients.back(), coefficients[coefficients.size() - 2]);
  for (size_t i = coefficients.size() - 2; i-- > 0;) sum = fma(sum, x, coefficients[i]);
  return sum;
}

Scalar odd(Scalar x, std::span<const double> coefficients) { return fma(x * (x * x), horner(x * x, coefficients), x); }
Scalar with_sign_of(Scalar magnitude, Scalar x) { return as_float(as_word(magnitude) ^ (as_word(x) & 0x80000000)); }

/// The constants come first, because hardware that returns its second operand for a NaN then lets one through.
Scalar confine(Scalar x, double low, double high) { return min(x.like(high), max(x.like(low), x)); }

/// sin(x + phase * pi). Two parts of pi keep the reduction accurate to about a million.
Scalar sine(Scalar x, double phase) {
  const Scalar rounded = phase != 0 ? fma(x, 1 / pi, phase) + kRounder : fma(x, 1 / pi, kRounder);
  const Scalar turns = phase != 0 ? rounded - kRounder - phase : rounded - kRounder;
  const Scalar reduced = fma(turns, double{float(pi)} - pi, fma(turns, -float(pi), x));
  return as_float(as_word(confine(odd(reduced, kSine), -1, 1)) ^ (as_word(rounded) << 31));
}

Scalar exp2(Scalar x) {
  if (const Scalar result = natively(Op::Exp2, x, {}, {})) return result;
  const Scalar confined = confine(x, -127, 128), rounded = confined + kRounder;
  return as_float(as_word(horner(confined - (rounded - kRounder), kExp2)) + (as_word(rounded) << 23));
}

/// Denormals count as zero.
Scalar log2(Scalar x) {
  if (const Scalar result = natively(Op::Log2, x, {}, {})) return result;
  constexpr uint32_t kRootOfHalf = 0x3f3504f3;
  const Scalar distance = as_word(x) - kRootOfHalf;
  const Scalar reduced = as_float((distance & 0x007fffff) + kRootOfHalf) - 1;
  const Scalar result = fma(reduced, horner(reduced, kLog2), to_real(shift_signed(distance, 23), 32, true, x.type()));
  return select(x < 0x1p-126, select(x < 0, x.like(NAN), -INFINITY), select(x < INFINITY, result, x));
}

Scalar exp(Scalar x) { return exp2(x * log2e); }
Scalar log(Scalar x) { return log2(x) * ln2; }

Scalar arc_tangent(Scalar y, Scalar x) {
  const Scalar smaller = min(abs(x), abs(y)), larger = max(abs(x), abs(y));
  Scalar ratio = select(equal(larger, 0), larger, smaller / larger);
  if (x.scalars().minds_special_values()) {
    ratio = select(equal(smaller, INFINITY), x.like(1), ratio);
    ratio = select(test(Op::FUnordNotEqual, x, x), x, ratio);  // A NaN in y has come through by itself.
  }
  const Scalar octant = odd(ratio, kArcTangent);
  const Scalar quadrant = select(abs(y) > abs(x), x.like(pi / 2) - octant, octant);
  return with_sign_of(select(x < 0, x.like(pi) - quadrant, quadrant), y);
}

/// Beyond 1/2, by acos(x) = 2 asin(sqrt((1 - x) / 2)).
Scalar arc_sine_or_cosine(Op op, Scalar x) {
  const Scalar is_far = abs(x) > 0.5, angle = odd(select(is_far, sqrt(fma(abs(x), -0.5, 0.5)), x), kArcSine);
  if (op == Op::Asin) return select(is_far, with_sign_of(fma(angle, -2, pi / 2), x), angle);
  return select(is_far, select(x < 0, fma(angle, -2, pi), angle * 2), x.like(pi / 2) - angle);
}

/// sinh or cosh of |x|. Halving inside the exponential keeps it from overflowing early.
Scalar hyperbolic(Scalar x, double sign) {
  const Scalar half = exp2(fma(abs(x), log2e, -1));
  return half + x.like(sign / 4) / half;
}

/// asinh or acosh of a positive x, whose square may overflow.
Scalar inverse_hyperbolic(Scalar x, double sign) {
  const Scalar is_large = x > 0x1p12;
  return log(select(is_large, x, x + sqrt(fma(x, x, sign)))) + select(is_large, x.like(ln2), 0);
}

/// A small whole exponent is multiplied out, as drivers do. Shaders count on that giving a result for a negative x.
Scalar power(Scalar x, Scalar y) {
  const auto exponent = std::bit_cast<float>(static_cast<uint32_t>(y.constant().value_or(0)));
  if (!(exponent >= 1 && exponent <= 32) || exponent != std::floor(exponent)) return exp2(y * log2(x));
  const auto bits = static_cast<uint32_t>(exponent);
  Scalar product = x;
  for (uint32_t bit = std::bit_floor(bits) / 2; bit != 0; bit /= 2)
    product = (bits & bit) != 0 ? product * product * x : product * product;
  return product;
}

}  // namespace

Scalar transcendental(Op op, Scalar x, Scalar y) {
  const PreciseScope precise(x.scalars());
  switch (op) {
    case Op::Sin: return sine(x, 0);
    case Op::Cos: return sine(x, 0.5);
    case Op::Tan: return sine(x, 0) / sine(x, 0.5);
    case Op::Asin:
    case Op::Acos: return arc_sine_or_cosine(op, x);
    case Op::Atan: return arc_tangent(x, x.like(1));
    case Op::Atan2: return arc_tangent(x, y);
    case Op::Exp: return exp(x);
    case Op::Exp2: return exp2(x);
    case Op::Log: return log(x);
    case Op::Log2: return log2(x);
    case Op::Pow: return power(x, y);
    case Op::Sinh: return select(abs(x) < 1, odd(x, kHyperbolicSine), with_sign_of(hyperbolic(x, -1), x));
    case Op::Cosh: return hyperbolic(x, 1);
    case Op::Tanh: {
      const Scalar far = x.like(1) - x.like(2) / (exp2(abs(x) * (2 * log2e)) + 1);
      return select(abs(x) < 0.25, odd(x, kHyperbolicTangent), with_sign_of(far, x));
    }
    case Op::Asinh: return with_sign_of(inverse_hyperbolic(abs(x), 1), x);
    case Op::Acosh: return inverse_hyperbolic(x, -1);
    case Op::Atanh: return log2((x + 1) / (x.like(1) - x)) * (ln2 / 2);
    default: return {};
  }
}

}  // namespace tepui::wave
