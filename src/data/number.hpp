// A number that holds any float or any 64-bit integer exactly.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string_view>

namespace tepui::data {

/// Comparisons and differences of two Numbers see every digit. All other arithmetic is on the nearest double.
class Number {
 public:
  Number(double value = 0) : nearest_(value) {}
  static Number of_unsigned(uint64_t value);
  static Number of_signed(int64_t value);
  /// Decimal or hexadecimal, `true` or `false`. Fails on anything else.
  static Number from_text(std::string_view text);

  operator double() const { return nearest_; }
  /// In two's complement, if it is a whole number that so many bits hold.
  std::optional<uint64_t> as_integer(bool is_signed, uint32_t bits) const;

  friend auto operator<=>(const Number&, const Number&) = default;
  friend double operator-(const Number& a, const Number& b) { return (a.nearest_ - b.nearest_) + (a.rest_ - b.rest_); }

 private:
  Number(double nearest, double rest) : nearest_(nearest), rest_(rest) {}
  Number negated() const { return {-nearest_, -rest_}; }

  double nearest_;
  double rest_ = 0;  ///< What must be added to that. Only numbers beyond 2^53 have any.
};

}  // namespace tepui::data
