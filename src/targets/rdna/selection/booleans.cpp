#include "targets/rdna/selection/booleans.hpp"

#include <algorithm>
#include <bit>

namespace tepui::rdna::selection {
namespace {

using enum Mnemonic;

struct Comparison {
  Op op;
  Mnemonic vector, scalar = none;
};
constexpr Comparison kComparisons[] = {{Op::IEqual, v_cmp_eq_u32, s_cmp_eq_u32},
                                       {Op::INotEqual, v_cmp_ne_u32, s_cmp_lg_u32},
                                       {Op::ULessThan, v_cmp_lt_u32, s_cmp_lt_u32},
                                       {Op::ULessThanEqual, v_cmp_le_u32, s_cmp_le_u32},
                                       {Op::UGreaterThan, v_cmp_gt_u32, s_cmp_gt_u32},
                                       {Op::UGreaterThanEqual, v_cmp_ge_u32, s_cmp_ge_u32},
                                       {Op::SLessThan, v_cmp_lt_i32, s_cmp_lt_i32},
                                       {Op::SLessThanEqual, v_cmp_le_i32, s_cmp_le_i32},
                                       {Op::SGreaterThan, v_cmp_gt_i32, s_cmp_gt_i32},
                                       {Op::SGreaterThanEqual, v_cmp_ge_i32, s_cmp_ge_i32},
                                       {Op::FOrdEqual, v_cmp_eq_f32},
                                       {Op::FUnordEqual, v_cmp_nlg_f32},
                                       {Op::FOrdNotEqual, v_cmp_lg_f32},
                                       {Op::FUnordNotEqual, v_cmp_neq_f32},
                                       {Op::FOrdLessThan, v_cmp_lt_f32},
                                       {Op::FUnordLessThan, v_cmp_nge_f32},
                                       {Op::FOrdLessThanEqual, v_cmp_le_f32},
                                       {Op::FUnordLessThanEqual, v_cmp_ngt_f32},
                                       {Op::FOrdGreaterThan, v_cmp_gt_f32},
                                       {Op::FUnordGreaterThan, v_cmp_nle_f32},
                                       {Op::FOrdGreaterThanEqual, v_cmp_ge_f32},
                                       {Op::FUnordGreaterThanEqual, v_cmp_nlt_f32}};
constexpr uint32_t kFloatsToDoubles = static_cast<uint32_t>(v_cmp_lt_f64) - static_cast<uint32_t>(v_cmp_lt_f32);

const Comparison& comparison_of(Op op) { return *std::ranges::find(kComparisons, op, &Comparison::op); }

}  // namespace

/// A comparison's signature in opcodes.txt has a Boolean result, and a second operand of the first one's type.
bool is_comparison(Op op) {
  const char* signature = ir::info(op).signature;
  return signature[0] == 'B' && signature[3] == '=';
}

// Comparisons

bool BooleanSelector::is_scalar_comparison(Value value) const {
  const Inst& inst = survey_[value];
  return is_comparison(inst.op) && comparison_of(inst.op).scalar != none && values_.prefers_scalar_unit(inst);
}

Source BooleanSelector::comparison(Value at) {
  if (is_scalar_comparison(at)) return scalar_choice(test(at), writer_.all_lanes(), writer_.no_lanes());
  return vector_comparison(survey_[at], writer_.fresh_mask());
}

Source BooleanSelector::vector_comparison(const Inst& inst, Source result) {
  const Comparison& form = comparison_of(inst.op);
  const bool is_of_integers = form.scalar != none;
  if (is_of_integers)
    return writer_.vector(form.vector, {values_.get(inst.operand(0)), values_.get(inst.operand(1))}, result);
  const Source a = values_.get_float(inst.operand(0));
  const Source b = values_.get_float(inst.operand(1));
  return writer_.vector(a.size == 2 ? form.vector + kFloatsToDoubles : form.vector, {a, b}, result);
}

Source BooleanSelector::mask_for_next_instruction(Value condition) {
  const Inst& inst = survey_[condition];
  if (is_comparison(inst.op) && !values_.is_made(condition) && !is_scalar_comparison(condition))
    return vector_comparison(inst, writer_.vcc());
  return values_.get(condition);
}

// Tests of uniform conditions

Test BooleanSelector::test(Value condition) {
  const Inst& inst = survey_[condition];
  if (inst.op == Op::LogicalNot && values_.is_deferred(condition)) {
    Test opposite = test(inst.operand(0));
    opposite.is_inverted = !opposite.is_inverted;
    return opposite;
  }
  if (is_scalar_comparison(condition)) {
    return {.mnemonic = comparison_of(inst.op).scalar,
            .a = values_.get(inst.operand(0)),
            .b = values_.get(inst.operand(1))};
  }
  // SCC says whether the result has any bit set. Those of inactive lanes must not count.
  return {.mnemonic = writer_.for_masks(s_and_b32), .a = values_.get(condition), .b = writer_.exec()};
}

machine::Instruction& BooleanSelector::append_with_test(Macro macro, List<Source> results, Test test,
                                                        List<Source> choices) {
  writer_.make_scalar_sources(test.a, test.b);
  FixedVector<Source, 4> sources(List<Source>{test.a, test.b});
  for (const Source& source : choices) sources.push_back(source);
  machine::Instruction& added =
      writer_.append(macro, results, sources, {.modifiers = static_cast<uint16_t>(test.mnemonic)});
  // The macro becomes two instructions, and each may have a literal.
  for (const Source& source : {test.a, test.b})
    if (source.needs_literal()) added.immediates[kLiteralWord] = static_cast<uint32_t>(source.bits);
  for (const Source& source : choices)
    if (source.needs_literal()) added.immediates[kImmediateWord] = static_cast<uint32_t>(source.bits);
  return added;
}

void BooleanSelector::branch(const Test& test, machine::Block if_true, machine::Block if_false) {
  if (test.is_inverted) std::swap(if_true, if_false);
  machine::Instruction& added = append_with_test(Macro::Branch, {}, test, {});
  added.terminator = true;
  added.immediates[kImmediateWord] = if_true.index();
  added.immediates[kControlWord] = if_false.index();
}

Source BooleanSelector::scalar_choice(const Test& test, Source if_true, Source if_false) {
  if (test.is_inverted) std::swap(if_true, if_false);
  writer_.make_scalar_sources(if_true, if_false);
  const Source result = writer_.fresh(kScalarBank, if_true.size);
  append_with_test(Macro::Select, {result}, test, {if_true, if_false});
  return result;
}

Source BooleanSelector::scalar_sum_with_carry(Source a, Source b, Value comparison) {
  const Test carries = test(comparison);
  writer_.make_scalar_sources(a, b);
  const Source result = writer_.fresh(kScalarBank);
  append_with_test(Macro::AddCarry, {result}, carries, {a, b});
  return result;
}

// Logic and selects

Source BooleanSelector::logic(Value at) {
  const Inst& inst = survey_[at];
  const auto mask = [&](size_t index) { return values_.get(inst.operand(index)); };
  switch (inst.op) {
    case Op::LogicalNot: return writer_.on_masks(s_not_b32, {mask(0)});
    case Op::LogicalEqual: return writer_.on_masks(s_xnor_b32, {mask(0), mask(1)});
    case Op::LogicalNotEqual: return writer_.on_masks(s_xor_b32, {mask(0), mask(1)});
    case Op::LogicalAnd:
    case Op::LogicalOr: return and_or(inst);
    default: fail("this target does not support Op{}", name_of(inst.op));
  }
}

/// The second operand can be absorbed if it is a scalar comparison or, failing that, a negation.
Source BooleanSelector::and_or(const Inst& inst) {
  const auto is_unmade_test = [&](Value value) { return is_scalar_comparison(value) && !values_.is_made(value); };
  const auto is_negation = [&](Value value) { return survey_[value].op == Op::LogicalNot; };
  Value a = inst.operand(0), b = inst.operand(1);
  if (is_unmade_test(a) || (is_negation(a) && !is_unmade_test(b))) std::swap(a, b);

  const bool is_and = inst.op == Op::LogicalAnd;
  const Source first = values_.get(a);
  if (is_unmade_test(b)) {
    return is_and ? scalar_choice(test(b), first, writer_.no_lanes())
                  : scalar_choice(test(b), writer_.all_lanes(), first);
  }
  if (is_negation(b))
    return writer_.on_masks(is_and ? s_andn2_b32 : s_orn2_b32, {first, values_.get(survey_[b].operand(0))});
  return writer_.on_masks(is_and ? s_and_b32 : s_or_b32, {first, values_.get(b)});
}

Source BooleanSelector::choice(Value at) {
  const Inst& inst = survey_[at];
  const Value condition = inst.operand(0);
  const bool is_bool = survey_.is_bool(at), is_float = survey_.is_float(at);
  const bool is_uniform = survey_.is_uniform(condition);
  if (is_bool && !is_uniform) {
    const Source mask = values_.get(condition);
    const Source where_true = writer_.on_masks(s_and_b32, {values_.get(inst.operand(1)), mask});
    const Source where_false = writer_.on_masks(s_andn2_b32, {values_.get(inst.operand(2)), mask});
    return writer_.on_masks(s_or_b32, {where_true, where_false});
  }

  const auto get = [&](Value value) { return is_float ? values_.get_float(value) : values_.get(value); };
  const auto is_plain_scalar = [&](const Source& source) {
    return !writer_.is_vector(source) && source.modifiers == 0;
  };
  const Source if_true = get(inst.operand(1));
  const Source if_false = get(inst.operand(2));
  const bool is_vector_comparison = is_comparison(survey_[condition].op) && !is_scalar_comparison(condition);
  const bool suits_scalar_unit = is_float
                                     ? is_plain_scalar(if_true) && is_plain_scalar(if_false) && !is_vector_comparison
                                     : values_.prefers_scalar_unit(inst);
  if (is_bool || (is_uniform && suits_scalar_unit)) return scalar_choice(test(condition), if_true, if_false);
  return writer_.vector(v_cndmask_b32, {if_false, if_true, mask_for_next_instruction(condition)});
}

/// A product that a sum can absorb is better left to that.
std::optional<Source> BooleanSelector::product_with_condition(Value at) {
  constexpr uint64_t kOne = std::bit_cast<uint32_t>(1.0F);
  const Inst& inst = survey_[at];
  if (inst.op != Op::FMul || !survey_.is_fast(inst) || survey_.uses(at).by_sums != 0) return std::nullopt;
  for (size_t i = 0; i < 2; ++i) {
    const Inst& factor = survey_[inst.operand(i)];
    if (factor.op != Op::Select || !values_.absorbable(inst.operand(i)) || values_.is_made(inst.operand(i))) continue;
    const std::optional<uint64_t> if_true = survey_.constant(factor.operand(1)),
                                  if_false = survey_.constant(factor.operand(2));
    if (!(if_true == kOne && if_false == 0) && !(if_true == 0 && if_false == kOne)) continue;
    const Source kept = values_.get_float(inst.operand(1 - i));
    const Source mask = mask_for_next_instruction(factor.operand(0));
    return writer_.vector(v_cndmask_b32, {if_true == 0 ? kept : kZero, if_true == 0 ? kZero : kept, mask});
  }
  return std::nullopt;
}

Source BooleanSelector::ballot(const Inst& inst) {
  const Value condition = inst.operand(0);
  if (survey_.constant(condition) == 1) return writer_.on_masks(s_mov_b32, {writer_.exec()});
  return writer_.on_masks(s_and_b32, {mask_for_next_instruction(condition), writer_.exec()});
}

}  // namespace tepui::rdna::selection
