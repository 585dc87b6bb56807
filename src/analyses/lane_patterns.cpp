#include "analyses/lane_patterns.hpp"

#include <bit>

namespace tepui::analyses {
namespace {

/// A word with this many low zeros is zero.
constexpr uint32_t kAllZeros = 32;

uint32_t bitwise(ir::Op op, uint32_t a, uint32_t b) {
  if (op == ir::Op::BitwiseAnd) return a & b;
  return op == ir::Op::BitwiseOr ? a | b : a ^ b;
}

}  // namespace

LanePatterns::Distances LanePatterns::distances(LaneFact fact) const {
  TEPUI_ASSERT(lanes_ <= kMaxLanes && !fact.varying);
  if (fact.pattern != 0) return patterns_[fact.pattern - 1];
  Distances result = {};
  for (uint32_t lane = 0; lane < lanes_; ++lane) result[lane] = lane * fact.stride;
  return result;
}

uint32_t LanePatterns::lane_bits(LaneFact fact) const {
  return static_cast<uint32_t>(std::bit_width(std::ranges::max(distances(fact))));
}

/// The fact of a word that has `own(lane)` added to a shared part with that many low zeros.
template <class Own>
LaneFact LanePatterns::fact_of(uint32_t zeros, Own own) {
  const uint32_t first = own(0);
  Distances result = {};
  bool steps_evenly = true;
  for (uint32_t lane = 0; lane < lanes_; ++lane) {
    result[lane] = own(lane) - first;
    steps_evenly &= result[lane] == lane * result[1];
  }
  const auto zeros_in_first = static_cast<uint8_t>(std::min<uint32_t>(zeros, std::countr_zero(first)));
  if (steps_evenly) return {.stride = result[1], .zeros = zeros_in_first};

  if (patterns_.size() == UINT16_MAX) return kVarying;
  const auto [found, is_new] = numbers_.try_emplace(result, patterns_.size() + 1);
  if (is_new) patterns_.push_back(result);
  return {.zeros = zeros_in_first, .pattern = found->second};
}

LaneFact LanePatterns::derive(ir::Op op, const Operand& a, const Operand& b) {
  using ir::Op;
  const Distances left = distances(a.fact), right = distances(b.fact);
  const uint32_t common_zeros = std::min(a.fact.zeros, b.fact.zeros);
  const auto times = [&](uint32_t factor) {
    return fact_of(a.fact.zeros + std::countr_zero(factor), [&](uint32_t lane) { return left[lane] * factor; });
  };
  const bool shifts_by_constant = b.literal && *b.literal < kAllZeros;
  switch (op) {
    case Op::IAdd: return fact_of(common_zeros, [&](uint32_t lane) { return left[lane] + right[lane]; });
    case Op::ISub: return fact_of(common_zeros, [&](uint32_t lane) { return left[lane] - right[lane]; });
    case Op::SNegate: return times(UINT32_MAX);
    case Op::IMul: return b.literal ? times(*b.literal) : kVarying;
    case Op::ShiftLeftLogical: return shifts_by_constant ? times(1U << *b.literal) : kVarying;
    case Op::ShiftRightLogical:
    case Op::ShiftRightArithmetic: return shifts_by_constant ? derive_shift_right(a, *b.literal) : kVarying;
    case Op::BitwiseAnd:
    case Op::BitwiseOr:
    case Op::BitwiseXor: return derive_bitwise(op, a, b);
    default: return kVarying;
  }
}

/// No carry may come out of the bits that are dropped, nor pass the sign. Both hold if the distances lie within the
/// zeros of lane 0.
LaneFact LanePatterns::derive_shift_right(const Operand& shifted, uint32_t shift) {
  const LaneFact value = shifted.fact;
  const Distances own = distances(value);
  const uint32_t bits = lane_bits(value);
  const bool lie_within_zeros = bits <= value.zeros && bits != kAllZeros;
  const auto drops_only_zeros = [&](uint32_t distance) { return distance % (1U << shift) == 0; };
  const bool drops_no_carry = shift <= value.zeros || std::ranges::all_of(own, drops_only_zeros);
  if (!lie_within_zeros && !(shifted.is_never_negative && drops_no_carry)) return kVarying;
  const uint32_t zeros = value.zeros == kAllZeros ? kAllZeros : value.zeros - std::min<uint32_t>(value.zeros, shift);
  return fact_of(zeros, [&](uint32_t lane) { return static_cast<uint32_t>(static_cast<int32_t>(own[lane]) >> shift); });
}

LaneFact LanePatterns::derive_bitwise(ir::Op op, const Operand& a, const Operand& b) {
  const Distances left = distances(a.fact), right = distances(b.fact);

  // A mask within the zeros of lane 0 sees only the distances, whatever they carry into the bits above.
  const bool is_mask = op == ir::Op::BitwiseAnd && b.literal;
  if (is_mask && static_cast<uint32_t>(std::bit_width(*b.literal)) <= a.fact.zeros)
    return fact_of(kAllZeros, [&](uint32_t lane) { return left[lane] & *b.literal; });

  // Otherwise the low field of each operand must be known, and its high field uniform.
  const uint32_t bits = std::max(lane_bits(a.fact), lane_bits(b.fact));
  if (bits > a.fact.zeros || (!b.literal && bits > b.fact.zeros)) return kVarying;
  const auto low_field = static_cast<uint32_t>((uint64_t{1} << bits) - 1);
  const uint32_t literal = b.literal.value_or(0);
  const uint32_t right_zeros = b.literal ? std::countr_zero(literal & ~low_field) : b.fact.zeros;
  const uint32_t zeros = op == ir::Op::BitwiseAnd ? std::max<uint32_t>(a.fact.zeros, right_zeros)
                                                  : std::min<uint32_t>(a.fact.zeros, right_zeros);
  return fact_of(zeros, [&](uint32_t lane) { return bitwise(op, left[lane], right[lane] + (literal & low_field)); });
}

}  // namespace tepui::analyses
