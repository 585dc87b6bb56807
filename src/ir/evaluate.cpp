#include "ir/evaluate.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "ir/numbers.hpp"
#include "support/arithmetic.hpp"

namespace tepui::ir {
namespace {

using Bits = std::optional<uint64_t>;

uint64_t field_mask(uint64_t count) { return count == 0 ? 0 : truncate(UINT64_MAX, static_cast<uint32_t>(count)); }

Bits evaluate_bit_field(Op op, uint32_t bits, List<uint64_t> operands) {
  const uint64_t offset = operands[operands.size() - 2];
  const uint64_t count = operands.back();
  if (offset >= bits || count > bits - offset) return std::nullopt;
  const uint64_t mask = field_mask(count) << offset;
  if (op == Op::BitFieldInsert) return (operands[0] & ~mask) | (operands[1] << offset & mask);
  const uint64_t field = (operands[0] & mask) >> offset;
  return op == Op::BitFieldUExtract || count == 0 ? field : sign_extend(field, static_cast<uint32_t>(count));
}

Bits evaluate_signed_division(Op op, int64_t a, int64_t b, uint32_t bits) {
  if (b == 0 || (b == -1 && a == sign_extend(uint64_t{1} << (bits - 1), bits))) return std::nullopt;
  if (op == Op::SDiv) return a / b;
  const int64_t remainder = a % b;
  return op == Op::SMod && remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

uint64_t reversed(uint64_t value, uint32_t bits) {
  uint64_t result = 0;
  for (uint32_t bit = 0; bit < bits; ++bit) result = result << 1 | (value >> bit & 1);
  return result;
}

/// Booleans count as integers of one bit.
Bits evaluate_integer(Op op, Shape result, uint32_t bits, List<uint64_t> operands) {
  const uint64_t a = operands[0];
  const uint64_t b = operands.size() > 1 ? operands[1] : 0;
  const uint64_t c = operands.back();
  const int64_t sa = sign_extend(a, bits);
  const int64_t sb = sign_extend(b, bits);
  const auto if_defined = [](bool defined, uint64_t value) { return defined ? Bits(value) : std::nullopt; };
  switch (op) {
    case Op::IAdd: return a + b;
    case Op::ISub: return a - b;
    case Op::IMul: return a * b;
    case Op::SNegate: return 0 - a;
    case Op::UDiv: return b == 0 ? std::nullopt : Bits(a / b);
    case Op::UMod: return b == 0 ? std::nullopt : Bits(a % b);
    case Op::SDiv:
    case Op::SRem:
    case Op::SMod: return evaluate_signed_division(op, sa, sb, bits);
    case Op::Not:
    case Op::LogicalNot: return ~a;
    case Op::BitwiseAnd:
    case Op::LogicalAnd: return a & b;
    case Op::BitwiseOr:
    case Op::LogicalOr: return a | b;
    case Op::BitwiseXor: return a ^ b;
    case Op::ShiftLeftLogical: return if_defined(b < bits, a << (b & 63));
    case Op::ShiftRightLogical: return if_defined(b < bits, a >> (b & 63));
    case Op::ShiftRightArithmetic: return if_defined(b < bits, sa >> (b & 63));
    case Op::IEqual:
    case Op::LogicalEqual: return a == b;
    case Op::INotEqual:
    case Op::LogicalNotEqual: return a != b;
    case Op::ULessThan: return a < b;
    case Op::ULessThanEqual: return a <= b;
    case Op::UGreaterThan: return a > b;
    case Op::UGreaterThanEqual: return a >= b;
    case Op::SLessThan: return sa < sb;
    case Op::SLessThanEqual: return sa <= sb;
    case Op::SGreaterThan: return sa > sb;
    case Op::SGreaterThanEqual: return sa >= sb;
    case Op::UMin: return std::min(a, b);
    case Op::UMax: return std::max(a, b);
    case Op::SMin: return std::min(sa, sb);
    case Op::SMax: return std::max(sa, sb);
    case Op::UClamp: return if_defined(b <= c, std::min(std::max(a, b), c));
    case Op::SClamp: return if_defined(sb <= sign_extend(c, bits), std::min(std::max(sa, sb), sign_extend(c, bits)));
    case Op::SAbs: return sa < 0 ? 0 - a : a;
    case Op::SSign: return std::clamp<int64_t>(sa, -1, 1);
    case Op::BitCount: return std::popcount(a);
    case Op::BitReverse: return reversed(a, bits);
    case Op::FindILsb: return a == 0 ? -1 : std::countr_zero(a);
    case Op::FindUMsb: return 63 - std::countl_zero(a);
    case Op::FindSMsb: return 63 - std::countl_zero(static_cast<uint64_t>(sa < 0 ? ~sa : sa));
    case Op::BitFieldInsert:
    case Op::BitFieldSExtract:
    case Op::BitFieldUExtract: return evaluate_bit_field(op, bits, operands);
    case Op::UConvert: return a;
    case Op::SConvert: return sa;
    case Op::Select: return a != 0 ? b : c;
    // Through float, so that a wide integer is rounded once.
    case Op::ConvertUToF:
      return from_double(result.bits == 64 ? static_cast<double>(a) : static_cast<float>(a), result.bits);
    case Op::ConvertSToF:
      return from_double(result.bits == 64 ? static_cast<double>(sa) : static_cast<float>(sa), result.bits);
    default: return std::nullopt;
  }
}

Bits evaluate_float_test(Op op, double a, double b) {
  switch (op) {
    case Op::IsNan: return std::isnan(a);
    case Op::IsInf: return std::isinf(a);
    case Op::FOrdEqual: return a == b;
    case Op::FOrdNotEqual: return std::islessgreater(a, b);
    case Op::FOrdLessThan: return a < b;
    case Op::FOrdLessThanEqual: return a <= b;
    case Op::FOrdGreaterThan: return a > b;
    case Op::FOrdGreaterThanEqual: return a >= b;
    case Op::FUnordEqual: return !std::islessgreater(a, b);
    case Op::FUnordNotEqual: return a != b;
    case Op::FUnordLessThan: return !std::isgreaterequal(a, b);
    case Op::FUnordLessThanEqual: return !std::isgreater(a, b);
    case Op::FUnordGreaterThan: return !std::islessequal(a, b);
    case Op::FUnordGreaterThanEqual: return !std::isless(a, b);
    default: return std::nullopt;
  }
}

Bits evaluate_conversion(Op op, uint32_t bits, double value) {
  const double whole = std::trunc(value);
  const double limit = std::ldexp(1.0, static_cast<int>(bits));
  if (op == Op::ConvertFToU && whole >= 0 && whole < limit) return static_cast<uint64_t>(whole);
  if (op == Op::ConvertFToS && whole >= -limit / 2 && whole < limit / 2) return static_cast<int64_t>(whole);
  return std::nullopt;
}

/// Some C libraries, such as MinGW's, reduce an angle by too short a pi for these.
bool is_large_float(double angle) {
  return std::abs(angle) >= 1024 && std::isfinite(angle) && static_cast<float>(angle) == angle;
}

/// The sine of a large float with so many right angles added.
double far_sine(double angle, int right_angles) {
  // Each piece has 24 bits of the fraction, so its product with a float is exact.
  constexpr double kTwoOverPi[] = {0xa2f983, 0x6e4e44, 0x1529fc, 0x2757d1, 0xf534dd,
                                   0xc0db62, 0x95993c, 0x439041, 0xfe5163, 0xabdebb};
  double rest = 0;
  for (const double piece : kTwoOverPi) {
    angle *= 0x1p-24;
    rest += std::fmod(angle * piece, 4);
    const double whole = std::round(rest);
    rest -= whole;
    right_angles += static_cast<int>(whole);
  }
  rest *= std::numbers::pi / 2;
  const double magnitude = (right_angles & 1) == 0 ? std::sin(rest) : std::cos(rest);
  return (right_angles & 2) == 0 ? magnitude : -magnitude;
}

/// Sums, products, quotients and roots that are computed as doubles and then narrowed are correctly rounded.
double evaluate_float(Op op, uint32_t bits, double a, double b, double c) {
  const auto narrowed = [&](double value) { return to_double(from_double(value, bits), bits); };
  switch (op) {
    case Op::FAdd: return a + b;
    case Op::FSub: return a - b;
    case Op::FMul:
    case Op::VectorTimesScalar: return a * b;
    case Op::FDiv: return a / b;
    case Op::FRem: return std::fmod(a, b);
    case Op::FMod: return a - narrowed(b * std::floor(narrowed(a / b)));
    case Op::Fma: return bits == 32 ? fused_multiply_add(float(a), float(b), float(c)) : fused_multiply_add(a, b, c);
    case Op::FNegate: return -a;
    case Op::FConvert: return a;
    case Op::FAbs: return std::abs(a);
    case Op::FSign: return a == 0 ? a : std::copysign(1.0, a);
    case Op::Floor: return std::floor(a);
    case Op::Ceil: return std::ceil(a);
    case Op::Trunc: return std::trunc(a);
    case Op::Round:
    case Op::RoundEven: return std::nearbyint(a);
    case Op::Fract: return a - std::floor(a);
    case Op::FMin:
    case Op::NMin: return std::isnan(a) ? b : std::min(a, b);
    case Op::FMax:
    case Op::NMax: return std::isnan(a) ? b : std::max(a, b);
    case Op::FClamp:
    case Op::NClamp: return b <= c ? std::clamp(std::isnan(a) ? b : a, b, c) : NAN;
    case Op::FMix: return a * (1 - c) + b * c;
    case Op::Step: return b < a ? 0 : 1;
    case Op::SmoothStep: {
      const double t = a < b ? std::clamp((c - a) / (b - a), 0.0, 1.0) : NAN;
      return t * t * (3 - 2 * t);
    }
    case Op::Radians: return a * (std::numbers::pi / 180);
    case Op::Degrees: return a * (180 / std::numbers::pi);
    case Op::Sqrt: return std::sqrt(a);
    case Op::InverseSqrt: return 1 / std::sqrt(a);
    case Op::Pow: return a > 0 || (a == 0 && b > 0) ? std::pow(a, b) : NAN;
    case Op::Exp: return std::exp(a);
    case Op::Exp2: return std::exp2(a);
    case Op::Log: return std::log(a);
    case Op::Log2: return std::log2(a);
    case Op::Sin: return is_large_float(a) ? far_sine(a, 0) : std::sin(a);
    case Op::Cos: return is_large_float(a) ? far_sine(a, 1) : std::cos(a);
    case Op::Tan: return is_large_float(a) ? far_sine(a, 0) / far_sine(a, 1) : std::tan(a);
    case Op::Asin: return std::asin(a);
    case Op::Acos: return std::acos(a);
    case Op::Atan: return std::atan(a);
    case Op::Atan2: return a == 0 && b == 0 ? NAN : std::atan2(a, b);
    case Op::Sinh: return std::sinh(a);
    case Op::Cosh: return std::cosh(a);
    case Op::Tanh: return std::tanh(a);
    case Op::Asinh: return std::asinh(a);
    case Op::Acosh: return std::acosh(a);
    case Op::Atanh: return std::atanh(a);
    default: return NAN;
  }
}

Bits evaluate_on_floats(Op op, Shape result, uint32_t bits, List<uint64_t> operands) {
  const double a = to_double(operands[0], bits);
  const double b = to_double(operands[operands.size() > 1 ? 1 : 0], bits);
  const double c = to_double(operands.back(), bits);
  if (result.kind == Kind::Bool) return evaluate_float_test(op, a, b);
  if (result.kind == Kind::Int) return evaluate_conversion(op, result.bits, a);
  const bool prefers_numbers = op == Op::NMin || op == Op::NMax || op == Op::NClamp;
  if (!prefers_numbers && (std::isnan(a) || std::isnan(b) || std::isnan(c))) return std::nullopt;
  const double value = evaluate_float(op, bits, a, b, c);
  return std::isnan(value) ? std::nullopt : Bits(from_double(value, result.bits));
}

}  // namespace

std::optional<uint64_t> evaluate(Op op, Shape result, Shape input, List<uint64_t> operands) {
  const Bits bits = input.kind == Kind::Float ? evaluate_on_floats(op, result, input.bits, operands)
                                              : evaluate_integer(op, result, input.bits, operands);
  return bits ? Bits(truncate(*bits, result.bits)) : std::nullopt;
}

}  // namespace tepui::ir
