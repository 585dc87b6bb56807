#include "machine/allocate.hpp"

#include <algorithm>
#include <optional>

#include "machine/assign.hpp"
#include "machine/check.hpp"
#include "machine/spill.hpp"
#include "support/error.hpp"

namespace tepui::machine {
namespace {

// Allocating one bank.

struct Budget {
  uint32_t registers;     ///< Assignment may use those below this.
  uint32_t demand_limit;  ///< Spilling brings the demand down to this, which is at most `registers`.
};

/// The tighter of the options' two cuts of the last of `banks`, or 0 for none.
uint32_t requested_cut(const AllocationOptions& options, std::span<const BankStatistics> banks) {
  const uint32_t cut = options.limit ? options.limit(banks) : 0;
  if (cut == 0) return options.max_registers;
  if (options.max_registers == 0) return cut;
  return std::min(cut, options.max_registers);
}

/// A cut gives way to what single instructions need: room for all their operands, and their fixed registers.
Budget initial_budget(const BankView& view, uint32_t bank_size, uint32_t cut) {
  if (cut == 0) return {.registers = bank_size, .demand_limit = bank_size};
  uint32_t demand_limit = cut;
  uint32_t end_of_fixed = 0;
  for (const Step& step : view.steps) {
    uint32_t operand_registers = 0;
    for (const StepOperand& operand : view.operands_of(step)) {
      if (!operand.name) continue;
      if (operand.constraint != Constraint::Anywhere) operand_registers += view.size_of(operand);
      end_of_fixed = std::max(end_of_fixed, operand.fixed_register + view.size_of(operand));
    }
    demand_limit = std::max(demand_limit, operand_registers);
  }
  return {.registers = std::min(std::max(end_of_fixed, demand_limit), bank_size),
          .demand_limit = std::min(demand_limit, bank_size)};
}

/// Leaves one more register spare, for when fixed registers or an odd file size left holes that no tuple fits.
void loosen(Budget& budget, const Bank& bank) {
  if (budget.registers < bank.size)
    ++budget.registers;
  else if (budget.demand_limit > 0)
    --budget.demand_limit;
  else
    throw InternalError(format("an instruction does not fit the {} bank", bank.name));
}

void append_report(std::string* text, const Bank& bank, const auto& printable) {
  if (text) *text += format("{}:\n{}", bank.name, printable.to_string());
}

/// Returns the moves. The bank's statistics are the last of `so_far`.
std::vector<Transfer> allocate_bank(Function& function, const Bank& bank, BankView view,
                                    const AllocationOptions& options, std::span<BankStatistics> so_far) {
  BankStatistics& statistics = so_far.back();
  simplify(view);
  const Liveness liveness(view);
  statistics.demand = liveness.demand();
  append_report(options.liveness, bank, liveness);

  Budget budget = initial_budget(view, bank.size, requested_cut(options, so_far));
  const auto colour_and_assign = [&](const BankView& fitting, const Liveness& fitting_liveness, const Slots& slots) {
    MergeSets sets(fitting, fitting_liveness);
    std::string graph;
    const Plan plan =
        colour(fitting, fitting_liveness, sets, budget.registers, options.interference_graph ? &graph : nullptr);
    std::optional<std::vector<Transfer>> moves =
        assign(fitting, slots, fitting_liveness, plan, budget.registers, function.operands);
    if (moves) {
      append_report(options.merge_sets, bank, sets);
      if (options.interference_graph) *options.interference_graph += graph;
      statistics.slots = slots.count;
    }
    return moves;
  };

  while (true) {
    std::optional<std::vector<Transfer>> moves;
    if (fits_without_spilling(view, liveness, budget.demand_limit)) {
      moves = colour_and_assign(view, liveness, Slots());
    } else {
      SpilledView spilled = spill(view, liveness, budget.demand_limit);
      moves = colour_and_assign(spilled.view, Liveness(spilled.view), spilled.slots);
    }
    if (moves) return std::move(*moves);
    loosen(budget, bank);
  }
}

// Statistics.

void count_move(const Transfer& move, BankStatistics& statistics) {
  if (move.to.kind == Location::Kind::Slot) {
    ++statistics.spills;
    statistics.slots = std::max(statistics.slots, move.to.index + 1U);
    return;
  }
  if (move.from.kind == Location::Kind::Slot) ++statistics.reloads;
  if (move.from.is_register()) ++statistics.copies;
  statistics.registers = std::max(statistics.registers, move.to.index + 1U);
}

void count_operand_registers(const Function& function, std::span<BankStatistics> banks) {
  for (const Operand& operand : function.operands) {
    if (!operand.location.is_register()) continue;
    const RegisterClass register_class = function.values[operand.value].register_class;
    uint32_t& registers = banks[register_class.bank].registers;
    registers = std::max(registers, operand.location.index + uint32_t{register_class.size});
  }
}

// Rewriting the function.

/// Appends the instruction's operands to `operands`.
Instruction make_move(const Transfer& move, uint32_t origin, std::vector<Operand>& operands) {
  Instruction instruction{.opcode = Opcode::Move,
                          .definition_count = 1,
                          .use_count = 1,
                          .first_operand = static_cast<uint32_t>(operands.size()),
                          .origin = origin};
  if (move.is_swap) {
    instruction.opcode = Opcode::Swap;
    instruction.definition_count = 2;
    instruction.use_count = 0;
  }
  operands.emplace_back(move.value).location = move.to;
  operands.emplace_back(move.value).location = move.from;
  return instruction;
}

/// Drops the generic instructions and the unreachable ones, and puts the moves in their gaps.
void insert_moves(Function& function, const Cfg& linear, std::span<const Transfer> moves) {
  const size_t gap_count = function.instructions.size() + function.layout.size();
  const Adjacency moves_in_gap(gap_count, [&](auto add) {
    for (uint32_t i = 0; i < moves.size(); ++i) add(moves[i].gap, i);
  });
  std::vector<Instruction> instructions;
  instructions.reserve(function.instructions.size() + moves.size());
  function.operands.reserve(function.operands.size() + 2 * moves.size());

  // A move has the origin of the target instruction that it is just before, or else that of the previous one.
  uint32_t origin = 0;
  const auto fill_gap = [&](uint32_t gap) {
    for (uint32_t move : moves_in_gap[gap]) instructions.push_back(make_move(moves[move], origin, function.operands));
  };
  const auto rewrite_block = [&](const Cfg::Node& node) {
    uint32_t gap = node.first_gap;
    for (const Instruction& instruction : function.instructions_of(node.block)) {
      const bool stays = instruction.opcode >= Opcode::FirstTarget;
      if (stays) origin = instruction.origin;
      fill_gap(gap++);
      if (stays) instructions.push_back(instruction);
    }
    fill_gap(gap);
  };

  uint32_t next_node = 0;
  for (Block block : function.layout) {
    const auto begin = static_cast<uint32_t>(instructions.size());
    const bool is_reachable = next_node < linear.size() && linear[next_node].block == block;
    if (is_reachable) rewrite_block(linear[next_node++]);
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
  const bool has_two_graphs =
      std::ranges::any_of(function.edges, [](const Edge& edge) { return edge.kind != Edge::Both; });
  std::optional<Cfg> logical;
  std::vector<BankStatistics> statistics(machine.banks.size());
  std::vector<Transfer> moves;
  for (uint32_t index = 0; index < machine.banks.size(); ++index) {
    const Bank& bank = machine.banks[index];
    const bool needs_logical = bank.spares_inactive_lanes && has_two_graphs;
    if (needs_logical && !logical) logical.emplace(function, Edge::Logical);
    const Cfg& cfg = needs_logical ? *logical : linear;
    const std::span<BankStatistics> so_far = std::span(statistics).first(index + 1);
    for (const Transfer& move : allocate_bank(function, bank, extract_bank(function, index, cfg), options, so_far)) {
      count_move(move, statistics[index]);
      moves.push_back(move);
    }
  }
  count_operand_registers(function, statistics);
  insert_moves(function, linear, moves);

  if (options.check) check_allocation(original, function, machine);
  if (options.trace) {
    options.trace->banks = machine.banks;
    options.trace->after = function;
    options.trace->statistics = statistics;
  }
  return statistics;
}

}  // namespace tepui::machine
