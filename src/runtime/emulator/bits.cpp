#include "runtime/emulator/bits.hpp"

#include <algorithm>
#include <cfenv>
#include <cmath>

namespace tepui::emulator {
namespace {

constexpr uint32_t kHalfInfinity = 0x7c00;

uint32_t to_half(double value, bool truncate) {
  const uint32_t sign = std::signbit(value) ? 0x8000 : 0;
  if (std::isnan(value)) return sign | 0x7e00 | Field{51, 42}.of(to_bits(value));
  if (std::isinf(value)) return sign | kHalfInfinity;
  // In units of the last place. A significand that rounds up to 2048 carries into the exponent.
  const int exponent = std::clamp(static_cast<int>(Field{62, 52}.of(to_bits(value))) - 1023, -14, 16);
  const double scaled = value * from_bits<double>(uint64_t(1023 + 10 - exponent) << 52);
  const double units = std::min(std::abs(truncate ? std::trunc(scaled) : std::nearbyint(scaled)), 2048.0);
  const uint32_t magnitude = ((exponent + 14) << 10) + static_cast<uint32_t>(units);
  if (magnitude < kHalfInfinity) return sign | magnitude;
  const int mode = truncate ? FE_TOWARDZERO : std::fegetround();
  const bool overflows = mode == FE_TONEAREST || mode == (sign != 0 ? FE_DOWNWARD : FE_UPWARD);
  return sign | (overflows ? kHalfInfinity : kHalfInfinity - 1);
}

}  // namespace

float half_to_float(uint32_t bits) {
  const uint32_t sign = (bits & 0x8000) << 16, magnitude = bits & 0x7fff;
  if (magnitude >= kHalfInfinity) return from_bits<float>(sign | 0x7f800000 | magnitude << 13);
  if (magnitude < 0x400) return from_bits<float>(sign | to_bits(static_cast<float>(magnitude) * 0x1p-24F));
  return from_bits<float>(sign | ((magnitude << 13) + ((127 - 15) << 23)));
}

uint32_t round_to_half(double value) { return to_half(value, false); }
uint32_t truncate_to_half(double value) { return to_half(value, true); }

}  // namespace tepui::emulator
