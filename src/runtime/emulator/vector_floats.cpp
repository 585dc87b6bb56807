// The vector ALU's arithmetic on floats of 16, 32 and 64 bits. The transcendental functions are rounded from the host's
// doubles, so they are a little better than the hardware's.
#include <cmath>
#include <numbers>

#include "runtime/emulator/vector_alu.hpp"
#include "support/arithmetic.hpp"

namespace tepui::emulator::vector_floats {
namespace {

/// The host's type for arithmetic on a T.
template <class T>
using Host = std::conditional_t<std::is_same_v<T, float>, float, double>;

// clang-format off
template <class T> T add(T a, T b) { return a + b; }
template <class T> T subtract(T a, T b) { return a - b; }
template <class T> T subtract_reversed(T a, T b) { return b - a; }
template <class T> T multiply(T a, T b) { return a * b; }
template <class T> T fused(T a, T b, T c) { return fused_multiply_add(Host<T>{a}, Host<T>{b}, Host<T>{c}); }
template <class T> T round_down(T a) { return std::floor(Host<T>{a}); }
template <class T> T round_up(T a) { return std::ceil(Host<T>{a}); }
template <class T> T round_inward(T a) { return std::trunc(Host<T>{a}); }
template <class T> T round_to_even(T a) { return static_cast<T>(tepui::round_to_even(a)); }
template <class T> T reciprocal(T a) { return 1 / a; }
template <class T> T root(T a) { return std::sqrt(Host<T>{a}); }
template <class T> T reciprocal_root(T a) { return static_cast<T>(1 / std::sqrt(double{a})); }
template <class T> T power_of_two(T a) { return static_cast<T>(std::exp2(double{a})); }
template <class T> T logarithm(T a) { return static_cast<T>(std::log2(double{a})); }
template <class T, class Exponent = I32> T scale(T a, Exponent b) { return std::ldexp(Host<T>{a}, b); }
// clang-format on

/// Of an angle in turns. It is exact at every quarter.
double sine_of_turns(double turns) {
  const double angle = turns == 0 ? turns : turns - tepui::round_to_even(turns);
  const double folded = std::abs(angle) > 0.25 ? std::copysign(0.5, angle) - angle : angle;
  return std::sin(2 * std::numbers::pi * folded);
}

template <class T>
T sine(T turns) {
  return static_cast<T>(sine_of_turns(turns));
}

template <class T>
T cosine(T turns) {
  return static_cast<T>(sine_of_turns(0.25 - std::abs(turns - tepui::round_to_even(turns))));
}

/// A NaN loses to a number, and -0 is less than +0.
template <class T>
T minimum(T a, T b) {
  return std::isnan(Host<T>{b}) || a < b || (a == b && std::signbit(Host<T>{a})) ? a : b;
}

template <class T>
T maximum(T a, T b) {
  return std::isnan(Host<T>{b}) || a > b || (a == b && !std::signbit(Host<T>{a})) ? a : b;
}

template <class T>
T minimum3(T a, T b, T c) {
  return minimum(minimum(a, b), c);
}

template <class T>
T maximum3(T a, T b, T c) {
  return maximum(maximum(a, b), c);
}

template <class T>
T median(T a, T b, T c) {
  if (std::isunordered(Host<T>{a}, Host<T>{b}) || std::isnan(Host<T>{c})) return minimum3(a, b, c);
  return maximum(minimum(a, b), minimum(maximum(a, b), c));
}

/// Never 1, even for a tiny negative number.
template <class T>
T fraction(T a) {
  constexpr Host<T> kGap = std::is_same_v<T, Half> ? 0x1p-11 : std::numeric_limits<Host<T>>::epsilon() / 2;
  return std::min<Host<T>>(a - round_down(a), 1 - kGap);
}

template <class T>
T significand(T a) {
  int exponent = 0;
  return std::frexp(Host<T>{a}, &exponent);
}

template <class T, class Exponent = I32>
Exponent exponent_of(T a) {
  int exponent = 0;
  std::frexp(Host<T>{a}, &exponent);
  return static_cast<Exponent>(std::isfinite(Host<T>{a}) ? exponent : 0);
}

/// Zero times anything is zero.
float legacy_fused(float a, float b, float c) { return a == 0 || b == 0 ? c + 0.0F : fused_multiply_add(a, b, c); }

float fused_mixed(Mixed a, Mixed b, Mixed c) { return fused_multiply_add(a.value, b.value, c.value); }
Half fused_mixed_to_half(Mixed a, Mixed b, Mixed c) { return fused_mixed(a, b, c); }

float dot_pairs(Pair<Half> a, Pair<Half> b, float sum) {
  return static_cast<float>(a.low * b.low + a.high * b.high + sum);
}

// Division by Newton's method. v_div_scale moves an operand away from the ends of the range, and flags the lanes whose
// quotient v_div_fmas must scale back.

template <class T>
constexpr int kDivisionScale = sizeof(T) == 4 ? 64 : 128;

template <class T>
int biased_exponent(T a) {
  return static_cast<int>(to_bits(std::abs(a)) >> (std::numeric_limits<T>::digits - 1));
}

template <class T>
Flagged<T> scale_for_division(T value, T denominator, T numerator) {
  if (numerator == 0 || denominator == 0) return {std::numeric_limits<T>::quiet_NaN(), false};
  const auto is_tiny = [](T x) { return std::abs(x) < std::numeric_limits<T>::min(); };
  // As the exact quotient is, which this does not round.
  const auto is_quotient_tiny = [&](T x) {
    return std::isinf(denominator) ? std::isfinite(x)
                                   : std::abs(x) / std::numeric_limits<T>::min() < std::abs(denominator);
  };
  const T larger = std::ldexp(value, kDivisionScale<T>), smaller = std::ldexp(value, -kDivisionScale<T>);
  const bool tiny_quotient = is_quotient_tiny(numerator);
  if (biased_exponent(numerator) - biased_exponent(denominator) >= (sizeof(T) == 4 ? 96 : 768))
    return {value == denominator ? larger : value, true};
  if (is_tiny(denominator)) return {larger, false};
  if (is_quotient_tiny(1)) return {!tiny_quotient || value == denominator ? smaller : value, tiny_quotient};
  if (tiny_quotient) return {value == numerator ? larger : value, true};
  return {biased_exponent(numerator) <= std::numeric_limits<T>::digits ? larger : value, false};
}

template <class T>
T fused_for_division(T a, T b, T c, bool scaled) {
  const T sum = fused_multiply_add(a, b, c);
  if (!scaled) return sum;
  const int exponent = std::abs(c) >= 1 ? kDivisionScale<T> : -kDivisionScale<T>;
  const T result = std::ldexp(sum, exponent);
  // A denormal is rounded a second time. If the first rounding made that a tie, what it dropped decides.
  const T half_step = std::ldexp(std::numeric_limits<T>::denorm_min(), kDivisionScale<T> - 1);
  if (exponent > 0 || std::abs(sum - std::ldexp(result, -exponent)) != half_step) return result;
  const T dropped = fused_multiply_add(a, b, c - sum);
  return dropped == 0 ? result : std::ldexp(sum + std::copysign(half_step, dropped), exponent);
}

template <class T>
T fix_up_division(T quotient, T denominator, T numerator) {
  const Host<T> d = denominator, n = numerator, exact = n / d;
  const bool special = !std::isfinite(n) || !std::isfinite(d) || n == 0 || d == 0;
  if (special || exact == 0 || std::isinf(exact)) return exact;
  return std::copysign(Host<T>{quotient}, exact);
}

// Cube maps

struct CubeFace {
  float face, s, t, major;
};

CubeFace cube_face(float x, float y, float z) {
  if (std::abs(z) >= std::abs(x) && std::abs(z) >= std::abs(y)) return {z < 0 ? 5.0F : 4.0F, z < 0 ? -x : x, -y, 2 * z};
  if (std::abs(y) >= std::abs(x)) return {y < 0 ? 3.0F : 2.0F, x, y < 0 ? -z : z, 2 * y};
  return {x < 0 ? 1.0F : 0.0F, x < 0 ? z : -z, -y, 2 * x};
}

constexpr Operation kOperations[] = {
    vop(kVop2 + 0x03, "v_add_f32", kCall<add<float>>),
    vop(kVop2 + 0x04, "v_sub_f32", kCall<subtract<float>>),
    vop(kVop2 + 0x05, "v_subrev_f32", kCall<subtract_reversed<float>>),
    vop(kVop2 + 0x06, "v_fmac_legacy_f32", kCall<legacy_fused>, kAccumulates),
    vop(kVop2 + 0x07, "v_mul_legacy_f32", [](float a, float b) { return a == 0 || b == 0 ? 0 : a * b; }),
    vop(kVop2 + 0x08, "v_mul_f32", kCall<multiply<float>>),
    vop(kVop2 + 0x0f, "v_min_f32", kCall<minimum<float>>, kSignals),
    vop(kVop2 + 0x10, "v_max_f32", kCall<maximum<float>>, kSignals),
    vop(kVop2 + 0x2b, "v_fmac_f32", kCall<fused<float>>, kAccumulates),
    vop(kVop2 + 0x2c, "v_fmamk_f32", kCall<fused<float>>, kLiteralFactor),
    vop(kVop2 + 0x2d, "v_fmaak_f32", kCall<fused<float>>, kLiteralAddend),
    vop(kVop1 + 0x20, "v_fract_f32", kCall<fraction<float>>),
    vop(kVop1 + 0x21, "v_trunc_f32", kCall<round_inward<float>>),
    vop(kVop1 + 0x22, "v_ceil_f32", kCall<round_up<float>>),
    vop(kVop1 + 0x23, "v_rndne_f32", kCall<round_to_even<float>>),
    vop(kVop1 + 0x24, "v_floor_f32", kCall<round_down<float>>),
    vop(kVop1 + 0x25, "v_exp_f32", kCall<power_of_two<float>>, kDropsDenormals),
    vop(kVop1 + 0x27, "v_log_f32", kCall<logarithm<float>>, kDropsDenormals),
    vop(kVop1 + 0x2a, "v_rcp_f32", kCall<reciprocal<float>>, kDropsDenormals),
    vop(kVop1 + 0x2b, "v_rcp_iflag_f32", kCall<reciprocal<float>>, kDropsDenormals),
    vop(kVop1 + 0x2e, "v_rsq_f32", kCall<reciprocal_root<float>>, kDropsDenormals),
    vop(kVop1 + 0x33, "v_sqrt_f32", kCall<root<float>>, kDropsDenormals),
    vop(kVop1 + 0x35, "v_sin_f32", kCall<sine<float>>),
    vop(kVop1 + 0x36, "v_cos_f32", kCall<cosine<float>>),
    vop(kVop1 + 0x3f, "v_frexp_exp_i32_f32", kCall<exponent_of<float>>),
    vop(kVop1 + 0x40, "v_frexp_mant_f32", kCall<significand<float>>),
    vop(0x140, "v_fma_legacy_f32", kCall<legacy_fused>),
    vop(0x144, "v_cubeid_f32", [](float x, float y, float z) { return cube_face(x, y, z).face; }),
    vop(0x145, "v_cubesc_f32", [](float x, float y, float z) { return cube_face(x, y, z).s; }),
    vop(0x146, "v_cubetc_f32", [](float x, float y, float z) { return cube_face(x, y, z).t; }),
    vop(0x147, "v_cubema_f32", [](float x, float y, float z) { return cube_face(x, y, z).major; }),
    vop(0x14b, "v_fma_f32", kCall<fused<float>>),
    vop(0x151, "v_min3_f32", kCall<minimum3<float>>),
    vop(0x154, "v_max3_f32", kCall<maximum3<float>>),
    vop(0x157, "v_med3_f32", kCall<median<float>>),
    vop(0x15f, "v_div_fixup_f32", kCall<fix_up_division<float>>),
    vop(0x16d, "v_div_scale_f32", kCall<scale_for_division<float>>),
    vop(0x16f, "v_div_fmas_f32", kCall<fused_for_division<float>>, kKeepsDenormals),
    vop(0x362, "v_ldexp_f32", kCall<scale<float>>),

    vop(kVop1 + 0x17, "v_trunc_f64", kCall<round_inward<double>>),
    vop(kVop1 + 0x18, "v_ceil_f64", kCall<round_up<double>>),
    vop(kVop1 + 0x19, "v_rndne_f64", kCall<round_to_even<double>>),
    vop(kVop1 + 0x1a, "v_floor_f64", kCall<round_down<double>>),
    vop(kVop1 + 0x2f, "v_rcp_f64", kCall<reciprocal<double>>),
    vop(kVop1 + 0x31, "v_rsq_f64", kCall<reciprocal_root<double>>),
    vop(kVop1 + 0x34, "v_sqrt_f64", kCall<root<double>>),
    vop(kVop1 + 0x3c, "v_frexp_exp_i32_f64", kCall<exponent_of<double>>),
    vop(kVop1 + 0x3d, "v_frexp_mant_f64", kCall<significand<double>>),
    vop(kVop1 + 0x3e, "v_fract_f64", kCall<fraction<double>>),
    vop(0x14c, "v_fma_f64", kCall<fused<double>>),
    vop(0x160, "v_div_fixup_f64", kCall<fix_up_division<double>>),
    vop(0x164, "v_add_f64", kCall<add<double>>),
    vop(0x165, "v_mul_f64", kCall<multiply<double>>),
    vop(0x166, "v_min_f64", kCall<minimum<double>>, kSignals),
    vop(0x167, "v_max_f64", kCall<maximum<double>>, kSignals),
    vop(0x168, "v_ldexp_f64", kCall<scale<double>>),
    vop(0x16e, "v_div_scale_f64", kCall<scale_for_division<double>>),
    vop(0x170, "v_div_fmas_f64", kCall<fused_for_division<double>>, kKeepsDenormals),

    vop(kVop2 + 0x32, "v_add_f16", kCall<add<Half>>),
    vop(kVop2 + 0x33, "v_sub_f16", kCall<subtract<Half>>),
    vop(kVop2 + 0x34, "v_subrev_f16", kCall<subtract_reversed<Half>>),
    vop(kVop2 + 0x35, "v_mul_f16", kCall<multiply<Half>>),
    vop(kVop2 + 0x36, "v_fmac_f16", kCall<fused<Half>>, kAccumulates),
    vop(kVop2 + 0x37, "v_fmamk_f16", kCall<fused<Half>>, kLiteralFactor),
    vop(kVop2 + 0x38, "v_fmaak_f16", kCall<fused<Half>>, kLiteralAddend),
    vop(kVop2 + 0x39, "v_max_f16", kCall<maximum<Half>>, kSignals),
    vop(kVop2 + 0x3a, "v_min_f16", kCall<minimum<Half>>, kSignals),
    vop(kVop2 + 0x3b, "v_ldexp_f16", kCall<scale<Half, I16>>),
    vop(kVop1 + 0x54, "v_rcp_f16", kCall<reciprocal<Half>>),
    vop(kVop1 + 0x55, "v_sqrt_f16", kCall<root<Half>>),
    vop(kVop1 + 0x56, "v_rsq_f16", kCall<reciprocal_root<Half>>),
    vop(kVop1 + 0x57, "v_log_f16", kCall<logarithm<Half>>),
    vop(kVop1 + 0x58, "v_exp_f16", kCall<power_of_two<Half>>),
    vop(kVop1 + 0x59, "v_frexp_mant_f16", kCall<significand<Half>>),
    vop(kVop1 + 0x5a, "v_frexp_exp_i16_f16", kCall<exponent_of<Half, I16>>),
    vop(kVop1 + 0x5b, "v_floor_f16", kCall<round_down<Half>>),
    vop(kVop1 + 0x5c, "v_ceil_f16", kCall<round_up<Half>>),
    vop(kVop1 + 0x5d, "v_trunc_f16", kCall<round_inward<Half>>),
    vop(kVop1 + 0x5e, "v_rndne_f16", kCall<round_to_even<Half>>),
    vop(kVop1 + 0x5f, "v_fract_f16", kCall<fraction<Half>>),
    vop(kVop1 + 0x60, "v_sin_f16", kCall<sine<Half>>),
    vop(kVop1 + 0x61, "v_cos_f16", kCall<cosine<Half>>),
    vop(0x34b, "v_fma_f16", kCall<fused<Half>>),
    vop(0x351, "v_min3_f16", kCall<minimum3<Half>>),
    vop(0x354, "v_max3_f16", kCall<maximum3<Half>>),
    vop(0x357, "v_med3_f16", kCall<median<Half>>),
    vop(0x35f, "v_div_fixup_f16", kCall<fix_up_division<Half>>),

    vop(kVop2 + 0x02, "v_dot2c_f32_f16", kCall<dot_pairs>, kAccumulates),
    vop(kVop2 + 0x3c, "v_pk_fmac_f16", packed(kCall<fused<Half>>), kAccumulates),
    vop3p(0x0e, "v_pk_fma_f16", packed(kCall<fused<Half>>)),
    vop3p(0x0f, "v_pk_add_f16", packed(kCall<add<Half>>)),
    vop3p(0x10, "v_pk_mul_f16", packed(kCall<multiply<Half>>)),
    vop3p(0x11, "v_pk_min_f16", packed(kCall<minimum<Half>>), kSignals),
    vop3p(0x12, "v_pk_max_f16", packed(kCall<maximum<Half>>), kSignals),
    vop3p(0x13, "v_dot2_f32_f16", kCall<dot_pairs>),
    vop3p(0x20, "v_fma_mix_f32", kCall<fused_mixed>),
    vop3p(0x21, "v_fma_mixlo_f16", kCall<fused_mixed_to_half>),
    vop3p(0x22, "v_fma_mixhi_f16", kCall<fused_mixed_to_half>, kWritesHighHalf),
};

}  // namespace

void add_operations(OperationTable& table) { table.add(kOperations); }

}  // namespace tepui::emulator::vector_floats
