// Makes sure that AddressSanitizer catches a reference, a span or a List that outlives a change to its vector. Left to
// itself, a vector moves too seldom for any test to be sure of meeting that.
#pragma once

#include <algorithm>
#include <iterator>
#include <vector>

namespace tepui {

#ifdef TEPUI_SANITIZE
inline constexpr bool kMovesStorage = true;
#else
inline constexpr bool kMovesStorage = false;
#endif

/// Call this before growing or refilling a vector whose elements have been lent out. Under the sanitizers it moves
/// them and frees their old storage; otherwise it does nothing.
template <class T>
void recall([[maybe_unused]] std::vector<T>& lender) {
  if constexpr (kMovesStorage) {
    constexpr size_t kMostMoved = 256;  // Moving a longer one each time would take quadratic time.
    if (lender.size() > kMostMoved) return;
    std::vector<T> moved;
    moved.reserve(lender.size() + 1);
    std::ranges::move(lender, std::back_inserter(moved));
    lender.swap(moved);
  }
}

}  // namespace tepui
