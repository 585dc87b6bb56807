// Arithmetic on words, on the scalar unit or the vector one.
#include <algorithm>
#include <bit>

#include "targets/rdna/selector.hpp"

namespace tepui::rdna {
namespace {

using ir::Op;
using enum Mnemonic;

struct IntegerForm {
  Op op;
  Mnemonic scalar, vector;
  bool is_reversed = false;  ///< The vector form takes its sources the other way round.
};
constexpr IntegerForm kIntegerForms[] = {{Op::IAdd, s_add_u32, v_add_nc_u32},
                                         {Op::ISub, s_sub_u32, v_sub_nc_u32},
                                         {Op::IMul, s_mul_i32, v_mul_lo_u32},
                                         {Op::WaveMultiplyHigh, s_mul_hi_u32, v_mul_hi_u32},
                                         {Op::BitwiseAnd, s_and_b32, v_and_b32},
                                         {Op::BitwiseOr, s_or_b32, v_or_b32},
                                         {Op::BitwiseXor, s_xor_b32, v_xor_b32},
                                         {Op::Not, s_not_b32, v_not_b32},
                                         {Op::ShiftLeftLogical, s_lshl_b32, v_lshlrev_b32, true},
                                         {Op::ShiftRightLogical, s_lshr_b32, v_lshrrev_b32, true},
                                         {Op::ShiftRightArithmetic, s_ashr_i32, v_ashrrev_i32, true},
                                         {Op::SMin, s_min_i32, v_min_i32},
                                         {Op::UMin, s_min_u32, v_min_u32},
                                         {Op::SMax, s_max_i32, v_max_i32},
                                         {Op::UMax, s_max_u32, v_max_u32},
                                         {Op::BitReverse, s_brev_b32, v_bfrev_b32},
                                         {Op::FindILsb, s_ff1_i32_b32, v_ffbl_b32},
                                         {Op::WaveTrailingZeros, s_ff1_i32_b32, v_ffbl_b32},
                                         {Op::WaveLeadingZeros, s_flbit_i32_b32, v_ffbh_u32},
                                         {Op::BitCount, s_bcnt1_i32_b32, v_bcnt_u32_b32},
                                         {Op::SNegate, s_sub_u32, v_sub_nc_u32},
                                         {Op::SAbs, s_abs_i32, v_max_i32}};

/// outer(inner(a, b), c), where outer is commutative.
struct Nested {
  Op outer, inner;
  Mnemonic mnemonic;
};
constexpr Nested kNested[] = {{Op::IAdd, Op::IAdd, v_add3_u32},
                              {Op::IAdd, Op::BitwiseXor, v_xad_u32},
                              {Op::BitwiseOr, Op::BitwiseAnd, v_and_or_b32},
                              {Op::BitwiseOr, Op::BitwiseOr, v_or3_b32},
                              {Op::BitwiseXor, Op::BitwiseXor, v_xor3_b32},
                              {Op::SMin, Op::SMin, v_min3_i32},
                              {Op::UMin, Op::UMin, v_min3_u32},
                              {Op::SMax, Op::SMax, v_max3_i32},
                              {Op::UMax, Op::UMax, v_max3_u32}};

constexpr uint32_t kLargest24Bits = (1U << 24) - 1;

const IntegerForm& plain_form(Op op) {
  const IntegerForm* found = std::ranges::find(kIntegerForms, op, &IntegerForm::op);
  if (found == std::end(kIntegerForms)) fail("this target does not support Op{}", name_of(op));
  return *found;
}

}  // namespace

Source Selector::integer(Value at) {
  const Inst& inst = code_[at];
  if (inst.op == Op::WaveDot4) return dot_product(inst, Source());
  if (const std::optional<Source> packed = pack_halves(inst)) return *packed;
  const bool is_scalar = prefers_scalar_unit(inst);
  if (const std::optional<Source> field = bit_field(inst, is_scalar)) return *field;
  const Source result = is_scalar ? scalar_integer(inst) : vector_integer(inst);
  if (inst.op != Op::WaveLeadingZeros) return result;
  return is_scalar ? scalar(s_min_u32, {result, Source::constant(32)})
                   : vector(v_min_u32, {result, Source::constant(32)});
}

/// A shift to the left, or a product with a power of two: what is shifted, and how far.
std::optional<std::pair<ir::Value, Source>> Selector::as_shift(const Inst* inst) {
  if (inst && inst->op == Op::ShiftLeftLogical) return std::pair(inst->operand(0), get(inst->operand(1)));
  const uint64_t factor = inst && inst->op == Op::IMul ? constant(inst->operand(1)).value_or(0) : 0;
  if (!std::has_single_bit(factor)) return std::nullopt;
  return std::pair(inst->operand(0), Source::constant(static_cast<uint64_t>(std::countr_zero(factor))));
}

/// A mask of low bits after a shift to the right, or a shift to the right after one to the left.
std::optional<Source> Selector::bit_field(const Inst& inst, bool is_scalar) {
  const bool is_signed = inst.op == Op::ShiftRightArithmetic;
  if (inst.op != Op::BitwiseAnd && inst.op != Op::ShiftRightLogical && !is_signed) return std::nullopt;
  const Inst& shift = definition(inst.operand(0));
  const std::optional<uint64_t> outer = constant(inst.operand(1));
  if (!outer || !range_.contains(inst.operand(0))) return std::nullopt;
  Source first;
  uint64_t count = 0;
  if (inst.op == Op::BitwiseAnd) {
    if (shift.op != Op::ShiftRightLogical || !std::has_single_bit(*outer + 1)) return std::nullopt;
    first = get(shift.operand(1));
    count = static_cast<uint64_t>(std::countr_one(*outer));
  } else {
    const uint64_t left = shift.op == Op::ShiftLeftLogical ? constant(shift.operand(1)).value_or(32) : 32;
    if (left > *outer || *outer >= 32) return std::nullopt;
    first = Source::constant(*outer - left);
    count = 32 - *outer;
  }
  if (count >= 32 || (is_scalar && (!first.is_constant() || first.bits >= 32))) return std::nullopt;
  Value whole = shift.operand(0);
  // A sign extension does not care what was above.
  if (const Inst& masked = definition(whole);
      masked.op == Op::BitwiseAnd && first.is_constant() && first.bits + count < 32 &&
      constant(masked.operand(1)) == (uint64_t{1} << (first.bits + count)) - 1 &&
      is_uniform(masked.operand(0)) == is_uniform(whole))
    whole = masked.operand(0);
  if (const Inst& moved = definition(whole);
      moved.op == Op::ShiftRightLogical && first.is_constant() && is_uniform(moved.operand(0)) == is_uniform(whole)) {
    const uint64_t more = constant(moved.operand(1)).value_or(32);
    if (first.bits + more + count <= 32) whole = moved.operand(0), first.bits += more;
  }
  if (is_scalar && is_uniform(whole))
    return scalar(is_signed ? s_bfe_i32 : s_bfe_u32, {get(whole), Source::constant(count << 16 | first.bits)});
  return vector(is_signed ? v_bfe_i32 : v_bfe_u32, {get(whole), first, Source::constant(count)});
}

Source Selector::scalar_integer(const Inst& inst) {
  for (uint32_t i = 0; inst.op == Op::IAdd && i < 2; ++i) {
    const Inst* inner = sole(inst.operand(i), definition(inst.operand(i)).op);
    const auto shift = as_shift(inner);
    if (shift && shift->second.is_constant() && shift->second.bits - 1 < 4 && prefers_scalar_unit(*inner))
      return scalar(s_lshl1_add_u32 + static_cast<uint32_t>(shift->second.bits - 1),
                    {get(shift->first), get(inst.operand(1 - i))});
  }
  if (const auto shift = as_shift(&inst)) return scalar(s_lshl_b32, {get(shift->first), shift->second});
  const Source a = get(inst.operand(0));
  const Mnemonic mnemonic = plain_form(inst.op).scalar;
  if (inst.op == Op::SNegate) return scalar(mnemonic, {Source(), a});
  return inst.operand_count == 1 ? scalar(mnemonic + (a.size - 1U), {a}) : scalar(mnemonic, {a, get(inst.operand(1))});
}

/// The hardware has no product of signed with unsigned bytes, so that is put together from two.
Source Selector::dot_product(const Inst& inst, Source addend) {
  constexpr uint16_t kUnselected = 7 * modifier::kHalf;
  const Source a = get(inst.operand(0)), b = get(inst.operand(1));
  if (inst.literal(0) == inst.literal(1))
    return vector(inst.literal(0) ? v_dot4_i32_i8 : v_dot4_u32_u8, {a, b, addend}, Source::absent(), kUnselected);
  const Source signs = vector(v_and_b32, {inst.literal(0) ? a : b, Source::constant(0x80808080)});
  const Source excess =
      vector(v_dot4_u32_u8, {signs, inst.literal(0) ? b : a, Source()}, Source::absent(), kUnselected);
  const Source sum = vector(v_dot4_u32_u8, {a, b, addend}, Source::absent(), kUnselected);
  return vector(v_sub_nc_u32, {sum, vector(v_lshlrev_b32, {Source::constant(1), excess})});
}

std::optional<Source> Selector::three_operand_form(const Inst& inst) {
  const bool adds = inst.op == Op::IAdd;
  std::pair<Mnemonic, uint32_t> last_resort = {none, 0};
  for (uint32_t i = inst.operand_count; i-- > (is(inst.op, ir::Trait::Commutative) ? 0 : 1);) {
    const Value operand = inst.operand(i);
    const Inst* inner = sole(operand, definition(operand).op);
    if (!inner || (is_uniform(operand) && inner->op != Op::WaveDot4)) continue;
    const auto other = [&] { return get(inst.operand(1 - i)); };
    const auto nested = [&](Mnemonic mnemonic) {
      return vector(mnemonic, {get(inner->operand(0)), get(inner->operand(1)), other()});
    };
    if ((adds || inst.op == Op::ISub) && inner->op == Op::Select && constant(inner->operand(1)) == 1 &&
        constant(inner->operand(2)) == 0) {
      const Source first = other();
      return vector(adds ? v_add_co_ci_u32 : v_sub_co_ci_u32, {first, Source(), passing_mask(inner->operand(0))});
    }
    if (const auto shift = adds || inst.op == Op::BitwiseOr ? as_shift(inner) : std::nullopt)
      return vector(adds ? v_lshl_add_u32 : v_lshl_or_b32, {get(shift->first), shift->second, other()});
    if (adds && inner->op == Op::IMul && has_narrow_factors(*inner)) return nested(v_mad_u32_u24);
    if (adds && inner->op == Op::WaveDot4) return dot_product(*inner, other());
    if (adds && inner->op == Op::BitCount) return vector(v_bcnt_u32_b32, {get(inner->operand(0)), other()});
    for (const Nested& form : kNested) {
      // Not if the inner one has itself absorbed something.
      if (form.outer == inst.op && form.inner == inner->op && made_by(get(operand)) == plain_form(form.inner).vector)
        last_resort = {form.mnemonic, i};
    }
  }
  if (const auto [mnemonic, index] = last_resort; mnemonic != none) {
    const Inst& inner = code_[inst.operand(index)];
    return vector(mnemonic, {get(inner.operand(0)), get(inner.operand(1)), get(inst.operand(1 - index))});
  }
  return std::nullopt;
}

bool Selector::has_narrow_factors(const Inst& product) {
  return bounds_.of(product.operand(0)) <= kLargest24Bits && bounds_.of(product.operand(1)) <= kLargest24Bits;
}

Source Selector::vector_integer(const Inst& inst) {
  if (const auto shift = as_shift(&inst)) {
    if (const Inst* sum = sole(shift->first, Op::IAdd))
      return vector(v_add_lshl_u32, {get(sum->operand(0)), get(sum->operand(1)), shift->second});
    return vector(v_lshlrev_b32, {shift->second, get(shift->first)});
  }
  if (const std::optional<Source> result = three_operand_form(inst)) return *result;
  const IntegerForm& form = plain_form(inst.op);
  const Source a = get(inst.operand(0));
  switch (inst.op) {
    case Op::SNegate: return vector(form.vector, {Source(), a});
    case Op::SAbs: return vector(form.vector, {a, vector(v_sub_nc_u32, {Source(), a})});
    case Op::BitCount: return vector(form.vector, {a, Source()});
    default: break;
  }
  if (inst.operand_count == 1) return vector(form.vector, {a});
  const Source b = get(inst.operand(1));
  if (inst.op == Op::IMul) {
    if (has_narrow_factors(inst)) return vector(v_mul_u32_u24, {a, b});
    // A full multiplication takes four times as long.
    if (b.is_constant() && std::has_single_bit(b.bits - 1))
      return vector(v_lshl_add_u32, {a, Source::constant(static_cast<uint64_t>(std::countr_zero(b.bits - 1))), a});
  }
  return form.is_reversed ? vector(form.vector, {b, a}) : vector(form.vector, {a, b});
}

}  // namespace tepui::rdna
