#include "machine/spill.hpp"

#include <algorithm>
#include <utility>

namespace tepui::machine {
namespace {

/// Added to the distance of a use for each loop that must end first. More than any distance within a loop.
constexpr uint64_t kLoopExit = uint64_t{1} << 32;
constexpr uint64_t kNever = uint64_t{1} << 60;
/// What a use that can read memory costs, beside a reload.
constexpr float kMemoryOperandCost = 0.25F;

class Spiller {
 public:
  Spiller(const BankView& view, const Liveness& liveness, uint32_t limit)
      : in_(view),
        liveness_(liveness),
        cfg_(*view.cfg),
        limit_(limit),
        states_(view.names.size()),
        residents_(view.names.size()),
        exits_(cfg_.size()) {
    out_.cfg = view.cfg;
    out_.names.reserve(view.names.size() * 3 / 2);
    out_.names.assign(view.names.begin(), view.names.end());
    out_.steps.reserve(view.steps.size() * 3 / 2);
    out_.operands.reserve(view.operands.size() * 3 / 2);
  }

  SpilledView run() {
    for (node_ = 0; node_ < cfg_.size(); ++node_) {
      out_.block_starts.push_back(static_cast<uint32_t>(out_.steps.size()));
      step_ = in_.block_starts[node_];
      enter_block();
      forget_predecessors();
      for (; step_ <= in_.end_step(node_); ++step_) {
        const Step& step = in_.steps[step_];
        if (step.kind != Step::Kind::Phi && step.kind != Step::Kind::Removed) copy_step(step);
      }
      leave_block();
    }
    out_.block_starts.push_back(static_cast<uint32_t>(out_.steps.size()));

    Slots slots = assign_slots(in_, liveness_, spilled_);
    for (uint32_t node = 0; node < cfg_.size(); ++node) connect_to_successor(node, slots);
    place_stores();
    simplify(out_);
    return {std::move(out_), std::move(slots)};
  }

 private:
  /// A value in a register. A value is a name of the input view.
  struct Resident {
    Name value, name;
    bool in_slot = false;  ///< Evicting it needs no store. True of constants.
  };

  struct State {
    Name name;
    bool in_slot = false, ever_spilled = false;
    uint32_t pinned_at = kNone;  ///< A step that needs it in a register.
    uint64_t next_use = 0;       ///< Cached until its next use or the next block; 0 if unknown.
    float store_cost = 0;        ///< Of the stores at its evictions.
    uint32_t candidate = kNone;
    uint32_t leaves_for_phi = kNone;  ///< The last node at whose end a phi was seen to read it.
  };

  /// A value that may be in a register when a join or a loop starts.
  struct Candidate {
    Name value;
    Name name;  ///< Its name in every predecessor that has it, if they agree.
    uint32_t predecessor_count = 0;
    float weight = 0;
    bool in_slot = true;
    bool needs_register = false;
    bool chosen = false;
  };

  uint32_t size_of(Name value) const { return in_.names[value].size; }
  bool is_constant(Name value) const { return in_.names[value].is_constant; }
  bool is_live_in(Name value) const { return is_constant(value) || liveness_.is_live_in(value, node_); }

  // The set of residents.

  void admit(const Resident& resident) {
    residents_.insert(resident.value);
    State& state = states_[resident.value];
    state.name = resident.name;
    state.in_slot = resident.in_slot;
    state.next_use = 0;
    used_ += size_of(resident.value);
  }

  void drop(Name value) {
    residents_.erase(value);
    used_ -= size_of(value);
  }

  void drop_all() {
    residents_.clear();
    used_ = 0;
  }

  std::span<const Resident> residents_after(uint32_t node) const { return exits_[node]; }

  /// Keeps of the predecessors' residents only what connect_to_successor() will ask for: the operands of phis.
  void forget_predecessors() {
    for (uint32_t predecessor : cfg_.predecessors(node_)) {
      if (predecessor >= node_ || std::ranges::max(cfg_.successors(predecessor)) != node_) continue;
      for (const Step& phi : std::span(out_.steps).subspan(out_.block_starts.back()))
        if (const Name value = out_.uses(phi)[cfg_[predecessor].index_in_successor].name)
          states_[value].leaves_for_phi = predecessor;
      std::erase_if(exits_[predecessor],
                    [&](const Resident& resident) { return states_[resident.value].leaves_for_phi != predecessor; });
      exits_[predecessor].shrink_to_fit();
    }
  }

  void leave_block() {
    std::vector<Resident>& exit = exits_[node_];
    exit.reserve(residents_.size());
    for (Name value : residents_) exit.push_back({value, states_[value].name, states_[value].in_slot});
    drop_all();
  }

  Name new_name(Name value) {
    NameInfo info = in_.names[value];
    info.is_constant = info.is_fixed = false;
    info.is_reloaded = true;
    return out_.names.add(info);
  }

  void give_slot(Name value) {
    if (!std::exchange(states_[value].ever_spilled, true)) spilled_.push_back(value);
  }

  static StepOperand in_memory(Name value) { return {value, kNone, Constraint::Anywhere, 0, true}; }

  void add_copy(StepOperand definition, StepOperand use) {
    out_.add_step(Step::Kind::Copy, in_.steps[step_].gap, 1, 1);
    out_.operands.push_back(definition);
    out_.operands.push_back(use);
  }

  void store(Name value) {
    State& state = states_[value];
    if (std::exchange(state.in_slot, true)) return;
    give_slot(value);
    state.store_cost += cfg_[node_].frequency;
    add_copy(in_memory(value), {state.name});
  }

  // Choosing what to evict.

  bool is_rare(uint32_t step) const {
    return cfg_[static_cast<uint32_t>(std::ranges::upper_bound(in_.block_starts, step) - in_.block_starts.begin() - 1)]
        .rare;
  }

  /// The step of the next use, as if the enclosing loops were unrolled once, plus kLoopExit for each that ends first.
  uint64_t find_next_use(Name value) const {
    constexpr int kMostRareUsesSkipped = 4;
    const std::span<const uint32_t> uses = liveness_.uses(value);
    auto first_use_from = [&](uint32_t step) {
      auto use = std::ranges::lower_bound(uses, step);
      for (int i = 0; i < kMostRareUsesSkipped && !cfg_[node_].rare; ++i)
        if (use != uses.end() && *use > in_.end_step(node_) && is_rare(*use)) ++use;
      return use == uses.end() ? kNone : *use;
    };
    const uint32_t ahead = first_use_from(step_);
    uint64_t exits = 1;  // Not 0, which means unknown.
    for (uint32_t loop = cfg_[node_].loop; loop != kNone; loop = cfg_[loop].outer_loop, exits += kLoopExit) {
      const uint32_t begin = in_.block_starts[loop], end = in_.end_step(cfg_[loop].loop_last);
      if (ahead <= end) break;
      if (!is_constant(value) && liveness_.definition(value).node >= loop) continue;
      if (const uint32_t again = first_use_from(begin); again <= end) return exits + end + (again - begin) + 1;
    }
    return ahead == kNone ? kNever : exits + ahead;
  }

  /// Returns false if every resident is pinned.
  bool evict_one() {
    Name victim;
    uint64_t farthest = 0;
    for (Name value : residents_) {
      State& state = states_[value];
      if (state.pinned_at == step_) continue;
      if (state.next_use == 0) state.next_use = find_next_use(value);
      // Rematerializing beats any spill within the loop, and a value that is already stored costs half as much.
      uint64_t distance = state.next_use - step_;
      if (is_constant(value))
        distance += kLoopExit / 2;
      else if (state.in_slot)
        distance += distance % kLoopExit;
      if (distance > farthest) {
        farthest = distance;
        victim = value;
      }
    }
    if (!victim) return false;
    store(victim);
    drop(victim);
    return true;
  }

  // Straight-line code.

  void reload(Name value) {
    while (used_ + size_of(value) > limit_ && evict_one()) {
    }
    admit({value, new_name(value), true});
    add_copy({states_[value].name}, in_memory(value));
  }

  void bring_uses_into_registers(std::span<const StepOperand> uses) {
    bool all_resident = true;
    for (const StepOperand& use : uses) {
      if (use.is_copied() || use.constraint == Constraint::Anywhere) continue;
      const bool resident = residents_.contains(use.name);
      if (resident || !use.may_be_in_memory()) states_[use.name].pinned_at = step_;
      all_resident &= resident;
    }
    if (all_resident) return;
    const StepOperand* memory_operand = nullptr;
    for (const StepOperand& use : uses) {
      if (!use.may_be_in_memory() || states_[use.name].pinned_at == step_) continue;
      if (!memory_operand)
        memory_operand = &use;
      else
        states_[use.name].pinned_at = step_;
    }
    for (const StepOperand& use : uses)
      if (states_[use.name].pinned_at == step_ && !residents_.contains(use.name)) reload(use.name);
  }

  uint32_t registers_wanted(const Step& step) const {
    uint32_t before = step.constrained ? used_ + in_.registers_taken_early(step) : used_;
    uint32_t after = used_;
    for (const StepOperand& use : in_.uses(step)) {
      if (!use.last || !residents_.contains(use.name)) continue;
      after -= size_of(use.name);
      if (step.constrained && in_.vacates(step, use)) before -= size_of(use.name);
    }
    if (step.clobbers) after = 0;
    for (const StepOperand& definition : in_.definitions(step)) after += size_of(definition.name);
    return std::max(before, after);
  }

  void copy_step(const Step& step) {
    const std::span<const StepOperand> definitions = in_.definitions(step), uses = in_.uses(step);
    bring_uses_into_registers(uses);
    while (registers_wanted(step) > limit_ && evict_one()) {
    }
    if (step.clobbers) {
      for (Name value : residents_)
        if (std::ranges::none_of(uses, [&](const StepOperand& use) { return use.name == value && use.last; }))
          store(value);
    }

    out_.steps.emplace_back(step).first_operand = static_cast<uint32_t>(out_.operands.size());
    for (const StepOperand& definition : definitions) out_.operands.push_back(definition);
    for (const StepOperand& use : uses) {
      StepOperand& renamed = out_.operands.emplace_back(use);
      renamed.in_memory = !residents_.contains(use.name);
      if (!renamed.in_memory) renamed.name = states_[use.name].name;
      states_[use.name].next_use = 0;
    }

    for (const StepOperand& use : uses)
      if (use.last && residents_.contains(use.name)) drop(use.name);
    if (step.clobbers) drop_all();
    for (const StepOperand& definition : definitions)
      if (!definition.last) admit({definition.name, definition.name, false});
  }

  // The start of a block.

  Candidate& candidate_for(Name value) {
    if (states_[value].candidate == kNone) {
      states_[value].candidate = static_cast<uint32_t>(candidates_.size());
      candidates_.push_back({value});
    }
    return candidates_[states_[value].candidate];
  }

  /// Makes a candidate of each live value that a predecessor has in a register, weighted by their frequencies.
  /// Returns the total of those.
  float gather_predecessors() {
    float total = 0;
    for (uint32_t predecessor : cfg_.predecessors(node_)) {
      if (predecessor >= node_) continue;
      total += cfg_[predecessor].frequency;
      for (const Resident& resident : residents_after(predecessor)) {
        if (!is_live_in(resident.value)) continue;
        Candidate& candidate = candidate_for(resident.value);
        const bool agrees = candidate.predecessor_count++ == 0 || candidate.name == resident.name;
        candidate.name = agrees ? resident.name : Name();
        candidate.weight += cfg_[predecessor].frequency;
        candidate.in_slot &= resident.in_slot;
      }
    }
    return total;
  }

  void add_phi_candidates() {
    in_.for_each_phi(node_, [&](const Step& phi) { candidate_for(in_.definitions(phi)[0].name).in_slot = false; });
  }

  bool is_own_phi(Name value) const { return liveness_.definition(value).node == node_; }

  /// Chooses from `order_` by rank, lowest first, for as long as they fit in `room`. Returns what is left.
  uint32_t choose(uint32_t room) {
    std::ranges::sort(order_);
    for (const auto& [rank, index] : order_) {
      Candidate& candidate = candidates_[index];
      candidate.chosen = size_of(candidate.value) <= room;
      if (candidate.chosen) room -= size_of(candidate.value);
    }
    order_.clear();
    return room;
  }

  void choose_for_join() {
    const float total = gather_predecessors();
    add_phi_candidates();
    // A phi whose operands are all in slots stays in one, and costs nothing.
    for (uint32_t predecessor : cfg_.predecessors(node_)) {
      for (const Resident& resident : residents_after(predecessor)) residents_.insert(resident.value);
      in_.for_each_outgoing(predecessor, [&](const StepOperand& phi, const StepOperand& use) {
        if (is_constant(use.name) || residents_.contains(use.name)) candidate_for(phi.name).weight = total;
      });
      residents_.clear();
    }

    uint32_t wanted = 0;
    for (uint32_t i = 0; i < candidates_.size(); ++i) {
      const Candidate& candidate = candidates_[i];
      // One that is free to drop is kept only if nearly no path must reload it.
      const bool is_worthwhile = candidate.weight >= total * (candidate.in_slot ? 0.9F : 0.4F);
      if (!is_worthwhile) continue;
      order_.emplace_back(0, i);
      wanted += size_of(candidate.value);
    }
    if (wanted > limit_) {
      for (auto& [rank, index] : order_) {
        const Name value = candidates_[index].value;
        rank = static_cast<double>(find_next_use(value) + (is_constant(value) ? kLoopExit / 2 : 0));
      }
    }
    choose(limit_);
  }

  struct LoopFacts {
    uint32_t demand = 0;  ///< Of the values defined in the loop.
    uint32_t first_clobber = kNone;
  };

  /// Makes a candidate of each invariant that the loop reads, adding what those reads would cost from memory.
  LoopFacts scan_loop() {
    LoopFacts facts;
    const uint32_t live_through = liveness_.live_in_size(node_);
    for (uint32_t node = node_; node <= cfg_[node_].loop_last; ++node) {
      if (cfg_[node].loop == kNone || cfg_[node].loop < node_ || (cfg_[node].rare && !cfg_[node_].rare)) continue;
      facts.demand = std::max(facts.demand + live_through, liveness_.demand(node)) - live_through;
      for (uint32_t index = in_.block_starts[node]; index < in_.end_step(node); ++index) {
        const Step& step = in_.steps[index];
        if (step.clobbers) facts.first_clobber = std::min(facts.first_clobber, index);
        if (step.kind == Step::Kind::Phi) continue;
        for (const StepOperand& use : in_.uses(step)) {
          if (!is_constant(use.name) && liveness_.definition(use.name).node >= node_) continue;
          if (is_constant(use.name) && use.constraint == Constraint::Anywhere) continue;  // As an immediate it is free.
          const bool needs_register = use.constraint == Constraint::Register || use.constraint == Constraint::Reused;
          Candidate& candidate = candidate_for(use.name);
          candidate.weight += cfg_[node].frequency * (needs_register ? 1 : kMemoryOperandCost);
          candidate.needs_register |= needs_register;
        }
      }
    }
    return facts;
  }

  // An invariant is live all round the loop, so as many can stay in registers as the loop's own values leave free. Any
  // other would be evicted and reloaded on each trip, and is better left in memory from the start.
  void choose_for_loop() {
    const float entry_frequency = gather_predecessors();
    for (Candidate& candidate : candidates_)
      candidate.weight *= is_constant(candidate.value) ? 1.0F : candidate.in_slot ? 2.0F : 3.0F;
    const LoopFacts loop = scan_loop();
    const auto invariant_count = static_cast<uint32_t>(candidates_.size());
    add_phi_candidates();

    for (uint32_t i = invariant_count; i < candidates_.size(); ++i)
      if (liveness_.uses(candidates_[i].value).front() <= loop.first_clobber)
        order_.emplace_back(loop.demand > limit_ ? static_cast<double>(find_next_use(candidates_[i].value)) : 0, i);
    uint32_t room = std::min(choose(limit_), limit_ - std::min(limit_, loop.demand));
    if (loop.first_clobber != kNone) return;

    uint32_t wanted = 0;
    for (uint32_t i = 0; i < invariant_count; ++i) {
      const Candidate& candidate = candidates_[i];
      if (candidate.weight <= entry_frequency) continue;
      order_.emplace_back(-candidate.weight, i);
      if (candidate.needs_register) wanted += size_of(candidate.value);
    }
    if (wanted > room && room > 0) --room;  // To reload the others into.
    choose(room);
  }

  /// Its uses name values for now: connect_to_successor() finds where they are.
  void add_phi(StepOperand definition, std::span<const StepOperand> uses, Name otherwise) {
    const size_t count = cfg_.predecessors(node_).size();
    out_.add_step(Step::Kind::Phi, cfg_[node_].first_gap, 1, count);
    out_.operands.push_back(definition);
    for (size_t i = 0; i < count; ++i) out_.operands.push_back({uses.empty() ? otherwise : uses[i].name});
  }

  void enter_block() {
    const std::span<const uint32_t> predecessors = cfg_.predecessors(node_);
    if (predecessors.size() < 2) {
      for (uint32_t predecessor : predecessors)
        for (const Resident& resident : residents_after(predecessor))
          if (is_live_in(resident.value)) admit(resident);
      return;
    }

    if (cfg_.is_header(node_))
      choose_for_loop();
    else
      choose_for_join();
    for (const Candidate& candidate : candidates_) {
      const Name value = candidate.value;
      states_[value].candidate = kNone;
      const std::span<const StepOperand> uses =
          is_own_phi(value) ? in_.uses(in_.steps[liveness_.definition(value).step]) : std::span<const StepOperand>();
      if (!candidate.chosen) {
        if (candidate.in_slot) continue;
        give_slot(value);
        add_phi(in_memory(value), uses, value);
      } else if (candidate.name && candidate.predecessor_count == predecessors.size()) {
        admit({value, candidate.name, candidate.in_slot});
      } else {
        // In a loop's header this turns out trivial, unless the value is evicted on the way round.
        admit({value, uses.empty() ? new_name(value) : value, candidate.in_slot});
        add_phi({states_[value].name}, uses, value);
      }
    }
    candidates_.clear();
  }

  // Finishing.

  void connect_to_successor(uint32_t node, const Slots& slots) {
    if (cfg_.successors(node).size() != 1) return;
    for (const Resident& resident : residents_after(node)) admit(resident);
    out_.for_each_phi(cfg_.successors(node)[0], [&](const Step& phi) {
      const StepOperand& definition = out_.definitions(phi)[0];
      StepOperand& use = out_.uses(phi)[cfg_[node].index_in_successor];
      if (!use.name) return;
      const Name value = use.name;
      const bool resident = residents_.contains(value);
      const bool same_slot = definition.in_memory && slots.first[value] == slots.first[definition.name];
      if (same_slot && (!resident || states_[value].in_slot)) {
        use.name = {};
      } else if (!resident) {
        use.in_memory = true;
      } else {
        use.name = states_[value].name;
        if (definition.in_memory && definition.name == value) states_[value].store_cost += cfg_[node].frequency;
      }
    });
    drop_all();
  }

  void place_stores() {
    if (spilled_.empty()) return;
    for (Name value : spilled_)
      out_.names[value].stored_at_definition =
          states_[value].store_cost >= cfg_[liveness_.definition(value).node].frequency;
    for (Step& step : out_.steps) {
      if (step.definition_count == 0) continue;
      const StepOperand& definition = out_.definitions(step)[0];
      if (definition.in_memory && out_.names[definition.name].stored_at_definition) step = {};
    }
  }

  const BankView& in_;
  const Liveness& liveness_;
  const Cfg& cfg_;
  uint32_t limit_;
  BankView out_;
  uint32_t node_ = 0, step_ = 0;

  Table<Name, State> states_;
  NameSet residents_;
  uint32_t used_ = 0;
  std::vector<std::vector<Resident>> exits_;
  std::vector<Name> spilled_;
  std::vector<Candidate> candidates_;
  std::vector<std::pair<double, uint32_t>> order_;  ///< Rank and index of candidates.
};

}  // namespace

bool fits_without_spilling(BankView& view, const Liveness& liveness, uint32_t limit) {
  const auto is_constant = [&](const StepOperand& operand) {
    return operand.name && view.names[operand.name].is_constant;
  };
  const auto needs_reload = [&](const StepOperand& operand) {
    return operand.function_operand != kNone && !operand.is_copied() && operand.constraint != Constraint::Anywhere &&
           is_constant(operand);
  };
  if (liveness.demand() > limit || std::ranges::any_of(view.steps, [](const Step& step) { return step.clobbers; }) ||
      std::ranges::any_of(view.operands, needs_reload))
    return false;
  for (StepOperand& operand : view.operands) operand.in_memory = is_constant(operand);
  return true;
}

SpilledView spill(const BankView& view, const Liveness& liveness, uint32_t limit) {
  return Spiller(view, liveness, limit).run();
}

}  // namespace tepui::machine
