// Checks of the IR's rules. Each throws an InputError that names the instruction at fault.
#pragma once

#include "ir/module.hpp"

namespace tepui::ir {

/// The numbers of its operands and literals.
void check_form(const Expression& expression);

/// The types and operands of one instruction, as far as passes rely on them. Its operands must have been checked.
/// `code` holds its local operands. The message has no place.
void check_types(const Module& module, const Code& code, const Expression& expression);

/// Whether two types differ at most in the layout of their arrays and structs, or are images that differ in format.
bool match_logically(const Module& module, Type a, Type b);

/// All of a module: structure, visibility of values, phis and types.
void verify(const Module& module);

}  // namespace tepui::ir
