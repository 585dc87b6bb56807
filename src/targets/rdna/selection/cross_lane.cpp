#include "targets/rdna/selection/cross_lane.hpp"

#include "targets/rdna/intrinsics.hpp"

namespace tepui::rdna::selection {
namespace {

using enum Mnemonic;

/// DPP moves words within groups of this many lanes, and ds_bpermute_b32 within groups of that many.
constexpr uint32_t kRowLanes = 16, kPermutedLanes = 32;

}  // namespace

/// v_mbcnt counts the bits of a mask that belong to the lanes below, 32 lanes at a time.
Source CrossLaneSelector::lane_index() {
  const Source all = Source::constant(UINT32_MAX);
  const Source in_low_half = writer_.vector(v_mbcnt_lo_u32_b32, {all, kZero});
  return lanes_ == 32 ? in_low_half : writer_.vector(v_mbcnt_hi_u32_b32, {all, in_low_half});
}

Source CrossLaneSelector::shuffle(const Inst& inst) {
  const Value shuffled = inst.operand(0), lane = inst.operand(1);
  const Source source = values_.get(shuffled);
  if (survey_.is_uniform(shuffled)) return source;
  if (!survey_.is_bool(shuffled)) return writer_.is_vector(source) ? read_lane(source, lane) : source;
  const Source as_word = writer_.vector(v_cndmask_b32, {kZero, Source::constant(1), source});
  const Source moved = read_lane(as_word, lane);
  return writer_.vector(v_cmp_ne_u32, {kZero, moved}, writer_.fresh_mask());
}

/// Gives each lane what `word`, a VGPR, holds in the lane that it names. The cheapest ways are tried first.
Source CrossLaneSelector::read_lane(Source word, Value lane) {
  if (is_first_active_lane(lane)) return writer_.vector(v_readfirstlane_b32, {word}, writer_.fresh(kScalarBank));
  if (survey_.is_uniform(lane)) {
    Source index = writer_.to_scalar(values_.get(lane));
    if (index.is_constant()) index.bits %= lanes_;
    return writer_.vector(v_readlane_b32, {word, index}, writer_.fresh(kScalarBank));
  }
  const std::optional<uint64_t> flipped = flipped_lane_bits(lane);
  if (flipped && *flipped < kRowLanes)
    return with_dpp(v_mov_b32, {word}, dpp::kRowXor + static_cast<uint32_t>(*flipped));

  const Source result = writer_.fresh(kVectorBank);
  if (lanes_ == kPermutedLanes || (flipped && *flipped < kPermutedLanes)) {
    const Source byte_address = writer_.vector(v_lshlrev_b32, {Source::constant(2), values_.get(lane)});
    writer_.append(ds_bpermute_b32, {result}, {byte_address, word});
    return result;
  }
  const std::array results = {result, writer_.fresh(kScalarBank), writer_.fresh_mask()};
  const Source index = writer_.to_vector(values_.get(lane));
  const machine::Instruction& added = writer_.append(Macro::ShuffleAcrossHalves, results, {word, index});
  for (machine::Operand& each : writer_.function().definitions(added))
    each.constraint = machine::Constraint::EarlyClobber;
  return result;
}

/// Recognizes the lowest bit of a ballot of `true`, taken among the lanes that are active now.
bool CrossLaneSelector::is_first_active_lane(Value lane) const {
  if (survey_[lane].op != Op::WaveTrailingZeros) return false;
  const Value mask = survey_[lane].operand(0);
  const Inst& ballot = survey_[mask];
  return ballot.op == Op::WaveBallot && survey_.constant(ballot.operand(0)) == 1 && values_.is_nearby(mask);
}

/// Recognizes `lane index ^ constant`, and gives the constant.
std::optional<uint64_t> CrossLaneSelector::flipped_lane_bits(Value lane) const {
  const Inst& inst = survey_[lane];
  if (inst.op != Op::BitwiseXor || survey_[inst.operand(0)].op != Op::WaveLane) return std::nullopt;
  return survey_.constant(inst.operand(1));
}

/// The pattern says which lane the first source is read from.
Source CrossLaneSelector::with_dpp(Mnemonic mnemonic, List<Source> sources, uint32_t pattern) {
  const Source result = writer_.fresh(kVectorBank);
  writer_.append(mnemonic, {result}, sources, {.modifiers = modifier::kDpp, .control = pattern});
  return result;
}

Source CrossLaneSelector::difference(const Inst& inst) {
  const uint32_t minuend_pattern = parameter(inst, 0), subtrahend_pattern = parameter(inst, 1);
  const Source x = writer_.to_vector(values_.get(inst.operand(0)));
  const Source subtrahend = subtrahend_pattern == dpp::kOwnLane ? x : with_dpp(v_mov_b32, {x}, subtrahend_pattern);
  return with_dpp(v_sub_f32, {x, subtrahend}, minuend_pattern);
}

Source CrossLaneSelector::scan(const Inst& inst) {
  const auto step = static_cast<uint16_t>(parameter(inst, 0));
  const uint32_t operation = parameter(inst, 1), width = parameter(inst, 2);
  const bool reduces = spv::GroupOperation(operation) == spv::GroupOperation::Reduce ||
                       spv::GroupOperation(operation) == spv::GroupOperation::ClusteredReduce;
  const Source result = writer_.fresh(reduces && width == lanes_ ? kScalarBank : kVectorBank);
  const Source x = writer_.to_vector(values_.get(inst.operand(0)));
  const Source temporary = writer_.fresh(kScalarBank);
  machine::Instruction& added = writer_.append(Macro::Scan, {result, temporary}, {x},
                                               {.modifiers = step, .immediate = operation, .control = width});
  const uint64_t identity = survey_.constant(inst.operand(1)).value_or(0);
  added.immediates[kLiteralWord] = static_cast<uint32_t>(identity);
  return result;
}

}  // namespace tepui::rdna::selection
