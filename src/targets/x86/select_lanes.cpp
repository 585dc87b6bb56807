// Selects operations across lanes. Shaders that have any of their own are compiled for one register's worth of lanes.
// With two, there are only those that find out which buffers the lanes name: ballots, and reads from one lane.
#include "targets/x86/select_operations.hpp"

namespace tepui::x86 {
namespace {

using enum Mnemonic;
using ir::Op;

/// Recognizes `own lane ^ constant`, and gives the constant.
std::optional<uint32_t> butterfly_distance(const cpu::WaveFacts& facts, ir::Value lane) {
  const ir::Inst& inst = facts.definition(lane);
  if (inst.op != Op::BitwiseXor || facts.definition(inst.operand(0)).op != Op::WaveLane) return std::nullopt;
  return facts.literal(inst.operand(1));
}

/// The steps of a reduction and the swaps within a quad have faster instructions than the general one.
Vector shuffle(Forms& forms, Vector x, ir::Value lane) {
  // In these immediates, each pair of bits names the source of one element.
  constexpr uint32_t kInOrder = 0b11'10'01'00, kOneInEachPair = 0b01'01'01'01, kSwapXmmHalves = 0b01'00'11'10;
  constexpr uint32_t kXmmLanes = kXmmBytes / kWordBytes;
  Builder& builder = forms.builder();
  if (forms.facts().literal(lane) == 0) return builder.unary(vbroadcastss, x, kXmmSource);
  if (const std::optional<uint32_t> distance = butterfly_distance(forms.facts(), lane)) {
    if (*distance < kXmmLanes) return builder.with_immediate(vpshufd, x, kInOrder ^ (*distance * kOneInEachPair));
    if (*distance == kXmmLanes) return builder.with_immediate(vpermq, x, kSwapXmmHalves);
  }
  return builder.binary(vpermd, forms.vector(lane), x);
}

machine::Value ballot_of(Builder& builder, Vector mask) {
  const machine::Value low = builder.ballot(twice(mask[0]));
  if (!builder.is_wide()) return low;
  const machine::Value high =
      builder.scalar_binary(shlx, builder.ballot(twice(mask[1])), builder.scalar_constant(kLanes));
  return builder.scalar_binary(or_, low, high);
}

/// What one lane of a pair of registers has. vpermd looks only at the bits of `lane` that count within a register.
machine::Value read_from_pair(Builder& builder, Vector x, machine::Value lane) {
  const Vector both = builder.binary(vpermd, builder.spread(lane, 0), x);
  const Comparison is_in_first = {
      .condition = Condition::Below, .left = lane, .right = builder.scalar_constant(kLanes)};
  const machine::Value first = builder.first_lane(twice(both[0]));
  return builder.choose(is_in_first, first, builder.first_lane(twice(both[1])));
}

}  // namespace

bool select_across_lanes(Forms& forms, ir::Value at, Vector mask) {
  const cpu::WaveFacts& facts = forms.facts();
  Builder& builder = forms.builder();
  const ir::Inst& inst = facts.code()[at];
  if (!is(inst.op, ir::Trait::Convergent)) return false;
  TEPUI_ASSERT(!builder.is_wide() || inst.op == Op::WaveBallot || (inst.op == Op::WaveShuffle && facts.has_scalar(at)));
  const ir::Value source = inst.operand(0);
  switch (inst.op) {
    case Op::WaveBallot: {
      const bool always_holds = forms.vector(source) == builder.ones();
      forms.define(at, ballot_of(builder, always_holds ? mask : forms.where(mask, source, true)));
      return true;
    }
    case Op::WaveSetInactive:
      forms.define(at, builder.blend(forms.vector(inst.operand(1)), forms.vector(source), mask));
      return true;
    case Op::WaveShuffle:
      if (!facts.is_uniform(source) && builder.is_wide()) {
        forms.define(at, read_from_pair(builder, forms.vector(source), forms.scalar(inst.operand(1))));
      } else if (!facts.is_uniform(source)) {
        forms.define(at, shuffle(forms, forms.vector(source), inst.operand(1)));
      } else if (facts.has_scalar(at)) {
        forms.define(at, forms.scalar(source));
      } else {
        forms.define(at, forms.vector(source));
      }
      return true;
    case Op::WaveShiftUp: {
      const uint32_t distance = inst.literal(0);
      const uint32_t vacated_lanes = (1U << distance) - 1;
      const Vector shifted = builder.binary(vpermd, builder.ramp(-distance, 1), forms.vector(source));
      forms.define(at, builder.with_immediate(vblendps, shifted, forms.vector(inst.operand(1)), vacated_lanes));
      return true;
    }
    default: return false;
  }
}

}  // namespace tepui::x86
