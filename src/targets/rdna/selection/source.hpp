// The operands of instruction selection, as they are before the rules of any instruction are applied to them.
#pragma once

#include "targets/rdna/machine_code.hpp"

namespace tepui::rdna::selection {

/// An operand before it is made legal: a virtual register, a register of the hardware's, or else a constant.
struct Source {
  uint64_t bits = 0;       ///< The constant.
  machine::Value value;    ///< The virtual register.
  Field special;           ///< The hardware's register, such as EXEC.
  uint8_t size = 1;        ///< In words, or 0 for an operand that is left out.
  uint16_t modifiers = 0;  ///< These are the bits that it would have as an instruction's first source.

  static constexpr Source constant(uint64_t bits, uint8_t size = 1) {
    return {.bits = size == 1 ? uint32_t(bits) : bits, .size = size};
  }
  static Source of(Field field) { return {.special = field, .size = static_cast<uint8_t>(field.size)}; }
  static Source absent() { return {.size = 0}; }

  bool is_absent() const { return size == 0; }
  bool is_constant() const { return !value && !special && !is_absent(); }
  bool needs_literal() const { return is_constant() && !inline_constant(bits, size); }
  Source negated() const {
    Source result = *this;
    result.modifiers ^= modifier::kNegate;
    return result;
  }
};

inline constexpr Source kZero = Source::constant(0);

/// The words of a tuple of registers.
using Tuple = FixedVector<Source, 16>;

/// The second source of s_bfe, which names a field of bits.
constexpr Source scalar_bit_field(uint64_t first_bit, uint64_t width) {
  return Source::constant(width << 16 | first_bit);
}

}  // namespace tepui::rdna::selection
