#include "targets/rdna/selection/survey.hpp"

#include <algorithm>
#include <bit>

#include "targets/rdna/intrinsics.hpp"

namespace tepui::rdna::selection {

Survey::Survey(const ir::Module& module, const wave::Interface& interface)
    : module_(module),
      code_(module.functions.front().code),
      interface_(interface),
      mask_size_(static_cast<uint8_t>(interface.lanes / 32)),
      divergence_(module, code_, interface.lanes),
      bounds_(module, code_),
      uses_(code_.size()),
      low_zeros_(code_.size()),
      first_change_(find_first_change()) {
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

/// The scalar cache does not see stores, so it serves only memory that cannot have changed.
bool Survey::is_scalar_load(const Inst& access) const {
  if (access.op != Op::WaveLoadConstant && !loads_before_changes(access)) return false;
  const ir::Access place(access);
  return is_uniform(place.offset) && place.bytes == 4;
}

bool Survey::loads_before_changes(const Inst& access) const {
  if (access.op != Op::WaveLoad || &access >= first_change_) return false;
  const wave::Region& memory = region(access);
  const bool is_device_memory = memory.space == wave::Space::Buffer || memory.space == wave::Space::Global;
  const ir::Access place(access);
  // The scalar unit drops the two low bits of each part of an address.
  const bool parts_are_aligned =
      place.displacement % 4 == 0 && (memory.space == wave::Space::Buffer || low_zeros(place.offset) >= 2);
  return is_device_memory && !memory.is_coherent && parts_are_aligned && is_uniform(place.buffer);
}

/// Whether it writes to a buffer or an image, or is a way to learn that another invocation has. A barrier is no such
/// way by itself: every wave comes to the same one, so what it publishes lies before it in the code too.
bool Survey::may_change_buffers(const Inst& inst) const {
  if (inst.op == Op::WaveStore)
    return region(inst).space == wave::Space::Buffer || region(inst).space == wave::Space::Global;
  if (is_intrinsic(inst, Intrinsic::Fence)) return FenceScope(parameter(inst, 0)) != FenceScope::SharedOnly;
  return inst.op == Op::WaveAtomic || inst.op == Op::WaveFence || inst.op == Op::TargetEffect;
}

const Inst* Survey::find_first_change() const {
  Value outermost_loop;
  for (const Value at : code_.positions()) {
    const Inst& inst = code_[at];
    if (outermost_loop && code_[outermost_loop].link == at) outermost_loop = {};
    if (!outermost_loop && inst.op == Op::Loop) outermost_loop = at;
    if (may_change_buffers(inst)) return outermost_loop ? &code_[outermost_loop] : &inst;
  }
  return std::to_address(code_.end());
}

}  // namespace tepui::rdna::selection
