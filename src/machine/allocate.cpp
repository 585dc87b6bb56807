#include "machine/allocate.hpp"

#include <algorithm>
#include <optional>

#include "machine/assign.hpp"
#include "machine/check.hpp"
#include "machine/spill.hpp"
#include "support/error.hpp"

namespace tepui::machine {
namespace {

struct Budget {
  uint32_t registers;  ///< That assignment may use.
  uint32_t limit;      ///< That spilling may fill.
};

Budget initial_budget(const BankView& view, uint32_t bank_size, uint32_t max_registers) {
  if (max_registers == 0) return {bank_size, bank_size};
  Budget budget{max_registers, max_registers};
  for (const Step& step : view.steps) {
    uint32_t total = 0;
    for (const StepOperand& operand :
         std::span(view.operands).subspan(step.first_operand, step.definition_count + step.use_count)) {
      if (!operand.name) continue;
      if (operand.constraint != Constraint::Anywhere) total += view.size_of(operand);
      budget.registers = std::max(budget.registers, operand.fixed_register + view.size_of(operand));
    }
    budget.limit = std::max(budget.limit, total);
  }
  return {std::min(std::max(budget.registers, budget.limit), bank_size), std::min(budget.limit, bank_size)};
}

void report(std::string* text, const Bank& bank, const auto& printable) {
  if (text) *text += format("{}:\n{}", bank.name, printable.to_string());
}

std::vector<Transfer> allocate_bank(Function& function, const Bank& bank, BankView view,
                                    const AllocationOptions& options, std::span<BankStatistics> so_far) {
  BankStatistics& statistics = so_far.back();
  simplify(view);
  const Liveness liveness(view);
  statistics.demand = liveness.demand();
  report(options.liveness, bank, liveness);

  uint32_t cut = options.limit ? options.limit(so_far) : 0;
  if (cut == 0 || (options.max_registers != 0 && options.max_registers < cut)) cut = options.max_registers;
  Budget budget = initial_budget(view, bank.size, cut);
  while (true) {
    const bool fits = fits_without_spilling(view, liveness, budget.limit);
    SpilledView spilled = fits ? SpilledView() : spill(view, liveness, budget.limit);
    const BankView& fitting = fits ? view : spilled.view;
    std::optional<Liveness> after_spilling;
    const Liveness& ranges = fits ? liveness : after_spilling.emplace(spilled.view);
    MergeSets sets(fitting, ranges);
    std::string graph;
    const Plan plan = colour(fitting, ranges, sets, budget.registers, options.interference_graph ? &graph : nullptr);
    if (auto moves = assign(fitting, spilled.slots, ranges, plan, budget.registers, function.operands)) {
      report(options.merge_sets, bank, sets);
      if (options.interference_graph) *options.interference_graph += graph;
      statistics.slots = spilled.slots.count;
      return std::move(*moves);
    }
    // Fixed registers, or an odd file size, left holes that no tuple fits. Leave more room.
    if (budget.registers < bank.size)
      ++budget.registers;
    else if (budget.limit-- == 0)
      throw InternalError(format("an instruction does not fit the {} bank", bank.name));
  }
}

void count(const Transfer& move, BankStatistics& statistics) {
  if (move.to.kind == Location::Kind::Slot) {
    ++statistics.spills;
    statistics.slots = std::max(statistics.slots, move.to.index + 1u);
    return;
  }
  statistics.reloads += move.from.kind == Location::Kind::Slot ? 1 : 0;
  statistics.copies += move.from.is_register() ? 1 : 0;
  statistics.registers = std::max(statistics.registers, move.to.index + 1u);
}

Instruction make_move(const Transfer& move, uint32_t origin, std::vector<Operand>& operands) {
  Instruction instruction{.opcode = move.is_swap ? Opcode::Swap : Opcode::Move,
                          .definition_count = static_cast<uint16_t>(move.is_swap ? 2 : 1),
                          .use_count = move.is_swap ? 0u : 1u,
                          .first_operand = static_cast<uint32_t>(operands.size()),
                          .origin = origin};
  operands.emplace_back(move.value).location = move.to;
  operands.emplace_back(move.value).location = move.from;
  return instruction;
}

/// Drops the generic instructions and the unreachable ones, and puts the moves in their gaps.
void rewrite(Function& function, const Cfg& linear, std::span<const Transfer> moves) {
  const Adjacency moves_at(function.instructions.size() + function.layout.size(), [&](auto add) {
    for (uint32_t i = 0; i < moves.size(); ++i) add(moves[i].gap, i);
  });
  std::vector<Instruction> instructions;
  instructions.reserve(function.instructions.size() + moves.size());
  function.operands.reserve(function.operands.size() + 2 * moves.size());
  uint32_t node = 0, origin = 0;
  for (Block block : function.layout) {
    const auto begin = static_cast<uint32_t>(instructions.size());
    if (node < linear.size() && linear[node].block == block) {
      uint32_t gap = linear[node++].first_gap;
      auto fill_gap = [&] {
        for (uint32_t move : moves_at[gap++]) instructions.push_back(make_move(moves[move], origin, function.operands));
      };
      for (const Instruction& instruction : function.instructions_of(block)) {
        if (instruction.opcode >= Opcode::FirstTarget) origin = instruction.origin;
        fill_gap();
        if (instruction.opcode >= Opcode::FirstTarget) instructions.push_back(instruction);
      }
      fill_gap();
    }
    function.blocks[block].begin = begin;
    function.blocks[block].end = static_cast<uint32_t>(instructions.size());
  }
  function.instructions = std::move(instructions);
}

}  // namespace

std::vector<BankStatistics> allocate_registers(Function& function, const Machine& machine,
                                               const AllocationOptions& options) {
  const Function original = options.check ? function : Function();
  if (options.trace) {
    options.trace->before = function;
    for (uint32_t index = 0; index < function.instructions.size(); ++index) function.instructions[index].origin = index;
  }
  const Cfg linear(function, Edge::Linear);
  std::optional<Cfg> logical;
  std::vector<BankStatistics> statistics(machine.banks.size());
  std::vector<Transfer> moves;
  for (uint32_t index = 0; index < machine.banks.size(); ++index) {
    const Bank& bank = machine.banks[index];
    if (bank.spares_inactive_lanes && !logical) logical.emplace(function, Edge::Logical);
    BankView view = extract_bank(function, index, bank.spares_inactive_lanes ? *logical : linear);
    for (const Transfer& move :
         allocate_bank(function, bank, std::move(view), options, std::span(statistics).first(index + 1)))
      count(moves.emplace_back(move), statistics[index]);
  }
  for (const Operand& operand : function.operands) {
    if (!operand.location.is_register()) continue;
    const RegisterClass register_class = function.values[operand.value].register_class;
    uint32_t& registers = statistics[register_class.bank].registers;
    registers = std::max(registers, operand.location.index + uint32_t{register_class.size});
  }
  rewrite(function, linear, moves);
  if (options.check) check_allocation(original, function, machine);
  if (options.trace) *options.trace = {machine.banks, std::move(options.trace->before), function, statistics};
  return statistics;
}

}  // namespace tepui::machine
