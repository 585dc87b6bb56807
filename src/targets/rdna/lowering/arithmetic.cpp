#include "targets/rdna/lowering/arithmetic.hpp"

#include <algorithm>
#include <bit>
#include <numbers>
#include <optional>

namespace tepui::rdna::lowering {
namespace {

using ir::Op;
using enum Mnemonic;

bool may_assume_finite(Scalar x) {
  return !x.scalars().precise && x.scalars().module().float_mode == ir::FloatMode::Fast;
}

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

/// Gives a quotient that falls short by at most two, after Rodeheffer, "Software Integer Division" (2008). Value
/// numbering shares the inverse among divisions.
Scalar estimate_quotient(Scalar a, Scalar b) {
  // The scale is a little under 2^32, so that the estimate of 2^32 / b is never too large.
  constexpr double kScale = 0x1p32 - 512;
  wave::Scalars& scalars = a.scalars();
  const wave::PreciseScope precise(scalars);
  const Scalar scaled = reciprocal(scalars.emit(Op::ConvertUToF, scalars.float_type, {b})) * kScale;
  const Scalar inverse = scalars.emit(Op::ConvertFToU, scalars.word_type, {scaled});
  return apply(Op::WaveMultiplyHigh, a, inverse + apply(Op::WaveMultiplyHigh, inverse, -b * inverse));
}

Scalar divide_words(Scalar a, Scalar b) {
  const Scalar estimate = estimate_quotient(a, b);
  const Scalar remainder = a - estimate * b;
  const Scalar nearer = estimate + count(test(Op::UGreaterThanEqual, remainder, b));
  return nearer + count(test(Op::UGreaterThanEqual, remainder >> 1, b));
}

Scalar remainder_of_words(Scalar a, Scalar b) {
  // Where a subtraction wraps, the remainder was already the smaller.
  const Scalar remainder = a - estimate_quotient(a, b) * b;
  const Scalar nearer = min(remainder, remainder - b);
  return min(nearer, nearer - b);
}

/// A quotient and a remainder by zero are undefined. Both are made 0, which needs no code and lets what depends on them
/// fold. It gives none for any other divisor.
Scalar by_constant_zero(Scalar divisor) { return divisor.constant() == 0U ? divisor : Scalar(); }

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

/// Any number but zero is scaled to beyond 1. Clamping then leaves 1 of a positive one, and 0 of all else, even a NaN.
Scalar sign_by_scaling(Scalar x) {
  constexpr uint32_t kExponentOfLeastFloat = 149;
  if (!may_assume_finite(x)) return {};
  const auto is_positive = [&](uint32_t sign) {
    return vector_instruction(v_ldexp_f32, {x, x.scalars().word(kExponentOfLeastFloat)}, modifier::kClamp | sign);
  };
  const Scalar one_if_positive = is_positive(0);
  return one_if_positive - is_positive(modifier::kNegate);
}

// Conditions as numbers, such as the results of step()

/// A float that is 1 where the condition is `is_one_if`, and 0 elsewhere.
struct Indicator {
  Scalar condition;
  bool is_one_if = true;

  Scalar choose(Scalar if_one, Scalar if_zero) const {
    return is_one_if ? select(condition, if_one, if_zero) : select(condition, if_zero, if_one);
  }
};

std::optional<Indicator> as_indicator(Scalar x) {
  if (x.definition().op != Op::Select) return std::nullopt;
  const ir::Value one = x.like(1).value(), zero = x.like(0).value();
  const ir::Inst& inst = x.definition();
  const bool is_one_if = inst.operand(1) == one;
  if (inst.operand(is_one_if ? 1 : 2) != one || inst.operand(is_one_if ? 2 : 1) != zero) return std::nullopt;
  return Indicator{.condition = Scalar(x.scalars(), inst.operand(0)), .is_one_if = is_one_if};
}

Scalar multiply_conditions(Scalar a, Scalar b) {
  const std::optional<Indicator> first = as_indicator(a);
  const std::optional<Indicator> second = first ? as_indicator(b) : std::nullopt;
  if (!second) return {};
  if (!first->is_one_if && !second->is_one_if) return select(first->condition | second->condition, a.like(0), 1);
  const auto is_one = [](const Indicator& each) { return each.is_one_if ? each.condition : ~each.condition; };
  const Scalar first_is_one = is_one(*first);
  return select(first_is_one & is_one(*second), a.like(1), 0);
}

Scalar complement_condition(Scalar a, Scalar b) {
  const std::optional<Indicator> subtracted = a.constant() ? as_indicator(b) : std::nullopt;
  if (!subtracted || a.value() != a.like(1).value()) return {};
  return subtracted->choose(a.like(0), a);
}

/// Both ends are met exactly.
Scalar mix(Scalar a, Scalar b, Scalar t) {
  if (const std::optional<Indicator> chooser = may_assume_finite(t) ? as_indicator(t) : std::nullopt)
    return chooser->choose(b, a);
  if (a.constant() && b.constant() && !a.is_double()) {
    const auto number = [](Scalar x) { return double{std::bit_cast<float>(static_cast<uint32_t>(*x.constant()))}; };
    const double step = static_cast<float>(number(b) - number(a));
    if (number(a) + step == number(b)) return fma(t, step, a);
  }
  // The builder would turn the negation of these into a second product or difference, where a modifier does as well.
  const auto is_negated_anew = [](Scalar x) { return x.definition().op == Op::FMul || x.definition().op == Op::FSub; };
  if (!is_negated_anew(a)) return fma(b, t, fma(-a, t, a));
  if (!is_negated_anew(t)) return fma(b, t, fma(a, -t, a));
  return fma(b, t, vector_instruction(a.is_double() ? v_fma_f64 : v_fma_f32, {a, t, a}, modifier::kNegate));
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
    case Op::UDiv: return b.constant() ? by_constant_zero(b) : divide_words(a, b);
    case Op::UMod: return by_constant_zero(b);
    case Op::FSign: return sign_by_scaling(a);
    case Op::FMul: return multiply_conditions(a, b);
    case Op::FSub: return complement_condition(a, b);
    case Op::Exp: return apply(Op::Exp2, a * std::numbers::log2e);
    case Op::Log: return apply(Op::Log2, a) * std::numbers::ln2;
    case Op::Pow: return b.value() == b.like(0.5).value() ? sqrt(a) : Scalar();
    case Op::SDiv: return divide_signed_by_shift(a, b);
    case Op::BitFieldUExtract:
    case Op::BitFieldSExtract: return extract_bit_field(a, b, c, op == Op::BitFieldSExtract);
    default: return {};
  }
}

}  // namespace

std::optional<Parts> lower_lone_remainder(wave::Context& context, ir::Value at) {
  constexpr uint32_t kReach = 64;  // A shader that wants the quotient too asks for both together.
  const ir::Inst& inst = context.source[at];
  if (inst.op != Op::UMod || context.types.format_of(inst.type).bits != 32) return std::nullopt;
  const ir::Range around = {ir::Value::local(at.index() - std::min(at.index(), kReach)),
                            ir::Value::local(std::min<size_t>(at.index() + kReach, context.source.size()))};
  for (const ir::Inst& other : context.source[around])
    if (other.op == Op::UDiv && std::ranges::equal(other.operands(), inst.operands())) return std::nullopt;

  const Parts a = context.values.operand(inst, 0);
  const Parts b = context.values.operand(inst, 1);
  return context.values.generate(a.size(), [&](size_t i) {
    return b[i].constant() ? integer(Op::UMod, 32, a[i], b[i]) : remainder_of_words(a[i], b[i]);
  });
}

Scalar native_arithmetic(Op op, Scalar a, Scalar b, Scalar c) {
  switch (op) {
    case Op::NMin:
    case Op::NMax: return apply(op, a, b);
    case Op::NClamp: return apply(Op::NMin, apply(Op::NMax, a, b), c);
    case Op::FMix: return a.scalars().precise ? Scalar() : mix(a, b, c);
    default: return a.is_double() ? native_on_doubles(op, a, b) : native_on_words(op, a, b, c);
  }
}

}  // namespace tepui::rdna::lowering
