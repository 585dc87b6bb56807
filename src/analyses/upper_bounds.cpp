#include "analyses/upper_bounds.hpp"

#include <algorithm>
#include <bit>

#include "ir/wave.hpp"

namespace tepui::analyses {

using ir::Op;

uint32_t UpperBounds::of(ir::Value value) {
  const auto saturated = [](uint64_t bound) { return static_cast<uint32_t>(std::min<uint64_t>(bound, UINT32_MAX)); };
  if (!value.is_local()) return saturated(module_.scalar_bits(value).value_or(UINT32_MAX));
  while (bounds_.size() <= value.index()) bounds_.push_back(saturated(derive(code_[ir::Value::local(bounds_.size())])));
  return bounds_[value.index()];
}

uint64_t UpperBounds::derive(const ir::Inst& inst) {
  const auto operand = [&](size_t index) { return uint64_t{of(inst.operand(index))}; };
  const auto least = [&](size_t index) { return module_.scalar_bits(inst.operand(index)).value_or(0); };
  switch (inst.op) {
    case Op::WaveLane:
    case Op::TargetValue:
    case Op::TargetQuery:
    case Op::WaveSystemValue: return inst.literal(0);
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
    case Op::BitwiseXor: return std::bit_ceil((operand(0) | operand(1)) + 1) - 1;
    case Op::ShiftLeftLogical: return operand(1) < 32 ? operand(0) << operand(1) : UINT32_MAX;
    case Op::ShiftRightArithmetic:
      if (operand(0) > INT32_MAX) return UINT32_MAX;
      [[fallthrough]];
    case Op::ShiftRightLogical: return operand(0) >> (least(1) < 32 ? least(1) : 0);
    case Op::Select: return std::max(operand(1), operand(2));
    default: return UINT32_MAX;
  }
}

}  // namespace tepui::analyses
