// What is known of how a word of wave code differs from lane to lane, and how each instruction passes that on. These
// are the lattice and the transfer functions of divergence.hpp.
//
// Beside the stride, a fact has the known low zero bits of lane 0's value. With 32 lanes, an invocation's `id` has
// stride 1 and five such zeros. The lanes then differ only in those five bits, and no carry leaves them. So `id / 32`
// is uniform, `id % 32` is affine, and `id < 64` is uniform.
#pragma once

#include <algorithm>
#include <vector>

#include "ir/module.hpp"

namespace tepui::analyses {

/// Unless it is varying, a word in lane n is that of lane 0 plus n times `stride`, modulo 2^32.
struct LaneFact {
  uint32_t stride = 0;
  uint8_t zeros = 0;  ///< How many low bits are zero in lane 0.
  bool varying = false;

  bool is_uniform() const { return !varying && stride == 0; }
  friend bool operator==(LaneFact, LaneFact) = default;
};

inline constexpr LaneFact kUniform;
inline constexpr LaneFact kVarying = {.varying = true};

/// What is true of a value that is either of two, the same one in all lanes.
inline LaneFact meet(LaneFact a, LaneFact b) {
  if (a.varying || b.varying || a.stride != b.stride) return kVarying;
  return {.stride = a.stride, .zeros = std::min(a.zeros, b.zeros)};
}

/// A fact for each value of a function.
class LaneFacts {
 public:
  LaneFacts(const ir::Module& module, size_t code_size, uint32_t lanes)
      : module_(module), lanes_(lanes), facts_(code_size) {}

  LaneFact operator[](ir::Value value) const;
  void set(ir::Value local, LaneFact fact) { facts_[local.index()] = fact; }

  /// The fact of an instruction other than a phi, from those of its operands.
  LaneFact derive(const ir::Inst& inst) const;

 private:
  uint32_t lane_bits(LaneFact fact) const;
  bool is_carry_free(LaneFact fact) const;
  LaneFact derive_integer(const ir::Inst& inst) const;
  LaneFact derive_shift_right(LaneFact value, std::optional<uint32_t> shift) const;
  LaneFact derive_and(LaneFact value, LaneFact mask, uint32_t known_ones) const;
  LaneFact derive_less(LaneFact value, LaneFact limit) const;

  const ir::Module& module_;
  uint32_t lanes_;
  std::vector<LaneFact> facts_;
};

}  // namespace tepui::analyses
