// Questions about pointers and memory accesses.
#pragma once

#include <algorithm>

#include "ir/module.hpp"

namespace tepui::ir {

inline const Inst& definition(const Module& module, const Code& code, Value value) {
  return value.is_local() ? code[value] : module[value];
}

inline bool is_access_chain(Op op) { return op == Op::AccessChain || op == Op::InBoundsAccessChain; }

inline bool is_atomic(Op op) { return op >= Op::AtomicLoad && op <= Op::AtomicFAddEXT; }  // as opcodes.txt orders them

/// Where a pointer comes from, past its access chains: a variable, a parameter, a phi, a cast...
inline Value root_of(const Code& code, Value pointer) {
  while (pointer.is_local() && is_access_chain(code[pointer].op)) pointer = code[pointer].operand(0);
  return pointer;
}

inline bool is_read_only(const Module& module, const Code& code, Value pointer) {
  const Value root = root_of(code, pointer);
  return root.is_global() && module.is_read_only(root);
}

/// Whether the memory operands of a Load or a Store leave it free to be merged, moved or dropped.
inline bool is_plain_access(Words literals) {
  constexpr auto kHints = static_cast<uint32_t>(spv::MemoryAccessMask::Aligned | spv::MemoryAccessMask::Nontemporal);
  return literals.empty() || (literals[0] & ~kHints) == 0;
}

/// Whether an instruction gives the same value wherever it runs with the same operands.
inline bool is_movable(const Module& module, const Code& code, const Inst& inst) {
  if (inst.op == Op::Load) return is_plain_access(inst.literals()) && is_read_only(module, code, inst.operand(0));
  return is(inst.op, Trait::Pure) && !is(inst.op, Trait::Convergent);
}

/// Whether it may also run where the program would not have run it.
inline bool is_speculable(const Module& module, const Code& code, const Inst& inst) {
  if (inst.op != Op::Load) return is(inst.op, Trait::Cheap);
  if (!is_movable(module, code, inst)) return false;
  // Only what is sure to be there: a descriptor that is not used need not be bound.
  const spv::StorageClass storage = module.storage_class(module[root_of(code, inst.operand(0))].type);
  const Inst& pointer = definition(module, code, inst.operand(0));
  if (storage != spv::StorageClass::Input && storage != spv::StorageClass::PushConstant) return false;
  return !is_access_chain(pointer.op) || std::ranges::all_of(pointer.operands(), &Value::is_global);
}

/// Whether only the invocation itself can reach memory of this class.
inline bool is_private(spv::StorageClass storage) {
  return storage == spv::StorageClass::Function || storage == spv::StorageClass::Private;
}

/// Whether an instruction must stay even if nothing uses its result.
inline bool has_effect(const Inst& inst) {
  return is(inst.op, Trait::Effect) ||
         (inst.op == Op::Load && inst.literal_count != 0 &&
          (inst.literal(0) & static_cast<uint32_t>(spv::MemoryAccessMask::Volatile)) != 0);
}

}  // namespace tepui::ir
