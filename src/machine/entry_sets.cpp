#include "machine/entry_sets.hpp"

#include <algorithm>
#include <utility>

namespace tepui::machine {
namespace {

/// The share of the paths into a join that must have a value in a register for it to keep one. Keeping it costs a
/// reload on the other paths. Dropping it costs a store on these, or nothing if it is already stored.
constexpr float kShareToKeepUnstored = 0.4F;
constexpr float kShareToKeepStored = 0.9F;

/// What a use costs that reads memory itself, where a reload costs 1.
constexpr float kMemoryOperandCost = 0.25F;

/// What it costs, for each entry to a loop, to take a value out of its register and have it back later.
float eviction_cost(bool is_constant, bool is_stored) {
  constexpr float kRematerialization = 1, kReload = 2, kStoreAndReload = 3;
  if (is_constant) return kRematerialization;
  return is_stored ? kReload : kStoreAndReload;
}

}  // namespace

EntrySetChooser::EntrySetChooser(const BankView& view, const Liveness& liveness, const ExitSets& exits, uint32_t limit)
    : view_(view),
      liveness_(liveness),
      cfg_(*view.cfg),
      exits_(exits),
      limit_(limit),
      candidate_index_(view.names.size(), kNone),
      held_by_predecessor_(view.names.size()) {}

std::span<const Candidate> EntrySetChooser::choose(uint32_t node) {
  for (const Candidate& candidate : candidates_) candidate_index_[candidate.value] = kNone;
  candidates_.clear();
  node_ = node;
  if (cfg_.is_header(node))
    choose_for_loop();
  else
    choose_for_join();
  return candidates_;
}

Candidate& EntrySetChooser::candidate_for(Name value) {
  if (candidate_index_[value] == kNone) {
    candidate_index_[value] = static_cast<uint32_t>(candidates_.size());
    candidates_.push_back({.value = value});
  }
  return candidates_[candidate_index_[value]];
}

/// Makes a candidate of each live value that a predecessor has in a register, and credits it with that predecessor's
/// frequency. Back edges do not count. Returns the summed frequency of the predecessors that do.
float EntrySetChooser::add_residents_of_predecessors() {
  float entry_frequency = 0;
  for (uint32_t predecessor : cfg_.predecessors(node_)) {
    if (predecessor >= node_) continue;
    entry_frequency += cfg_[predecessor].frequency;
    for (const Resident& resident : exits_[predecessor]) {
      if (!liveness_.may_be_read_from(resident.value, node_)) continue;
      Candidate& candidate = candidate_for(resident.value);
      const bool names_agree = candidate.holder_count == 0 || candidate.common_name == resident.name;
      candidate.common_name = names_agree ? resident.name : Name();
      ++candidate.holder_count;
      candidate.benefit += cfg_[predecessor].frequency;
      candidate.is_stored &= resident.is_stored;
    }
  }
  return entry_frequency;
}

void EntrySetChooser::add_phis() {
  view_.for_each_phi(node_, [&](const Step& phi) { candidate_for(view_.definitions(phi)[0].name).is_stored = false; });
}

void EntrySetChooser::sort_shortlist_by_distance() {
  const Point start{.node = node_, .step = view_.block_starts[node_]};
  for (uint32_t index : shortlist_) {
    Candidate& candidate = candidates_[index];
    candidate.distance = find_next_use(view_, liveness_, candidate.value, start).distance_from(start.step);
    if (view_.names[candidate.value].is_constant) candidate.distance.steps += kConstantHandicap;
  }
  std::ranges::sort(shortlist_, {}, [&](uint32_t index) { return std::pair(candidates_[index].distance, index); });
}

/// Chooses, in order, each that still fits in `room` registers, and empties the shortlist. Returns the room left.
uint32_t EntrySetChooser::choose_from_shortlist(uint32_t room) {
  for (uint32_t index : shortlist_) {
    Candidate& candidate = candidates_[index];
    candidate.is_chosen = size_of(candidate) <= room;
    if (candidate.is_chosen) room -= size_of(candidate);
  }
  shortlist_.clear();
  return room;
}

// Joins.

void EntrySetChooser::choose_for_join() {
  const float entry_frequency = add_residents_of_predecessors();
  add_phis();
  for (uint32_t predecessor : cfg_.predecessors(node_)) credit_phis_not_fed_from_slots(predecessor, entry_frequency);

  uint32_t registers_wanted = 0;
  for (uint32_t index = 0; index < candidates_.size(); ++index) {
    const Candidate& candidate = candidates_[index];
    const float share_needed = candidate.is_stored ? kShareToKeepStored : kShareToKeepUnstored;
    if (candidate.benefit < entry_frequency * share_needed || is_idle_for_long(candidate.value)) continue;
    shortlist_.push_back(index);
    registers_wanted += size_of(candidate);
  }
  if (registers_wanted > limit_) sort_shortlist_by_distance();
  choose_from_shortlist(limit_);
}

/// Where most values of a large bank have to be spilled anyway, one that is not read for very long gives up its
/// register now. Carrying each from block to block, until it is evicted, would take time in proportion to blocks ×
/// registers.
bool EntrySetChooser::is_idle_for_long(Name value) const {
  constexpr uint32_t kLongIdleSteps = 2048, kSmallBank = 64;
  if (limit_ <= kSmallBank || liveness_.demand() <= 2 * limit_ || cfg_[node_].loop != kNone) return false;
  const uint32_t here = view_.block_starts[node_];
  const std::span<const uint32_t> uses = liveness_.uses(value);
  const auto next_use = std::ranges::lower_bound(uses, here);
  return next_use != uses.end() && *next_use > here + kLongIdleSteps;
}

/// A phi whose operands are all in slots costs nothing in a slot, which it will mostly share with them. Any other phi
/// is worth a register, so it is credited as if every path had it in one.
void EntrySetChooser::credit_phis_not_fed_from_slots(uint32_t predecessor, float entry_frequency) {
  for (const Resident& resident : exits_[predecessor]) held_by_predecessor_.insert(resident.value);
  view_.for_each_outgoing(predecessor, [&](const StepOperand& phi, const StepOperand& use) {
    const bool is_in_slot = !view_.names[use.name].is_constant && !held_by_predecessor_.contains(use.name);
    if (!is_in_slot) candidate_for(phi.name).benefit = entry_frequency;
  });
  held_by_predecessor_.clear();
}

// Loops.

void EntrySetChooser::choose_for_loop() {
  const float entry_frequency = add_residents_of_predecessors();
  // Keeping an invariant saves its eviction on the way in, if it is resident there, and then each read in the loop.
  for (Candidate& candidate : candidates_)
    candidate.benefit *= eviction_cost(view_.names[candidate.value].is_constant, candidate.is_stored);
  const LoopFacts loop = scan_loop();
  // The candidates so far are the invariants, and the rest will be the phis.
  const auto first_phi = static_cast<uint32_t>(candidates_.size());
  add_phis();

  // Every phi has a use, since simplify() has removed the others.
  for (uint32_t index = first_phi; index < candidates_.size(); ++index) {
    const bool is_lost_before_use = liveness_.uses(candidates_[index].value).front() > loop.first_clobber;
    if (!is_lost_before_use) shortlist_.push_back(index);
  }
  // The phis are part of the loop's own demand. So if that fits they all do, and their order does not matter.
  if (loop.own_demand > limit_) sort_shortlist_by_distance();
  const uint32_t left_by_phis = choose_from_shortlist(limit_);

  // An invariant is live all round the loop. One that cannot keep its register all the way would be evicted and
  // reloaded on each trip, and is better left in memory from the start. None can keep it across a clobber.
  if (loop.first_clobber != kNone) return;
  const uint32_t left_by_body = limit_ - std::min(limit_, loop.own_demand);
  uint32_t room = std::min(left_by_phis, left_by_body);

  uint32_t registers_needed = 0;
  for (uint32_t index = 0; index < first_phi; ++index) {
    const Candidate& candidate = candidates_[index];
    const bool repays_a_reload = candidate.benefit > entry_frequency;
    if (!repays_a_reload) continue;
    shortlist_.push_back(index);
    if (candidate.needs_register) registers_needed += size_of(candidate);
  }
  // If some that need a register go without, one is kept free to reload those into.
  if (registers_needed > room && room > 0) --room;
  std::ranges::sort(shortlist_, {}, [&](uint32_t index) { return std::pair(-candidates_[index].benefit, index); });
  choose_from_shortlist(room);
}

/// Looks at the loop's common path, and makes a candidate of each invariant that is read there.
EntrySetChooser::LoopFacts EntrySetChooser::scan_loop() {
  const uint32_t header = node_;
  // What is live into the header is live all round the loop, so the rest of any demand there is the loop's own.
  const uint32_t live_through = liveness_.live_in_size(header);
  uint32_t demand = live_through;
  uint32_t first_clobber = kNone;
  for (uint32_t node = header; node <= cfg_[header].loop_last; ++node) {
    const bool is_on_way_out = cfg_[node].loop == kNone || cfg_[node].loop < header;
    const bool is_rarer = cfg_[node].rare && !cfg_[header].rare;
    if (is_on_way_out || is_rarer) continue;

    demand = std::max(demand, liveness_.demand(node));
    for (uint32_t index = view_.block_starts[node]; index < view_.end_step(node); ++index) {
      const Step& step = view_.steps[index];
      if (step.clobbers) first_clobber = std::min(first_clobber, index);
      if (step.kind == Step::Kind::Phi) continue;
      for (const StepOperand& use : view_.uses(step)) credit_invariant_use(use, cfg_[node].frequency);
    }
  }
  return {.own_demand = demand - live_through, .first_clobber = first_clobber};
}

void EntrySetChooser::credit_invariant_use(const StepOperand& use, float frequency) {
  const bool is_constant = view_.names[use.name].is_constant;
  const bool is_invariant = is_constant || liveness_.definition(use.name).node < node_;
  const bool is_free_immediate = is_constant && use.constraint == Constraint::Anywhere;
  if (!is_invariant || is_free_immediate) return;

  // A fixed or tied use is copied into place, which can be done from memory.
  const bool needs_register = use.constraint == Constraint::Register || use.constraint == Constraint::Reused;
  Candidate& candidate = candidate_for(use.name);
  candidate.benefit += frequency * (needs_register ? 1 : kMemoryOperandCost);
  candidate.needs_register |= needs_register;
}

}  // namespace tepui::machine
