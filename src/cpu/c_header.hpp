// What kernel.hpp says, in C, for a program that links a kernel compiled ahead of time.
#pragma once

#include <string>
#include <string_view>

#include "cpu/kernel.hpp"

namespace tepui::cpu {

/// A C identifier made from any text, such as a file's stem.
std::string symbol_from(std::string_view text);

/// Declares the function `symbol` and its arguments, for C99 and C++. `extensions` lists, for the opening comment, what
/// the processor must have.
std::string c_header(const Kernel& kernel, std::string_view symbol, std::string_view extensions);

}  // namespace tepui::cpu
