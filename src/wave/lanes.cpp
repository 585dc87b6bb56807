#include "wave/lanes.hpp"

namespace tepui::wave {
using ir::Op;

Scalar Lanes::index() const { return scalars_.emit(Op::WaveLane, scalars_.word_type, {}, {count_ - 1}); }

Scalar Lanes::first_active() const {
  return scalars_.emit(Op::WaveTrailingZeros, scalars_.word_type, {ballot(scalars_.truth(true))});
}

Scalar Lanes::ballot(Scalar condition) const {
  return scalars_.emit(Op::WaveBallot, ballot_bits() == 64 ? scalars_.double_type : scalars_.word_type, {condition});
}

Scalar Lanes::within_subgroup(Scalar bits) const { return count_ < ballot_bits() ? bits & ((1U << count_) - 1) : bits; }

Scalar across_lanes(Op op, Scalar x, Scalar y, ir::Words literals) {
  if (!x.is_double()) return x.scalars().emit(op, x.type(), {x, y}, literals);
  const Scalar low_word = across_lanes(op, low(x), y.is_double() ? low(y) : y, literals);
  const Scalar high_word = across_lanes(op, high(x), y.is_double() ? high(y) : y, literals);
  return join(low_word, high_word);
}

Parts ballot_vector(ValueMap& values, Scalar bits) {
  const Scalar zero = values.scalars().word(0);
  if (bits.is_double()) return values.list({low(bits), high(bits), zero, zero});
  return values.list({bits, zero, zero, zero});
}

}  // namespace tepui::wave
