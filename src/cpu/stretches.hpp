// Where no barrier is inside a construct, the barriers cut a shader into *stretches*, and each can be a plain loop over
// the subgroups. In the steps of a reduction or a scan only the first few have work, and the loop leaves out the rest.
#pragma once

#include <vector>

#include "cpu/wave_facts.hpp"
#include "machine/function.hpp"

namespace tepui::cpu {

/// The opcodes by which a target's instructions give way to the next subgroup.
struct TurnOpcodes {
  machine::Opcode barrier, finish;
};

/// For each stretch, how many subgroups must run it, from the first on. `selected` is the target's code for the wave
/// code of `facts`, still in SSA form. Empty if the shader has no barriers, or needs the ring of workspace.hpp. Linear.
std::vector<uint32_t> subgroups_of_stretches(WaveFacts& facts, const machine::Function& selected, TurnOpcodes opcodes);

}  // namespace tepui::cpu
