#include "machine/slots.hpp"

#include <algorithm>
#include <queue>

#include "machine/merge_sets.hpp"

namespace tepui::machine {
namespace {

/// Steps from `first` to `last`, both included. A default one is empty.
struct Span {
  uint32_t first = kNone, last = 0;
};

/// Covers every step at which the name is live.
Span span_of(Name name, const BankView& view, const Liveness& liveness) {
  const Cfg& cfg = *view.cfg;
  const Point definition = liveness.definition(name);
  // The phis of a block are written together, so each starts where the first does.
  const bool is_phi = view.steps[definition.step].kind == Step::Kind::Phi;
  Span span{.first = is_phi ? view.block_starts[definition.node] : definition.step, .last = liveness.uses(name).back()};

  // A name that is defined before a loop and read within it is live to the end of that loop.
  const uint32_t last_node = view.node_of(span.last);
  uint32_t loop = cfg.is_header(last_node) ? last_node : cfg[last_node].laid_out_in;
  for (; loop != kNone && loop > definition.node; loop = cfg[loop].laid_out_in)
    span.last = view.end_step(cfg[loop].loop_last);
  return span;
}

/// Lends runs of slots for spans that come in order of their starts. A run is only lent again whole.
class SlotPool {
 public:
  /// Returns the first slot.
  uint32_t lease(uint32_t size, Span span) {
    if (leases_by_size_.size() <= size) leases_by_size_.resize(size + 1);
    Leases& leases = leases_by_size_[size];
    uint32_t first_slot = slot_count_;
    if (!leases.empty() && leases.top().last_step < span.first) {
      first_slot = leases.top().first_slot;
      leases.pop();
    } else {
      slot_count_ += size;
    }
    leases.push({.last_step = span.last, .first_slot = first_slot});
    return first_slot;
  }

  uint32_t slot_count() const { return slot_count_; }

 private:
  struct Lease {
    uint32_t last_step, first_slot;
    auto operator<=>(const Lease&) const = default;
  };
  /// The one that ends soonest is on top.
  using Leases = std::priority_queue<Lease, std::vector<Lease>, std::greater<>>;

  std::vector<Leases> leases_by_size_;
  uint32_t slot_count_ = 0;
};

}  // namespace

Slots assign_slots(const BankView& view, const Liveness& liveness, std::span<const Name> spilled) {
  if (spilled.empty()) return {};
  const MergeSets sets(view, liveness);
  Table<Name, Span> span_of_set(view.names.size());
  std::vector<Name> leaders;
  for (Name name : spilled) {
    Span& span = span_of_set[sets.leader(name)];
    if (span.first == kNone) leaders.push_back(sets.leader(name));
    const Span own = span_of(name, view, liveness);
    span = {.first = std::min(span.first, own.first), .last = std::max(span.last, own.last)};
  }
  std::ranges::stable_sort(leaders, {}, [&](Name leader) { return span_of_set[leader].first; });

  SlotPool pool;
  Table<Name, uint32_t> slot_of_set(view.names.size());
  for (Name leader : leaders) slot_of_set[leader] = pool.lease(view.names[leader].size, span_of_set[leader]);

  Slots slots{.first = Table<Name, uint32_t>(view.names.size(), kNone), .count = pool.slot_count()};
  for (Name name : spilled) slots.first[name] = slot_of_set[sets.leader(name)] + sets.offset(name);
  return slots;
}

}  // namespace tepui::machine
