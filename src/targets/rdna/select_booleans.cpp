// Comparisons, logic on lane masks, and selects. A comparison that the scalar unit can make is repeated at each use,
// since its result is in SCC.
#include <algorithm>

#include "targets/rdna/selector.hpp"

namespace tepui::rdna {
namespace {

using ir::Op;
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

bool Selector::is_comparison(Op op) {
  const char* signature = ir::info(op).signature;
  return signature[0] == 'B' && signature[3] == '=';
}

bool Selector::is_scalar_comparison(Value value) {
  const Inst& inst = definition(value);
  return is_comparison(inst.op) && comparison_of(inst.op).scalar != none && prefers_scalar_unit(inst);
}

Source Selector::compare(Value at, Source result) {
  const Inst& inst = code_[at];
  if (is_scalar_comparison(at))
    return select_on(test(at), Source::constant(UINT64_MAX, mask_size_), Source::constant(0, mask_size_));
  const Comparison& how = comparison_of(inst.op);
  if (how.scalar != none) return vector(how.vector, {get(inst.operand(0)), get(inst.operand(1))}, result);
  const Source a = real(inst.operand(0));
  return vector(how.vector + (a.size == 2 ? kFloatsToDoubles : 0), {a, real(inst.operand(1))}, result);
}

Source Selector::passing_mask(Value condition) {
  const bool passes = condition.is_local() && !facts(condition).is_selected && is_comparison(code_[condition].op) &&
                      !is_scalar_comparison(condition);
  return passes ? compare(condition, vcc()) : get(condition);
}

/// The condition must be the same in all active lanes.
Test Selector::test(Value condition) {
  const Inst& inst = definition(condition);
  if (inst.op == Op::LogicalNot && facts(condition).deferred) {
    Test opposite = test(inst.operand(0));
    opposite.is_inverted ^= true;
    return opposite;
  }
  if (is_scalar_comparison(condition))
    return {comparison_of(inst.op).scalar, get(inst.operand(0)), get(inst.operand(1))};
  return {wide(s_and_b32), get(condition), exec()};
}

machine::Instruction& Selector::append_test(Macro macro, List<Source> results, Test test, List<Source> more) {
  make_scalar_sources(test.a, test.b);
  FixedVector<Source, 4> sources(List<Source>{test.a, test.b});
  for (const Source& source : more) sources.push_back(source);
  machine::Instruction& added = append(opcode_of(macro), results, sources, {static_cast<uint16_t>(test.mnemonic)});
  // The test and the rest may each have a literal.
  for (size_t i = 0; i < sources.size(); ++i)
    if (sources[i].is_constant() && !inline_constant(sources[i].bits, sources[i].size))
      added.immediates[i / 2] = static_cast<uint32_t>(sources[i].bits);
  return added;
}

Source Selector::select_on(const Test& test, Source a, Source b) {
  if (test.is_inverted) std::swap(a, b);
  make_scalar_sources(a, b);
  const Source result = fresh(kScalarBank, a.size);
  append_test(Macro::Select, {result}, test, {a, b});
  return result;
}

Source Selector::logical(Value at) {
  const Inst& inst = code_[at];
  const Source all = Source::constant(UINT64_MAX, mask_size_), no_lanes = Source::constant(0, mask_size_);
  if (inst.op == Op::LogicalNot) return on_masks(s_not_b32, {get(inst.operand(0))});
  Value a = inst.operand(0), b = inst.operand(1);
  if (inst.op == Op::LogicalEqual || inst.op == Op::LogicalNotEqual)
    return on_masks(inst.op == Op::LogicalEqual ? s_xnor_b32 : s_xor_b32, {get(a), get(b)});
  if (inst.op != Op::LogicalAnd && inst.op != Op::LogicalOr)
    fail("this target does not support Op{}", name_of(inst.op));

  const bool is_and = inst.op == Op::LogicalAnd;
  const auto is_unmade_test = [&](Value value) { return is_scalar_comparison(value) && !facts(value).is_selected; };
  if (is_unmade_test(a) || (definition(a).op == Op::LogicalNot && !is_unmade_test(b))) std::swap(a, b);
  const Source first = get(a);
  if (is_unmade_test(b)) return select_on(test(b), is_and ? first : all, is_and ? no_lanes : first);
  if (definition(b).op == Op::LogicalNot)
    return on_masks(is_and ? s_andn2_b32 : s_orn2_b32, {first, get(code_[b].operand(0))});
  return on_masks(is_and ? s_and_b32 : s_or_b32, {first, get(b)});
}

Source Selector::choose(Value at) {
  const Inst& inst = code_[at];
  const Value condition = inst.operand(0);
  if (is_bool(at) && !is_uniform(condition)) {
    const Source mask = get(condition);
    const Source first = on_masks(s_and_b32, {get(inst.operand(1)), mask});
    return on_masks(s_or_b32, {first, on_masks(s_andn2_b32, {get(inst.operand(2)), mask})});
  }
  const bool is_real = module_.shape(inst.type).kind == ir::Kind::Float;
  Source a = is_real ? real(inst.operand(1)) : get(inst.operand(1)),
         b = is_real ? real(inst.operand(2)) : get(inst.operand(2));
  const bool are_scalar = !is_vector(a) && !is_vector(b) && (a.modifiers | b.modifiers) == 0;
  if (is_bool(at) || (is_uniform(condition) && (is_real ? are_scalar : prefers_scalar_unit(inst))))
    return select_on(test(condition), a, b);
  return vector(v_cndmask_b32, {b, a, passing_mask(condition)});
}

}  // namespace tepui::rdna
