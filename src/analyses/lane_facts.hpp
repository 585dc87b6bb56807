// What is known of how a word of wave code differs from lane to lane, and how each instruction passes that on. These
// are the lattice and the transfer functions of divergence.hpp.
//
// Beside the stride, a fact has the known low zero bits of lane 0's value. With 32 lanes, an invocation's `id` has
// stride 1 and five such zeros. The lanes then differ only in those five bits, and no carry leaves them. So `id / 32`
// is uniform, `id % 32` is affine, and `id < 64` is uniform.
#pragma once

#include <algorithm>
#include <vector>

#include "analyses/lane_patterns.hpp"
#include "ir/module.hpp"

namespace tepui::analyses {

class WordRanges;

/// A fact for each value of a function.
class LaneFacts {
 public:
  /// Without `ranges`, a value whose lanes do not step evenly is varying.
  LaneFacts(const ir::Module& module, size_t code_size, uint32_t lanes, WordRanges* ranges)
      : module_(module), lanes_(lanes), ranges_(ranges), patterns_(lanes), facts_(code_size) {}

  const LanePatterns& patterns() const { return patterns_; }

  LaneFact operator[](ir::Value value) const;
  void set(ir::Value local, LaneFact fact) { facts_[local.index()] = fact; }

  /// The fact of an instruction other than a phi, from those of its operands.
  LaneFact derive(const ir::Inst& inst, ir::Value at);

 private:
  uint32_t lane_bits(LaneFact fact) const;
  bool is_carry_free(LaneFact fact) const;
  LaneFact derive_integer(const ir::Inst& inst, ir::Value at);
  LaneFact derive_affine(const ir::Inst& inst) const;
  LaneFact derive_shift_right(LaneFact value, std::optional<uint32_t> shift) const;
  LaneFact derive_and(LaneFact value, LaneFact mask, uint32_t known_ones) const;
  LaneFact derive_less(LaneFact value, LaneFact limit) const;

  const ir::Module& module_;
  uint32_t lanes_;
  WordRanges* ranges_;
  LanePatterns patterns_;
  std::vector<LaneFact> facts_;
};

}  // namespace tepui::analyses
