#include "machine/print.hpp"

#include <array>

#include "support/format.hpp"

namespace tepui::machine {
namespace {

constexpr std::array<std::string_view, 7> kGenericNames = {"phi",       "copy", "collect", "split",
                                                           "undefined", "move", "swap"};
constexpr std::array<std::string_view, 8> kConstraintNames = {
    "", "(fixed)", "(early)", "(tied)", "(reused)", "(or memory)", "(reused or memory)", "(anywhere)"};

std::string to_string(const Operand& operand, const Function& function, const Machine& machine) {
  if (!operand.value) return "undefined";
  const ValueInfo& info = function.values[operand.value];
  std::string text = info.is_constant ? format("#{:x}", info.payload) : format("%{}", operand.value.index());
  if (info.register_class.size > 1) text += format("x{}", info.register_class.size);
  const std::string_view bank = machine.banks[info.register_class.bank].name;
  const uint32_t index = operand.location.index;
  switch (operand.location.kind) {
    case Location::Kind::None:
      return format("{}:{}{}", text, bank, kConstraintNames[static_cast<size_t>(operand.constraint)]);
    case Location::Kind::Register: return format("{}:{}{}", text, bank, index);
    case Location::Kind::Slot: return format("{}:{}[{}]", text, bank, index);
    case Location::Kind::Constant: break;
  }
  return index == 0 ? text : format("{}+{}", text, index);
}

std::string to_string(std::span<const Operand> operands, const Function& function, const Machine& machine) {
  std::string text;
  for (const Operand& operand : operands) text += (text.empty() ? "" : ", ") + to_string(operand, function, machine);
  return text;
}

}  // namespace

std::string to_string(const Instruction& instruction, const Function& function, const Machine& machine) {
  std::string text = to_string(function.definitions(instruction), function, machine);
  if (!text.empty()) text += " = ";
  const auto opcode = static_cast<size_t>(instruction.opcode);
  if (instruction.opcode < Opcode::FirstTarget)
    text += kGenericNames[opcode];
  else
    text += machine.opcode_name ? std::string(machine.opcode_name(instruction.opcode)) : format("op{}", opcode);
  if (instruction.use_count > 0) text += ' ' + to_string(function.uses(instruction), function, machine);
  if (const auto& [a, b, c] = instruction.immediates; (a | b | c) != 0) text += format(" <{}, {}, {}>", a, b, c);
  if (instruction.modifiers != 0) text += format(" modifiers({:#x})", instruction.modifiers);
  if (instruction.clobbered_banks != 0) text += format(" clobbers({:#b})", instruction.clobbered_banks);
  return text;
}

std::string to_string(const Function& function, const Machine& machine) {
  Table<Block, std::string> predecessors(function.blocks.size());
  for (const Edge& edge : function.edges) {
    const std::string_view kind = edge.kind == Edge::Both ? "" : edge.kind == Edge::Linear ? "(linear)" : "(logical)";
    predecessors[edge.to] += format("{} b{}{}", predecessors[edge.to].empty() ? " from" : ",", edge.from.index(), kind);
  }
  std::string text;
  for (Block block : function.layout) {
    text += format("b{}:{}{}\n", block.index(), function.blocks[block].rare ? " rare" : "", predecessors[block]);
    for (const Instruction& instruction : function.instructions_of(block))
      text += format("  {}\n", to_string(instruction, function, machine));
  }
  return text;
}

}  // namespace tepui::machine
