// Finds the places in the final code that follow a fence for buffers and images. The metadata lists them, since the
// instructions do not say that they release or are volatile, and the emulator then checks that the waits suffice.
//
// It goes by the Fence macros and the instructions' origins, and so relies on nothing that makes or removes waits.
// Linear.
#include "targets/rdna/intrinsics.hpp"
#include "targets/rdna/machine_code.hpp"

namespace tepui::rdna {
namespace {

/// Marks each machine instruction that has only fences between it and a fence that waits for all memory.
std::vector<bool> find_fenced(const machine::Function& function) {
  std::vector<bool> is_fenced;
  for (size_t at = 0; at < function.instructions.size(); ++at) {
    const machine::Instruction& instruction = function.instructions[at];
    if (instruction.opcode != opcode_of(Macro::Fence)) continue;
    is_fenced.resize(function.instructions.size());
    // A fence is not a terminator, so the next instruction is in its block.
    is_fenced[at + 1] = is_fenced[at] || FenceScope(instruction.immediates[kImmediateWord]) >= FenceScope::Workgroup;
  }
  return is_fenced;
}

}  // namespace

std::vector<uint32_t> offsets_after_fences(const machine::Function& function, const Instructions& instructions) {
  std::vector<bool> is_fenced = find_fenced(function);
  if (is_fenced.empty()) return {};
  std::vector<uint32_t> offsets, words;
  for (const Instruction& instruction : instructions) {
    const uint32_t origin = instruction.origin.index;
    if (origin < is_fenced.size() && is_fenced[origin]) {
      offsets.push_back(static_cast<uint32_t>(4 * words.size()));
      // Only the first instruction of a macro is listed.
      is_fenced[origin] = false;
    }
    encode(instruction, words);
  }
  return offsets;
}

}  // namespace tepui::rdna
