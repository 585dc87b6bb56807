#include "wave/sweep.hpp"

#include <utility>

namespace tepui::wave {

void sweep(machine::Function& function, bool (*has_effect)(const machine::Instruction&)) {
  constexpr uint32_t kNoDefinition = UINT32_MAX;
  std::vector<machine::Instruction>& instructions = function.instructions;
  Table<machine::Value, uint32_t> definitions(function.values.size(), kNoDefinition);
  std::vector<uint8_t> is_needed(instructions.size());
  std::vector<uint32_t> pending;
  const auto need = [&](uint32_t index) {
    if (index != kNoDefinition && !std::exchange(is_needed[index], true)) pending.push_back(index);
  };

  for (uint32_t index = 0; index < instructions.size(); ++index) {
    for (const machine::Operand& result : function.definitions(instructions[index]))
      if (result.value) definitions[result.value] = index;
    if (instructions[index].definition_count == 0 || has_effect(instructions[index])) need(index);
  }
  while (!pending.empty()) {
    const machine::Instruction& instruction = instructions[pending.back()];
    pending.pop_back();
    for (const machine::Operand& use : function.uses(instruction))
      if (use.value) need(definitions[use.value]);
  }

  uint32_t kept = 0;
  for (const machine::Block block : function.layout) {
    machine::BlockInfo& info = function.blocks[block];
    for (uint32_t index = std::exchange(info.begin, kept); index < info.end; ++index)
      if (is_needed[index]) instructions[kept++] = instructions[index];
    info.end = kept;
  }
  instructions.resize(kept);
}

}  // namespace tepui::wave
