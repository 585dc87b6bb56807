// Turns the regions of a function into blocks, as few as SPIR-V's rules allow.
#pragma once

#include "writer/encoder.hpp"
#include "writer/exits.hpp"

namespace tepui::writer {

/// Its exits must be legal. It may add a constant. Returns the number of instructions, without debug information.
uint32_t write_function(ir::Module& module, const ir::Function& function, Encoder& encoder, Section& out,
                        ScopeForm form);

}  // namespace tepui::writer
