// What a module from outside must satisfy besides the types of each instruction. The reader and the parser of text
// share these checks. Each throws an InputError.
#pragma once

#include "ir/module.hpp"
#include "support/limits.hpp"

namespace tepui::ir {

/// Where the IR has a place for an instruction, apart from the preamble and the notes.
bool may_be_global(Op op);
bool may_be_local(Op op);

/// Entry points, forward references, decorations, and then check_sizes(). Linear in the globals.
void check_module(const Module& module);

/// Holds values and variables to their limits. An array whose length is still open counts as one element.
void check_sizes(const Module& module, uint32_t most_scalars = limits::kScalars);

}  // namespace tepui::ir
