// Bit fields, and the hardware's number formats as host values.
#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

namespace tepui::emulator {

// As the hardware's mnemonics name them.
using U16 = uint16_t;
using I16 = int16_t;
using U32 = uint32_t;
using I32 = int32_t;
using U64 = uint64_t;
using I64 = int64_t;

/// Bits `high` to `low`, as hardware manuals write them.
struct Field {
  unsigned high, low;

  constexpr uint32_t of(uint64_t word) const {
    return static_cast<uint32_t>(word >> low & UINT64_MAX >> (63 - high + low));
  }
  constexpr int32_t signed_of(uint64_t word) const {
    return static_cast<int32_t>(static_cast<int64_t>(word << (63 - high)) >> (63 - high + low));
  }
  constexpr uint64_t with(uint64_t value) const { return uint64_t{of(value << low)} << low; }
};

constexpr bool bit(uint64_t word, unsigned index) { return (word >> index & 1) != 0; }
constexpr uint64_t join(uint32_t low, uint32_t high) { return uint64_t{high} << 32 | low; }
constexpr uint64_t low_bits(unsigned count) { return count >= 64 ? UINT64_MAX : (uint64_t{1} << count) - 1; }

template <class T>
constexpr unsigned kWidth = sizeof(T) * 8;

/// `width` bits from `offset` on, extended by T's signedness.
template <class T>
constexpr T extract_field(T value, unsigned offset, unsigned width) {
  value >>= offset;
  if (width == 0) return 0;
  if (width >= kWidth<T>) return value;
  return static_cast<T>(value << (kWidth<T> - width)) >> (kWidth<T> - width);
}

template <class T>
constexpr T reverse_bits(T value) {
  T result = 0;
  for (unsigned i = 0; i < kWidth<T>; ++i) result = result << 1 | (value >> i & 1);
  return result;
}

/// The searches give all ones if they find nothing. In a signed value, the highest bit is the first unlike the sign.
template <class T>
constexpr uint32_t lowest_bit(T value) {
  return value == 0 ? UINT32_MAX : std::countr_zero(value);
}
template <class T>
constexpr uint32_t zeros_above_highest_bit(T value) {
  auto bits = static_cast<std::make_unsigned_t<T>>(value);
  if (std::is_signed_v<T> && bit(bits, kWidth<T> - 1)) bits = ~bits;
  return bits == 0 ? UINT32_MAX : std::countl_zero(bits);
}

/// The positions of a mask's ones, for a range-based loop.
class SetBits {
 public:
  explicit SetBits(uint64_t mask) : mask_(mask) {}

  SetBits begin() const { return *this; }
  static SetBits end() { return SetBits(0); }
  unsigned operator*() const { return std::countr_zero(mask_); }
  void operator++() { mask_ &= mask_ - 1; }
  bool operator==(const SetBits&) const = default;

 private:
  uint64_t mask_;
};

/// A 16-bit float. It is computed as a double, which holds every sum and product exactly, and rounded when stored.
struct Half {
  double value;

  // NOLINTBEGIN(google-explicit-constructor): one formula serves Half, float and double.
  constexpr Half(double number) : value(number) {}
  constexpr operator double() const { return value; }
  // NOLINTEND(google-explicit-constructor)
};

float half_to_float(uint32_t bits);
/// Rounds by the host's current mode.
uint32_t round_to_half(double value);
uint32_t truncate_to_half(double value);

template <class T>
T from_bits(uint64_t bits) {
  if constexpr (std::is_same_v<T, Half>) return half_to_float(static_cast<uint32_t>(bits));
  if constexpr (std::is_same_v<T, float>) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  if constexpr (std::is_same_v<T, double>) return std::bit_cast<double>(bits);
  if constexpr (std::is_integral_v<T>) return static_cast<T>(bits);
}

inline uint32_t to_bits(Half value) { return round_to_half(value); }
inline uint32_t to_bits(float value) { return std::bit_cast<uint32_t>(value); }
inline uint64_t to_bits(double value) { return std::bit_cast<uint64_t>(value); }
inline uint32_t to_bits(bool value) { return value ? 1 : 0; }
template <std::integral T>
auto to_bits(T value) {
  return static_cast<std::make_unsigned_t<T>>(value);
}

}  // namespace tepui::emulator
