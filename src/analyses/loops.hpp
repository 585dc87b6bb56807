// Loop analysis: invariant values, induction variables, terminators and trip counts. Loops are constructs of the IR, so
// none has to be found. It looks at SSA values, so variables must have been promoted.
//
//   %loop = Loop
//     %i = Phi 0 %next          an induction variable: it starts at 0 and steps by 2
//     %done = UGreaterThanEqual %i 10
//     If %done                  a terminator, which leaves after exactly 5 trips
//       Exit %loop ...
//     %size = IMul %w %h        invariant, if %w and %h are
//     %at = IMul %i %size       a derived induction variable
//     %next = IAdd %i 2
//     Repeat
//
// One forward walk finds for each value the innermost loop in which it varies. Then each loop's phis are matched for
// inductions, and its top level is searched for terminators, whose conditions trip_count.cpp solves. Linear in the code
// times the depth of its loops.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/module.hpp"

namespace tepui::analyses {

/// A phi of a loop to which each iteration adds, or from which it subtracts, an invariant step.
struct Induction {
  ir::Value phi, initial, step;
  bool subtracts = false;
};

/// An integer that is `a * phi + b` for a basic induction variable, with invariant a and b.
struct DerivedInduction {
  ir::Value value, phi;
};

/// How many times the back edge is taken before something happens.
struct TripCount {
  static constexpr uint64_t kUnbounded = UINT64_MAX;
  uint64_t count = kUnbounded;
  bool is_exact = false;  ///< Otherwise it may happen sooner. Exact and unbounded means never.

  bool is_bounded() const { return count != kUnbounded; }
};

/// An If that every iteration passes on its way to the back edge, and one arm of which always leaves the loop.
struct Terminator {
  ir::Value at;
  bool leaves_if = false;  ///< The value of the condition at which it leaves.
  TripCount trips;
};

struct Loop {
  ir::Value header, end;
  uint32_t depth = 1;  ///< 1 for an outermost loop.
  std::vector<Induction> inductions;
  std::vector<Terminator> terminators;
  TripCount trips;  ///< Until the loop is left, by any way out.
  /// The terminator that bounds `trips`: in the last iteration, it leaves.
  Terminator limit;

  ir::Range body() const { return {header.next(), end}; }
};

class Loops {
 public:
  Loops(const ir::Module& module, const ir::Code& code);

  /// In program order, so each comes before those inside it.
  const std::vector<Loop>& all() const { return loops_; }
  /// Whether `value` is the same in all iterations of one run of the loop.
  bool is_invariant(const Loop& loop, ir::Value value) const {
    if (!value.is_local() || value < loop.header) return true;
    const ir::Value varies_in = varies_in_[value.index()];
    return !varies_in || varies_in < loop.header;
  }
  std::vector<DerivedInduction> derived_inductions(const Loop& loop) const;

 private:
  void find_loops_and_variance();
  ir::Value innermost_variance(ir::Values operands) const;
  void find_inductions(Loop& loop) const;
  void find_terminators(Loop& loop) const;

  const ir::Module& module_;
  const ir::Code& code_;
  std::vector<Loop> loops_;
  /// For each value, the header of the innermost loop whose iterations may change it, or none.
  std::vector<ir::Value> varies_in_;
};

/// Sees through copies, casts of sign, and phis whose operands agree.
ir::Value underlying(const ir::Module& module, const ir::Code& code, ir::Value value);

/// How many trips the loop makes before `condition` first has the value `wanted` (trip_count.cpp).
TripCount trip_count(const ir::Module& module, const ir::Code& code, const Loop& loop, ir::Value condition,
                     bool wanted);

/// All of the above for each loop of a module, for people (loop_report.cpp).
std::string report_loops(const ir::Module& module);

}  // namespace tepui::analyses
