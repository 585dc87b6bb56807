// The distinct hills of a curve of register pressure, by their prominence, as a map has its peaks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace tepui::report {

/// The index of the top of each hill, the highest first. A top is a hill of its own if the pressure falls by an eighth,
/// and by at least 4, on the way to any higher one. Of equal tops the earlier counts as higher. Linear, but for
/// sorting.
std::vector<size_t> hill_tops(std::span<const uint32_t> pressure);

}  // namespace tepui::report
