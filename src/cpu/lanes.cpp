#include "cpu/lanes.hpp"

#include <algorithm>

#include "ir/effects.hpp"
#include "ir/memory.hpp"
#include "wave/entry_point.hpp"

namespace tepui::cpu {
namespace {

using ir::Op;

/// Pairs of registers double the code, which is not worth the time in a shader longer than this.
constexpr size_t kMaxPairedInstructions = 2000;
/// It takes about this many other instructions to make up for one access that becomes a gather.
constexpr size_t kInstructionsForGather = 32;
/// The values of a local array with this many elements compete for the registers, once its loops are unrolled.
constexpr uint32_t kLongArray = 64;

/// Whether the subgroup's size can show.
bool works_across_lanes(const ir::Module& module) {
  using enum spv::Capability;
  if (module.has_capability(GroupNonUniform) || module.has_capability(SubgroupBallotKHR)) return true;
  return std::ranges::any_of(module.functions.front().code, [](const ir::Inst& inst) {
    return is(inst.op, ir::Trait::Convergent) && inst.op != Op::ControlBarrier;
  });
}

/// Two registers side by side hide latency, and halve the scalar work and the barriers. They do not pay where the
/// compile is long already, where registers are short, or where they turn plain moves into gathers by covering two rows
/// of the workgroup.
bool pairs_pay(const ir::Module& module, uint32_t register_lanes) {
  const ir::Code& code = module.functions.front().code;
  const size_t instructions = code.size() - std::ranges::count(code, Op::DebugInfo, &ir::Inst::op);
  const auto [x, y, z] = wave::workgroup_size(module);
  const uint32_t paired_lanes = 2 * register_lanes;
  const bool fills_every_pair = x * y * z % paired_lanes == 0;
  if (!fills_every_pair || instructions > kMaxPairedInstructions) return false;
  const auto is_long_array = [&](const ir::Inst& inst) {
    return inst.op == Op::Variable && module.element_count(module.pointee(inst.type)) >= kLongArray;
  };
  if (std::ranges::any_of(code, is_long_array)) return false;

  const bool only_pairs_cover_two_rows = x % paired_lanes == register_lanes;
  if (!only_pairs_cover_two_rows) return true;
  const size_t accesses = std::ranges::count_if(code, [&](const ir::Inst& inst) {
    return (inst.op == Op::Load || inst.op == Op::Store) && !ir::is_read_only(module, code, inst.operand(0));
  });
  return accesses * kInstructionsForGather <= instructions;
}

}  // namespace

uint32_t choose_lanes(const ir::Module& module, passes::Level level, uint32_t register_lanes, uint32_t wanted) {
  if (module.functions.size() != 1 || wanted == register_lanes || works_across_lanes(module)) return register_lanes;
  const bool uses_pairs = wanted != 0 || (level == passes::Level::Speed && pairs_pay(module, register_lanes));
  return uses_pairs ? 2 * register_lanes : register_lanes;
}

}  // namespace tepui::cpu
