// Arithmetic on floats and doubles, and conversions. Halves go through the mixed-precision multiply-add, which reads
// them from either half of a register and can round its result to one.
#include <algorithm>
#include <bit>

#include "targets/rdna/selector.hpp"

namespace tepui::rdna {
namespace {

using ir::Op;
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

constexpr uint32_t kSign = 0x80000000, kOne = 0x3f800000;
/// A product with more uses is computed once.
constexpr uint32_t kMostFusions = 4;

bool is_min(Op op) { return op == Op::FMin || op == Op::NMin; }
bool is_max(Op op) { return op == Op::FMax || op == Op::NMax; }
bool is_precise(const ir::Inst& inst) { return has(inst.flags, ir::Flags::NoContraction); }
bool has_half(List<Source> sources) {
  return std::ranges::any_of(sources, [](const Source& source) { return source.modifiers & modifier::kHalf; });
}

}  // namespace

/// A register with a word's low 16 bits in one of its halves.
Source Selector::half(Value word) {
  word = strip(word);
  if (word.is_local() && facts(word).container.size != 0 && facts(word).first_bit % 16 == 0 &&
      bounds_.of(word) == 0xffff) {
    Source source = facts(word).container;
    source.modifiers = facts(word).first_bit ? modifier::kHigh : 0;
    return source;
  }
  const Inst& inst = definition(word);
  const bool is_low = inst.op == Op::BitwiseAnd && constant(inst.operand(1)) == 0xffff;
  const bool is_high = inst.op == Op::ShiftRightLogical && constant(inst.operand(1)) == 16;
  Source source = get(is_low || is_high ? inst.operand(0) : word);
  source.modifiers = is_high ? modifier::kHigh : 0;
  return source;
}

Source Selector::real(Value value, bool may_be_half) {
  value = strip(value);
  const Inst& inst = definition(value);
  if (value.is_global() || !facts(value).deferred) return get(value);
  if (inst.op == Op::FNegate) return real(inst.operand(0), may_be_half).negated();
  if (inst.op != Op::FAbs && (inst.op != Op::WaveFromHalf || !may_be_half)) return get(value);
  Source source = inst.op == Op::FAbs ? real(inst.operand(0), may_be_half) : half(inst.operand(0));
  if (inst.op == Op::WaveFromHalf && source.is_constant()) return get(value);
  source.modifiers = inst.op == Op::FAbs ? (source.modifiers & ~modifier::kNegate) | modifier::kAbsolute
                                         : source.modifiers | modifier::kHalf;
  return source;
}

/// The sources of a multiply-add that does the instruction's work, if that saves something or `always`.
std::optional<std::array<Source, 3>> Selector::as_fused(const Inst& inst, bool always) {
  const bool mixes = module_.shape(inst.type).bits == 32;
  const auto at = [&](const Inst& of, size_t index) { return real(of.operand(index), mixes); };
  if (inst.op == Op::Fma) return {{at(inst, 0), at(inst, 1), at(inst, 2)}};
  if (inst.op != Op::FAdd && inst.op != Op::FSub && inst.op != Op::FMul) return std::nullopt;

  for (uint32_t i = 2; i-- > 0 && inst.op != Op::FMul && !is_precise(inst);) {
    Value term = inst.operand(i);
    const auto feeds_only_sums = [&] {
      return range_.contains(term) && facts(term).uses == facts(term).uses_by_sums && facts(term).uses <= kMostFusions;
    };
    if (!feeds_only_sums()) continue;
    // A product of halves that is about to be rounded again need not be rounded first.
    if (const Inst* rounding =
            always && code_[term].op == Op::WaveFromHalf ? sole(code_[term].operand(0), Op::WaveToHalf) : nullptr) {
      const Inst* product = sole(rounding->operand(0), Op::FMul);
      const auto is_half = [&](Value factor) { return factor.is_global() || code_[factor].op == Op::WaveFromHalf; };
      if (product && std::ranges::all_of(product->operands(), is_half)) term = rounding->operand(0);
    }
    const Inst& product = code_[term];
    if (product.op != Op::FMul || is_precise(product)) continue;
    std::array sources = {at(product, 0), at(product, 1), at(inst, 1 - i)};
    if (inst.op == Op::FSub) sources[i == 1 ? 0 : 2] = sources[i == 1 ? 0 : 2].negated();
    return sources;
  }
  if (!mixes) return std::nullopt;
  const Source a = at(inst, 0), b = at(inst, 1);
  if (!always && !has_half({a, b})) return std::nullopt;
  if (inst.op == Op::FMul) return {{a, b, Source().negated()}};
  return {{a, Source::constant(kOne), inst.op == Op::FSub ? b.negated() : b}};
}

/// A minimum and a maximum with constants.
std::optional<Source> Selector::clamped(const Inst& inst) {
  const bool starts_with_max = is_min(inst.op);
  if (!starts_with_max && inst.op != Op::FMax) return std::nullopt;
  const Inst* inner = sole(inst.operand(0), definition(inst.operand(0)).op);
  if (!inner || (starts_with_max ? !is_max(inner->op) : inner->op != Op::FMin)) return std::nullopt;
  const auto low = constant((starts_with_max ? *inner : inst).operand(1)),
             high = constant((starts_with_max ? inst : *inner).operand(1));
  if (!low || !high || !(std::bit_cast<float>(uint32_t(*low)) <= std::bit_cast<float>(uint32_t(*high))))
    return std::nullopt;

  const Value x = inner->operand(0);
  const Source source = real(x);
  if (*low != 0 || *high != kOne) return vector(v_med3_f32, {source, Source::constant(*low), Source::constant(*high)});
  const Op op = definition(x).op;
  const bool is_arithmetic = op == Op::Fma || std::ranges::count(kFloatForms, op, &FloatForm::op) != 0;
  if (!is_arithmetic || !sole(x, op) || op == Op::FMin || op == Op::NMin || op == Op::FMax)
    return vector(v_max_f32, {source, source}, Source::absent(), modifier::kClamp);
  function_.instructions[producers_[source.value]].modifiers |= modifier::kClamp;
  return source;
}

Source Selector::floating(Value at) {
  const Inst& inst = code_[at];
  const uint8_t size = size_of(at);
  if (inst.op == Op::FNegate || inst.op == Op::FAbs) {
    FixedVector<Source, 16> words = split(get(inst.operand(0)));
    const std::array sources = {words[size - 1U], Source::constant(inst.op == Op::FAbs ? ~kSign : kSign)};
    words[size - 1U] = is_vector(sources[0]) ? vector(inst.op == Op::FAbs ? v_and_b32 : v_xor_b32, sources)
                                             : scalar(inst.op == Op::FAbs ? s_and_b32 : s_xor_b32, sources);
    return collect(words, is_vector(sources[0]) ? kVectorBank : kScalarBank);
  }
  if (const std::optional<Source> result = size == 1 ? clamped(inst) : std::nullopt) return *result;
  const Source result = fresh(kVectorBank, size);
  if (const auto fused = as_fused(inst, false))
    return vector(size == 2 ? v_fma_f64 : has_half(*fused) ? v_fma_mix_f32 : v_fma_f32, *fused, result);

  const FloatForm* form = std::ranges::find(kFloatForms, inst.op, &FloatForm::op);
  if (form == std::end(kFloatForms)) fail("this target does not support Op{}", name_of(inst.op));
  const Mnemonic mnemonic = size == 1 ? form->of_floats : form->of_doubles;
  for (uint32_t i = 0; i < 2 && size == 1 && form->of_three != none; ++i)
    if (const Inst* inner = sole(inst.operand(i), inst.op); inner && made_by(get(inst.operand(i))) == mnemonic)
      return vector(form->of_three, {real(inner->operand(0)), real(inner->operand(1)), real(inst.operand(1 - i))},
                    result);
  const Source a = real(inst.operand(0));
  if (inst.operand_count == 1) return vector(mnemonic, {a}, result);
  const Source b = real(inst.operand(1));
  if (inst.op != Op::FDiv) return vector(mnemonic, {a, inst.op == Op::FSub && size == 2 ? b.negated() : b}, result);
  if (a.is_constant() && a.bits == kOne && a.modifiers == 0) return vector(mnemonic, {b}, result);
  return vector(size == 1 ? v_mul_f32 : v_mul_f64, {a, vector(mnemonic, {b}, fresh(kVectorBank, size))}, result);
}

Source Selector::convert(Value at) {
  const Inst& inst = code_[at];
  const Value x = inst.operand(0);
  const Source result = fresh(kVectorBank, size_of(at));
  const bool is_wide = result.size == 2 || size_of(x) == 2;
  switch (inst.op) {
    case Op::ConvertFToS: return vector(is_wide ? v_cvt_i32_f64 : v_cvt_i32_f32, {real(x)}, result);
    case Op::ConvertFToU: return vector(is_wide ? v_cvt_u32_f64 : v_cvt_u32_f32, {real(x)}, result);
    case Op::FConvert: return vector(result.size == 2 ? v_cvt_f64_f32 : v_cvt_f32_f64, {real(x)}, result);
    case Op::WaveFromHalf: {
      Source source = half(x);
      if (source.is_constant()) source = to_vector(source);
      if (source.modifiers == 0) return vector(v_cvt_f32_f16, {source}, result);
      source.modifiers |= modifier::kHalf;
      return vector(v_fma_mix_f32, {source, Source::constant(kOne), Source().negated()}, result);
    }
    default: break;
  }
  const bool is_signed = inst.op == Op::ConvertSToF;
  if (is_wide) return vector(is_signed ? v_cvt_f64_i32 : v_cvt_f64_u32, {get(x)}, result);
  if (x.is_local() && facts(x).container.size != 0 && bounds_.of(x) == 0xff)
    return vector(v_cvt_f32_ubyte0 + facts(x).first_bit / 8U, {facts(x).container}, result);
  const bool is_masked = definition(x).op == Op::BitwiseAnd && constant(code_[x].operand(1)) == 0xff;
  const Value shifted = is_masked ? code_[x].operand(0) : x;
  const uint64_t shift =
      definition(shifted).op == Op::ShiftRightLogical ? constant(code_[shifted].operand(1)).value_or(1) : 1;
  if (shift == 24 || (is_masked && (shift == 8 || shift == 16)))
    return vector(v_cvt_f32_ubyte0 + static_cast<uint32_t>(shift / 8), {get(code_[shifted].operand(0))}, result);
  return vector(is_masked ? v_cvt_f32_ubyte0 : is_signed ? v_cvt_f32_i32 : v_cvt_f32_u32, {get(shifted)}, result);
}

/// The instructions that make a half leave the rest of the register as it was.
Source Selector::to_half(Value at) {
  const Inst& inst = code_[at];
  const Value x = inst.operand(0);
  const auto rounding = spv::FPRoundingMode(inst.literal(0));
  if (rounding == spv::FPRoundingMode::RTZ) return vector(v_cvt_pkrtz_f16_f32, {real(x), Source()});
  if (rounding != spv::FPRoundingMode::RTE) fail("this target rounds to halves only to the nearest or toward zero");
  const Inst* arithmetic = sole(x, definition(x).op);
  const auto fused = arithmetic ? as_fused(*arithmetic, true) : std::nullopt;
  facts(at).container = fused ? vector(v_fma_mixlo_f16, *fused) : vector(v_cvt_f16_f32, {real(x)});
  return vector(v_and_b32, {facts(at).container, Source::constant(0xffff)});
}

/// low | high << 16, of two halves that have just been made or were loaded together.
std::optional<Source> Selector::pack_halves(const Inst& inst) {
  for (uint32_t i = 0; i < 2 && inst.op == Op::BitwiseOr; ++i) {
    const Value low = inst.operand(i);
    const Inst& shift = definition(inst.operand(1 - i));
    if (shift.op != Op::ShiftLeftLogical || constant(shift.operand(1)) != 16 || bounds_.of(low) > 0xffff) continue;
    const Value high = shift.operand(0);
    if (!low.is_local() || !high.is_local() || facts(low).container.size == 0 || facts(high).container.size == 0)
      continue;
    const Source first = half(low), second = half(high);
    if (first.value == second.value && first.modifiers == 0 && second.modifiers != 0) return first;
    if (code_[low].op == Op::WaveToHalf && code_[high].op == Op::WaveToHalf)
      return vector(v_pack_b32_f16, {first, second});
  }
  return std::nullopt;
}

}  // namespace tepui::rdna
