#include "frontend/words.hpp"

#include <unordered_map>
#include <unordered_set>

#include "support/limits.hpp"

namespace tepui::frontend {

void check_lengths(std::span<const uint32_t> module) {
  using enum spv::Op;
  constexpr uint32_t kMaxElements = 0xffff - 3;
  std::unordered_set<uint32_t> large_numbers, long_arrays;
  for_each_instruction(module, [&](spv::Op opcode, std::span<const uint32_t> operands) {
    if (opcode == OpConstant && operands[2] > kMaxElements) large_numbers.insert(operands[1]);
    if (opcode == OpTypeArray && large_numbers.contains(operands[2])) long_arrays.insert(operands[0]);
    if ((opcode == OpConstantComposite || opcode == OpSpecConstantComposite || opcode == OpCompositeConstruct) &&
        (operands.empty() || long_arrays.contains(operands[0])))
      fail("an array's initializer has more elements than the limit of {}: use an array of arrays", kMaxElements);
  });
}

void check_struct_members(std::span<const uint32_t> module) {
  std::unordered_map<uint32_t, uint32_t> members;  // of a struct, or of an array's element
  for (size_t at = kHeaderWords, length = 0; at < module.size(); at += length) {
    length = module[at] >> spv::WordCountShift;
    if (length == 0 || length > module.size() - at) return;
    const auto opcode = spv::Op(module[at] & spv::OpCodeMask);
    const bool is_struct = opcode == spv::Op::OpTypeStruct;
    if (length < 3 || (!is_struct && opcode != spv::Op::OpTypeArray && opcode != spv::Op::OpTypeRuntimeArray)) continue;
    uint64_t total = 0;
    for (const uint32_t type : module.subspan(at + 2, is_struct ? length - 2 : 1)) total += members[type] + is_struct;
    if (total > limits::kStructMembers)
      fail("with those of its members, a struct has more members than the limit of {}", limits::kStructMembers);
    members[module[at + 1]] = static_cast<uint32_t>(total);
  }
}

StraightModule without_control_flow(std::span<const uint32_t> module) {
  using enum spv::Op;
  ModuleWords result(module);
  std::vector<size_t> original_numbers;
  size_t number = 0;
  const auto add = [&](spv::Op opcode, std::span<const uint32_t> operands) {
    result.add(opcode, operands);
    original_numbers.push_back(number);
  };
  bool has_label = false;
  for_each_instruction(module, [&](spv::Op opcode, std::span<const uint32_t> operands) {
    ++number;
    switch (opcode) {
      case OpLabel:
        if (!has_label) add(opcode, operands);
        has_label = true;
        break;
      case OpFunctionEnd:
        if (has_label) add(OpUnreachable, {});
        has_label = false;
        add(opcode, operands);
        break;
      case OpPhi: add(OpUndef, operands.first(2)); break;
      case OpSelectionMerge:
      case OpLoopMerge:
      case OpBranch:
      case OpBranchConditional:
      case OpSwitch:
      case OpReturn:
      case OpReturnValue:
      case OpUnreachable:
      case OpKill:
      case OpTerminateInvocation:
      case OpIgnoreIntersectionKHR:
      case OpTerminateRayKHR:
      case OpEmitMeshTasksEXT: break;
      default: add(opcode, operands);
    }
  });
  return {.words = std::move(result.words), .original_numbers = std::move(original_numbers)};
}

}  // namespace tepui::frontend
