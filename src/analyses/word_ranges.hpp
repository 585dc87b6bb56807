// The values that each word of wave code can have, in any lane, active or not. That makes it sound to drop a range
// check on it. Linear, and computed as far as it is asked.
//
// Nothing is known of what comes through a phi, except for the induction variables of a loop whose trips are bounded:
//
//   %i = Phi %lane %next           %lane is 0 to 255
//   If %i >= 512 ... End           this is passed twice, at least and at most
//   ...                            so from here on %i is 0 to 511
//   %next = IAdd %i 256
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "analyses/interval.hpp"
#include "ir/module.hpp"

namespace tepui::analyses {

class Loops;
struct Loop;
struct Terminator;

class WordRanges {
 public:
  /// What the caller knows of an instruction's result, if anything.
  using Assumptions = std::function<std::optional<Interval>(const ir::Inst&)>;

  /// A loop's test that all lanes pass equally often, although it does not compare constants.
  struct CountedTest {
    ir::Value test;
    ir::Value counter;  ///< The phi that it looks at.
    uint32_t step = 0, passes = 0;
    bool leaves_if = false;
  };

  /// `code` may still grow.
  WordRanges(const ir::Module& module, const ir::Code& code) : module_(module), code_(code) {}
  /// For finished code, which it goes through at once.
  WordRanges(const ir::Module& module, const ir::Code& code, const Loops& loops, const Assumptions& assumptions = {});

  /// As the instruction at `user` sees it. Without one, as it is where it is made.
  Interval of(ir::Value value, ir::Value user = {});
  uint32_t upper_bound(ir::Value value, ir::Value user = {}) {
    return static_cast<uint32_t>(of(value, user).as_unsigned().high);
  }
  const std::vector<CountedTest>& counted_tests() const { return counted_tests_; }

 private:
  /// What is known of a value once a later test has been passed.
  struct Narrowed {
    ir::Value known_after;
    Interval values;
  };

  Interval derive(ir::Value at, ir::Value user);
  uint64_t most_passes(const Loop& loop, const Terminator& terminator);
  bool narrow(ir::Value value, Narrowed to);
  void bound_inductions(const Loop& loop, const Terminator& terminator);

  const ir::Module& module_;
  const ir::Code& code_;
  std::vector<Interval> ranges_;
  std::map<ir::Value, Narrowed> narrowed_;
  std::vector<bool> is_narrowed_;
  std::vector<CountedTest> counted_tests_;
};

}  // namespace tepui::analyses
