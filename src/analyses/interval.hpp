// The values that a 32-bit word may have, as a run of whole numbers that is taken modulo 2^32. So one interval serves
// both signs: -4 to 4 is nine words, whichever way they are read.
#pragma once

#include <cstdint>
#include <optional>

#include "ir/grammar.hpp"

namespace tepui::analyses {

struct Interval {
  int64_t low = 0, high = UINT32_MAX;  ///< Both are among the values. By default it has every word.

  static Interval only(uint32_t word) { return {.low = word, .high = word}; }
  /// Any whole numbers.
  static Interval between(int64_t low, int64_t high);

  std::optional<uint32_t> single() const {
    return low == high ? std::optional(static_cast<uint32_t>(low)) : std::nullopt;
  }
  /// The least and the greatest value, where the words are read in that way.
  Interval as_unsigned() const;
  Interval as_signed() const;
  Interval read_as(bool is_signed) const { return is_signed ? as_signed() : as_unsigned(); }
};

/// A test of order between two integers, as `first < second` or `first <= second`.
struct Ordering {
  bool is_signed = false;
  bool is_swapped = false;  ///< The instruction's second operand is `first`.
  bool allows_equal = false;

  Ordering negated() const {
    return {.is_signed = is_signed, .is_swapped = !is_swapped, .allows_equal = !allows_equal};
  }
};
std::optional<Ordering> ordering_of(ir::Op op);

/// What an operation on one or two integers or Booleans can give. A unary one takes its operand twice. False is 0, and
/// true is 1.
Interval result_of(ir::Op op, Interval a, Interval b);
/// One that has the values of both.
Interval either(Interval a, Interval b);

}  // namespace tepui::analyses
