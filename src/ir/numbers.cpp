#include "ir/numbers.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace tepui::ir {
namespace {

constexpr uint64_t kHalfSign = 0x8000, kHalfInfinity = 0x7c00, kHalfNan = 0x7e00;
constexpr int kHalfMantissaBits = 10, kHalfMinExponent = -14;
/// A NaN keeps the leading bits of its payload and becomes quiet, as it does in hardware.
constexpr uint64_t kHalfPayload = 0x1ff, kDoubleNan = 0x7ff8000000000000;
constexpr int kPayloadShift = 52 - kHalfMantissaBits;

double half_to_double(uint64_t half) {
  const uint64_t magnitude = half & ~kHalfSign;
  const int biased = std::max(static_cast<int>(magnitude >> kHalfMantissaBits), 1) - 1;
  const auto significand = static_cast<double>(magnitude - (static_cast<uint64_t>(biased) << kHalfMantissaBits));
  double value = std::ldexp(significand, biased + kHalfMinExponent - kHalfMantissaBits);
  if (magnitude == kHalfInfinity) value = INFINITY;
  if (magnitude > kHalfInfinity) value = std::bit_cast<double>(kDoubleNan | (half & kHalfPayload) << kPayloadShift);
  return (half & kHalfSign) != 0 ? -value : value;
}

uint64_t double_to_half(double value) {
  const uint64_t sign = std::signbit(value) ? kHalfSign : 0;
  if (std::isnan(value)) return sign | kHalfNan | (std::bit_cast<uint64_t>(value) >> kPayloadShift & kHalfPayload);
  if (std::isinf(value)) return sign | kHalfInfinity;
  const int exponent = std::max(std::ilogb(value), kHalfMinExponent);
  const double significand = std::nearbyint(std::ldexp(std::abs(value), kHalfMantissaBits - exponent));
  // The significand's leading bit, and a carry out of rounding, add to the exponent field.
  const uint64_t biased = static_cast<uint64_t>(exponent - kHalfMinExponent) << kHalfMantissaBits;
  return sign | std::min(biased + static_cast<uint64_t>(significand), kHalfInfinity);
}

}  // namespace

double to_double(uint64_t value, uint32_t bits) {
  if (bits == 16) return half_to_double(truncate(value, 16));
  return bits == 32 ? std::bit_cast<float>(static_cast<uint32_t>(value)) : std::bit_cast<double>(value);
}

uint64_t from_double(double value, uint32_t bits) {
  if (bits == 16) return double_to_half(value);
  return bits == 32 ? std::bit_cast<uint32_t>(static_cast<float>(value)) : std::bit_cast<uint64_t>(value);
}

}  // namespace tepui::ir
