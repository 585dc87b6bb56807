#include "targets/rdna/selection/integers.hpp"

#include <algorithm>
#include <bit>

#include "targets/rdna/selection/subwords.hpp"

namespace tepui::rdna::selection {
namespace {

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

/// An instruction that computes outer(inner(a, b), c), where `outer` is commutative.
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

struct SignedLoad {
  Mnemonic with_zeros, with_sign;
  uint64_t extended_bits;
};
constexpr SignedLoad kSignedLoads[] = {{buffer_load_ubyte, buffer_load_sbyte, 24},
                                       {buffer_load_ushort, buffer_load_sshort, 16},
                                       {global_load_ubyte, global_load_sbyte, 24},
                                       {global_load_ushort, global_load_sshort, 16}};

constexpr uint32_t kLargest24Bits = (1U << 24) - 1;
/// s_lshl1_add_u32 is followed by the forms that shift further, up to this distance.
constexpr uint64_t kLongestShiftBeforeAdd = 4;
constexpr size_t kMostUniformFactors = 4;

const IntegerForm& plain_form(Op op) {
  const IntegerForm* found = std::ranges::find(kIntegerForms, op, &IntegerForm::op);
  if (found == std::end(kIntegerForms)) fail("this target does not support Op{}", name_of(op));
  return *found;
}

}  // namespace

Source IntegerSelector::arithmetic(const Inst& inst) {
  if (inst.op == Op::WaveDot4) return dot_product(inst, kZero);
  if (const std::optional<Source> packed = pack_halves(inst)) return *packed;
  if (const std::optional<Source> extended = extend_sign_by_load(inst)) return *extended;
  const bool is_scalar = values_.prefers_scalar_unit(inst);
  if (const std::optional<Source> field = extract_bit_field(inst, is_scalar)) return *field;
  const Source result = is_scalar ? on_scalar_unit(inst) : on_vector_unit(inst);
  if (inst.op != Op::WaveLeadingZeros) return result;
  // The hardware counts -1 leading zeros in zero.
  const std::array limited = {result, Source::constant(32)};
  return is_scalar ? writer_.scalar(s_min_u32, limited) : writer_.vector(v_min_u32, limited);
}

/// Recognizes `low | high << 16`, of two halves that have just been made or were loaded together.
std::optional<Source> IntegerSelector::pack_halves(const Inst& inst) {
  if (inst.op != Op::BitwiseOr) return std::nullopt;
  for (uint32_t i = 0; i < 2; ++i) {
    const Value low = inst.operand(i);
    const Inst& shift = survey_[inst.operand(1 - i)];
    if (shift.op != Op::ShiftLeftLogical || survey_.constant(shift.operand(1)) != 16) continue;
    const Value high = shift.operand(0);
    if (survey_.upper_bound(low) > UINT16_MAX || !values_.container(low) || !values_.container(high)) continue;

    const Source first = values_.get_half(low);
    const Source second = values_.get_half(high);
    const bool are_in_place = first.value == second.value && first.modifiers == 0 && second.modifiers != 0;
    if (are_in_place) return first;
    if (survey_[low].op == Op::WaveToHalf && survey_[high].op == Op::WaveToHalf)
      return writer_.vector(v_pack_b32_f16, {first, second});
  }
  return std::nullopt;
}

/// Recognizes `(x << n) >> n` where x has just been loaded, and has the load extend the sign instead.
std::optional<Source> IntegerSelector::extend_sign_by_load(const Inst& inst) {
  if (inst.op != Op::ShiftRightArithmetic) return std::nullopt;
  const Inst* shift = values_.absorbable(inst.operand(0), Op::ShiftLeftLogical);
  if (!shift || shift->operand(1) != inst.operand(1)) return std::nullopt;
  const Value loaded = shift->operand(0);
  if (!values_.absorbable(loaded) || !is_access(survey_[loaded].op) || values_.container(loaded)) return std::nullopt;
  const Source word = values_.get(loaded);
  const SignedLoad* form = std::ranges::find(kSignedLoads, writer_.made_by(word), &SignedLoad::with_zeros);
  if (form == std::end(kSignedLoads) || survey_.constant(inst.operand(1)) != form->extended_bits) return std::nullopt;
  writer_.definition_of(word).opcode = opcode_of(form->with_sign);
  return word;
}

// Shifts and bit fields

/// The hardware reads only five bits of a distance, so it needs no mask that keeps those.
Source IntegerSelector::shift_distance(Value distance) {
  constexpr uint64_t kUsedBits = 31;
  const Inst& inst = survey_[distance];
  const bool is_masked = inst.op == Op::BitwiseAnd && (~survey_.constant(inst.operand(1)).value_or(0) & kUsedBits) == 0;
  return values_.get(is_masked && values_.absorbable(distance) ? inst.operand(0) : distance);
}

/// A product with a power of two counts as a shift.
std::optional<IntegerSelector::LeftShift> IntegerSelector::as_left_shift(const Inst& inst) {
  if (inst.op == Op::ShiftLeftLogical)
    return LeftShift{.shifted = inst.operand(0), .distance = shift_distance(inst.operand(1))};
  if (inst.op != Op::IMul) return std::nullopt;
  const uint64_t factor = survey_.constant(inst.operand(1)).value_or(0);
  if (!std::has_single_bit(factor)) return std::nullopt;
  return LeftShift{.shifted = inst.operand(0), .distance = Source::constant(std::countr_zero(factor))};
}

/// Recognizes `(x >> n) & low_bits`, `(x & bits) >> n` and `(x << left) >> right`.
std::optional<IntegerSelector::BitField> IntegerSelector::as_bit_field(const Inst& inst) {
  const bool shifts_right = inst.op == Op::ShiftRightLogical || inst.op == Op::ShiftRightArithmetic;
  if (inst.op != Op::BitwiseAnd && !shifts_right) return std::nullopt;
  const std::optional<uint64_t> constant = survey_.constant(inst.operand(1));
  if (!constant || !values_.is_nearby(inst.operand(0))) return std::nullopt;
  const Inst& inner = survey_[inst.operand(0)];

  if (inst.op == Op::BitwiseAnd) {
    const uint64_t mask = *constant;
    // The mask may drop all the copies of the sign that a shift brings in.
    const bool drops_signs = inner.op == Op::ShiftRightArithmetic &&
                             survey_.constant(inner.operand(1)).value_or(32) + std::countr_one(mask) <= 32;
    if ((inner.op != Op::ShiftRightLogical && !drops_signs) || !std::has_single_bit(mask + 1)) return std::nullopt;
    return BitField{.whole = inner.operand(0),
                    .first_bit = values_.get(inner.operand(1)),
                    .width = static_cast<uint64_t>(std::countr_one(mask))};
  }
  if (inst.op == Op::ShiftRightLogical && inner.op == Op::BitwiseAnd && *constant < 32) {
    const uint64_t kept = survey_.constant(inner.operand(1)).value_or(0) >> *constant;
    if (kept == 0 || !std::has_single_bit(kept + 1)) return std::nullopt;
    return BitField{.whole = inner.operand(0),
                    .first_bit = Source::constant(*constant),
                    .width = static_cast<uint64_t>(std::countr_one(kept))};
  }
  if (inner.op != Op::ShiftLeftLogical) return std::nullopt;
  const std::optional<uint64_t> left = survey_.constant(inner.operand(1));
  const uint64_t right = *constant;
  if (!left || *left > right || right >= 32) return std::nullopt;
  return BitField{.whole = inner.operand(0), .first_bit = Source::constant(right - *left), .width = 32 - right};
}

/// A field of `(x >> n) & low_bits` is a field of x, if the mask keeps just the bits up to the field's end. This is
/// how the sign extension of a byte within a word looks.
IntegerSelector::BitField IntegerSelector::look_through_mask_and_shift(BitField field) const {
  if (!field.first_bit.is_constant()) return field;
  const uint64_t end = field.first_bit.bits + field.width;
  // The field must stay on the unit that was chosen for it.
  const auto is_defined_by = [&](Op op) {
    const Inst& inst = survey_[field.whole];
    return inst.op == op && survey_.is_uniform(inst.operand(0)) == survey_.is_uniform(field.whole);
  };
  if (is_defined_by(Op::BitwiseAnd) && end < 32) {
    const Inst& masked = survey_[field.whole];
    if (survey_.constant(masked.operand(1)) == (uint64_t{1} << end) - 1) field.whole = masked.operand(0);
  }
  if (is_defined_by(Op::ShiftRightLogical)) {
    const Inst& shift = survey_[field.whole];
    const uint64_t distance = survey_.constant(shift.operand(1)).value_or(32);
    if (end + distance <= 32) {
      field.whole = shift.operand(0);
      field.first_bit.bits += distance;
    }
  }
  return field;
}

std::optional<Source> IntegerSelector::extract_bit_field(const Inst& inst, bool is_scalar) {
  const std::optional<BitField> found = as_bit_field(inst);
  if (!found || found->width >= 32) return std::nullopt;
  if (is_scalar && !(found->first_bit.is_constant() && found->first_bit.bits < 32)) return std::nullopt;

  const auto [whole, first_bit, width] = look_through_mask_and_shift(*found);
  const bool is_signed = inst.op == Op::ShiftRightArithmetic;
  const Source source = values_.get(whole);
  if (is_scalar && survey_.is_uniform(whole))
    return writer_.scalar(is_signed ? s_bfe_i32 : s_bfe_u32, {source, scalar_bit_field(first_bit.bits, width)});
  return writer_.vector(is_signed ? v_bfe_i32 : v_bfe_u32, {source, first_bit, Source::constant(width)});
}

Source IntegerSelector::second_source(const Inst& inst) {
  const bool shifts = inst.op == Op::ShiftRightLogical || inst.op == Op::ShiftRightArithmetic;
  return shifts ? shift_distance(inst.operand(1)) : values_.get(inst.operand(1));
}

// The scalar unit

Source IntegerSelector::on_scalar_unit(const Inst& inst) {
  for (uint32_t i = 0; inst.op == Op::IAdd && i < 2; ++i) {
    const Inst* inner = values_.absorbable(inst.operand(i));
    if (inner && is_carry(*inner) && booleans_.is_scalar_comparison(inner->operand(0))) {
      const auto [a, b] = terms_for_carry(inst.operand(1 - i));
      return booleans_.scalar_sum_with_carry(a, b, inner->operand(0));
    }
    const std::optional<LeftShift> shift = inner ? as_left_shift(*inner) : std::nullopt;
    if (!shift || !shift->distance.is_constant()) continue;
    const uint64_t distance = shift->distance.bits;
    if (distance == 0 || distance > kLongestShiftBeforeAdd || !values_.prefers_scalar_unit(*inner)) continue;
    const Mnemonic shift_and_add = s_lshl1_add_u32 + static_cast<uint32_t>(distance - 1);
    return writer_.scalar(shift_and_add, {values_.get(shift->shifted), values_.get(inst.operand(1 - i))});
  }
  if (const std::optional<LeftShift> shift = as_left_shift(inst))
    return writer_.scalar(s_lshl_b32, {values_.get(shift->shifted), shift->distance});

  const Source a = values_.get(inst.operand(0));
  const Mnemonic mnemonic = plain_form(inst.op).scalar;
  if (inst.op == Op::SNegate) return writer_.scalar(mnemonic, {kZero, a});
  // A ballot of 64 lanes takes the next mnemonic, which counts or finds bits in a pair of registers.
  if (inst.operand_count == 1) return writer_.scalar(mnemonic + (a.size - 1U), {a});
  if (inst.op == Op::IMul) return scalar_product(a, values_.get(inst.operand(1)));
  return writer_.scalar(mnemonic, {a, second_source(inst)});
}

// The vector unit

Source IntegerSelector::on_vector_unit(const Inst& inst) {
  if (const std::optional<LeftShift> shift = as_left_shift(inst)) {
    const Inst* sum = values_.absorbable(shift->shifted, Op::IAdd);
    if (const std::optional<Source> result = sum ? std::nullopt : read_subwords(inst)) return *result;
    if (!sum) return writer_.vector(v_lshlrev_b32, {shift->distance, values_.get(shift->shifted)});
    return writer_.vector(v_add_lshl_u32,
                          {values_.get(sum->operand(0)), values_.get(sum->operand(1)), shift->distance});
  }
  if (const std::optional<Source> result = absorb_an_operand(inst)) return *result;
  if (const std::optional<Source> clamped = clamp(inst)) return *clamped;
  if (const std::optional<Source> product = multiply_uniform_factors_first(inst)) return *product;

  if (const std::optional<Source> result = read_subwords(inst)) return *result;

  const IntegerForm& form = plain_form(inst.op);
  const Source a = values_.get(inst.operand(0));
  switch (inst.op) {
    case Op::SNegate: return writer_.vector(form.vector, {kZero, a});
    case Op::SAbs: return writer_.vector(form.vector, {a, writer_.vector(v_sub_nc_u32, {kZero, a})});
    case Op::BitCount: return writer_.vector(form.vector, {a, kZero});
    default: break;
  }
  if (inst.operand_count == 1) return writer_.vector(form.vector, {a});

  const Source b = second_source(inst);
  // A full multiplication takes four times as long as these.
  if (inst.op == Op::IMul && has_24_bit_factors(inst)) return writer_.vector(v_mul_u32_u24, {a, b});
  if (inst.op == Op::IMul && b.is_constant() && std::has_single_bit(b.bits - 1))
    return writer_.vector(v_lshl_add_u32, {a, Source::constant(std::countr_zero(b.bits - 1)), a});
  return form.is_reversed ? writer_.vector(form.vector, {b, a}) : writer_.vector(form.vector, {a, b});
}

std::optional<Source> IntegerSelector::read_subwords(const Inst& inst) {
  if (inst.operand_count != 2) return std::nullopt;
  const IntegerForm& form = plain_form(inst.op);
  const Mnemonic mnemonic = inst.op == Op::IMul && has_24_bit_factors(inst) ? v_mul_u32_u24 : form.vector;
  const std::array operands = {inst.operand(form.is_reversed ? 1 : 0), inst.operand(form.is_reversed ? 0 : 1)};
  return with_subword_sources(mnemonic, operands, survey_, writer_, values_);
}

/// Recognizes `min(max(x, low), high)` with constant limits.
std::optional<Source> IntegerSelector::clamp(const Inst& inst) {
  const Inst* inner = inst.op == Op::SMin ? values_.absorbable(inst.operand(0), Op::SMax) : nullptr;
  if (!inner) return std::nullopt;
  const std::optional<uint64_t> low = survey_.constant(inner->operand(1)), high = survey_.constant(inst.operand(1));
  if (!low || !high || static_cast<int32_t>(*low) > static_cast<int32_t>(*high)) return std::nullopt;
  return writer_.vector(v_med3_i32, {values_.get(inner->operand(0)), Source::constant(*low), Source::constant(*high)});
}

/// Computes `x * a * b * c` as `x * (a * (b * c))` if only x differs between lanes. The scalar unit multiplies four
/// times as fast, and strides such as `b * c` are often needed again.
std::optional<Source> IntegerSelector::multiply_uniform_factors_first(const Inst& inst) {
  if (inst.op != Op::IMul || has_24_bit_factors(inst)) return std::nullopt;
  FixedVector<Value, kMostUniformFactors> factors;
  Value rest;
  for (const Inst* product = &inst; product && factors.size() < kMostUniformFactors;
       product = values_.absorbable(rest, Op::IMul)) {
    const size_t uniform = survey_.is_uniform(product->operand(0)) ? 0 : 1;
    if (!survey_.is_uniform(product->operand(uniform)) || writer_.is_vector(values_.get(product->operand(uniform))))
      break;
    factors.push_back(product->operand(uniform));
    rest = product->operand(1 - uniform);
  }
  if (factors.size() < 2) return std::nullopt;

  Source stride = values_.get(factors[0]);
  for (size_t i = 1; i < factors.size(); ++i) stride = scalar_product(values_.get(factors[i]), stride);
  return writer_.vector(v_mul_lo_u32, {values_.get(rest), stride});
}

Source IntegerSelector::scalar_product(Source a, Source b) {
  const auto multiply = [&] { return writer_.scalar(s_mul_i32, {a, b}); };
  if (!a.value || !b.value) return multiply();
  const auto [first, second] = std::minmax({a.value.index(), b.value.index()});
  return writer_.cached(ResultCache::key(ResultCache::Kind::ScalarProduct, first, second), multiply);
}

bool IntegerSelector::has_24_bit_factors(const Inst& product) const {
  return survey_.upper_bound(product.operand(0)) <= kLargest24Bits &&
         survey_.upper_bound(product.operand(1)) <= kLargest24Bits;
}

/// Looks for one instruction that does the work of both `inst` and the definition of an operand. The forms of kNested
/// are the last resort, since the others save a slower instruction.
std::optional<Source> IntegerSelector::absorb_an_operand(const Inst& inst) {
  Mnemonic nested = none;
  uint32_t nested_index = 0;
  const uint32_t first_candidate = is(inst.op, ir::Trait::Commutative) ? 0 : 1;
  for (uint32_t i = inst.operand_count; i-- > first_candidate;) {
    const Value operand = inst.operand(i);
    const Inst* inner = values_.absorbable(operand);
    // A uniform operand is left to the scalar unit, unless it is a dot product or a shift that comes for free.
    if (!inner ||
        (survey_.is_uniform(operand) && inner->op != Op::WaveDot4 && !is_lone_shift(*inner, inst.operand(1 - i))))
      continue;
    if (const std::optional<Source> result = absorb(inst.op, *inner, inst.operand(1 - i))) return result;
    for (const Nested& form : kNested) {
      if (form.outer != inst.op || form.inner != inner->op) continue;
      const bool has_absorbed_something = writer_.made_by(values_.get(operand)) != plain_form(form.inner).vector;
      if (has_absorbed_something) continue;
      nested = form.mnemonic;
      nested_index = i;
    }
  }
  if (nested == none) return std::nullopt;
  const Inst& inner = survey_[inst.operand(nested_index)];
  const Value other = inst.operand(1 - nested_index);
  return writer_.vector(nested, {values_.get(inner.operand(0)), values_.get(inner.operand(1)), values_.get(other)});
}

/// Whether the instruction is a left shift, and `other` no sum that could be absorbed in its place.
bool IntegerSelector::is_lone_shift(const Inst& inst, Value other) {
  const std::optional<LeftShift> shift = as_left_shift(inst);
  return shift && shift->distance.is_constant() && !is_plain_sum(other);
}

/// Whether the value is a sum with one use, whose instruction has absorbed nothing.
bool IntegerSelector::is_plain_sum(Value value) {
  if (!values_.absorbable(value, Op::IAdd)) return false;
  const Mnemonic made_by = writer_.made_by(values_.get(value));
  return made_by == v_add_nc_u32 || made_by == s_add_u32;
}

/// Gives what to add a carry to: the terms of a plain sum, or else the value and zero.
std::array<Source, 2> IntegerSelector::terms_for_carry(Value value) {
  if (!is_plain_sum(value)) return {values_.get(value), kZero};
  return {values_.get(survey_[value].operand(0)), values_.get(survey_[value].operand(1))};
}

/// A one or a zero that is added or subtracted is a carry.
bool IntegerSelector::is_carry(const Inst& inst) const {
  return inst.op == Op::Select && survey_.constant(inst.operand(1)) == 1 && survey_.constant(inst.operand(2)) == 0;
}

/// Computes `outer(other, inner)`.
std::optional<Source> IntegerSelector::absorb(Op outer, const Inst& inner, Value other) {
  const bool adds = outer == Op::IAdd;
  if (is_carry(inner) && (adds || outer == Op::ISub)) {
    std::array terms = adds ? terms_for_carry(other) : std::array{values_.get(other), kZero};
    // Nothing may come between the comparison and its use. With the mask, two scalar terms would be one too many.
    if (adds && writer_.is_vector(terms[0])) std::swap(terms[0], terms[1]);
    if (adds && !writer_.is_vector(terms[1])) terms = {kZero, values_.get(other)};
    return writer_.vector(adds ? v_add_co_ci_u32 : v_sub_co_ci_u32,
                          {terms[0], terms[1], booleans_.mask_for_next_instruction(inner.operand(0))});
  }
  if (outer == Op::BitwiseAnd && inner.op == Op::Not)
    return writer_.vector(v_bfi_b32, {values_.get(inner.operand(0)), kZero, values_.get(other)});
  if (!adds && outer != Op::BitwiseOr) return std::nullopt;
  if (const std::optional<LeftShift> shift = as_left_shift(inner)) {
    return writer_.vector(adds ? v_lshl_add_u32 : v_lshl_or_b32,
                          {values_.get(shift->shifted), shift->distance, values_.get(other)});
  }
  if (!adds) return std::nullopt;
  if (inner.op == Op::IMul && has_24_bit_factors(inner)) {
    return writer_.vector(v_mad_u32_u24,
                          {values_.get(inner.operand(0)), values_.get(inner.operand(1)), values_.get(other)});
  }
  if (inner.op == Op::WaveDot4) return dot_product(inner, values_.get(other));
  if (inner.op == Op::BitCount)
    return writer_.vector(v_bcnt_u32_b32, {values_.get(inner.operand(0)), values_.get(other)});
  return std::nullopt;
}

Source IntegerSelector::dot_product(const Inst& inst, Source addend) {
  const auto dot = [&](Mnemonic mnemonic, List<Source> sources) {
    // This has each of the three sources read as it is, with no half moved.
    constexpr uint16_t kWholeSources = 0b111 * modifier::kHalf;
    return writer_.vector(mnemonic, sources, Source::absent(), kWholeSources);
  };
  const bool a_is_signed = inst.literal(0), b_is_signed = inst.literal(1);
  const Source a = values_.get(inst.operand(0));
  const Source b = values_.get(inst.operand(1));
  if (a_is_signed == b_is_signed) return dot(a_is_signed ? v_dot4_i32_i8 : v_dot4_u32_u8, {a, b, addend});

  // The hardware has no product of signed with unsigned bytes. Read as unsigned, a negative byte is too large by twice
  // its sign bit, so twice the product of the sign bits is taken off.
  constexpr uint32_t kSignsOfBytes = 0x80808080;
  const Source signs = writer_.vector(v_and_b32, {a_is_signed ? a : b, Source::constant(kSignsOfBytes)});
  const Source half_excess = dot(v_dot4_u32_u8, {signs, a_is_signed ? b : a, kZero});
  const Source sum = dot(v_dot4_u32_u8, {a, b, addend});
  const Source excess = writer_.vector(v_lshlrev_b32, {Source::constant(1), half_excess});
  return writer_.vector(v_sub_nc_u32, {sum, excess});
}

}  // namespace tepui::rdna::selection
