#include "report/hills.hpp"

#include <algorithm>
#include <optional>

namespace tepui::report {
namespace {

/// A smaller dip comes and goes with the temporaries of one expression.
constexpr uint32_t kLeastDip = 4, kDipsInHeight = 8;

/// For each point, the lowest pressure on the way back to the nearest higher one. None if there is no higher one.
std::vector<std::optional<uint32_t>> saddles_before(std::span<const uint32_t> pressure, bool equal_is_higher) {
  struct Top {
    uint32_t height, lowest_before;  ///< The lowest is that since the top below it on the stack.
  };
  std::vector<Top> tops;
  std::vector<std::optional<uint32_t>> saddles;
  for (const uint32_t height : pressure) {
    uint32_t lowest = height;
    for (; !tops.empty() && tops.back().height + (equal_is_higher ? 1 : 0) <= height; tops.pop_back())
      lowest = std::min(lowest, tops.back().lowest_before);
    saddles.push_back(tops.empty() ? std::nullopt : std::optional(lowest));
    tops.push_back({.height = height, .lowest_before = lowest});
  }
  return saddles;
}

}  // namespace

std::vector<size_t> hill_tops(std::span<const uint32_t> pressure) {
  const std::vector<uint32_t> backwards(pressure.rbegin(), pressure.rend());
  const std::vector<std::optional<uint32_t>> before = saddles_before(pressure, true),
                                             after = saddles_before(backwards, false);
  std::vector<size_t> tops;
  for (size_t at = 0; at < pressure.size(); ++at) {
    const auto is_apart = [&](std::optional<uint32_t> saddle) {
      return !saddle ||
             (pressure[at] - *saddle >= kLeastDip && (pressure[at] - *saddle) * kDipsInHeight >= pressure[at]);
    };
    if (pressure[at] != 0 && is_apart(before[at]) && is_apart(after[pressure.size() - 1 - at])) tops.push_back(at);
  }
  std::ranges::stable_sort(tops, std::greater(), [&](size_t at) { return pressure[at]; });
  return tops;
}

}  // namespace tepui::report
