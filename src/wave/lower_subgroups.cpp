// Subgroup operations, from ballots and shuffles. A reduction is a butterfly and a scan is Hillis and Steele's, both
// with the identity in inactive lanes.
#include <algorithm>
#include <cmath>

#include "wave/lowering.hpp"

namespace tepui::wave {
namespace {

using ir::Op;
using spv::GroupOperation;

enum class Identity : uint8_t { Zero, One, Ones, Least, Greatest };

struct Reduction {
  Op op, combine;
  Identity identity;
};
constexpr Reduction kReductions[] = {{Op::GroupNonUniformIAdd, Op::IAdd, Identity::Zero},
                                     {Op::GroupNonUniformFAdd, Op::FAdd, Identity::Zero},
                                     {Op::GroupNonUniformIMul, Op::IMul, Identity::One},
                                     {Op::GroupNonUniformFMul, Op::FMul, Identity::One},
                                     {Op::GroupNonUniformSMin, Op::SMin, Identity::Greatest},
                                     {Op::GroupNonUniformUMin, Op::UMin, Identity::Ones},
                                     {Op::GroupNonUniformFMin, Op::FMin, Identity::Greatest},
                                     {Op::GroupNonUniformSMax, Op::SMax, Identity::Least},
                                     {Op::GroupNonUniformUMax, Op::UMax, Identity::Zero},
                                     {Op::GroupNonUniformFMax, Op::FMax, Identity::Least},
                                     {Op::GroupNonUniformBitwiseAnd, Op::BitwiseAnd, Identity::Ones},
                                     {Op::GroupNonUniformBitwiseOr, Op::BitwiseOr, Identity::Zero},
                                     {Op::GroupNonUniformBitwiseXor, Op::BitwiseXor, Identity::Zero},
                                     {Op::GroupNonUniformLogicalAnd, Op::LogicalAnd, Identity::One},
                                     {Op::GroupNonUniformLogicalOr, Op::LogicalOr, Identity::Zero},
                                     {Op::GroupNonUniformLogicalXor, Op::LogicalNotEqual, Identity::Zero}};

constexpr Op kWithoutScope[] = {Op::SubgroupAllKHR,
                                Op::SubgroupAnyKHR,
                                Op::SubgroupAllEqualKHR,
                                Op::SubgroupBallotKHR,
                                Op::SubgroupFirstInvocationKHR,
                                Op::SubgroupReadInvocationKHR};

Scalar identity_like(Scalar x, Format format, Identity identity) {
  if (identity <= Identity::One && format.kind != ir::Kind::Int) return x.like(identity == Identity::One);
  if (format.is_float()) return x.like(identity == Identity::Least ? -INFINITY : INFINITY);
  const uint64_t least = uint64_t{1} << (format.bits - 1), bits[] = {0, 1, UINT64_MAX, least, least - 1};
  return integer_constant(x.scalars(), format.bits, bits[size_t(identity)]);
}

}  // namespace

Scalar Lowering::ballot(Scalar condition) {
  return scalars_.emit(Op::WaveBallot, ballot_bits() == 64 ? scalars_.double_type : scalars_.word_type, {condition});
}

Scalar Lowering::first_lane() {
  return scalars_.emit(Op::WaveTrailingZeros, scalars_.word_type, {ballot(scalars_.truth(true))});
}

Scalar Lowering::within_subgroup(Scalar bits) const {
  return layout_.lanes < 32 ? bits & ((1U << layout_.lanes) - 1) : bits;
}

Parts Lowering::ballot_vector(Scalar bits) {
  const Scalar zero = scalars_.word(0);
  return bits.is_double() ? list({low(bits), high(bits), zero, zero}) : list({bits, zero, zero, zero});
}

Scalar Lowering::across_lanes(Op op, Scalar x, Scalar y, ir::Words literals) {
  if (!x.is_double()) return scalars_.emit(op, x.type(), {x, y}, literals);
  const Scalar first = across_lanes(op, low(x), y.is_double() ? low(y) : y, literals);
  return join(first, across_lanes(op, high(x), y.is_double() ? high(y) : y, literals));
}

/// Empty for other operations.
Parts Lowering::subgroup(const Inst& inst) {
  const size_t first = std::ranges::count(kWithoutScope, inst.op) ? 0 : 1;
  const auto from = [&](Scalar source) {
    const Parts value = operand(inst, first);
    return generate(value.size(), [&](size_t i) { return across_lanes(Op::WaveShuffle, value[i], source); });
  };
  const auto none = [&](Scalar condition) {
    return integer(Op::IEqual, ballot_bits(), ballot(condition), integer_constant(scalars_, ballot_bits(), 0));
  };
  const auto within = [&](uint32_t cluster, Scalar source) { return (lane() & -cluster) | (source & (cluster - 1)); };
  switch (inst.op) {
    case Op::GroupNonUniformElect: return list({equal(lane(), first_lane())});
    case Op::SubgroupAllKHR:
    case Op::GroupNonUniformAll: return list({none(~operand(inst, first)[0])});
    case Op::SubgroupAnyKHR:
    case Op::GroupNonUniformAny: return list({~none(operand(inst, first)[0])});
    case Op::SubgroupAllEqualKHR:
    case Op::GroupNonUniformAllEqual: {
      const Parts value = operand(inst, first), chosen = from(first_lane());
      const bool is_integer = format_of(type_of(inst.operand(first))).kind == ir::Kind::Int;
      Scalar same = scalars_.truth(true);
      for (size_t i = 0; i < value.size(); ++i)
        same = same & (is_integer && value[i].is_double() ? integer(Op::IEqual, 64, value[i], chosen[i])
                                                          : equal(value[i], chosen[i]));
      return list({none(~same)});
    }
    case Op::SubgroupBallotKHR:
    case Op::GroupNonUniformBallot: return ballot_vector(ballot(operand(inst, first)[0]));
    case Op::SubgroupFirstInvocationKHR:
    case Op::GroupNonUniformBroadcastFirst: return from(first_lane());
    case Op::SubgroupReadInvocationKHR:
    case Op::GroupNonUniformBroadcast:
    case Op::GroupNonUniformShuffle: return from(word_operand(inst, first + 1));
    case Op::GroupNonUniformShuffleXor: return from(lane() ^ word_operand(inst, 2));
    case Op::GroupNonUniformShuffleUp: return from(lane() - word_operand(inst, 2));
    case Op::GroupNonUniformShuffleDown: return from(lane() + word_operand(inst, 2));
    case Op::GroupNonUniformQuadBroadcast: return from(within(4, word_operand(inst, 2)));
    case Op::GroupNonUniformQuadSwap: return from(lane() ^ (word_operand(inst, 2) + 1));
    case Op::GroupNonUniformRotateKHR:
      return from(
          within(inst.operand_count > 3 ? constant_operand(inst, 3) : layout_.lanes, lane() + word_operand(inst, 2)));
    case Op::GroupNonUniformInverseBallot:
    case Op::GroupNonUniformBallotBitExtract:
    case Op::GroupNonUniformBallotBitCount:
    case Op::GroupNonUniformBallotFindLSB:
    case Op::GroupNonUniformBallotFindMSB: return ballot_query(inst);
    default: return scan(inst);
  }
}

Parts Lowering::ballot_query(const Inst& inst) {
  const uint32_t width = ballot_bits();
  const Scalar first = word_operand(inst, 1);
  const Scalar bits = width == 64 ? join(first, operand(inst, 1)[1]) : within_subgroup(first);
  const auto result = [&](Op op, Scalar of) {
    return list({resize(integer(op, width, of), 32, format_of(inst.type).bits, false)});
  };
  const auto bit = [&](Scalar index) {
    return list({~equal(resize(integer(Op::ShiftRightLogical, width, bits, index), width, 32, false) & 1, 0)});
  };
  switch (inst.op) {
    case Op::GroupNonUniformInverseBallot: return bit(lane());
    case Op::GroupNonUniformBallotBitExtract: return bit(word_operand(inst, 2));
    case Op::GroupNonUniformBallotFindLSB: return result(Op::FindILsb, bits);
    case Op::GroupNonUniformBallotFindMSB: return result(Op::FindUMsb, bits);
    default: {
      const auto operation = GroupOperation(inst.literal(0));
      if (operation == GroupOperation::Reduce) return result(Op::BitCount, bits);
      const Scalar uncounted =
          integer_constant(scalars_, width, UINT64_MAX << (operation == GroupOperation::InclusiveScan));
      const Scalar counted = integer(Op::Not, width, integer(Op::ShiftLeftLogical, width, uncounted, lane()));
      return result(Op::BitCount, integer(Op::BitwiseAnd, width, bits, counted));
    }
  }
}

Parts Lowering::scan(const Inst& inst) {
  const Reduction* reduction = std::ranges::find(kReductions, inst.op, &Reduction::op);
  if (reduction == std::end(kReductions)) return {};
  const auto operation = GroupOperation(inst.literal(0));
  if (operation > GroupOperation::ClusteredReduce) fail("this target does not support partitioned operations");
  const Format format = format_of(inst.type);
  const uint32_t width =
      operation == GroupOperation::ClusteredReduce ? std::min(constant_operand(inst, 2), layout_.lanes) : layout_.lanes;
  const Parts values = operand(inst, 1);
  return generate(values.size(), [&](size_t i) {
    const Scan how = {operation, width, reduction->combine, format,
                      identity_like(values[i], format, reduction->identity)};
    if (values[i].type() != carrier(format) || !how.combine(how.identity, how.identity))
      fail("it does not fit its type");
    const bool ignores_nan = format.is_float() && reduction->identity >= Identity::Least;
    const Scalar x =
        scan_lanes(how, ignores_nan ? select(real(Op::IsNan, values[i]), how.identity, values[i]) : values[i]);
    if (!how.reduces() || width != layout_.lanes) return rounded(x, format);
    // Reading one lane says that the result is uniform.
    const Scalar holder = layout_.reduces_in_all_lanes ? scalars_.word(0) : first_lane();
    return rounded(across_lanes(Op::WaveShuffle, x, holder), format);
  });
}

Scalar Scan::combine(Scalar a, Scalar b) const {
  if (format.kind == ir::Kind::Bool) return apply(op, a, b);
  return format.is_float() ? real(op, a, b) : integer(op, format.bits, a, b);
}

Scalar Lowering::scan_lanes(const Scan& how, Scalar x) {
  x = across_lanes(Op::WaveSetInactive, x, how.identity);
  if (how.operation == GroupOperation::ExclusiveScan) x = across_lanes(Op::WaveShiftUp, x, how.identity, {1});
  for (uint32_t distance = 1; distance < how.width; distance *= 2)
    x = how.combine(x, how.reduces() ? across_lanes(Op::WaveShuffle, x, lane() ^ distance)
                                     : across_lanes(Op::WaveShiftUp, x, how.identity, {distance}));
  return x;
}

}  // namespace tepui::wave
