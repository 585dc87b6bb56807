// What a pass may do to an instruction. The answers come from its opcode (opcodes.txt), its operands, and the
// decorations of what those point to. Passes and targets ask here, and do not decide from an opcode's traits.
//
// An opcode that is not known gets "no" to every question. The questions hold for wave code too: its lowering puts a
// WaveFence beside each access that was atomic or volatile.
#pragma once

#include "ir/memory.hpp"

namespace tepui::ir {

/// How the memory or the image that an instruction accesses is shared, by its operands or by its declaration. Where the
/// pointer's origin is not known, it is the strongest that the module declares.
Sharing sharing_of(const Module& module, const Code& code, const Inst& inst);

// Removing

/// Whether it may go if nothing uses its result.
inline bool may_remove(const Module& module, const Code& code, const Inst& inst) {
  if (is(inst.op, Trait::Effect)) return false;
  return !is(inst.op, Trait::Reads) || sharing_of(module, code, inst) != Sharing::Volatile;
}

/// Whether a loop may be waiting for it to give another result. Such a loop stays even if it has no other effect.
inline bool may_be_awaited(const Module& module, const Code& code, const Inst& inst) {
  return is(inst.op, Trait::Reads) && sharing_of(module, code, inst) != Sharing::None;
}

// Moving and copying

/// Whether it matters which invocations reach it together. Then it may not be copied into two arms, merged from them,
/// or moved to where other invocations run it.
inline bool is_convergent(const Module& module, const Inst& inst) {
  if (is(inst.op, Trait::Convergent | Trait::Collective)) return true;
  // A cooperative matrix is spread over a subgroup, so all of the subgroup takes part in making one.
  if (!module.has_cooperative_matrices()) return false;
  const Op type = inst.type && inst.op != Op::Phi ? module[inst.type].op : Op::Nop;
  return (type == Op::TypeCooperativeMatrixKHR || type == Op::TypeCooperativeMatrixNV) &&
         is(inst.op, Trait::Elementwise);
}

/// Whether it gives the same value wherever it runs with the same operands.
inline bool may_move(const Module& module, const Code& code, const Inst& inst) {
  if (inst.op == Op::Load) return is_plain_access(inst.literals()) && is_read_only(module, code, inst.operand(0));
  return is(inst.op, Trait::Pure) && !is_convergent(module, inst);
}

/// Whether it may also run where the program would not have run it. Nothing may that touches a descriptor, memory or a
/// device address that a test could be guarding.
bool may_speculate(const Module& module, const Code& code, const Inst& inst);

// Standing in

/// Whether an equal instruction that is visible from here may stand for it. Flags count in that equality. If it is
/// convergent, the two must also have no marker of structure and no effect between them.
inline bool may_reuse(const Module& module, const Code& code, const Expression& expression) {
  if (has(expression.flags, Flags::Decorated)) return false;
  if (expression.op != Op::Load) return is(expression.op, Trait::Pure);
  return is_plain_access(expression.literals) && is_read_only(module, code, expression.operands[0]);
}

/// Whether a Load may take its value from an `earlier` Load or Store through the same pointer, given that the memory is
/// not shared and nothing has written there since.
bool may_forward(const Module& module, const Code& code, const Inst& earlier, const Inst& load);

// Floats

/// The liberties that an operation with these flags allows. Its other decorations are not looked at.
inline FloatMode float_mode_of(const Module& module, Flags flags) {
  return has(flags, Flags::NoContraction) ? std::max(module.float_mode, FloatMode::Exact) : module.float_mode;
}

/// The liberties that an instruction allows, by the module's execution modes, `precise` and its fast-math flags.
FloatMode float_mode_of(const Module& module, const Inst& inst);

/// Whether it may be computed in one step with the product that it adds, or the sum that it goes into.
inline bool may_contract(const Module& module, const Inst& inst) {
  return float_mode_of(module, inst) <= FloatMode::Contracting;
}

}  // namespace tepui::ir
