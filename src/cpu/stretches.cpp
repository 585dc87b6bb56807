#include "cpu/stretches.hpp"

#include <algorithm>

#include "support/error.hpp"

namespace tepui::cpu {
namespace {

using analyses::Interval;
using ir::Op;

/// What `value` can be in those subgroups, where the instruction at `user` takes it.
Interval range_in(Interval subgroups, WaveFacts& facts, ir::Value value, ir::Value user, int depth) {
  const ir::Inst& inst = facts.definition(value);
  if (inst.op == Op::WaveSystemValue && wave::SystemValue(inst.literal(1)) == wave::SystemValue::Subgroup)
    return subgroups;
  const bool is_arithmetic = value.is_local() && is(inst.op, ir::Trait::Pure) && inst.operand_count != 0 &&
                             inst.operand_count <= 2 && facts.shape_of(value).kind != ir::Kind::Float;
  if (!is_arithmetic || depth == 0) return facts.range_of(value, user);
  const auto operand = [&](size_t index) { return range_in(subgroups, facts, inst.operand(index), value, depth - 1); };
  const Interval first = operand(0);
  return analyses::result_of(inst.op, first, inst.operand_count == 2 ? operand(1) : first);
}

/// Of the first `arriving` subgroups, only so many, from the first on, may find the If's condition as `holds` says.
uint32_t subgroups_in_arm(WaveFacts& facts, ir::Value header, bool holds, uint32_t arriving) {
  constexpr int kDeepestTerm = 6;
  const auto some_may_enter_from = [&](uint32_t first) {
    const Interval subgroups = {.low = first, .high = arriving - 1};
    const Interval condition = range_in(subgroups, facts, facts.code()[header].operand(0), header, kDeepestTerm);
    return condition.single() != (holds ? 0U : 1U);
  };
  // The search only ever lowers `most` to a number that it has tested.
  uint32_t least = 1, most = arriving;
  for (uint32_t tried = most - 1; least < most; tried = (least + most) / 2) {
    if (some_may_enter_from(tried))
      least = tried + 1;
    else
      most = tried;
  }
  return most;
}

bool has_barrier_in_construct(const ir::Code& code) {
  uint32_t depth = 0;
  return std::ranges::any_of(code, [&](const ir::Inst& inst) {
    if (ir::opens_construct(inst.op)) ++depth;
    if (inst.op == Op::End) --depth;
    return inst.op == Op::WaveBarrier && depth != 0;
  });
}

/// For each stretch, the subgroups that may write memory there, or enter a loop, which may wait for another workgroup.
std::vector<uint32_t> subgroups_with_effects(WaveFacts& facts) {
  const ir::Code& code = facts.code();
  std::vector<uint32_t> stretches = {1};
  std::vector<uint32_t> arriving = {facts.interface().subgroups()};  // In each region that is open.
  const auto enter_arm = [&](ir::Value header, bool holds) {
    const bool may_matter = arriving.back() > stretches.back();
    arriving.push_back(may_matter ? subgroups_in_arm(facts, header, holds, arriving.back()) : arriving.back());
  };
  for (const ir::Value at : code.positions()) {
    const ir::Inst& inst = code[at];
    if (inst.op == Op::WaveBarrier) {
      stretches.push_back(1);
    } else if (inst.op == Op::Loop || (is(inst.op, ir::Trait::Writes) && inst.op != Op::WaveFence)) {
      stretches.back() = std::max(stretches.back(), arriving.back());
    }

    if (inst.op == Op::Else || inst.op == Op::End) arriving.pop_back();
    if (inst.op == Op::If)
      enter_arm(at, true);
    else if (inst.op == Op::Else)
      enter_arm(inst.link, false);
    else if (ir::opens_construct(inst.op))
      arriving.push_back(arriving.back());
  }
  return stretches;
}

/// A subgroup can end before a barrier only at an Unreachable.
bool may_end_early(const machine::Function& selected, TurnOpcodes opcodes) {
  const auto& instructions = selected.instructions;
  const auto first_end = std::ranges::find(instructions, opcodes.finish, &machine::Instruction::opcode);
  return std::ranges::count(first_end, instructions.end(), opcodes.barrier, &machine::Instruction::opcode) != 0;
}

/// A subgroup that reads a value must have run the stretch that makes it.
void add_makers_of_values(const machine::Function& selected, machine::Opcode barrier, std::span<uint32_t> stretches) {
  std::vector<size_t> starts = {0};
  for (size_t index = 0; index < selected.instructions.size(); ++index)
    if (selected.instructions[index].opcode == barrier) starts.push_back(index);
  TEPUI_ASSERT(starts.size() == stretches.size());
  starts.push_back(selected.instructions.size());

  Table<machine::Value, uint32_t> most_readers(selected.values.size());
  for (size_t stretch = stretches.size(); stretch-- > 0;) {
    const auto instructions = std::span(selected.instructions).first(starts[stretch + 1]).subspan(starts[stretch]);
    uint32_t& subgroups = stretches[stretch];
    for (const machine::Instruction& instruction : instructions)
      for (const machine::Operand& result : selected.definitions(instruction))
        if (result.value) subgroups = std::max(subgroups, most_readers[result.value]);
    for (const machine::Instruction& instruction : instructions)
      for (const machine::Operand& use : selected.uses(instruction))
        if (use.value) most_readers[use.value] = std::max(most_readers[use.value], subgroups);
  }
}

}  // namespace

std::vector<uint32_t> subgroups_of_stretches(WaveFacts& facts, const machine::Function& selected, TurnOpcodes opcodes) {
  if (!facts.interface().has_barriers || has_barrier_in_construct(facts.code()) || may_end_early(selected, opcodes))
    return {};
  std::vector<uint32_t> stretches = subgroups_with_effects(facts);
  add_makers_of_values(selected, opcodes.barrier, stretches);
  return stretches;
}

}  // namespace tepui::cpu
