// Emission: allocated machine IR to bytes, in one forward walk.
//
// emit.cpp lays out the blocks and their jumps, and passes the other instructions to emit_arithmetic.hpp and
// emit_memory.hpp. A kernel is the Scheduler's entry, the blocks, its exit, the slow paths of accesses, the Routines
// that those call, and the pool of constants.
#pragma once

#include "cpu/kernel.hpp"
#include "targets/x86/selected_code.hpp"

namespace tepui::x86 {

struct EmitOptions {
  uint32_t scalar_slots = 0, vector_slots = 0;  ///< The spill slots that register allocation used.
  bool with_assembly = false;
};

/// Fills in the kernel's code, text and workspace size. Its interface must be there already.
void emit_kernel(const SelectedCode& selected, const EmitOptions& options, cpu::Kernel& kernel);

}  // namespace tepui::x86
