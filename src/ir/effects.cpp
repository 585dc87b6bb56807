#include "ir/effects.hpp"

#include <algorithm>

#include "ir/wave.hpp"

namespace tepui::ir {
namespace {

using spv::StorageClass;

template <class Mask>
bool mask_has(Words literals, Mask bits) {
  return !literals.empty() && (literals[0] & static_cast<uint32_t>(bits)) != 0;
}

/// By the declaration of what a pointer points into.
Sharing declared_sharing(const Module& module, const Code& code, Value pointer) {
  const Value root = root_of(code, pointer);
  const Inst& origin = definition(module, code, root);
  if (root.is_global() && origin.op == Op::Variable) return module.sharing(root);
  // A whole block behind a device address has its members' decorations in its type.
  const Type pointee = module.pointee(origin.type);
  if (pointee && module.storage_class(origin.type) == StorageClass::PhysicalStorageBuffer &&
      module.decoration(module[pointee], spv::Decoration::Block))
    return module.sharing(as_value(pointee));
  return module.strongest_sharing();
}

Sharing sharing_of_memory(const Module& module, const Code& code, const Inst& access) {
  using enum spv::MemoryAccessMask;
  if (mask_has(access.literals(), Volatile)) return Sharing::Volatile;
  const Sharing by_operands = mask_has(access.literals(), MakePointerVisible) ? Sharing::Coherent : Sharing::None;
  if (module.strongest_sharing() == Sharing::None) return by_operands;
  // The decorations of an image's variable are about its texels, and nothing else can write these classes.
  const StorageClass storage = module.storage_class(definition(module, code, access.operand(0)).type);
  if (is_private(storage) || storage == StorageClass::UniformConstant || storage == StorageClass::Input)
    return by_operands;
  return std::max(by_operands, declared_sharing(module, code, access.operand(0)));
}

Sharing sharing_of_texels(const Module& module, const Code& code, const Inst& access) {
  using enum spv::ImageOperandsMask;
  if (mask_has(access.literals(), VolatileTexel)) return Sharing::Volatile;
  const Inst& image = definition(module, code, access.operand(0));
  const Sharing declared =
      image.op == Op::Load ? declared_sharing(module, code, image.operand(0)) : module.strongest_sharing();
  return std::max(declared, mask_has(access.literals(), MakeTexelVisible) ? Sharing::Coherent : Sharing::None);
}

bool has_constant_indices(const Module& module, const Inst& chain) {
  return std::ranges::all_of(chain.operands().subspan(1), [&](Value index) { return module.is_constant(index); });
}

/// Whether an access chain begins by choosing among an array of descriptors, with an index that may be out of range.
bool chooses_descriptor(const Module& module, const Inst& chain) {
  if (!chain.operand(0).is_global() || chain.operand_count < 2 || module.is_constant(chain.operand(1))) return false;
  const StorageClass storage = module.storage_class(chain.type);
  return storage == StorageClass::UniformConstant || storage == StorageClass::Uniform ||
         storage == StorageClass::StorageBuffer;
}

/// Only inputs and push constants are sure to be there: a descriptor that is not used need not be bound.
bool may_speculate_load(const Module& module, const Code& code, const Inst& load) {
  if (!may_move(module, code, load)) return false;
  const Inst& pointer = definition(module, code, load.operand(0));
  const StorageClass storage = module.storage_class(pointer.type);
  if (storage != StorageClass::Input && storage != StorageClass::PushConstant) return false;
  return !is_access_chain(pointer.op) || (pointer.operand(0).is_global() && has_constant_indices(module, pointer));
}

}  // namespace

Sharing sharing_of(const Module& module, const Code& code, const Inst& inst) {
  switch (inst.op) {
    case Op::Load:
    case Op::Store:
    case Op::CooperativeMatrixLoadKHR:
    case Op::CooperativeMatrixLoadNV: return sharing_of_memory(module, code, inst);
    case Op::ImageRead:
    case Op::ImageSparseRead:
    case Op::ImageWrite: return sharing_of_texels(module, code, inst);
    default: return is_atomic(inst.op) ? Sharing::Volatile : Sharing::None;
  }
}

bool may_speculate(const Module& module, const Code& code, const Inst& inst) {
  if (inst.op == Op::Load) return may_speculate_load(module, code, inst);
  // Its offset is checked against the buffer's size, but the choice of the buffer is not.
  if (inst.op == Op::WaveLoadConstant) return Access(inst).buffer.is_global();
  if (inst.op == Op::WaveBufferSize) return inst.operand(0).is_global();
  if (is_access_chain(inst.op)) return !chooses_descriptor(module, inst);
  return is(inst.op, Trait::Cheap) && !is_convergent(module, inst);
}

bool may_forward(const Module& module, const Code& code, const Inst& earlier, const Inst& load) {
  if (has(load.flags, Flags::Decorated)) return false;
  if (earlier.op == Op::Load)
    return !has(earlier.flags, Flags::RelaxedPrecision) || has(load.flags, Flags::RelaxedPrecision);
  // A conversion with a rounding mode may be the operand of a store only.
  const Inst& stored = definition(module, code, earlier.operand(1));
  return !has(stored.flags, Flags::Decorated) || !module.decoration(stored, spv::Decoration::FPRoundingMode);
}

FloatMode float_mode_of(const Module& module, const Inst& inst) {
  const FloatMode by_flags = float_mode_of(module, inst.flags);
  if (!has(inst.flags, Flags::Decorated)) return by_flags;
  const std::optional<Words> fast_math = module.decoration(inst, spv::Decoration::FPFastMathMode);
  if (!fast_math) return by_flags;
  // These flags replace Vulkan's default. Of what they may allow, only contraction is used.
  constexpr uint32_t kAllowContract = 0x10000;  // newer than some headers
  const bool contracts = mask_has(*fast_math, kAllowContract) || mask_has(*fast_math, spv::FPFastMathModeMask::Fast);
  return std::max(by_flags, contracts ? FloatMode::Contracting : FloatMode::Exact);
}

}  // namespace tepui::ir
