// Replaces each read from another lane of a value that all lanes share by the value itself. Linear.
//
// The wave lowering cannot tell whether lanes agree on a buffer or on the high word of an address, so it puts each such
// access in a loop over the values that they have. Where they do agree, this dissolves the loop, and the access can be
// merged with its neighbours or hoisted.
#pragma once

#include "ir/module.hpp"

namespace tepui::cpu {

/// `code` is wave code for that many lanes. Returns whether it changed.
bool remove_uniform_reads(ir::Module& module, ir::Code& code, uint32_t lanes);

}  // namespace tepui::cpu
