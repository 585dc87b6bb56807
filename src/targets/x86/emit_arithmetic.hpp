// Emits the instructions that only compute. Each picks the form that suits where the allocator left its operands.
#pragma once

#include "targets/x86/places.hpp"

namespace tepui::x86 {

/// For an instruction whose opcode is a Mnemonic.
void emit_plain(Places& places, Mnemonic mnemonic, const machine::Instruction& instruction);

/// Sets the flags from the instruction's first two uses.
void emit_comparison(Places& places, const machine::Instruction& instruction);

// Each of these is for the Operation of its name.
void emit_scalar_unary(Places& places, const machine::Instruction& instruction);
void emit_scalar_binary(Places& places, const machine::Instruction& instruction);
void emit_scalar_select(Places& places, const machine::Instruction& instruction);
void emit_multiply_high(Places& places, const machine::Instruction& instruction);
void emit_divide(Places& places, const machine::Instruction& instruction);
void emit_multiply_add(Places& places, const machine::Instruction& instruction);
void emit_broadcast(Places& places, const machine::Instruction& instruction);

}  // namespace tepui::x86
