// Moves loads up within their blocks, so that they are in flight together and other work hides their latency.
//
// A load takes the arithmetic for its address with it. It keeps its order with other loads of its kind, passes nothing
// that writes EXEC or memory that it may read, and stops where the VGPRs in use would exceed the budget. Those are
// estimated from each value's span in the layout. Needs SSA form. Linear, since a load moves a bounded distance.
#include <algorithm>

#include "targets/rdna/machine_code.hpp"

namespace tepui::rdna {
namespace {

using machine::Operand;

constexpr uint32_t kVectorHoist = 96, kSharedHoist = 32, kScalarHoist = 48, kMostFollowers = 6;
constexpr uint32_t kScalarBudget = 64;

class Scheduler {
 public:
  explicit Scheduler(machine::Function& function)
      : function_(function), all_(function.instructions), needed_by_(function.values.size(), UINT32_MAX) {}

  void run(const std::function<uint32_t(uint32_t)>& budget) {
    estimate_pressure();
    budgets_ = {kScalarBudget, budget(static_cast<uint32_t>(std::ranges::max(
                                   pressure_, {}, [](const Pressure& at) { return at[kVectorBank]; })[kVectorBank]))};
    for (const machine::Block block : function_.layout)
      for (uint32_t at = function_.blocks[block].begin; at < function_.blocks[block].end; ++at)
        if (is_load(all_[at])) raise(at, function_.blocks[block].begin);
  }

 private:
  using Pressure = std::array<int32_t, 2>;

  static Format format_of(const machine::Instruction& of) { return info(mnemonic_of(of)).format; }
  static bool has_effect(const machine::Instruction& of) {
    return of.definition_count == 0 || (of.immediates[kControlWord] & kHasEffect);
  }
  static bool is_load(const machine::Instruction& of) { return is_memory(format_of(of)) && !has_effect(of); }
  static Format counter_of(Format format) { return format > Format::Ds ? Format::Mubuf : format; }

  /// A value that is defined before a loop and used in it lives to the loop's end.
  void estimate_pressure() {
    std::vector<uint32_t> loop_end(all_.size());
    for (const machine::Edge& edge : function_.edges)
      if (const uint32_t head = function_.blocks[edge.to].begin; head < function_.blocks[edge.from].end)
        loop_end[head] = function_.blocks[edge.from].end - 1;
    spans_.assign(function_.values.size(), {UINT32_MAX, 0});
    std::vector<std::pair<uint32_t, uint32_t>> loops;
    for (uint32_t at = 0; at < all_.size(); ++at) {
      while (!loops.empty() && loops.back().second < at) loops.pop_back();
      const bool is_phi = all_[at].opcode == machine::Opcode::Phi;
      if (loop_end[at]) loops.emplace_back(at, loop_end[at]);
      for (const Operand& use : function_.uses(all_[at])) {
        if (!use.value) continue;
        auto& [first, last] = spans_[use.value];
        const auto outermost = std::ranges::upper_bound(loops, first, {}, &std::pair<uint32_t, uint32_t>::first);
        last = std::max(last, is_phi ? (first == UINT32_MAX && !loops.empty() ? loops.back().second : at)
                              : outermost == loops.end() ? at
                                                         : outermost->second);
      }
      for (const Operand& result : function_.definitions(all_[at]))
        if (result.value) spans_[result.value].first = at;
    }
    pressure_.resize(all_.size() + 1);
    for (uint32_t index = 0; index < spans_.size(); ++index) {
      const auto [first, last] = spans_[machine::Value(index)];
      const machine::RegisterClass kind = function_.values[machine::Value(index)].register_class;
      if (first >= last) continue;
      pressure_[first][kind.bank] += kind.size;
      pressure_[last][kind.bank] -= kind.size;
    }
    for (size_t at = 1; at < pressure_.size(); ++at)
      for (size_t bank = 0; bank < 2; ++bank) pressure_[at][bank] += pressure_[at - 1][bank];
  }

  bool may_pass(const machine::Instruction& load, const machine::Instruction& other) const {
    const Format kind = counter_of(format_of(load)), format = format_of(other);
    if (other.opcode == machine::Opcode::Phi || other.opcode == opcode_of(Macro::Start)) return false;
    if (is_load(other)) return counter_of(format) != kind;
    if (!has_effect(other) || is_vector_alu(format)) return true;
    if (is_scalar_alu(format)) return false;
    return kind == Format::Smem || (load.immediates[kControlWord] & kReadsConstants) ||
           (is_memory(format) && counter_of(format) != kind);
  }

  /// Whether it is plain arithmetic that nothing but its operands ties to its place.
  bool can_follow(const machine::Instruction& of) const {
    if (of.opcode == machine::Opcode::Collect || of.opcode == opcode_of(Macro::Interpolate)) return true;
    const auto is_vcc = [](const Operand& operand) { return !operand.value && field_of(operand).code == Field::kVcc; };
    return (is_scalar_alu(format_of(of)) || is_vector_alu(format_of(of))) && !has_effect(of) &&
           of.definition_count == 1 && std::ranges::none_of(function_.uses(of), is_vcc);
  }

  void raise(uint32_t from, uint32_t first) {
    const machine::Instruction load = all_[from];
    const Format kind = counter_of(format_of(load));
    const uint32_t reach = kind == Format::Smem ? kScalarHoist : kind == Format::Ds ? kSharedHoist : kVectorHoist;
    const machine::RegisterClass result = function_.values[function_.definitions(load)[0].value].register_class;
    const auto need_operands = [&](const machine::Instruction& of) {
      for (const Operand& use : function_.uses(of))
        if (use.value) needed_by_[use.value] = from;
    };
    need_operands(load);
    moved_.assign(1, from);
    Pressure added = {};  // by the results that now live longer
    added[result.bank] = result.size;
    uint32_t to = from;
    for (; to > first && from - to < reach; --to) {
      const machine::Instruction& other = all_[to - 1];
      const bool is_needed = std::ranges::any_of(function_.definitions(other), [&](const Operand& each) {
        return each.value && needed_by_[each.value] == from;
      });
      if (is_needed ? !can_follow(other) || moved_.size() > kMostFollowers : !may_pass(load, other)) break;
      // The results are live both before and after the instruction that is passed.
      const int32_t around = std::max(pressure_[to - 1][result.bank], pressure_[std::max(to, 2U) - 2][result.bank]);
      if (static_cast<uint32_t>(around + added[result.bank]) + moved_.size() - 1 > budgets_[result.bank]) break;
      if (!is_needed) continue;
      need_operands(other);
      moved_.push_back(to - 1);
      const machine::Value value = function_.definitions(other)[0].value;
      const machine::RegisterClass follower = function_.values[value].register_class;
      if (spans_[value].second > from) added[follower.bank] += follower.size;
    }
    // A barrier stays next to its fence, so that expansion can put the fence's invalidations after it.
    if (all_[to].opcode == opcode_of(Macro::Barrier)) ++to;
    // Scalar loads that are in flight together share one wait.
    const auto is_scalar_load_or_split = [&](uint32_t at) {
      return all_[at].opcode == machine::Opcode::Split || format_of(all_[at]) == Format::Smem;
    };
    while (kind != Format::Smem && to < moved_.back() && is_scalar_load_or_split(to)) ++to;
    // The Split of the previous load stays with it, or its tuple would live on.
    while (to < moved_.back() && all_[to].opcode == machine::Opcode::Split) ++to;
    // Lowest first, each to the next free place.
    for (auto at = moved_.rbegin(); at != moved_.rend(); ++at, ++to) {
      if (to == *at) continue;
      const machine::Instruction raised = all_[*at];
      std::copy_backward(&all_[to], &all_[*at], &all_[*at] + 1);
      std::copy_backward(&pressure_[to], &pressure_[*at], &pressure_[*at] + 1);
      all_[to] = raised;
      pressure_[to] = to == 0 ? Pressure() : pressure_[to - 1];
    }
    for (uint32_t at = to - 1; at <= from && to <= from; ++at)
      for (size_t bank = 0; bank < 2; ++bank) pressure_[at][bank] += added[bank];
  }

  machine::Function& function_;
  std::vector<machine::Instruction>& all_;
  Table<machine::Value, std::pair<uint32_t, uint32_t>> spans_;  ///< Definition and last use, before anything moves.
  std::vector<Pressure> pressure_;                              ///< After each instruction.
  std::array<uint32_t, 2> budgets_ = {};
  Table<machine::Value, uint32_t> needed_by_;  ///< The last load that had to stay after the value's definition.
  std::vector<uint32_t> moved_;
};

}  // namespace

void schedule(machine::Function& function, const std::function<uint32_t(uint32_t)>& budget) {
  Scheduler(function).run(budget);
}

}  // namespace tepui::rdna
