#include "machine/function.hpp"

namespace tepui::machine {

Instruction& Function::append(Opcode opcode, std::span<const Operand> definitions, std::span<const Operand> uses) {
  Instruction& instruction = instructions.emplace_back();
  instruction.opcode = opcode;
  instruction.origin = origin;
  instruction.definition_count = static_cast<uint16_t>(definitions.size());
  instruction.use_count = static_cast<uint32_t>(uses.size());
  instruction.first_operand = static_cast<uint32_t>(operands.size());
  for (const Operand& operand : definitions) operands.push_back(operand);
  for (const Operand& operand : uses) operands.push_back(operand);
  ++blocks[layout.back()].end;
  return instruction;
}

}  // namespace tepui::machine
