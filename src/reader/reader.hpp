// SPIR-V to IR.
#pragma once

#include <cstdint>
#include <span>

#include "ir/module.hpp"

namespace tepui::reader {

/// Takes either byte order. Throws an InputError that names the word at fault.
ir::Module read(std::span<const uint32_t> words);

}  // namespace tepui::reader
