// The steps that work on IR: the lowering to wave code for RDNA2, and the sharing of negations after it.
#pragma once

#include "ir/module.hpp"
#include "targets/rdna/shader.hpp"

namespace tepui::rdna {

/// A larger local variable goes to scratch: in registers, an indexed access costs two instructions for each element.
inline constexpr uint32_t kMaxWordsOfVariable = 64;

/// Replaces the entry point's code. It needs what wave/lowering.hpp needs.
Shader lower(ir::Module& module, uint32_t wave_size);

/// It works on lowered code, and returns whether it changed that.
bool share_negations(const ir::Module& module, ir::Code& code);

}  // namespace tepui::rdna
