// Which SGPRs, and whether VCC and EXEC, are live after each of the final instructions. SCC and M0 are not followed.
//
// An instruction that computes only dead registers keeps nothing alive. It is one backward walk, which is repeated a
// bounded number of times if there are loops.
#pragma once

#include <bitset>
#include <vector>

#include "targets/rdna/isa.hpp"

namespace tepui::rdna {

/// A set of the registers that Field numbers below the constants. Any other Field counts as empty.
class ScalarSet {
 public:
  void add(Field field) {
    for (uint32_t i = 0; i < size_of(field); ++i) bits_[field.code + i] = true;
  }
  void add(const ScalarSet& other) { bits_ |= other.bits_; }
  void add_all() { bits_.set(); }
  void remove(Field field) {
    for (uint32_t i = 0; i < size_of(field); ++i) bits_[field.code + i] = false;
  }
  bool overlaps(Field field) const {
    for (uint32_t i = 0; i < size_of(field); ++i)
      if (bits_[field.code + i]) return true;
    return false;
  }
  friend bool operator==(const ScalarSet&, const ScalarSet&) = default;

 private:
  static uint32_t size_of(Field field) { return field.code < Field::kZero ? field.size : 0; }

  std::bitset<Field::kZero> bits_;
};

struct ScalarLiveness {
  ScalarSet after;       ///< After a branch, on either way.
  bool is_dead = false;  ///< The instruction can be left out.
};

/// SCC must live only from one instruction to the next, as expansion leaves it. `exec` has the size of a mask.
std::vector<ScalarLiveness> find_scalar_liveness(const Instructions& instructions, Field exec);

}  // namespace tepui::rdna
