// Loop analysis: invariant values, induction variables, terminators and trip counts. It looks at SSA values, so
// variables must have been promoted. Linear in the code times the depth of its loops.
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
  bool leaves_if = false;
  TripCount trips;
};

struct Loop {
  ir::Value header, end;
  uint32_t depth = 1;
  std::vector<Induction> inductions;
  std::vector<Terminator> terminators;
  TripCount trips;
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
    return !value.is_local() || value < loop.header || !varies_in_[value.index()] ||
           varies_in_[value.index()] < loop.header;
  }
  std::vector<DerivedInduction> derived_inductions(const Loop& loop) const;

 private:
  void find_inductions(Loop& loop) const;
  void find_terminators(Loop& loop) const;

  const ir::Module& module_;
  const ir::Code& code_;
  std::vector<Loop> loops_;
  std::vector<ir::Value> varies_in_;  // the header of the innermost loop that changes it
};

/// Sees through copies, casts of sign, and phis whose operands agree.
ir::Value underlying(const ir::Module& module, const ir::Code& code, ir::Value value);

/// When `condition` first is `wanted` (trip_count.cpp).
TripCount trip_count(const ir::Module& module, const ir::Code& code, const Loop& loop, ir::Value condition,
                     bool wanted);

/// All of the above for each loop of a module, for people (loop_report.cpp).
std::string report_loops(const ir::Module& module);

}  // namespace tepui::analyses
