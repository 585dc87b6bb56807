#include "wave/subgroups.hpp"

#include <algorithm>
#include <cmath>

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

constexpr uint32_t kLanesInQuad = 4;

/// The operand that follows the scope, where the instruction has one.
size_t value_operand(const ir::Inst& inst) { return std::ranges::count(kWithoutScope, inst.op) != 0 ? 0 : 1; }

/// The identity in the type of `x`.
Scalar identity_like(Scalar x, Format format, Identity identity) {
  const auto of_bits = [&](uint64_t bits) { return integer_constant(x.scalars(), format.bits, bits); };
  if (identity == Identity::Zero || identity == Identity::One) {
    const bool is_one = identity == Identity::One;
    return format.kind == ir::Kind::Int ? of_bits(is_one) : x.like(is_one);
  }
  if (format.is_float()) return x.like(identity == Identity::Least ? -INFINITY : INFINITY);
  if (identity == Identity::Ones) return of_bits(UINT64_MAX);
  const uint64_t sign_bit = uint64_t{1} << (format.bits - 1);
  return of_bits(identity == Identity::Least ? sign_bit : sign_bit - 1);
}

/// The instruction's value as the lane `source` has it.
Parts read_from_lane(ValueMap& values, const ir::Inst& inst, Scalar source) {
  const Parts value = values.operand(inst, value_operand(inst));
  return values.generate(value.size(), [&](size_t i) { return across_lanes(Op::WaveShuffle, value[i], source); });
}

/// The lane at `position` in each lane's own cluster.
Scalar lane_in_cluster(const Lanes& lanes, uint32_t cluster_size, Scalar position) {
  return (lanes.index() & -cluster_size) | (position & (cluster_size - 1));
}

Scalar holds_in_no_lane(const Lanes& lanes, Scalar condition) {
  const uint32_t bits = lanes.ballot_bits();
  return integer(Op::IEqual, bits, lanes.ballot(condition), integer_constant(condition.scalars(), bits, 0));
}

Scalar is_equal_in_all_lanes(Context& context, const ir::Inst& inst) {
  const Parts own = context.values.operand(inst, value_operand(inst));
  const Parts first = read_from_lane(context.values, inst, context.lanes.first_active());
  const Format format = context.values.format_of(inst.operand(value_operand(inst)));
  const bool is_wide_integer = format.kind == ir::Kind::Int && format.is_wide();
  Scalar same = context.scalars.truth(true);
  for (size_t i = 0; i < own.size(); ++i)
    same = same & (is_wide_integer ? integer(Op::IEqual, 64, own[i], first[i]) : equal(own[i], first[i]));
  return holds_in_no_lane(context.lanes, ~same);
}

/// For the instructions that take a ballot apart.
Scalar query_ballot(Context& context, const ir::Inst& inst) {
  ValueMap& values = context.values;
  const Lanes& lanes = context.lanes;
  const uint32_t width = lanes.ballot_bits();
  const Scalar low_word = values.word_operand(inst, 1);
  const Scalar ballot = width == 64 ? join(low_word, values.operand(inst, 1)[1]) : lanes.within_subgroup(low_word);
  const auto number = [&](Op op, Scalar bits) {
    return resize(integer(op, width, bits), 32, context.types.format_of(inst.type).bits, false);
  };
  const auto has_bit = [&](Scalar index) {
    const Scalar shifted = integer(Op::ShiftRightLogical, width, ballot, index);
    return ~equal(resize(shifted, width, 32, false) & 1, 0);
  };
  switch (inst.op) {
    case Op::GroupNonUniformInverseBallot: return has_bit(lanes.index());
    case Op::GroupNonUniformBallotBitExtract: return has_bit(values.word_operand(inst, 2));
    case Op::GroupNonUniformBallotFindLSB: return number(Op::FindILsb, ballot);
    case Op::GroupNonUniformBallotFindMSB: return number(Op::FindUMsb, ballot);
    default: break;
  }

  const auto operation = GroupOperation(inst.literal(0));
  if (operation == GroupOperation::Reduce) return number(Op::BitCount, ballot);
  const uint64_t uncounted_in_lane_zero = operation == GroupOperation::InclusiveScan ? UINT64_MAX << 1 : UINT64_MAX;
  const Scalar uncounted = integer_constant(context.scalars, width, uncounted_in_lane_zero);
  const Scalar counted = integer(Op::Not, width, integer(Op::ShiftLeftLogical, width, uncounted, lanes.index()));
  return number(Op::BitCount, integer(Op::BitwiseAnd, width, ballot, counted));
}

Scalar scan_by_shuffles(const Lanes& lanes, const Scan& how, Scalar x) {
  x = across_lanes(Op::WaveSetInactive, x, how.identity);
  if (how.operation == GroupOperation::ExclusiveScan) x = across_lanes(Op::WaveShiftUp, x, how.identity, {1});
  for (uint32_t distance = 1; distance < how.width; distance *= 2) {
    const Scalar other = how.reduces() ? across_lanes(Op::WaveShuffle, x, lanes.index() ^ distance)
                                       : across_lanes(Op::WaveShiftUp, x, how.identity, {distance});
    x = how.combine(x, other);
  }
  return x;
}

/// The result is empty for an instruction that is no reduction or scan.
Parts lower_scan(Context& context, const ir::Inst& inst, Scanner* scanner) {
  const Reduction* reduction = std::ranges::find(kReductions, inst.op, &Reduction::op);
  if (reduction == std::end(kReductions)) return {};
  const auto operation = GroupOperation(inst.literal(0));
  if (operation > GroupOperation::ClusteredReduce) fail("this target does not support partitioned operations");

  const Lanes& lanes = context.lanes;
  const Format format = context.types.format_of(inst.type);
  const bool ignores_nan = reduction->combine == Op::FMin || reduction->combine == Op::FMax;
  uint32_t width = lanes.count();
  if (operation == GroupOperation::ClusteredReduce) width = std::min(context.values.constant_operand(inst, 2), width);
  const Parts operand = context.values.operand(inst, 1);
  return context.values.generate(operand.size(), [&](size_t i) {
    Scalar x = operand[i];
    const Scan how = {.operation = operation,
                      .width = width,
                      .op = reduction->combine,
                      .format = format,
                      .identity = identity_like(x, format, reduction->identity)};
    if (x.type() != context.types.carrier(format) || !how.combine(how.identity, how.identity))
      fail("it does not fit its type");
    if (ignores_nan && format.is_float()) x = select(real(Op::IsNan, x), how.identity, x);
    x = scanner ? scanner->scan(how, x) : scan_by_shuffles(lanes, how, x);
    if (how.reduces() && width == lanes.count()) {
      // Reading it from one lane tells the divergence analysis that the total is uniform.
      const Scalar holder = context.layout.reduces_in_all_lanes ? context.scalars.word(0) : lanes.first_active();
      x = across_lanes(Op::WaveShuffle, x, holder);
    }
    return rounded(x, format);
  });
}

}  // namespace

Scalar Scan::combine(Scalar a, Scalar b) const {
  if (format.kind == ir::Kind::Bool) return apply(op, a, b);
  return format.is_float() ? real(op, a, b) : integer(op, format.bits, a, b);
}

Parts lower_subgroup_operation(Context& context, const ir::Inst& inst, Scanner* scanner) {
  ValueMap& values = context.values;
  const Lanes& lanes = context.lanes;
  const auto condition = [&] { return values.operand(inst, value_operand(inst))[0]; };
  // The operand after the value says which lane to read, in a way that depends on the opcode.
  const auto selector = [&] { return values.word_operand(inst, value_operand(inst) + 1); };
  const auto read_from = [&](Scalar source) { return read_from_lane(values, inst, source); };
  switch (inst.op) {
    case Op::GroupNonUniformElect: return values.list({equal(lanes.index(), lanes.first_active())});
    case Op::SubgroupAllKHR:
    case Op::GroupNonUniformAll: return values.list({holds_in_no_lane(lanes, ~condition())});
    case Op::SubgroupAnyKHR:
    case Op::GroupNonUniformAny: return values.list({~holds_in_no_lane(lanes, condition())});
    case Op::SubgroupAllEqualKHR:
    case Op::GroupNonUniformAllEqual: return values.list({is_equal_in_all_lanes(context, inst)});
    case Op::SubgroupBallotKHR:
    case Op::GroupNonUniformBallot: return ballot_vector(values, lanes.ballot(condition()));
    case Op::SubgroupFirstInvocationKHR:
    case Op::GroupNonUniformBroadcastFirst: return read_from(lanes.first_active());
    case Op::SubgroupReadInvocationKHR:
    case Op::GroupNonUniformBroadcast:
    case Op::GroupNonUniformShuffle: return read_from(selector());
    case Op::GroupNonUniformShuffleXor: return read_from(lanes.index() ^ selector());
    case Op::GroupNonUniformShuffleUp: return read_from(lanes.index() - selector());
    case Op::GroupNonUniformShuffleDown: return read_from(lanes.index() + selector());
    case Op::GroupNonUniformQuadBroadcast: return read_from(lane_in_cluster(lanes, kLanesInQuad, selector()));
    case Op::GroupNonUniformQuadSwap: return read_from(lanes.index() ^ (selector() + 1));
    case Op::GroupNonUniformRotateKHR: {
      const uint32_t cluster_size = inst.operand_count > 3 ? values.constant_operand(inst, 3) : lanes.count();
      return read_from(lane_in_cluster(lanes, cluster_size, lanes.index() + selector()));
    }
    case Op::GroupNonUniformInverseBallot:
    case Op::GroupNonUniformBallotBitExtract:
    case Op::GroupNonUniformBallotBitCount:
    case Op::GroupNonUniformBallotFindLSB:
    case Op::GroupNonUniformBallotFindMSB: return values.list({query_ballot(context, inst)});
    default: return lower_scan(context, inst, scanner);
  }
}

}  // namespace tepui::wave
