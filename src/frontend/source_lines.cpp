#include "frontend/source_lines.hpp"

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "frontend/words.hpp"

namespace tepui::frontend {
namespace {

/// Outside functions: which operand is the ID that an instruction declares or decorates, and whether all that follow
/// are IDs too, or at least small numbers.
struct Subject {
  size_t position;
  bool has_ids;
};

std::optional<Subject> subject_of(spv::Op opcode) {
  using enum spv::Op;
  switch (opcode) {
    case OpDecorate:
    case OpMemberDecorate:
    case OpTypeInt:
    case OpTypeFloat:
    case OpTypeImage: return Subject{0, false};
    case OpTypeVector:
    case OpTypeMatrix:
    case OpTypeSampledImage:
    case OpTypeArray:
    case OpTypeRuntimeArray:
    case OpTypeStruct:
    case OpTypePointer: return Subject{0, true};
    case OpConstant:
    case OpSpecConstant: return Subject{1, false};
    case OpConstantComposite:
    case OpSpecConstantComposite:
    case OpSpecConstantOp:
    case OpVariable: return Subject{1, true};
    default: return std::nullopt;
  }
}

}  // namespace

std::string source_place(std::span<const uint32_t> module, size_t offset) {
  std::unordered_map<uint32_t, const char*> file_names;
  std::unordered_set<uint32_t> suspects;  // What the instruction declares, and all that is declared from that.
  std::span<const uint32_t> line;
  bool is_in_code = false;
  std::string place;
  for_each_instruction(module, [&](spv::Op opcode, std::span<const uint32_t> operands) {
    if (opcode == spv::Op::OpString) file_names[operands[0]] = reinterpret_cast<const char*>(&operands[1]);
    if (opcode == spv::Op::OpLine) line = operands;
    if (opcode == spv::Op::OpLine || !place.empty()) return;
    is_in_code = is_in_code || opcode == spv::Op::OpFunction;
    const bool is_at_fault = static_cast<size_t>(operands.data() - module.data()) == offset + 1;
    const bool uses_suspect = std::ranges::any_of(operands, [&](uint32_t id) { return suspects.contains(id); });
    if (!is_at_fault && !uses_suspect) return;
    const std::optional<Subject> subject = subject_of(opcode);
    if (subject && (is_at_fault || subject->has_ids))
      suspects.insert(operands[subject->position]);
    else if (is_in_code && !line.empty() && file_names.contains(line[0]))
      place = format("{}:{}", file_names[line[0]], line[1]);
  });
  return place;
}

size_t offset_of_instruction(std::span<const uint32_t> module, size_t number) {
  size_t offset = 0, count = 0;
  for_each_instruction(module, [&](spv::Op, std::span<const uint32_t> operands) {
    if (++count == number) offset = static_cast<size_t>(operands.data() - module.data()) - 1;
  });
  return offset;
}

}  // namespace tepui::frontend
