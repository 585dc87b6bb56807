// Runs gfx1030 machine code. It decodes the bytes itself and shares no opcode table or semantics with the compiler, so
// that each checks the other. Where the hardware would quietly give a wrong result, the emulator fails.
#pragma once

#include "runtime/emulator/code_object.hpp"
#include "runtime/job.hpp"

namespace tepui::emulator {

runtime::Outcome run(const Kernel& kernel, runtime::Job& job);

}  // namespace tepui::emulator
