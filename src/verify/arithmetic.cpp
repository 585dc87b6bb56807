// The error bounds are those of "Precision and Operation of SPIR-V Instructions" in the Vulkan specification. Moving
// each result at random within its bound is Monte Carlo arithmetic (Parker, 1997).
#include "verify/arithmetic.hpp"

#include <bit>
#include <cmath>
#include <numbers>

#include "ir/evaluate.hpp"
#include "ir/numbers.hpp"
#include "support/arithmetic.hpp"

namespace tepui::verify {
namespace {

double least_normal(uint32_t bits) { return bits == 64 ? 0x1p-1022 : 0x1p-126; }

/// The bits. Those of the next half away from zero are one more.
uint64_t half_toward_zero(double value) {
  const uint64_t nearest = ir::from_double(value, 16);
  return nearest - (std::abs(ir::to_double(nearest, 16)) > std::abs(value) ? 1 : 0);
}

/// Whether it is one of the integers that a float holds with all their neighbours.
bool is_whole(double x) { return x == std::trunc(x) && std::abs(x) <= 0x1p24; }

/// How far from `value` a device's result may be.
double error_bound(const Step& step, double value, double a, double b, double c) {
  using ir::Op;
  const bool is_wide = step.result.bits == 64;
  const auto ulp = [&](double x) { return x == 0 ? 0 : std::ldexp(1.0, std::ilogb(x) - (is_wide ? 52 : 23)); };
  // A sum or a product is correctly rounded, but may be fused or regrouped unless it is `precise`.
  const auto rounding = [&](double result, bool is_exact_double) {
    const bool is_exact =
        (is_exact_double || std::isinf(a) || std::isinf(b)) && (is_wide || static_cast<float>(result) == result);
    return is_exact || has(step.inst->flags, ir::Flags::NoContraction) ? 0 : ulp(result);
  };
  const auto of_sum = [&](double x, double y) { return rounding(x + y, x + y - x == y && x + y - y == x); };
  const auto of_exponential = [&](double exponent) { return (3 + 2 * std::abs(exponent)) * ulp(value); };
  const auto of_logarithm = [&](double x, double result) { return x >= 0.5 && x <= 2 ? 0x1p-21 : 3 * ulp(result); };
  const double of_sine = 0x1p-11 + 2 * ulp(a);
  switch (step.inst->op) {
    case Op::FAdd: return of_sum(a, b);
    case Op::FSub: return of_sum(a, -b);
    case Op::FMul: return rounding(a * b, fused_multiply_add(a, b, -(a * b)) == 0);
    case Op::Fma:
      // The sampler wraps the indices of texels with these, and no device misses a texel by rounding.
      if (is_whole(a) && is_whole(b) && is_whole(c) && is_whole(a * b) && is_whole(value)) return 0;
      // Filters are made of these too, and another device may weigh their texels in another way.
      return has(step.inst->flags, ir::Flags::NoContraction) ? ulp(a * b) : ulp(a * b) + ulp(value);
    case Op::FDiv: return std::abs(b) == std::ldexp(1.0, std::ilogb(b)) ? 0 : 2.5 * ulp(value);
    case Op::InverseSqrt: return 2 * ulp(value);
    case Op::Sqrt: return 4.5 * ulp(value);
    case Op::FMix: return c == 0 ? 0 : 2 * ulp(std::max(std::abs(a), std::abs(b)) * std::max(std::abs(c), 1.0));
    case Op::SmoothStep: return c <= a || c > b + 4 * ulp(b) ? 0 : 12 * ulp(value);
    case Op::Exp:
    case Op::Exp2:
    case Op::Cosh: return of_exponential(a);
    case Op::Sinh: return of_exponential(a) + 0x1p-21;
    case Op::Tanh: return 0x1p-20;
    case Op::Log:
    case Op::Log2: return of_logarithm(a, value);
    case Op::Asinh:
    case Op::Acosh:
    case Op::Atanh: return 0x1p-20 * std::max(1.0, a < 0 ? a * a : 0) + 4 * ulp(value);
    case Op::Pow:
      return value == 0 ? 0
                        : of_exponential(std::log2(value)) +
                              value * std::numbers::ln2 * std::abs(b) * of_logarithm(a, std::log2(a));
    case Op::Sin:
    case Op::Cos: return of_sine;
    case Op::Tan: return of_sine * (1 + std::abs(value)) / std::abs(std::cos(a));
    case Op::Asin:
    case Op::Acos:
    case Op::Atan:
    case Op::Atan2: return 4096 * ulp(value);
    default: return 0;
  }
}

uint32_t dot_of_bytes(uint64_t a, uint64_t b, bool a_is_signed, bool b_is_signed) {
  const auto byte = [](uint64_t word, bool is_signed) {
    return is_signed ? ir::sign_extend(word, 8) : static_cast<int64_t>(word & 0xff);
  };
  int64_t sum = 0;
  for (uint32_t shift = 0; shift < 32; shift += 8) sum += byte(a >> shift, a_is_signed) * byte(b >> shift, b_is_signed);
  return static_cast<uint32_t>(sum);
}

}  // namespace

uint64_t Arithmetic::garbage(ir::Shape shape) {
  const uint64_t choice = random_.below(4);
  if (choice == 0) return ir::truncate(random_.next(), shape.bits);
  if (choice == 1 || shape.bits < 16) return ir::truncate(random_.below(8), shape.bits);
  return ir::from_double(random_.between(-2, 2) * (choice == 2 ? 1 : 1000), shape.bits);
}

uint64_t Arithmetic::undefined(ir::Shape shape, uint64_t usual) {
  ++undefined_count_;
  return has(variation_.freedoms, Freedom::Undefined) ? garbage(shape) : usual;
}

/// The first two variations push every result one way, as a biased device would.
double Arithmetic::lean(const Step& step, const Operands& x) const {
  if (variation_.number < 2) return variation_.number == 0 ? 1 : -1;
  const uint64_t site = mix(variation_.number, &step - program_.steps.data());
  return Random(mix(site ^ x[0], x[1] ^ x[2] << 32)).between(-1, 1);
}

uint64_t Arithmetic::on_floats(const Step& step, const Operands& x) {
  const ir::Op op = step.inst->op;
  const uint32_t bits = step.result.bits;
  Operands given = x;
  std::array<double, 3> numbers = {};
  bool are_finite = true, has_nan = false;
  for (size_t i = 0; i < step.inst->operand_count; ++i) {
    numbers[i] = ir::to_double(x[i], step.input.bits);
    if (flushes_denormals() && std::abs(numbers[i]) < least_normal(step.input.bits)) given[i] = 0;
    are_finite &= std::isfinite(numbers[i]);
    has_nan |= std::isnan(numbers[i]);
  }
  const auto result = ir::evaluate(op, step.result, step.input, {given.data(), step.inst->operand_count});
  // Only a shader that asks for infinities somewhere is given them as inputs, and its other operations may lose them.
  if (!are_finite && program_.preserves_specials && !keeps_specials)
    return undefined(step.result,
                     result.value_or(step.result.kind == ir::Kind::Float ? ir::from_double(NAN, bits) : 0));
  if (step.result.kind != ir::Kind::Float)
    return result && (!has_nan || keeps_specials) ? *result : undefined(step.result, result.value_or(0));
  if (!result) return keeps_specials ? ir::from_double(NAN, bits) : undefined(step.result, ir::from_double(NAN, bits));

  double value = ir::to_double(*result, bits);
  if (std::isinf(value)) return are_finite && !keeps_specials ? undefined(step.result, *result) : *result;
  if (!rounds_freely() || !are_finite) return *result;
  const double leaning = lean(step, x);
  if (op == ir::Op::Round && std::abs(value - numbers[0]) == 0.5) value = numbers[0] + std::copysign(0.5, leaning);
  value += leaning * error_bound(step, value, numbers[0], numbers[1], numbers[2]);
  if (flushes_denormals() && std::abs(value) < least_normal(bits)) value = 0;
  if (value == 0 && op != ir::Op::FAbs && !keeps_specials) value = std::copysign(0.0, leaning);
  const uint64_t rounded = ir::from_double(value, bits);
  return bits == 32 && has(step.inst->flags, ir::Flags::RelaxedPrecision) ? relaxed(step, rounded) : rounded;
}

uint64_t Arithmetic::to_half(const Step& step, const Operands& x) {
  constexpr ir::Shape kHalf = {ir::Kind::Float, 16};
  const double value = ir::to_double(x[0], 32);
  const uint64_t nearest = ir::from_double(value, 16);
  const double rounded = ir::to_double(nearest, 16);
  if (std::isnan(value) || (std::isinf(rounded) && !std::isinf(value))) return undefined(kHalf, nearest);
  if (flushes_denormals() && std::abs(value) < 0x1p-14) return nearest & 0x8000;
  if (rounded == value) return nearest;
  const uint64_t toward_zero = half_toward_zero(value);
  switch (spv::FPRoundingMode(step.inst->literal(0))) {
    case spv::FPRoundingMode::RTZ: return toward_zero;
    case spv::FPRoundingMode::RTP: return toward_zero + (value > 0 ? 1 : 0);
    case spv::FPRoundingMode::RTN: return toward_zero + (value < 0 ? 1 : 0);
    default: return rounds_freely() ? toward_zero + (lean(step, x) > 0 ? 1 : 0) : nearest;
  }
}

uint64_t Arithmetic::relaxed(const Step& step, uint64_t x) const {
  const double value = ir::to_double(x, 32);
  const double rounded = ir::to_double(ir::from_double(value, 16), 16);
  if (flushes_denormals() && std::abs(value) < 0x1p-14) return 0;
  if (rounded == value || !std::isfinite(rounded)) return ir::from_double(rounded, 32);
  return ir::from_double(ir::to_double(half_toward_zero(value) + (lean(step, {x}) > 0 ? 1 : 0), 16), 32);
}

uint64_t Arithmetic::fixed_point(const Step& step, uint64_t x) const {
  const double value = ir::to_double(x, 32);
  return value == std::round(value * 256) / 256 ? x : ir::from_double(value + lean(step, {x}) / 256, 32);
}

uint64_t Arithmetic::evaluate(const Step& step, const Operands& x) {
  using ir::Op;
  const ir::Inst& inst = *step.inst;
  switch (inst.op) {
    case Op::Select: return x[0] != 0 ? x[1] : x[2];
    case Op::Bitcast:
    case Op::CopyObject: return x[0];
    case Op::WaveJoin: return x[0] | x[1] << 32;
    case Op::WaveLow: return x[0] & UINT32_MAX;
    case Op::WaveHigh: return x[0] >> 32;
    case Op::WaveToHalf: return to_half(step, x);
    case Op::WaveFromHalf: return ir::from_double(ir::to_double(x[0] & UINT16_MAX, 16), 32);
    case Op::WaveMultiplyHigh: return x[0] * x[1] >> 32;
    case Op::WaveLeadingZeros: return std::countl_zero(static_cast<uint32_t>(x[0]));
    case Op::WaveTrailingZeros: return std::min<uint64_t>(std::countr_zero(x[0]), step.input.bits);
    case Op::WaveDot4: return dot_of_bytes(x[0], x[1], inst.literal(0) != 0, inst.literal(1) != 0);
    default: break;
  }
  TEPUI_ASSERT(is(inst.op, ir::Trait::Elementwise));
  if (step.input.kind == ir::Kind::Float) return on_floats(step, x);
  const auto result = ir::evaluate(inst.op, step.result, step.input, {x.data(), inst.operand_count});
  const bool is_negative_remainder = (inst.op == Op::SMod || inst.op == Op::SRem) && (x[0] | x[1]) >> 31 != 0;
  if (result) return is_negative_remainder ? undefined(step.result, *result) : *result;
  // The usual value is that of most hardware, so that the races which would follow from it are seen.
  const bool shifts =
      inst.op == Op::ShiftLeftLogical || inst.op == Op::ShiftRightLogical || inst.op == Op::ShiftRightArithmetic;
  return undefined(step.result,
                   shifts ? *ir::evaluate(inst.op, step.result, step.input, {x[0], x[1] % 32}) : UINT32_MAX);
}

}  // namespace tepui::verify
