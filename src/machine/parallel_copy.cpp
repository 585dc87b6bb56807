#include "machine/parallel_copy.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace tepui::machine {
namespace {

std::pair<Location::Kind, uint32_t> sort_key(Location location) {
  return {Location::Kind{location.kind}, uint32_t{location.index}};
}

}  // namespace

void ParallelCopy::order(uint32_t gap, Location spare_slot, std::vector<Transfer>& ordered) {
  sort_and_drop_repeats();
  find_dependencies();

  const size_t start = ordered.size();
  for (uint32_t i = 0; i < transfers_.size(); ++i) make_chain(i, ordered);
  for (uint32_t i = 0; i < transfers_.size(); ++i)
    if (!dependencies_[i].is_made) make_cycle(i, spare_slot, ordered);
  for (size_t i = start; i < ordered.size(); ++i) ordered[i].gap = gap;
  transfers_.clear();
}

/// Leaves one transfer for each destination, in order of destination. The order in which they were added is immaterial.
void ParallelCopy::sort_and_drop_repeats() {
  std::ranges::sort(transfers_, {}, [](const Transfer& transfer) {
    return std::tuple(sort_key(transfer.to), sort_key(transfer.from), transfer.value);
  });
  const auto same_destination = [](const Transfer& a, const Transfer& b) { return a.to == b.to; };
  transfers_.erase(std::unique(transfers_.begin(), transfers_.end(), same_destination), transfers_.end());
}

void ParallelCopy::find_dependencies() {
  const auto destination = [](const Transfer& transfer) { return sort_key(transfer.to); };
  dependencies_.assign(transfers_.size(), {});
  for (size_t i = 0; i < transfers_.size(); ++i) {
    const Location source = transfers_[i].from;
    const auto found = std::ranges::lower_bound(transfers_, sort_key(source), {}, destination);
    if (found == transfers_.end() || found->to != source) continue;
    const auto overwriter = static_cast<uint32_t>(found - transfers_.begin());
    dependencies_[i].overwriter = overwriter;
    ++dependencies_[overwriter].readers;
  }
}

/// Makes `first` if it is ready, then the transfer that this makes ready, and so on.
void ParallelCopy::make_chain(uint32_t first, std::vector<Transfer>& ordered) {
  uint32_t i = first;
  while (!dependencies_[i].is_made && dependencies_[i].readers == 0) {
    ordered.push_back(transfers_[i]);
    dependencies_[i].is_made = true;
    i = dependencies_[i].overwriter;
    if (i == kNone) return;
    --dependencies_[i].readers;
  }
}

/// Following the overwriters from `first` goes round the cycle. Its last transfer reads what `first` destroys.
void ParallelCopy::make_cycle(uint32_t first, Location spare_slot, std::vector<Transfer>& ordered) {
  bool only_registers = true;
  uint32_t last = first;
  for (uint32_t i = first; !dependencies_[i].is_made; i = dependencies_[i].overwriter) {
    dependencies_[i].is_made = true;
    only_registers &= transfers_[i].to.is_register();
    last = i;
  }

  if (only_registers) {
    // Each swap completes one transfer and hands on what `first` displaced, which so ends where the last one wants it.
    for (uint32_t i = first; i != last; i = dependencies_[i].overwriter) {
      ordered.push_back(transfers_[i]);
      ordered.back().is_swap = true;
    }
    return;
  }
  const Transfer& closing = transfers_[last];
  ordered.push_back({.to = spare_slot, .from = closing.from, .value = closing.value});
  for (uint32_t i = first; i != last; i = dependencies_[i].overwriter) ordered.push_back(transfers_[i]);
  ordered.push_back({.to = closing.to, .from = spare_slot, .value = closing.value});
}

}  // namespace tepui::machine
