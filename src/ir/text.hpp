// The IR as text. What print() writes, parse() reads back; docs/ir.md has the syntax.
#pragma once

#include <string>
#include <string_view>

#include "ir/module.hpp"

namespace tepui::ir {

std::string print(const Module& module);
/// One line, without its indentation. `at` is a position in `code`.
std::string print(const Module& module, const Code& code, Value at);
std::string print_value(const Module& module, Value value);
std::string print_type(const Module& module, Type type);

/// Throws an InputError that starts with the line's number. The result has passed verify().
Module parse(std::string_view text);

}  // namespace tepui::ir
