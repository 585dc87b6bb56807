// Selects operations across lanes. Shaders that have any are compiled for eight lanes.
#include "targets/x86/selector.hpp"

namespace tepui::x86 {

using enum Mnemonic;
using ir::Op;

machine::Value Selector::ballot(Vector mask) {
  return mask == ones_ ? scalar_constant(0xff) : append(opcode(vmovmskps), kScalar, {mask[0]});
}

/// The steps of a reduction and the swaps within a quad have faster instructions than the general one.
Selector::Vector Selector::shuffle(Vector x, Value lane) {
  if (literal(lane) == 0) return unary(vbroadcastss, x, kHalfSource);
  const Inst& inst = definition(lane);
  const bool is_butterfly = inst.op == Op::BitwiseXor && definition(inst.operand(0)).op == Op::WaveLane;
  const uint32_t distance = is_butterfly ? literal(inst.operand(1)).value_or(kLanes) : kLanes;
  if (distance < 4) return with_immediate(vpshufd, x, 0b11'10'01'00 ^ distance * 0b01'01'01'01);
  return distance == 4 ? with_immediate(vpermq, x, 0b01'00'11'10) : binary(vpermd, vector(lane), x);
}

/// False for other operations.
bool Selector::across_lanes(Value at) {
  const Inst& inst = code_[at];
  if (!is(inst.op, ir::Trait::Convergent)) return false;
  TEPUI_ASSERT(!is_wide_);
  const Value source = inst.operand(0);
  switch (inst.op) {
    case Op::WaveBallot: define(at, ballot(vector(source) == ones_ ? mask_ : where(mask_, source, true))); break;
    case Op::WaveSetInactive: define(at, blend(vector(inst.operand(1)), vector(source), mask_)); break;
    case Op::WaveShuffle:
      if (!divergence_[source].is_uniform()) {
        define(at, shuffle(vector(source), inst.operand(1)));
      } else {
        has_scalar(at) ? define(at, scalar(source)) : define(at, vector(source));
      }
      break;
    case Op::WaveShiftUp: {
      const Vector shifted = binary(vpermd, ramp(-inst.literal(0), 1), vector(source));
      define(at, with_immediate(vblendps, shifted, vector(inst.operand(1)), (1U << inst.literal(0)) - 1));
      break;
    }
    default: return false;
  }
  return true;
}

}  // namespace tepui::x86
