// Selects operations across lanes. Shaders that have any are compiled for one register's worth of lanes.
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

}  // namespace

bool select_across_lanes(Forms& forms, ir::Value at, Vector mask) {
  const cpu::WaveFacts& facts = forms.facts();
  Builder& builder = forms.builder();
  const ir::Inst& inst = facts.code()[at];
  if (!is(inst.op, ir::Trait::Convergent)) return false;
  TEPUI_ASSERT(!builder.is_wide());
  const ir::Value source = inst.operand(0);
  switch (inst.op) {
    case Op::WaveBallot: {
      const bool always_holds = forms.vector(source) == builder.ones();
      forms.define(at, builder.ballot(always_holds ? mask : forms.where(mask, source, true)));
      return true;
    }
    case Op::WaveSetInactive:
      forms.define(at, builder.blend(forms.vector(inst.operand(1)), forms.vector(source), mask));
      return true;
    case Op::WaveShuffle:
      if (!facts.is_uniform(source)) {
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
