#include "machine/slots.hpp"

#include <algorithm>
#include <queue>
#include <utility>

#include "machine/merge_sets.hpp"

namespace tepui::machine {
namespace {

/// In steps. Both ends are included.
struct Span {
  uint32_t first = kNone, last = 0;
};

Span span_of(Name name, const BankView& view, const Liveness& liveness) {
  const Cfg& cfg = *view.cfg;
  const Liveness::Definition definition = liveness.definition(name);
  const bool is_phi = view.steps[definition.step].kind == Step::Kind::Phi;
  Span span{is_phi ? view.block_starts[definition.node] : definition.step, liveness.uses(name).back()};
  const auto node =
      static_cast<uint32_t>(std::ranges::upper_bound(view.block_starts, span.last) - view.block_starts.begin() - 1);
  for (uint32_t loop = cfg.is_header(node) ? node : cfg[node].laid_out_in; loop != kNone && loop > definition.node;
       loop = cfg[loop].laid_out_in)
    span.last = view.end_step(cfg[loop].loop_last);
  return span;
}

}  // namespace

Slots assign_slots(const BankView& view, const Liveness& liveness, std::span<const Name> spilled) {
  if (spilled.empty()) return {};
  const MergeSets sets(view, liveness);
  Table<Name, Span> spans(view.names.size());
  std::vector<Name> leaders;
  for (Name name : spilled) {
    Span& span = spans[sets.leader(name)];
    if (span.first == kNone) leaders.push_back(sets.leader(name));
    const Span own = span_of(name, view, liveness);
    span = {std::min(span.first, own.first), std::max(span.last, own.last)};
  }
  std::ranges::stable_sort(leaders, {}, [&](Name leader) { return spans[leader].first; });

  Slots slots;
  Table<Name, uint32_t> slot_of_set(view.names.size());
  // For each size: the slots handed out so far, as (last step, first slot), those that come free soonest on top.
  using Lease = std::pair<uint32_t, uint32_t>;
  std::vector<std::priority_queue<Lease, std::vector<Lease>, std::greater<>>> leases;
  for (Name leader : leaders) {
    const uint32_t size = view.names[leader].size;
    if (leases.size() <= size) leases.resize(size + 1);
    if (!leases[size].empty() && leases[size].top().first < spans[leader].first) {
      slot_of_set[leader] = leases[size].top().second;
      leases[size].pop();
    } else {
      slot_of_set[leader] = std::exchange(slots.count, slots.count + size);
    }
    leases[size].emplace(spans[leader].last, slot_of_set[leader]);
  }
  slots.first.resize(view.names.size(), kNone);
  for (Name name : spilled) slots.first[name] = slot_of_set[sets.leader(name)] + sets.offset(name);
  return slots;
}

}  // namespace tepui::machine
