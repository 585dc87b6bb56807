// Finds the line of source behind an instruction of glslang's output, which must have been made with line numbers.
#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace tepui::frontend {

/// `file:line` for the instruction that begins at word `offset`. A declaration has no line of its own, so it gets that
/// of the first code that needs it. Empty if there is none. Linear.
std::string source_place(std::span<const uint32_t> module, size_t offset);

/// Where the instruction with this number begins, counting from 1.
size_t offset_of_instruction(std::span<const uint32_t> module, size_t number);

}  // namespace tepui::frontend
