#include "targets/rdna/selection/survey.hpp"

#include <algorithm>
#include <bit>

namespace tepui::rdna::selection {

Survey::Survey(const ir::Module& module, const wave::Interface& interface)
    : module_(module),
      code_(module.functions.front().code),
      interface_(interface),
      mask_size_(static_cast<uint8_t>(interface.lanes / 32)),
      divergence_(module, code_, interface.lanes),
      bounds_(module, code_),
      uses_(code_.size()),
      low_zeros_(code_.size()) {
  for (const Value at : code_.positions()) {
    count_uses_by(at);
    low_zeros_[at.index()] = static_cast<uint8_t>(std::min(derive_low_zeros(code_[at]), 32U));
  }
}

void Survey::count_uses_by(Value user) {
  const Inst& inst = code_[user];
  const bool is_fusable_sum = (inst.op == Op::FAdd || inst.op == Op::FSub) && !is_precise(inst);
  for (const Value operand : inst.operands()) {
    if (!operand.is_local()) continue;
    Uses& used = uses_[operand.index()];
    ++used.count;
    used.by_sums += is_fusable_sum;
    used.last = user;
    used.components |= inst.op == Op::CompositeExtract ? 1 << inst.literal(0) : 1;
    used.is_read_whole |= inst.op != Op::WaveFromHalf;
  }
}

uint32_t Survey::derive_low_zeros(const Inst& inst) const {
  switch (inst.op) {
    case Op::IMul: return low_zeros(inst.operand(0)) + low_zeros(inst.operand(1));
    case Op::ShiftLeftLogical: return low_zeros(inst.operand(0)) + constant(inst.operand(1)).value_or(0) % 32;
    case Op::IAdd:
    case Op::ISub:
    case Op::BitwiseOr: return std::min(low_zeros(inst.operand(0)), low_zeros(inst.operand(1)));
    case Op::BitwiseAnd: return std::max(low_zeros(inst.operand(0)), low_zeros(inst.operand(1)));
    default: return 0;
  }
}

uint32_t Survey::low_zeros(Value value) const {
  if (value.is_local()) return low_zeros_[value.index()];
  const std::optional<uint64_t> bits = constant(value);
  return bits ? std::min(std::countr_zero(*bits), 32) : 0;
}

Value Survey::strip(Value value) const {
  while (value.is_local() && (code_[value].op == Op::Bitcast || code_[value].op == Op::CopyObject))
    value = code_[value].operand(0);
  return value;
}

uint8_t Survey::size_of(Value value) const {
  const ir::Shape own = shape((*this)[value]);
  if (own.kind == ir::Kind::Bool) return mask_size_;
  return own.bits == 64 ? 2 : 1;
}

/// The scalar cache does not see stores, so it serves only memory that never changes.
bool Survey::is_scalar_load(const Inst& access) const {
  const ir::Access place(access);
  return access.op == Op::WaveLoadConstant && is_uniform(place.offset) && place.bytes == 4;
}

}  // namespace tepui::rdna::selection
