#include "analyses/lane_facts.hpp"

#include <bit>

#include "analyses/word_ranges.hpp"

namespace tepui::analyses {
namespace {

using ir::Op;
using ir::Value;

constexpr uint32_t kWordBits = 32;

LaneFact affine(uint32_t stride, uint32_t zeros) {
  return {.stride = stride, .zeros = static_cast<uint8_t>(std::min(zeros, kWordBits))};
}
LaneFact uniform(uint32_t zeros) { return affine(0, zeros); }

}  // namespace

LaneFact LaneFacts::operator[](Value value) const {
  if (value.is_local()) return facts_[value.index()];
  const std::optional<uint64_t> constant = module_.scalar_bits(value);
  return constant ? uniform(static_cast<uint32_t>(std::countr_zero(*constant))) : kUniform;
}

LaneFact LaneFacts::derive(const ir::Inst& inst, Value at) {
  const auto operand = [&](size_t index) { return (*this)[inst.operand(index)]; };
  const auto is_uniform = [&](Value value) { return (*this)[value].is_uniform(); };
  switch (inst.op) {
    case Op::WaveLane: return affine(1, kWordBits);
    case Op::WaveBallot: return kUniform;
    case Op::WaveShuffle:
      // All lanes read the same if the value is the same everywhere, or if they all read one lane.
      return std::ranges::any_of(inst.operands(), is_uniform) ? kUniform : kVarying;
    case Op::WaveLoadPrivate:
    case Op::WaveAtomic:
    case Op::WaveSetInactive:
    case Op::TargetConvergent:
    case Op::WaveShiftUp: return kVarying;
    case Op::CopyObject: return operand(0);
    case Op::Select: return operand(0).is_uniform() ? meet(operand(1), operand(2)) : kVarying;
    case Op::IAdd:
    case Op::ISub:
    case Op::IMul:
    case Op::SNegate:
    case Op::ShiftLeftLogical:
    case Op::ShiftRightLogical:
    case Op::ShiftRightArithmetic:
    case Op::BitwiseAnd:
    case Op::BitwiseOr:
    case Op::BitwiseXor: return derive_integer(inst, at);
    case Op::ULessThan:
    case Op::SLessThan:
    case Op::UGreaterThanEqual:
    case Op::SGreaterThanEqual: return derive_less(operand(0), operand(1));
    case Op::UGreaterThan:
    case Op::SGreaterThan:
    case Op::ULessThanEqual:
    case Op::SLessThanEqual: return derive_less(operand(1), operand(0));
    default:
      // An operation that may do anything may do something else in each lane.
      if (is(inst.op, ir::Trait::Convergent)) return kVarying;
      return std::ranges::all_of(inst.operands(), is_uniform) ? kUniform : kVarying;
  }
}

/// How many low bits it takes to hold each lane's distance from lane 0. A uniform value takes none.
uint32_t LaneFacts::lane_bits(LaneFact fact) const {
  if (fact.pattern != 0) return patterns_.lane_bits(fact);
  return static_cast<uint32_t>(std::bit_width(uint64_t{fact.stride} * (lanes_ - 1)));
}

/// Whether lane 0 has zeros in all the lane bits. The value is then two fields: the lane bits hold just the distance
/// from lane 0, and the bits above them, among which is the sign, are uniform.
bool LaneFacts::is_carry_free(LaneFact fact) const {
  const uint32_t bits = lane_bits(fact);
  return bits <= fact.zeros && bits < kWordBits;
}

/// Selectors rely on this: where the result is not varying, the same operation on the operands' values in lane 0 gives
/// the result's value in lane 0.
LaneFact LaneFacts::derive_integer(const ir::Inst& inst, Value at) {
  const auto operand = [&](Value value) {
    const std::optional<uint64_t> literal = module_.scalar_bits(value);
    return LanePatterns::Operand{.fact = (*this)[value],
                                 .literal = literal ? std::optional(static_cast<uint32_t>(*literal)) : std::nullopt};
  };
  LanePatterns::Operand a = operand(inst.operand(0)), b = operand(inst.operands().back());
  if (a.fact.varying || b.fact.varying) return kVarying;
  const LaneFact evenly = a.fact.pattern == 0 && b.fact.pattern == 0 ? derive_affine(inst) : kVarying;
  if (!evenly.varying || ranges_ == nullptr) return evenly;
  a.is_never_negative = ranges_->upper_bound(inst.operand(0), at) <= INT32_MAX;
  return patterns_.derive(inst.op, a, b);
}

LaneFact LaneFacts::derive_affine(const ir::Inst& inst) const {
  LaneFact a = (*this)[inst.operand(0)], b = (*this)[inst.operands().back()];
  const uint32_t common_zeros = std::min(a.zeros, b.zeros);
  if (inst.op == Op::SNegate) return affine(-a.stride, a.zeros);
  if (inst.op == Op::IAdd) return affine(a.stride + b.stride, common_zeros);
  if (inst.op == Op::ISub) return affine(a.stride - b.stride, common_zeros);

  // The other operations need one uniform operand, which is made `b`. If the second operand is a constant and the two
  // are swapped, both are uniform, and no stride depends on that constant.
  if (a.is_uniform() && is(inst.op, ir::Trait::Commutative)) std::swap(a, b);
  if (!b.is_uniform()) return kVarying;
  const std::optional<uint64_t> literal = module_.scalar_bits(inst.operand(1));
  const auto constant = static_cast<uint32_t>(literal.value_or(0));
  const std::optional<uint32_t> shift = literal && constant < kWordBits ? std::optional(constant) : std::nullopt;

  switch (inst.op) {
    case Op::IMul:
      if (a.is_uniform()) return uniform(a.zeros + b.zeros);
      return literal ? affine(a.stride * constant, a.zeros + b.zeros) : kVarying;
    case Op::ShiftLeftLogical:
      if (shift) return affine(a.stride << *shift, a.zeros + *shift);
      return a.is_uniform() ? a : kVarying;
    case Op::ShiftRightLogical:
    case Op::ShiftRightArithmetic: return derive_shift_right(a, shift);
    case Op::BitwiseAnd: return derive_and(a, b, constant);
    default: {
      // An Or or a Xor keeps the stride if it changes only the uniform field.
      const bool spares_lane_bits = is_carry_free(a) && b.zeros >= lane_bits(a);
      return spares_lane_bits ? affine(a.stride, common_zeros) : kVarying;
    }
  }
}

/// The shift is uniform, and is given if it is a constant.
LaneFact LaneFacts::derive_shift_right(LaneFact value, std::optional<uint32_t> shift) const {
  if (!shift || !is_carry_free(value)) return value.is_uniform() ? kUniform : kVarying;
  const uint32_t zeros = value.zeros - std::min<uint32_t>(value.zeros, *shift);
  if (*shift >= lane_bits(value)) return uniform(zeros);
  const bool drops_only_zeros = value.stride % (1U << *shift) == 0;
  return drops_only_zeros ? affine(value.stride >> *shift, zeros) : kVarying;
}

/// The mask is uniform. It must clear all of the lane bits, or keep them all.
LaneFact LaneFacts::derive_and(LaneFact value, LaneFact mask, uint32_t known_ones) const {
  if (!is_carry_free(value)) return kVarying;
  if (mask.zeros >= lane_bits(value)) return uniform(std::max(value.zeros, mask.zeros));
  const bool keeps_lane_bits = static_cast<uint32_t>(std::countr_one(known_ones)) >= lane_bits(value);
  return keeps_lane_bits ? value : kVarying;
}

/// `value < limit`, or its negation. A limit with zeros in all the lane bits cannot fall among the lanes.
LaneFact LaneFacts::derive_less(LaneFact value, LaneFact limit) const {
  if (value.varying || !limit.is_uniform()) return kVarying;
  return is_carry_free(value) && limit.zeros >= lane_bits(value) ? kUniform : kVarying;
}

}  // namespace tepui::analyses
