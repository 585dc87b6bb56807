#include "targets/rdna/selection/floats.hpp"

#include <algorithm>
#include <bit>

#include "targets/rdna/selection/subwords.hpp"

namespace tepui::rdna::selection {
namespace {

using enum Mnemonic;

struct FloatForm {
  Op op;
  Mnemonic of_floats, of_doubles = none, of_three = none;
};
constexpr FloatForm kFloatForms[] = {{Op::FAdd, v_add_f32, v_add_f64},
                                     {Op::FSub, v_sub_f32, v_add_f64},
                                     {Op::FMul, v_mul_f32, v_mul_f64},
                                     {Op::FMin, v_min_f32, v_min_f64, v_min3_f32},
                                     {Op::NMin, v_min_f32, v_min_f64, v_min3_f32},
                                     {Op::FMax, v_max_f32, v_max_f64, v_max3_f32},
                                     {Op::NMax, v_max_f32, v_max_f64, v_max3_f32},
                                     {Op::Floor, v_floor_f32, v_floor_f64},
                                     {Op::Ceil, v_ceil_f32, v_ceil_f64},
                                     {Op::Trunc, v_trunc_f32, v_trunc_f64},
                                     {Op::RoundEven, v_rndne_f32, v_rndne_f64},
                                     {Op::Sqrt, v_sqrt_f32, v_sqrt_f64},
                                     {Op::InverseSqrt, v_rsq_f32, v_rsq_f64},
                                     {Op::FDiv, v_rcp_f32, v_rcp_f64},
                                     {Op::Fract, v_fract_f32},
                                     {Op::Exp2, v_exp_f32},
                                     {Op::Log2, v_log_f32}};

constexpr uint32_t kSignBit = 0x80000000;
constexpr Source kOne = Source::constant(std::bit_cast<uint32_t>(1.0F));
/// Adding this changes nothing, not even the sign of a zero.
constexpr Source kMinusZero = {.modifiers = modifier::kNegate};
/// A product with more uses than this is computed once, and not fused into each.
constexpr uint32_t kMostFusions = 4;

const FloatForm* float_form(Op op) {
  const FloatForm* found = std::ranges::find(kFloatForms, op, &FloatForm::op);
  return found == std::end(kFloatForms) ? nullptr : found;
}

bool is_min(Op op) { return op == Op::FMin || op == Op::NMin; }
bool is_max(Op op) { return op == Op::FMax || op == Op::NMax; }
float float_of(uint64_t bits) { return std::bit_cast<float>(static_cast<uint32_t>(bits)); }

bool has_half(List<Source> sources) {
  return std::ranges::any_of(sources, [](const Source& source) { return source.modifiers & modifier::kHalf; });
}

/// Whether the operation ends in an instruction of its own that takes the clamp modifier. A minimum or a maximum may
/// itself have been selected as a clamp.
bool can_clamp_result(Op op) { return op == Op::Fma || (float_form(op) && !is_min(op) && op != Op::FMax); }

}  // namespace

// Arithmetic

Source FloatSelector::arithmetic(Value at) {
  const Inst& inst = survey_[at];
  if (inst.op == Op::FNegate || inst.op == Op::FAbs) return change_sign(inst);
  const uint8_t size = survey_.size_of(at);
  const bool is_double = size == 2;
  if (const std::optional<Source> clamped = is_double ? std::nullopt : clamp(inst)) return *clamped;

  const Source result = writer_.fresh(kVectorBank, size);
  if (const std::optional<MultiplyAdd> sources = as_multiply_add(inst, false)) {
    const Mnemonic of_floats = has_half(*sources) ? v_fma_mix_f32 : v_fma_f32;
    return writer_.vector(is_double ? v_fma_f64 : of_floats, *sources, result);
  }

  const FloatForm* form = float_form(inst.op);
  if (!form) fail("this target does not support Op{}", name_of(inst.op));
  const Mnemonic mnemonic = is_double ? form->of_doubles : form->of_floats;
  if (inst.op == Op::FDiv) return divide(inst, mnemonic, result);
  const auto operand = [&](const Inst& of, size_t index) { return values_.get_float(of.operand(index)); };
  if (inst.operand_count == 1) return writer_.vector(mnemonic, {operand(inst, 0)}, result);

  // A minimum or a maximum can absorb another, unless that one has absorbed something itself.
  for (uint32_t i = 0; i < 2 && !is_double && form->of_three != none; ++i) {
    const Inst* inner = values_.absorbable(inst.operand(i), inst.op);
    if (inner && writer_.made_by(values_.get(inst.operand(i))) == mnemonic)
      return writer_.vector(form->of_three, {operand(*inner, 0), operand(*inner, 1), operand(inst, 1 - i)}, result);
  }
  const Source a = operand(inst, 0);
  const Source b = operand(inst, 1);
  // Doubles have no subtraction.
  return writer_.vector(mnemonic, {a, inst.op == Op::FSub && is_double ? b.negated() : b}, result);
}

/// This is for a negation or an absolute value that no instruction took as a modifier.
Source FloatSelector::change_sign(const Inst& inst) {
  Tuple words = writer_.split(values_.get(inst.operand(0)));
  Source& top = words[words.size() - 1];
  const bool clears = inst.op == Op::FAbs, is_vector = writer_.is_vector(top);
  const std::array sources = {top, Source::constant(clears ? ~kSignBit : kSignBit)};
  top = is_vector ? writer_.vector(clears ? v_and_b32 : v_xor_b32, sources)
                  : writer_.scalar(clears ? s_and_b32 : s_xor_b32, sources);
  return writer_.collect(words, is_vector ? kVectorBank : kScalarBank);
}

Source FloatSelector::divide(const Inst& inst, Mnemonic reciprocal, Source result) {
  const Source a = values_.get_float(inst.operand(0));
  const Source b = values_.get_float(inst.operand(1));
  if (a.is_constant() && a.bits == kOne.bits && a.modifiers == 0) return writer_.vector(reciprocal, {b}, result);
  const Source inverse = writer_.vector(reciprocal, {b}, writer_.fresh(kVectorBank, result.size));
  return writer_.vector(result.size == 1 ? v_mul_f32 : v_mul_f64, {a, inverse}, result);
}

/// Recognizes `min(max(x, low), high)` and `max(min(x, high), low)`, with constant limits. The second gives `high` for
/// a NaN where the hardware gives `low`, so it counts only with the operations that leave NaNs open.
std::optional<Source> FloatSelector::clamp(const Inst& inst) {
  if (!is_min(inst.op) && inst.op != Op::FMax) return std::nullopt;
  const Inst* inner = values_.absorbable(inst.operand(0));
  if (!inner) return std::nullopt;
  const bool is_min_of_max = is_min(inst.op) && is_max(inner->op);
  const bool is_max_of_min = inst.op == Op::FMax && inner->op == Op::FMin;
  if (!is_min_of_max && !is_max_of_min) return std::nullopt;
  const std::optional<uint64_t> low = survey_.constant((is_min_of_max ? *inner : inst).operand(1));
  const std::optional<uint64_t> high = survey_.constant((is_min_of_max ? inst : *inner).operand(1));
  const bool are_in_order = low && high && float_of(*low) <= float_of(*high);
  if (!are_in_order) return std::nullopt;

  const Value x = inner->operand(0);
  const Source source = values_.get_float(x);
  if (*low != 0 || *high != kOne.bits)
    return writer_.vector(v_med3_f32, {source, Source::constant(*low), Source::constant(*high)});
  if (!values_.absorbable(x) || !can_clamp_result(survey_[x].op) || writer_.made_by(source) == v_cndmask_b32)
    return writer_.vector(v_max_f32, {source, source}, Source::absent(), modifier::kClamp);
  writer_.definition_of(source).modifiers |= modifier::kClamp;
  return source;
}

// Multiply-adds

/// Gives the sources of a multiply-add that does the instruction's work, if that saves something: a product, the
/// conversion of a source from a half, or that of the result to one.
std::optional<FloatSelector::MultiplyAdd> FloatSelector::as_multiply_add(const Inst& inst, bool rounds_to_half) {
  const bool takes_halves = survey_.shape(inst).bits == 32;
  const auto operand = [&](const Inst& of, size_t index) { return values_.get_float(of.operand(index), takes_halves); };
  if (inst.op == Op::Fma) return MultiplyAdd{operand(inst, 0), operand(inst, 1), operand(inst, 2)};
  const bool is_sum = inst.op == Op::FAdd || inst.op == Op::FSub;
  if (!is_sum && inst.op != Op::FMul) return std::nullopt;

  if (is_sum && !is_precise(inst)) {
    for (const uint32_t i : {1U, 0U}) {
      const Inst* product = fusable_product(inst.operand(i), rounds_to_half);
      if (!product) continue;
      MultiplyAdd sources = {operand(*product, 0), operand(*product, 1), operand(inst, 1 - i)};
      Source& subtrahend = i == 1 ? sources.front() : sources.back();
      if (inst.op == Op::FSub) subtrahend = subtrahend.negated();
      return sources;
    }
  }
  if (!takes_halves) return std::nullopt;
  const Source a = operand(inst, 0);
  const Source b = operand(inst, 1);
  if (!rounds_to_half && !has_half({a, b})) return std::nullopt;
  if (inst.op == Op::FMul) return MultiplyAdd{a, b, kMinusZero};
  return MultiplyAdd{a, kOne, inst.op == Op::FSub ? b.negated() : b};
}

/// Gives the product that a term of a sum is, if all its users can fuse it. Otherwise null.
const Inst* FloatSelector::fusable_product(Value term, bool rounds_to_half) const {
  if (!values_.is_nearby(term)) return nullptr;
  const Survey::Uses& uses = survey_.uses(term);
  if (uses.count != uses.by_sums || uses.count > kMostFusions) return nullptr;

  const Inst* product = &survey_[term];
  // A product of halves need not be rounded to a half first, if the sum is about to be.
  if (rounds_to_half && product->op == Op::WaveFromHalf) {
    const Inst* rounding = values_.absorbable(product->operand(0), Op::WaveToHalf);
    product = rounding ? values_.absorbable(rounding->operand(0), Op::FMul) : nullptr;
    const auto is_half = [&](Value factor) { return factor.is_global() || survey_[factor].op == Op::WaveFromHalf; };
    if (!product || !std::ranges::all_of(product->operands(), is_half)) return nullptr;
  }
  return product->op == Op::FMul && !is_precise(*product) ? product : nullptr;
}

// Conversions

Source FloatSelector::conversion(Value at) {
  const Inst& inst = survey_[at];
  const Value x = inst.operand(0);
  const Source result = writer_.fresh(kVectorBank, survey_.size_of(at));
  const auto from_float = [&](Mnemonic of_floats, Mnemonic of_doubles) {
    return writer_.vector(survey_.size_of(x) == 2 ? of_doubles : of_floats, {values_.get_float(x)}, result);
  };
  switch (inst.op) {
    case Op::ConvertFToS:
      if (const Inst* floor = values_.absorbable(x, Op::Floor); floor && survey_.size_of(x) == 1)
        return writer_.vector(v_cvt_flr_i32_f32, {values_.get_float(floor->operand(0))}, result);
      return from_float(v_cvt_i32_f32, v_cvt_i32_f64);
    case Op::ConvertFToU: return from_float(v_cvt_u32_f32, v_cvt_u32_f64);
    case Op::FConvert:
      return writer_.vector(result.size == 2 ? v_cvt_f64_f32 : v_cvt_f32_f64, {values_.get_float(x)}, result);
    default: return integer_to_float(inst, result);
  }
}

Source FloatSelector::integer_to_float(const Inst& inst, Source result) {
  const Value x = inst.operand(0);
  const bool is_signed = inst.op == Op::ConvertSToF;
  if (result.size == 2) return writer_.vector(is_signed ? v_cvt_f64_i32 : v_cvt_f64_u32, {values_.get(x)}, result);

  // Each byte of a register has a conversion of its own.
  const auto from_byte = [&](Source word, uint64_t first_bit) {
    return writer_.vector(v_cvt_f32_ubyte0 + static_cast<uint32_t>(first_bit / 8), {word}, result);
  };
  if (const Values::Container* held = values_.container(x); held && survey_.upper_bound(x) == UINT8_MAX)
    return from_byte(held->word, held->first_bit);
  const bool is_masked = survey_[x].op == Op::BitwiseAnd && survey_.constant(survey_[x].operand(1)) == UINT8_MAX;
  const Value unmasked = is_masked ? survey_[x].operand(0) : x;
  if (const Inst& shift = survey_[unmasked]; shift.op == Op::ShiftRightLogical) {
    const uint64_t distance = survey_.constant(shift.operand(1)).value_or(0);
    const bool gives_byte = distance == 24 || (is_masked && (distance == 8 || distance == 16));
    if (gives_byte) return from_byte(values_.get(shift.operand(0)), distance);
  }
  if (is_masked) return from_byte(values_.get(unmasked), 0);
  const Mnemonic mnemonic = is_signed ? v_cvt_f32_i32 : v_cvt_f32_u32;
  if (const std::optional<Source> converted = with_subword_sources(mnemonic, {x}, survey_, writer_, values_))
    return *converted;
  return writer_.vector(mnemonic, {values_.get(x)}, result);
}

Source FloatSelector::from_half(Value word) {
  const Source result = writer_.fresh(kVectorBank);
  Source half = values_.get_half(word);
  if (half.is_constant()) half = writer_.to_vector(half);
  if ((half.modifiers & modifier::kHigh) == 0) return writer_.vector(v_cvt_f32_f16, {half}, result);
  half.modifiers |= modifier::kHalf;
  return writer_.vector(v_fma_mix_f32, {half, kOne, kMinusZero}, result);
}

/// Gives a register with the nearest half in its low bits.
Source FloatSelector::round_to_half(Value x) {
  if (const Inst* definition = values_.absorbable(x)) {
    if (const std::optional<Source> extreme = extreme_of_halves(*definition)) return *extreme;
    if (const std::optional<MultiplyAdd> sources = as_multiply_add(*definition, true))
      return writer_.vector(v_fma_mixlo_f16, *sources);
  }
  return writer_.vector(v_cvt_f16_f32, {values_.get_float(x)});
}

/// The packed instructions can read either half of a register, and negate it.
std::optional<Source> FloatSelector::extreme_of_halves(const Inst& inst) {
  if (!is_min(inst.op) && !is_max(inst.op)) return std::nullopt;
  std::array<Source, 2> sources;
  for (size_t i = 0; i < sources.size(); ++i) {
    Source& source = sources[i] = values_.get_float(inst.operand(i), true);
    if ((source.modifiers & ~(modifier::kNegate | modifier::kHigh)) != modifier::kHalf) return std::nullopt;
  }
  return writer_.vector(is_min(inst.op) ? v_pk_min_f16 : v_pk_max_f16, sources);
}

Source FloatSelector::to_half(Value at) {
  const Inst& inst = survey_[at];
  const Value x = inst.operand(0);
  const auto rounding = spv::FPRoundingMode(inst.literal(0));
  if (rounding == spv::FPRoundingMode::RTZ) return writer_.vector(v_cvt_pkrtz_f16_f32, {values_.get_float(x), kZero});
  if (rounding != spv::FPRoundingMode::RTE) fail("this target rounds to halves only to the nearest or toward zero");

  const Source word = round_to_half(x);
  // The high half may hold anything. Most users take the container, and then the mask is swept away.
  values_.set_container(at, {.word = word});
  return writer_.vector(v_and_b32, {word, Source::constant(UINT16_MAX)});
}

}  // namespace tepui::rdna::selection
