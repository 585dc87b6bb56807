#include "targets/rdna/lowering/memory.hpp"

#include "ir/memory.hpp"

namespace tepui::rdna::lowering {
namespace {

using ir::Op;
using Semantics = spv::MemorySemanticsMask;

constexpr auto kBothWays = Semantics(uint32_t(Semantics::AcquireRelease) | uint32_t(Semantics::SequentiallyConsistent));

bool has_any(uint32_t semantics, Semantics mask) { return (semantics & static_cast<uint32_t>(mask)) != 0; }

/// A barrier that names memory and no direction, as older front ends write it, goes both ways.
bool barrier_acquires(uint32_t semantics) {
  return !has_any(semantics, Semantics::Release) || has_any(semantics, Semantics::Acquire | kBothWays);
}

void emit_fence(wave::Scalars& scalars, FenceScope scope, bool acquires, List<Scalar> loaded = {}) {
  intrinsic(scalars, Op::TargetEffect, Intrinsic::Fence, {}, loaded, {static_cast<uint32_t>(scope), acquires});
}

/// No access is merged or moved across this point, and the `loaded` words are loaded even if nothing uses them.
void pin_accesses(wave::Scalars& scalars, List<Scalar> loaded) {
  emit_fence(scalars, FenceScope::Subgroup, false, loaded);
}

}  // namespace

std::vector<wave::Region> initial_regions() {
  return {{.space = wave::Space::Buffer},
          {.space = wave::Space::Buffer, .is_coherent = true},
          {.space = wave::Space::Global},
          {.space = wave::Space::Global, .is_coherent = true}};
}

void finish_volatile_access(wave::Scalars& scalars, List<Scalar> loaded) {
  emit_fence(scalars, FenceScope::Workgroup, false, loaded);
}

Pointer GlobalAddressing::pointer_at(Scalar address, ir::Type pointee) {
  return {.pointee = pointee,
          .region = module_.is_volatile(pointee) ? kCoherentGlobalRegion : kGlobalRegion,
          .buffer = address,
          .offset = address.scalars().word(0)};
}

void Synchronization::lower_barrier(const ir::Inst& inst) {
  wave::ValueMap& values = context_.values;
  // A ControlBarrier starts with the scope of the invocations that wait, and then has a MemoryBarrier's operands.
  const bool waits = inst.op == Op::ControlBarrier;
  const size_t first = waits ? 1 : 0;
  const uint32_t semantics = values.constant_operand(inst, first + 1);
  const auto memory_scope = spv::Scope(values.constant_operand(inst, first));
  emit_fence(context_.scalars, fence_scope(memory_scope, semantics), barrier_acquires(semantics));
  if (waits && spv::Scope(values.constant_operand(inst, 0)) != spv::Scope::Subgroup &&
      context_.interface.subgroups() > 1)
    wave::emit_workgroup_barrier(context_);
}

Parts Synchronization::lower_in_order(ir::Value at, wave::Lowering& common) {
  const ir::Inst& inst = context_.source[at];
  const bool is_special_copy = inst.op == Op::CopyMemory && !ir::is_plain_access(inst.literals());
  sharing_ = is_special_copy ? ir::Sharing::Volatile : ir::sharing_of(context_.module, context_.source, inst);
  is_atomic_ = ir::is_atomic(inst.op);
  const Parts result = is_atomic_ ? lower_atomic(at, common) : common.instruction(at);
  sharing_ = ir::Sharing::None;
  return result;
}

/// A fence before the atomic releases, and one after it acquires.
Parts Synchronization::lower_atomic(ir::Value at, wave::Lowering& common) {
  const ir::Inst& atomic = context_.source[at];
  // An atomic also orders the kind of memory that it is in.
  const uint32_t region = common.memory().pointer(atomic.operand(0)).region;
  const bool is_shared = context_.interface.regions[region].space == wave::Space::Shared;
  const Semantics own_memory = is_shared ? Semantics::WorkgroupMemory : Semantics::UniformMemory;
  const uint32_t semantics = context_.values.constant_operand(atomic, 2) | static_cast<uint32_t>(own_memory);
  const auto scope = [&] { return fence_scope(spv::Scope(context_.values.constant_operand(atomic, 1)), semantics); };

  if (has_any(semantics, Semantics::Release | kBothWays)) emit_fence(context_.scalars, scope(), false);
  const Parts result = common.instruction(at);
  if (has_any(semantics, Semantics::Acquire | kBothWays)) emit_fence(context_.scalars, scope(), true);
  return result;
}

FenceScope Synchronization::fence_scope(spv::Scope scope, uint32_t semantics) const {
  if (scope == spv::Scope::Subgroup || scope == spv::Scope::Invocation) return FenceScope::Subgroup;
  const bool orders_device_memory = has_any(semantics, Semantics::UniformMemory | Semantics::ImageMemory);
  if (orders_device_memory && scope != spv::Scope::Workgroup) return FenceScope::Device;
  if (context_.interface.subgroups() == 1) return FenceScope::Subgroup;
  return orders_device_memory ? FenceScope::Workgroup : FenceScope::SharedOnly;
}

Scalar Synchronization::emit(const Pointer& pointer, const wave::MemoryOperation& operation) {
  if (sharing_ == ir::Sharing::None) return emit_access(context_, pointer, operation);
  Pointer coherent = pointer;
  if (pointer.region == kBufferRegion) coherent.region = kCoherentBufferRegion;
  if (pointer.region == kGlobalRegion) coherent.region = kCoherentGlobalRegion;
  if (sharing_ != ir::Sharing::Volatile || operation.op == Op::WaveAtomic)
    return emit_access(context_, coherent, operation);

  pin_accesses(context_.scalars, {});
  const Scalar result = emit_access(context_, coherent, operation);
  const List<Scalar> loaded(&result, operation.op == Op::WaveLoad ? 1 : 0);
  // An atomic load or store has only the order that its semantics ask for, and shared memory keeps order by itself.
  const bool is_device_memory = coherent.region == kCoherentBufferRegion || coherent.region == kCoherentGlobalRegion;
  if (is_device_memory && !is_atomic_)
    finish_volatile_access(context_.scalars, loaded);
  else
    pin_accesses(context_.scalars, loaded);
  return result;
}

}  // namespace tepui::rdna::lowering
