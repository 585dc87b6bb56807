// Questions about pointers. effects.hpp has those about what a pass may do to an access.
#pragma once

#include "ir/module.hpp"

namespace tepui::ir {

inline const Inst& definition(const Module& module, const Code& code, Value value) {
  return (value.is_local() ? code : module.globals)[value];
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
  const auto hints = static_cast<uint32_t>(spv::MemoryAccessMask::Aligned | spv::MemoryAccessMask::Nontemporal);
  return literals.empty() || (literals[0] & ~hints) == 0;
}

/// Whether only the invocation itself can reach memory of this class.
inline bool is_private(spv::StorageClass storage) {
  return storage == spv::StorageClass::Function || storage == spv::StorageClass::Private;
}

}  // namespace tepui::ir
