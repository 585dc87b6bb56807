#include "machine/parallel_copy.hpp"

#include <algorithm>

namespace tepui::machine {
namespace {

constexpr uint32_t kNoTransfer = UINT32_MAX;
constexpr uint32_t kMade = UINT32_MAX;

uint32_t key(Location location) { return static_cast<uint32_t>(location.kind) << 24 | location.index; }
uint32_t destination_key(const Transfer& transfer) { return key(transfer.to); }

}  // namespace

void ParallelCopy::link() {
  std::ranges::sort(transfers_, {}, [](const Transfer& transfer) {
    return std::tuple(key(transfer.to), key(transfer.from), transfer.value);
  });
  const auto same_destination = [](const Transfer& a, const Transfer& b) {
    return destination_key(a) == destination_key(b);
  };
  transfers_.erase(std::unique(transfers_.begin(), transfers_.end(), same_destination), transfers_.end());

  nodes_.assign(transfers_.size(), {kNoTransfer, 0});
  for (size_t i = 0; i < transfers_.size(); ++i) {
    const auto overwriter = std::ranges::lower_bound(transfers_, key(transfers_[i].from), {}, destination_key);
    if (overwriter == transfers_.end() || overwriter->to != transfers_[i].from) continue;
    nodes_[i].overwriter = static_cast<uint32_t>(overwriter - transfers_.begin());
    ++nodes_[nodes_[i].overwriter].readers;
  }
}

void ParallelCopy::break_cycle(uint32_t first, Location spare_slot, std::vector<Transfer>& ordered) {
  bool only_registers = true;
  for (uint32_t i = first; nodes_[i].readers != kMade; i = nodes_[i].overwriter) {
    nodes_[i].readers = kMade;
    only_registers &= transfers_[i].to.is_register();
  }
  uint32_t last = first;
  while (nodes_[last].overwriter != first) last = nodes_[last].overwriter;

  if (!only_registers) ordered.push_back({spare_slot, transfers_[last].from, transfers_[last].value});
  for (uint32_t i = first; i != last; i = nodes_[i].overwriter)
    ordered.emplace_back(transfers_[i]).is_swap = only_registers;
  if (!only_registers) ordered.push_back({transfers_[last].to, spare_slot, transfers_[last].value});
}

void ParallelCopy::order(uint32_t gap, Location spare_slot, std::vector<Transfer>& ordered) {
  if (transfers_.empty()) return;
  const size_t start = ordered.size();
  link();
  for (uint32_t first = 0; first < transfers_.size(); ++first) {
    for (uint32_t i = first; i != kNoTransfer && nodes_[i].readers == 0;) {
      ordered.push_back(transfers_[i]);
      nodes_[i].readers = kMade;
      i = nodes_[i].overwriter;
      if (i != kNoTransfer) --nodes_[i].readers;
    }
  }
  for (uint32_t first = 0; first < transfers_.size(); ++first)
    if (nodes_[first].readers != kMade) break_cycle(first, spare_slot, ordered);
  for (size_t i = start; i < ordered.size(); ++i) ordered[i].gap = gap;
  transfers_.clear();
}

}  // namespace tepui::machine
