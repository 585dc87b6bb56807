// Live ranges and register pressure as the allocator met them, before it spilled, laid along the rows of the final
// code; and what it spilled. Linear, plus the values that are live into each block.
#include <algorithm>

#include "machine/liveness.hpp"
#include "report/machine_code.hpp"

namespace tepui::report {
namespace {

using machine::Opcode;

/// The variable that each machine value holds, and the place that makes it.
class Holdings {
 public:
  Holdings(const machine::Function& function, const ir::Code& code, Sources& sources)
      : variables(function.values.size()), definitions(function.values.size()) {
    for (uint32_t index = 0; index < function.values.size(); ++index)
      if (const uint32_t origin = function.values[machine::Value(index)].origin; origin != kNone)
        variables[machine::Value(index)] = sources.variable(code[ir::Value::local(origin)]);
    for (const machine::Instruction& instruction : function.instructions)
      for (const machine::Operand& result : function.definitions(instruction))
        if (result.value && instruction.origin != kNone)
          definitions[result.value] = sources.place(code[ir::Value::local(instruction.origin)].location);

    // Phis, copies and tuples only pass values on.
    for (auto each = function.instructions.rbegin(); each != function.instructions.rend(); ++each)
      if (each->opcode < Opcode::FirstTarget) share(function.definitions(*each), function.uses(*each));
    for (const machine::Instruction& each : function.instructions)
      if (each.opcode < Opcode::FirstTarget) share(function.uses(each), function.definitions(each));
  }

  Table<machine::Value, VariableId> variables;
  Table<machine::Value, PlaceId> definitions;

 private:
  /// Where the named ones of `from` agree, the unnamed ones of `to` hold that variable too.
  void share(std::span<const machine::Operand> from, std::span<const machine::Operand> to) {
    VariableId common;
    for (const machine::Operand& operand : from) {
      if (!operand.value || !variables[operand.value]) continue;
      if (common && common != variables[operand.value]) return;
      common = variables[operand.value];
    }
    for (const machine::Operand& operand : to)
      if (operand.value && !variables[operand.value]) variables[operand.value] = common;
  }
};

/// Where the instructions from before allocation are in the final code.
struct Rows {
  std::vector<uint32_t> with_moves, own;  // the first row of each, with and without the moves that precede it
};

/// Walks the blocks in layout order. A range goes on through those that are not in the bank's CFG.
class RangeFinder {
 public:
  RangeFinder(const machine::Trace& trace, uint32_t bank, const Holdings& holdings, const Rows& rows)
      : function_(trace.before),
        holdings_(holdings),
        rows_(rows),
        cfg_(function_, machine::cfg_kind(trace.banks[bank])),
        view_(machine::extract_bank(function_, bank, cfg_)),
        live_(view_.names.size()),
        begins_(view_.names.size()) {}

  std::vector<LiveRange> run() {
    machine::simplify(view_);
    const machine::Liveness liveness(view_);
    for (uint32_t node = 0; node < cfg_.size(); ++node) {
      const machine::BlockInfo& block = function_.blocks[cfg_[node].block];
      const uint32_t first_row = rows_.with_moves[block.begin], end_row = rows_.with_moves[block.end];
      for (const machine::Name name : std::vector(live_.begin(), live_.end()))
        if (!liveness.is_live_in(name, node)) close(name, first_row);
      liveness.for_each_live_in(node, [&](machine::Name name) { open(name, first_row); });
      for (const machine::Step& step : view_.steps_of(node))
        if (step.kind != machine::Step::Kind::Removed)
          visit(step, std::min(rows_.own[block.begin + step.gap - cfg_[node].first_gap], end_row));
    }
    while (live_.begin() != live_.end()) close(*live_.begin(), rows_.with_moves.back());
    return std::move(ranges_);
  }

 private:
  void visit(const machine::Step& step, uint32_t row) {
    for (const machine::StepOperand& use : view_.uses(step))
      if (use.last && step.kind != machine::Step::Kind::Phi) close(use.name, row);
    for (const machine::StepOperand& definition : view_.definitions(step))
      if (!definition.last) open(definition.name, row);
  }

  void open(machine::Name name, uint32_t row) {
    if (live_.contains(name)) return;
    live_.insert(name);
    begins_[name] = row;
  }

  void close(machine::Name name, uint32_t row) {
    if (!live_.contains(name)) return;
    live_.erase(name);
    const machine::NameInfo& info = view_.names[name];
    if (begins_[name] < row)
      ranges_.push_back(
          {begins_[name], row, info.size, holdings_.variables[info.value], holdings_.definitions[info.value]});
  }

  const machine::Function& function_;
  const Holdings& holdings_;
  const Rows& rows_;
  machine::Cfg cfg_;
  machine::BankView view_;
  machine::NameSet live_;
  Table<machine::Name, uint32_t> begins_;
  std::vector<LiveRange> ranges_;
};

std::vector<uint32_t> pressure_of(std::span<const LiveRange> ranges, size_t rows) {
  std::vector<uint32_t> pressure(rows + 1);
  for (const LiveRange& range : ranges) {
    pressure[range.begin] += range.registers;
    pressure[range.end] -= range.registers;
  }
  pressure.pop_back();
  for (size_t row = 1; row < rows; ++row) pressure[row] += pressure[row - 1];
  return pressure;
}

std::vector<Spill> spills_of(const machine::Function& allocated, uint32_t bank, const Holdings& holdings) {
  std::map<std::pair<VariableId, PlaceId>, Spill> by_owner;
  for (const machine::Instruction& move : allocated.instructions) {
    if (move.opcode != Opcode::Move) continue;
    const machine::Operand &to = allocated.definitions(move)[0], &from = allocated.uses(move)[0];
    const bool stores = to.location.kind == machine::Location::Kind::Slot;
    if (allocated.values[from.value].register_class.bank != bank ||
        (!stores && from.location.kind != machine::Location::Kind::Slot))
      continue;
    const VariableId variable = holdings.variables[from.value];
    const PlaceId definition = holdings.definitions[from.value];
    Spill& spill =
        by_owner.try_emplace({variable, variable ? PlaceId() : definition}, Spill{variable, definition}).first->second;
    ++(stores ? spill.stores : spill.reloads);
  }
  std::vector<Spill> spills;
  for (const auto& entry : by_owner) spills.push_back(entry.second);
  std::ranges::stable_sort(spills, std::greater(), [](const Spill& spill) { return spill.stores + spill.reloads; });
  return spills;
}

}  // namespace

void measure_pressure(const machine::Trace& trace, const ir::Code& wave_code, Sources& sources, Report& report) {
  const Holdings holdings(trace.before, wave_code, sources);
  const auto rows_of = [&](bool with_moves) {
    return first_rows(report, trace.before.instructions.size(), [&](uint32_t index) {
      const machine::Instruction& instruction = trace.after.instructions[index];
      return with_moves || instruction.opcode >= Opcode::FirstTarget ? instruction.origin : kNone;
    });
  };
  const Rows rows = {rows_of(true), rows_of(false)};
  for (uint32_t index = 0; index < trace.banks.size(); ++index) {
    Bank& bank = report.banks.emplace_back();
    bank.used = trace.statistics[index].registers;
    bank.ranges = RangeFinder(trace, index, holdings, rows).run();
    bank.pressure = pressure_of(bank.ranges, report.rows.size());
    bank.spills = spills_of(trace.after, index, holdings);
  }
}

}  // namespace tepui::report
