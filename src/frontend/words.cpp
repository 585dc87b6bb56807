#include "frontend/words.hpp"

#include <unordered_set>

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

}  // namespace tepui::frontend
