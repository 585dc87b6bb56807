// Words whose lanes are at fixed but uneven distances from lane 0, such as `id % 4`, `id / 4 * 33` or `id ^ 1`. Tiles
// in shared memory and narrow workgroups are full of them. This has the lattice that lane_facts.hpp works on, and the
// transfer functions for such words.
//
// The distances are known when compiling, so an operation can simply be carried out on each of them, provided that no
// carry passes between them and the part that the lanes share.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "ir/module.hpp"

namespace tepui::analyses {

/// Unless it is varying, a word in lane n is that of lane 0 plus a distance, modulo 2^32. That distance is n times
/// `stride`, or else what the pattern has for the lane.
struct LaneFact {
  uint32_t stride = 0;
  uint8_t zeros = 0;  ///< How many low bits are zero in lane 0.
  bool varying = false;
  uint16_t pattern = 0;  ///< A number in LanePatterns, or 0 for none. A fact with a pattern has no stride.

  bool is_uniform() const { return !varying && stride == 0 && pattern == 0; }
  friend bool operator==(LaneFact, LaneFact) = default;
};

inline constexpr LaneFact kUniform;
inline constexpr LaneFact kVarying = {.varying = true};

/// What is true of a value that is either of two, the same one in all lanes.
inline LaneFact meet(LaneFact a, LaneFact b) {
  if (a.varying || b.varying || a.stride != b.stride || a.pattern != b.pattern) return kVarying;
  return {.stride = a.stride, .zeros = std::min(a.zeros, b.zeros), .pattern = a.pattern};
}

class LanePatterns {
 public:
  static constexpr uint32_t kMaxLanes = 16;
  /// Those of the lanes that do not exist are zero.
  using Distances = std::array<uint32_t, kMaxLanes>;

  struct Operand {
    LaneFact fact;
    std::optional<uint32_t> literal;
    bool is_never_negative = false;  ///< Then no lane has wrapped, and the distances are true differences.
  };

  explicit LanePatterns(uint32_t lanes) : lanes_(lanes) {}

  /// Of any fact that is not varying.
  Distances distances(LaneFact fact) const;
  /// How many low bits it takes to hold each of them.
  uint32_t lane_bits(LaneFact fact) const;

  /// For an integer operation whose operands are not varying. A unary one has its operand twice.
  LaneFact derive(ir::Op op, const Operand& a, const Operand& b);

 private:
  template <class Own>
  LaneFact fact_of(uint32_t zeros, Own own);
  LaneFact derive_shift_right(const Operand& shifted, uint32_t shift);
  LaneFact derive_bitwise(ir::Op op, const Operand& a, const Operand& b);

  uint32_t lanes_;
  std::vector<Distances> patterns_;  ///< Pattern n is at index n - 1.
  std::map<Distances, uint16_t> numbers_;
};

}  // namespace tepui::analyses
