#include "machine/spill.hpp"

#include <algorithm>
#include <utility>

#include "machine/entry_sets.hpp"
#include "machine/residents.hpp"

namespace tepui::machine {
namespace {

StepOperand in_register(Name name) { return {.name = name}; }
StepOperand in_memory(Name value) { return {.name = value, .constraint = Constraint::Anywhere, .in_memory = true}; }

/// Room for the input and half as much again is enough for all but the heaviest spilling.
size_t with_room_for_spills(size_t count) { return count * 3 / 2; }

class Spiller {
 public:
  Spiller(const BankView& view, const Liveness& liveness, uint32_t limit)
      : in_(view),
        liveness_(liveness),
        cfg_(*view.cfg),
        limit_(limit),
        residents_(view, liveness),
        exits_(cfg_.size()),
        entry_sets_(view, liveness, exits_, limit),
        phi_operands_(view.names.size()),
        spilled_(view.names.size()),
        store_cost_(view.names.size()) {
    out_.cfg = view.cfg;
    out_.names.reserve(with_room_for_spills(view.names.size()));
    out_.names.assign(view.names.begin(), view.names.end());
    out_.steps.reserve(with_room_for_spills(view.steps.size()));
    out_.operands.reserve(with_room_for_spills(view.operands.size()));
  }

  SpilledView run() {
    for (uint32_t node = 0; node < cfg_.size(); ++node) spill_block(node);
    out_.block_starts.push_back(static_cast<uint32_t>(out_.steps.size()));

    Slots slots = assign_slots(in_, liveness_, spilled_.members());
    for (uint32_t node = 0; node < cfg_.size(); ++node) connect_to_successor(node, slots);
    move_stores_to_definitions();
    simplify(out_);
    return {.view = std::move(out_), .slots = std::move(slots)};
  }

 private:
  uint32_t size_of(Name value) const { return in_.names[value].size; }

  void spill_block(uint32_t node) {
    out_.block_starts.push_back(static_cast<uint32_t>(out_.steps.size()));
    here_ = {.node = node, .step = in_.block_starts[node]};
    if (cfg_.predecessors(node).size() > 1)
      enter_join();
    else if (!cfg_.predecessors(node).empty())
      continue_from(cfg_.predecessors(node)[0]);
    trim_exits_of_predecessors();

    for (; here_.step <= in_.end_step(node); ++here_.step) {
      const Step& step = in_.steps[here_.step];
      if (step.kind != Step::Kind::Phi && step.kind != Step::Kind::Removed) spill_step(step);
    }

    exits_[node].reserve(residents_.values().size());
    for (Name value : residents_.values()) exits_[node].push_back(residents_[value]);
    residents_.drop_all();
  }

  // Stores and reloads.

  Name add_reloaded_name(Name value) {
    NameInfo info = in_.names[value];
    info.is_constant = false;
    info.is_fixed = false;
    info.is_reloaded = true;
    return out_.names.add(info);
  }

  void require_slot(Name value) {
    if (!spilled_.contains(value)) spilled_.insert(value);
  }

  void emit_copy(StepOperand definition, StepOperand use) {
    out_.add_step(Step::Kind::Copy, in_.steps[here_.step].gap, 1, 1);
    out_.operands.push_back(definition);
    out_.operands.push_back(use);
  }

  /// A value never changes, and while it is live only equal values share its slot (slots.hpp). So once it is stored,
  /// its slot stays good.
  void ensure_stored(Name value) {
    if (residents_[value].is_stored) return;
    residents_.mark_stored(value);
    require_slot(value);
    store_cost_[value] += cfg_[here_.node].frequency;
    emit_copy(in_memory(value), in_register(residents_[value].name));
  }

  /// Evicts until `registers_wanted()` is within the limit, or all that is left is pinned.
  template <class RegistersWanted>
  void make_room(RegistersWanted registers_wanted) {
    while (registers_wanted() > limit_) {
      const Name victim = residents_.choose_victim(here_);
      if (!victim) return;
      ensure_stored(victim);
      residents_.drop(victim);
    }
  }

  void reload(Name value) {
    make_room([&] { return residents_.registers_used() + size_of(value); });
    const Name name = add_reloaded_name(value);
    residents_.admit({.value = value, .name = name, .is_stored = true});
    emit_copy(in_register(name), in_memory(value));
  }

  // One step.

  void spill_step(const Step& step) {
    const std::span<const StepOperand> uses = in_.uses(step);
    bring_into_registers(uses);
    make_room([&] { return registers_wanted_by(step); });
    if (step.clobbers) store_what_outlives(uses);
    emit_renamed(step);

    for (const StepOperand& use : uses) {
      residents_.mark_used(use.name);
      if (use.last && residents_.contains(use.name)) residents_.drop(use.name);
    }
    if (step.clobbers) residents_.drop_all();
    for (const StepOperand& definition : in_.definitions(step))
      if (!definition.last) residents_.admit({.value = definition.name, .name = definition.name});
  }

  /// Pins all that the step will read in a register before it reloads any, so that no reload evicts another operand.
  void bring_into_registers(std::span<const StepOperand> uses) {
    bool all_resident = true;
    for (const StepOperand& use : uses) {
      const bool can_come_from_anywhere = use.is_copied() || use.constraint == Constraint::Anywhere;
      if (can_come_from_anywhere) continue;
      const bool is_resident = residents_.contains(use.name);
      if (is_resident || !use.may_be_in_memory()) residents_.pin(use.name, here_.step);
      all_resident &= is_resident;
    }
    if (all_resident) return;

    for (const StepOperand& use : uses)
      if (use.may_be_in_memory() && !residents_.contains(use.name) && is_worth_reloading(use.name))
        residents_.pin(use.name, here_.step);
    // Of the uses that could stay in memory, only one may.
    bool has_memory_operand = false;
    for (const StepOperand& use : uses) {
      if (!use.may_be_in_memory() || residents_.is_pinned(use.name, here_.step)) continue;
      if (has_memory_operand) residents_.pin(use.name, here_.step);
      has_memory_operand = true;
    }
    for (const StepOperand& use : uses)
      if (residents_.is_pinned(use.name, here_.step) && !residents_.contains(use.name)) reload(use.name);
  }

  /// Whether the block reads it several times more within so many steps.
  bool is_read_often(Name value, uint32_t steps) const {
    constexpr ptrdiff_t kFewestReads = 3;
    const std::span<const uint32_t> reads = liveness_.uses(value);
    const auto next = std::ranges::upper_bound(reads, here_.step);
    return reads.end() - next >= kFewestReads &&
           next[kFewestReads - 1] <= std::min(here_.step + steps, in_.end_step(here_.node));
  }

  /// For an operand that could be read from memory, which takes one of the processor's few loads a cycle each time.
  /// Reads in quick succession are worth an eviction. A constant with sparser reads gets a register that is to spare.
  bool is_worth_reloading(Name value) const {
    constexpr uint32_t kQuickSteps = 12, kSparseSteps = 96, kRegistersLeftFree = 2;
    const auto ahead =
        std::span(in_.steps).subspan(here_.step).first(std::min(kQuickSteps, in_.end_step(here_.node) - here_.step));
    if (is_read_often(value, kQuickSteps))
      return std::ranges::none_of(ahead, [](const Step& step) { return step.clobbers; });
    const auto is_busy_constant = [&](Name each) {
      return in_.names[each].is_constant && is_read_often(each, kSparseSteps);
    };
    const uint32_t wanted = liveness_.demand(here_.node) + kRegistersLeftFree;
    return wanted < limit_ && is_busy_constant(value) &&
           wanted + std::ranges::count_if(residents_.values(), is_busy_constant) < limit_;
  }

  /// How many registers the step wants if nothing more is evicted: the greater of what is held while it reads, and
  /// after it has written. This is the count that Liveness makes, but of the residents only.
  uint32_t registers_wanted_by(const Step& step) const {
    uint32_t before = residents_.registers_used();
    uint32_t after = residents_.registers_used();
    if (step.constrained) before += in_.registers_taken_early(step);
    for (const StepOperand& use : in_.uses(step)) {
      if (!use.last || !residents_.contains(use.name)) continue;
      after -= size_of(use.name);
      if (step.constrained && in_.vacates(step, use)) before -= size_of(use.name);
    }
    if (step.clobbers) after = 0;
    for (const StepOperand& definition : in_.definitions(step)) after += size_of(definition.name);
    return std::max(before, after);
  }

  void store_what_outlives(std::span<const StepOperand> uses) {
    for (Name value : residents_.values()) {
      const auto is_last_use = [&](const StepOperand& use) { return use.name == value && use.last; };
      if (std::ranges::none_of(uses, is_last_use)) ensure_stored(value);
    }
  }

  /// Copies the step to the output, with each use naming the place where its value now is.
  void emit_renamed(const Step& step) {
    Step& copy = out_.steps.emplace_back(step);
    copy.first_operand = static_cast<uint32_t>(out_.operands.size());
    for (const StepOperand& definition : in_.definitions(step)) out_.operands.push_back(definition);
    for (const StepOperand& use : in_.uses(step)) {
      StepOperand& renamed = out_.operands.emplace_back(use);
      renamed.in_memory = !residents_.contains(use.name);
      if (!renamed.in_memory) renamed.name = residents_[use.name].name;
    }
  }

  // The start of a block.

  void continue_from(uint32_t predecessor) {
    for (const Resident& resident : exits_[predecessor])
      if (liveness_.may_be_read_from(resident.value, here_.node)) residents_.admit(resident);
  }

  /// Enters a block with several predecessors, which may be a loop's header. Each of the block's own phis is a
  /// candidate, and is emitted from here.
  void enter_join() {
    for (const Candidate& candidate : entry_sets_.choose(here_.node)) {
      if (candidate.is_chosen)
        start_in_register(candidate);
      else
        start_in_slot(candidate);
    }
  }

  void start_in_register(const Candidate& candidate) {
    const Name value = candidate.value;
    // A back edge has not been walked yet, so it is never among the holders, and in a header every resident gets a phi.
    // That turns out trivial unless the value is evicted on the way round.
    const bool all_paths_agree =
        candidate.common_name && candidate.holder_count == cfg_.predecessors(here_.node).size();
    Name name = candidate.common_name;
    if (!all_paths_agree) {
      name = is_phi_of_this_block(value) ? value : add_reloaded_name(value);
      emit_phi(in_register(name), value);
    }
    residents_.admit({.value = value, .name = name, .is_stored = candidate.is_stored});
  }

  /// A phi that defines the slot becomes a store on each edge where the slot does not hold the value yet.
  void start_in_slot(const Candidate& candidate) {
    if (candidate.is_stored) return;
    require_slot(candidate.value);
    emit_phi(in_memory(candidate.value), candidate.value);
  }

  /// Only for a candidate. Any that is not such a phi is defined before the block, or is a constant.
  bool is_phi_of_this_block(Name value) const { return liveness_.definition(value).node == here_.node; }

  /// Emits a phi that brings `value` to `definition`. Its uses name values until connect_to_successor() has run.
  void emit_phi(StepOperand definition, Name value) {
    const size_t use_count = cfg_.predecessors(here_.node).size();
    out_.add_step(Step::Kind::Phi, cfg_[here_.node].first_gap, 1, use_count);
    out_.operands.push_back(definition);
    if (is_phi_of_this_block(value)) {
      const Step& original = in_.steps[liveness_.definition(value).step];
      for (const StepOperand& use : in_.uses(original)) out_.operands.push_back(in_register(use.name));
    } else {
      out_.operands.insert(out_.operands.end(), use_count, in_register(value));
    }
  }

  /// Once all successors of a node have been entered, only the operands of their phis are still looked up in its exit
  /// set. Dropping the rest keeps memory from growing with blocks × registers.
  void trim_exits_of_predecessors() {
    const std::span<const Step> phis = std::span(out_.steps).subspan(out_.block_starts.back());
    for (uint32_t predecessor : cfg_.predecessors(here_.node)) {
      const bool is_back_edge = predecessor >= here_.node;
      if (is_back_edge || std::ranges::max(cfg_.successors(predecessor)) != here_.node) continue;
      if (phis.empty()) {
        exits_[predecessor] = std::vector<Resident>();
        continue;
      }
      for (const Step& phi : phis) {
        const Name value = out_.uses(phi)[cfg_[predecessor].index_in_successor].name;
        if (value && !phi_operands_.contains(value)) phi_operands_.insert(value);
      }
      std::erase_if(exits_[predecessor], [&](const Resident& held) { return !phi_operands_.contains(held.value); });
      exits_[predecessor].shrink_to_fit();
      phi_operands_.clear();
    }
  }

  // After the walk.

  /// Makes the phis that read at the end of `node` name the places where their values are there.
  void connect_to_successor(uint32_t node, const Slots& slots) {
    // No edge is critical, so a node with several successors leads to no phi.
    if (cfg_.successors(node).size() != 1) return;
    // The walk is over, so `residents_` is free to serve as an index of the exit set.
    for (const Resident& resident : exits_[node]) residents_.admit(resident);
    out_.for_each_phi(cfg_.successors(node)[0], [&](const Step& phi) {
      const StepOperand& definition = out_.definitions(phi)[0];
      StepOperand& use = out_.uses(phi)[cfg_[node].index_in_successor];
      const Name value = use.name;
      if (!value) return;

      const bool is_resident = residents_.contains(value);
      const bool is_stored = !is_resident || residents_[value].is_stored;
      const bool shares_slot = definition.in_memory && slots.first[value] == slots.first[definition.name];
      if (shares_slot && is_stored) {
        // The slot already holds it. An undefined operand makes no move.
        use.name = {};
      } else if (is_resident) {
        use.name = residents_[value].name;
        // A store at the value's definition could replace this one, but not one into the slot of another value.
        const bool evicts_value = definition.in_memory && definition.name == value;
        if (evicts_value) store_cost_[value] += cfg_[node].frequency;
      } else {
        use.in_memory = true;
      }
    });
    residents_.drop_all();
  }

  /// The definition dominates every eviction, so one store there can stand for them all. Assignment makes that store.
  ///
  /// A phi of the input that starts in its slot looks like an eviction too, and must stay. It does, since its value is
  /// never stored again: the cost of its stores is zero, which is below any frequency.
  void move_stores_to_definitions() {
    if (spilled_.empty()) return;
    for (Name value : spilled_) {
      const float cost_at_definition = cfg_[liveness_.definition(value).node].frequency;
      out_.names[value].stored_at_definition = cost_at_definition <= store_cost_[value];
    }
    for (Step& step : out_.steps) {
      if (step.definition_count == 0) continue;
      const StepOperand& definition = out_.definitions(step)[0];
      if (definition.in_memory && out_.names[definition.name].stored_at_definition) step.remove();
    }
  }

  const BankView& in_;
  const Liveness& liveness_;
  const Cfg& cfg_;
  uint32_t limit_;
  BankView out_;

  Point here_;  ///< In the input.
  Residents residents_;
  ExitSets exits_;
  EntrySetChooser entry_sets_;
  NameSet phi_operands_;           ///< Empty outside trim_exits_of_predecessors().
  NameSet spilled_;                ///< The values that need a slot.
  Table<Name, float> store_cost_;  ///< The summed frequency of the stores at a value's evictions.
};

}  // namespace

bool fits_without_spilling(BankView& view, const Liveness& liveness, uint32_t limit) {
  const auto is_constant = [&](const StepOperand& operand) {
    return operand.name && view.names[operand.name].is_constant;
  };
  const auto needs_constant_in_register = [&](const StepOperand& operand) {
    const bool is_of_target = operand.function_operand != kNone;
    return is_of_target && !operand.is_copied() && operand.constraint != Constraint::Anywhere && is_constant(operand);
  };
  if (liveness.demand() > limit) return false;
  if (std::ranges::any_of(view.steps, [](const Step& step) { return step.clobbers; })) return false;
  if (std::ranges::none_of(view.names, &NameInfo::is_constant)) return true;
  if (std::ranges::any_of(view.operands, needs_constant_in_register)) return false;

  for (StepOperand& operand : view.operands) operand.in_memory = is_constant(operand);
  return true;
}

SpilledView spill(const BankView& view, const Liveness& liveness, uint32_t limit) {
  return Spiller(view, liveness, limit).run();
}

}  // namespace tepui::machine
