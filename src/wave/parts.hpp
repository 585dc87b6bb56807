// A value of the source as a list of scalars, and the conversions of such scalars that need no other state.
#pragma once

#include <span>
#include <vector>

#include "wave/arithmetic.hpp"

namespace tepui::wave {

/// The scalars of a value, in the order of its type: a matrix by columns. A pointer is one scalar of 64 bits.
/// Indices are checked, since nothing has made sure that all operands have the types that their instruction needs.
class Parts {
 public:
  Parts() = default;
  Parts(std::span<Scalar> scalars) : scalars_(scalars) {}

  size_t size() const { return scalars_.size(); }
  bool empty() const { return scalars_.empty(); }
  Scalar* begin() const { return scalars_.data(); }
  Scalar* end() const { return scalars_.data() + size(); }
  Scalar& operator[](size_t index) const { return *slice(index, 1).begin(); }
  Parts slice(size_t first, size_t count) const {
    if (first + count > size()) fail("an operand has too few components");
    return scalars_.subspan(first, count);
  }

 private:
  std::span<Scalar> scalars_;
};

/// Rounds a float to a half if the format is a half's. Anything else, none included, is returned as it is.
Scalar rounded(Scalar x, Format format);
/// The bits of a scalar as an integer of the same width. A Boolean becomes the word 0 or 1.
Scalar to_bits(Scalar x, Format format);
Scalar from_bits(Scalar bits, Format format);
/// Gives the first choice if the index is out of range.
Scalar pick(Parts choices, Scalar index);
/// Splits each double into its two words, since a phi or a cell holds only a word or a Boolean.
void append_words(Parts parts, std::vector<ir::Value>& words);

}  // namespace tepui::wave
