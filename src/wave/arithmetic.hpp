// SPIR-V's scalar operations, at any width, in wave code.
//
// An integer of up to 32 bits is a word with zeros above, and a 64-bit one a double that only carries the bits.
// A half is a float that has been rounded to one. Missing operands are "none".
#pragma once

#include "wave/scalars.hpp"

namespace tepui::wave {

/// What matters of a scalar type.
struct Format {
  ir::Kind kind = ir::Kind::Other;
  uint8_t bits = 0;

  bool is_float() const { return kind == ir::Kind::Float; }
  bool is_half() const { return is_float() && bits == 16; }
  bool is_wide() const { return bits == 64; }
  /// The size in a decorated layout, which is never zero.
  uint32_t bytes() const { return bits < 8 ? 1 : bits / 8; }
};

inline constexpr Format kWordFormat = {.kind = ir::Kind::Int, .bits = 32};
inline constexpr Format kHalfFormat = {.kind = ir::Kind::Float, .bits = 16};

inline Scalar natively(ir::Op op, Scalar a, Scalar b, Scalar c) {
  return a.scalars().native ? a.scalars().native(op, a, b, c) : Scalar();
}

// integers.cpp

/// `bits` is the width of `a`. Shift amounts, and the offsets and counts of bit fields, are words. None if `op` is not
/// an operation on integers.
Scalar integer(ir::Op op, uint32_t bits, Scalar a, Scalar b = {}, Scalar c = {}, Scalar d = {});
Scalar integer_constant(Scalars& scalars, uint32_t bits, uint64_t value);
Scalar resize(Scalar x, uint32_t from_bits, uint32_t to_bits, bool is_signed);
Scalar multiply_high(uint32_t bits, Scalar a, Scalar b, bool is_signed);

// floats.cpp

/// Works in the type of `a`, and leaves rounding to a half to the caller. None if `op` is not an operation on floats.
Scalar real(ir::Op op, Scalar a, Scalar b = {}, Scalar c = {});
Scalar to_real(Scalar x, uint32_t bits, bool is_signed, ir::Type type);
Scalar to_integer(Scalar x, uint32_t bits, bool is_signed);
/// The fraction and the whole number, as modf has them.
std::pair<Scalar, Scalar> split_fraction(Scalar x);
/// The significand, in [0.5, 1), and the exponent.
std::pair<Scalar, Scalar> split_exponent(Scalar x);

// transcendentals.cpp

/// Of floats. None for other operations.
Scalar transcendental(ir::Op op, Scalar x, Scalar y);

}  // namespace tepui::wave
