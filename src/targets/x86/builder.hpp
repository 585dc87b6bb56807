// Appends machine instructions, and hides whether a vector is one register or two. It knows no wave code.
#pragma once

#include "support/list.hpp"
#include "targets/x86/constants.hpp"
#include "wave/flow.hpp"

namespace tepui::x86 {

/// A word for each lane, as two "halves". With sixteen lanes they are two registers, unless the value is uniform.
/// Otherwise both are the same register. A vector that is absent has none.
using Vector = wave::Registers;

inline Vector twice(machine::Value value) { return {value, value}; }
inline bool exists(Vector vector) { return static_cast<bool>(vector[0]); }

/// Immediates of vshufps, which pick the same two words of each source.
inline constexpr uint32_t kEvenWords = 0b10'00'10'00, kOddWords = 0b11'01'11'01;

/// Immediates of vpermq, which moves pairs of words. From lanes in order they make (0 1 4 5 | 2 3 6 7), and the low
/// half (2 3 6 7). The first also undoes itself.
inline constexpr uint32_t kSwapMiddlePairs = 0b11'01'10'00, kOddPairs = 0b11'01;

/// Immediates of vroundps and vroundpd. Each also has the bit that suppresses the inexact exception.
enum Rounding : uint8_t { kRoundToEven = 8, kRoundDown, kRoundUp, kRoundToZero };

/// A test of two scalars that has not been made yet.
struct Comparison {
  Condition condition;
  machine::Value left, right;
};

class Builder {
 public:
  using Constraint = machine::Constraint;
  struct Use {
    Vector value;
    Constraint constraint = Constraint::Register;
  };

  Builder(SelectedCode& code, uint32_t lanes);

  machine::Function& function() { return function_; }
  bool is_wide() const { return is_wide_; }
  size_t halves() const { return is_wide_ ? 2 : 1; }

  // Constants.
  machine::Value scalar_constant(Constant constant) { return constants_.word(kScalar, constant); }
  machine::Value scalar_constant(uint32_t bits) { return scalar_constant({.value = bits, .kind = Constant::Literal}); }
  Vector splat(uint32_t bits) { return twice(constants_.word(kVector, {.value = bits, .kind = Constant::Literal})); }
  /// One row, which serves as both rows of a double.
  Vector splat_double(uint64_t bits);
  Vector row(const Row& words) { return twice(constants_.row(words)); }
  /// The index of the row in SelectedCode::rows, by which an immediate can name it.
  uint32_t row_number(const Row& words);
  /// Lane n has `first + n * stride`.
  Vector ramp(uint32_t first, uint32_t stride);
  Vector zeros() const { return zeros_; }
  Vector ones() const { return ones_; }

  // Instructions that give a scalar.
  machine::Value on_scalars(Operation operation, List<machine::Operand> uses, uint16_t modifiers = 0);
  machine::Value scalar_unary(Mnemonic mnemonic, machine::Value a);
  machine::Value scalar_binary(Mnemonic mnemonic, machine::Value a, machine::Value b);
  machine::Value choose(Comparison comparison, machine::Value holds, machine::Value fails);
  machine::Value first_lane(Vector vector);
  /// A bit for each lane of the mask's first half.
  machine::Value ballot(Vector mask);

  // Instructions that give a vector. Each is made once for each half, or only once if no operand's halves differ.
  Vector on_vectors(machine::Opcode opcode, List<Use> uses, uint16_t modifiers = 0, uint32_t immediate = 0);
  Vector unary(Mnemonic mnemonic, Vector a, uint16_t modifiers = 0);
  Vector binary(Mnemonic mnemonic, Vector a, Vector b);
  Vector with_immediate(Mnemonic mnemonic, Vector a, uint32_t immediate, uint16_t modifiers = 0);
  Vector with_immediate(Mnemonic mnemonic, Vector a, Vector b, uint32_t immediate);
  /// Gives `fresh` in the mask's lanes and `old` in the others.
  Vector blend(Vector old, Vector fresh, Vector mask);
  /// Lane n gets `scalar + n * stride`.
  Vector spread(machine::Value scalar, uint32_t stride);
  /// Lane n gets `scalar + distances[n]`.
  Vector spread(machine::Value scalar, std::span<const uint32_t> distances);

 private:
  machine::Value append(machine::Opcode opcode, machine::RegisterClass result, List<machine::Operand> uses,
                        uint16_t modifiers = 0, uint32_t immediate = 0);

  machine::Function& function_;
  Constants constants_;
  const bool is_wide_;
  const Vector zeros_, ones_;
};

}  // namespace tepui::x86
