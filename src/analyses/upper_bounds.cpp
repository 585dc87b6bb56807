#include "analyses/upper_bounds.hpp"

#include <algorithm>
#include <bit>

#include "ir/wave.hpp"

namespace tepui::analyses {

using ir::Op;

uint32_t UpperBounds::of(ir::Value value) {
  const auto saturated = [](uint64_t bound) { return static_cast<uint32_t>(std::min<uint64_t>(bound, UINT32_MAX)); };
  if (!value.is_local()) return saturated(module_.scalar_bits(value).value_or(UINT32_MAX));
  // Bounds are derived in program order, so those of an instruction's operands are known and nothing recurses.
  while (bounds_.size() <= value.index()) {
    const uint64_t bound = derive(code_[ir::Value::local(bounds_.size())]);
    bounds_.push_back(saturated(bound));
  }
  return bounds_[value.index()];
}

/// A result above UINT32_MAX means that the operation may wrap, and then nothing is known.
uint64_t UpperBounds::derive(const ir::Inst& inst) {
  const auto operand = [&](size_t index) { return uint64_t{of(inst.operand(index))}; };
  switch (inst.op) {
    case Op::WaveLane:
    case Op::TargetValue:
    case Op::TargetQuery:
    case Op::WaveSystemValue: return inst.literal(0);  // These state their own.
    case Op::WaveLoad:
    case Op::WaveLoadConstant: return (uint64_t{1} << 8 * ir::Access(inst).bytes) - 1;
    case Op::WaveToHalf: return UINT16_MAX;
    case Op::BitCount:
    case Op::WaveLeadingZeros:
    case Op::WaveTrailingZeros: return 32;
    case Op::IAdd: return operand(0) + operand(1);
    case Op::IMul: return operand(0) * operand(1);
    case Op::WaveMultiplyHigh: return operand(0) * operand(1) >> 32;
    case Op::BitwiseAnd:
    case Op::UMin: return std::min(operand(0), operand(1));
    case Op::UMax: return std::max(operand(0), operand(1));
    case Op::BitwiseOr:
    case Op::BitwiseXor: {
      const auto widest = std::bit_width(operand(0) | operand(1));
      return (uint64_t{1} << widest) - 1;
    }
    case Op::ShiftLeftLogical: return operand(1) < 32 ? operand(0) << operand(1) : UINT32_MAX;
    case Op::ShiftRightArithmetic:
      // It is a logical shift unless the sign bit may be set.
      if (operand(0) > INT32_MAX) return UINT32_MAX;
      [[fallthrough]];
    case Op::ShiftRightLogical: {
      // A shift that is not known may be by nothing.
      const uint64_t shift = module_.scalar_bits(inst.operand(1)).value_or(0);
      return shift < 32 ? operand(0) >> shift : operand(0);
    }
    case Op::Select: return std::max(operand(1), operand(2));
    default: return UINT32_MAX;
  }
}

}  // namespace tepui::analyses
