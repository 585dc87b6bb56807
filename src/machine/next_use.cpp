#include "machine/next_use.hpp"

#include <algorithm>

namespace tepui::machine {

NextUse find_next_use(const BankView& view, const Liveness& liveness, Name value, Point from) {
  const Cfg& cfg = *view.cfg;
  const std::span<const uint32_t> uses = liveness.uses(value);

  // A use in a rare block ahead is no reason to hold a register on the common path. Only a few such uses are passed
  // over, so that the search stays short.
  constexpr int kMostRareUsesSkipped = 4;
  const auto is_negligible = [&](uint32_t use) {
    return !cfg[from.node].rare && use > view.end_step(from.node) && cfg[view.node_of(use)].rare;
  };
  const auto first_use_from = [&](uint32_t step) {
    auto use = std::ranges::lower_bound(uses, step);
    for (int skipped = 0; skipped < kMostRareUsesSkipped && use != uses.end() && is_negligible(*use); ++skipped) ++use;
    return use == uses.end() ? kNone : *use;
  };

  // The enclosing loops are tried from the innermost out: first the rest of this trip, then the next trip. If neither
  // has a use, the loop must end first. `ahead` may be kNone, which lies beyond the end of every loop.
  const uint32_t ahead = first_use_from(from.step);
  uint32_t loop_exits = 0;
  for (uint32_t loop = cfg[from.node].loop; loop != kNone; loop = cfg[loop].outer_loop) {
    const uint32_t begin = view.block_starts[loop];
    const uint32_t end = view.end_step(cfg[loop].loop_last);
    if (ahead <= end) break;

    // The next trip reads the same value only if that is defined outside the loop.
    const bool is_invariant = view.names[value].is_constant || liveness.definition(value).node < loop;
    if (is_invariant) {
      const uint32_t in_next_trip = first_use_from(begin);
      if (in_next_trip <= end) return {.loop_exits = loop_exits, .step = end + 1 + (in_next_trip - begin)};
    }
    ++loop_exits;
  }
  if (ahead == kNone) return {};
  return {.loop_exits = loop_exits, .step = ahead};
}

}  // namespace tepui::machine
