#include "data/number.hpp"

#include <cmath>
#include <cstdlib>
#include <string>

#include "support/error.hpp"
#include "support/text.hpp"

namespace tepui::data {
namespace {

/// The magnitude of a text that strtod() accepts, if it is a whole number of 64 bits.
std::optional<uint64_t> whole_magnitude(std::string_view given) {
  const std::string text = lower_case(given.substr(given.find_first_of(".0123456789")));
  if (text.starts_with("0x")) return parse_number<uint64_t>(text);
  std::string digits = text.substr(0, text.find('e'));
  int64_t exponent = digits == text ? 0 : std::strtoll(&text[digits.size() + 1], nullptr, 10);
  if (const size_t point = digits.find('.'); point != std::string::npos) {
    digits.erase(point, 1);
    exponent -= static_cast<int64_t>(digits.size() - point);
  }
  for (; exponent < 0 && digits.ends_with('0'); ++exponent) digits.pop_back();
  if (exponent < 0) return std::nullopt;
  return parse_number<uint64_t>(digits.append(static_cast<size_t>(exponent), '0'));
}

}  // namespace

Number Number::of_unsigned(uint64_t value) {
  // Both halves are exact as doubles, and so is what rounding their sum drops.
  const auto low = static_cast<double>(value & UINT32_MAX), high = static_cast<double>(value & ~uint64_t{UINT32_MAX});
  const double nearest = high + low;
  return {nearest, low - (nearest - high)};
}

Number Number::of_signed(int64_t value) {
  const auto bits = static_cast<uint64_t>(value);
  return value < 0 ? of_unsigned(0 - bits).negated() : of_unsigned(bits);
}

Number Number::from_text(std::string_view text) {
  if (text == "true" || text == "false") return text == "true" ? 1 : 0;
  const std::string terminated(text);
  char* end = nullptr;
  const double nearest = std::strtod(terminated.c_str(), &end);
  if (text.empty() || *end != '\0') fail("'{}' is not a number", text);
  if (!(std::abs(nearest) >= 0x1p53 && std::abs(nearest) <= 0x1p64)) return nearest;

  // Every double of this size is whole, so the text has to say whether the number is.
  constexpr double kSomeFraction = 0.5;
  const std::optional<uint64_t> magnitude = whole_magnitude(text);
  if (!magnitude) return {nearest, kSomeFraction};
  return nearest < 0 ? of_unsigned(*magnitude).negated() : of_unsigned(*magnitude);
}

std::optional<uint64_t> Number::as_integer(bool is_signed, uint32_t bits) const {
  const double count = std::ldexp(1.0, static_cast<int>(bits)), lowest = is_signed ? -count / 2 : 0;
  const bool is_whole = nearest_ == std::trunc(nearest_) && rest_ == std::trunc(rest_);
  if (!(is_whole && *this >= Number(lowest) && *this < Number(lowest + count))) return std::nullopt;
  // The double may be 2^64 itself, which wraps to 0.
  const uint64_t magnitude = nearest_ == 0x1p64 ? 0 : static_cast<uint64_t>(std::abs(nearest_));
  return (nearest_ < 0 ? 0 - magnitude : magnitude) + static_cast<uint64_t>(static_cast<int64_t>(rest_));
}

}  // namespace tepui::data
