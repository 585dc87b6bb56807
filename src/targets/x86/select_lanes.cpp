// Selects operations across lanes. Shaders that have any are compiled for eight lanes.
#include "targets/x86/selector.hpp"

namespace tepui::x86 {

using enum Mnemonic;
using ir::Op;

machine::Value Selector::ballot(Vector mask) {
  return mask == ones_ ? scalar_constant(0xff) : append(opcode(vmovmskps), kScalar, {mask[0]});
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
        define(at, binary(vpermd, vector(inst.operand(1)), vector(source)));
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
