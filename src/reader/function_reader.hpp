// Turns the blocks of a function into nested regions.
#pragma once

#include "reader/decoder.hpp"

namespace tepui::reader {

/// Reads from the OpFunction at `start`, which is defined already. Returns the OpFunctionEnd.
Encoded read_function(Decoder& decoder, ir::Module& module, Encoded start);

/// Spells out a composite that repeats one value, where its length is known.
void expand_replication(const ir::Module& module, Decoded& decoded);

}  // namespace tepui::reader
