// Turns the blocks of a function into nested regions.
#pragma once

#include "reader/decoder.hpp"

namespace tepui::reader {

/// Reads from the OpFunction at `start`, which is defined already. Returns the OpFunctionEnd.
Encoded read_function(Decoder& decoder, ir::Module& module, Encoded start);

}  // namespace tepui::reader
