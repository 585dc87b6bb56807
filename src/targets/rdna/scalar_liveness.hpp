// Which SGPRs, and whether VCC and EXEC, are live after each of the final instructions. SCC and M0 are not followed.
//
// An instruction that computes only dead registers keeps nothing alive. It is one backward walk, which is repeated a
// bounded number of times if there are loops.
#pragma once

#include <vector>

#include "targets/rdna/isa.hpp"

namespace tepui::rdna {

/// A set of the registers that Field numbers below the constants. Any other Field counts as empty.
class ScalarSet {
 public:
  void add(Field field) { add(of(field)); }
  void add(const ScalarSet& other) {
    low_ |= other.low_;
    high_ |= other.high_;
  }
  void add_all() { low_ = high_ = UINT64_MAX; }
  void remove(Field field) {
    const ScalarSet removed = of(field);
    low_ &= ~removed.low_;
    high_ &= ~removed.high_;
  }
  bool overlaps(Field field) const {
    const ScalarSet other = of(field);
    return ((low_ & other.low_) | (high_ & other.high_)) != 0;
  }
  friend bool operator==(const ScalarSet&, const ScalarSet&) = default;

 private:
  static ScalarSet of(Field field) {
    // The run of bits is put in its word, and what does not fit there spills into the next.
    const uint64_t run = (uint64_t{1} << field.size) - 1;
    const uint32_t word = field.code / 64, first = field.code % 64;
    ScalarSet set;
    set.low_ = word == 0 ? run << first : 0;
    set.high_ = (word == 1 ? run << first : 0) | (word == 0 ? run >> 1 >> (63 - first) : 0);
    return set;
  }

  uint64_t low_ = 0, high_ = 0;  ///< Registers 0 to 63, and 64 to 127.
};

struct ScalarLiveness {
  ScalarSet after;       ///< After a branch, on either way.
  bool is_dead = false;  ///< The instruction can be left out.
};

/// SCC must live only from one instruction to the next, as expansion leaves it. `exec` has the size of a mask.
std::vector<ScalarLiveness> find_scalar_liveness(const Instructions& instructions, Field exec);

}  // namespace tepui::rdna
