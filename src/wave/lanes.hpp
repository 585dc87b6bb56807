// The operations of wave code that see a subgroup's lanes.
#pragma once

#include "wave/value_map.hpp"

namespace tepui::wave {

class Lanes {
 public:
  Lanes(Scalars& scalars, uint32_t count) : scalars_(scalars), count_(count) {}

  uint32_t count() const { return count_; }
  /// Each lane's own number.
  Scalar index() const;
  Scalar first_active() const;

  /// A ballot is a word, or a 64-bit integer where there are more lanes than a word has bits.
  uint32_t ballot_bits() const { return std::max(count_, 32U); }
  Scalar ballot(Scalar condition) const;
  /// Clears the bits of a ballot that stand for no lane.
  Scalar within_subgroup(Scalar bits) const;

 private:
  Scalars& scalars_;
  uint32_t count_;
};

/// Emits WaveShuffle, WaveSetInactive or WaveShiftUp. A double goes word by word.
Scalar across_lanes(ir::Op op, Scalar x, Scalar y, ir::Words literals = {});
/// A ballot as the four words that SPIR-V has for one.
Parts ballot_vector(ValueMap& values, Scalar bits);

}  // namespace tepui::wave
