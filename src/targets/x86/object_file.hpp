// A kernel in the forms that a C toolchain takes.
#pragma once

#include <string>
#include <string_view>

#include "cpu/kernel.hpp"

namespace tepui::x86 {

/// A relocatable ELF object with one function, `symbol`, and no relocations.
std::string elf_object(const cpu::Kernel& kernel, std::string_view symbol);

/// The same for the GNU assembler. The kernel must have been compiled with its text.
std::string assembly_file(const cpu::Kernel& kernel, std::string_view symbol);

}  // namespace tepui::x86
