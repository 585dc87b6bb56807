// Checks that a pass has not changed which invocations reach a convergent operation together.
//
// Before the pass, each branch and each convergent operation gets a location of its own, which passes hand on to its
// copies. Afterwards the old and the new code are compared by each operation's *share*: how many invocations reach it
// if every branch splits them evenly, and a branch that the pass decided sends them all one way. Moving an operation
// into or out of an arm or a loop, copying it into two arms and merging it from two all change that number, whereas
// reshaping the constructs around it does not. Shares are fractions, kept exactly as residues modulo a prime.
//
// Inlining and unrolling copy an operation for each call or iteration, so there each copy is only held to the
// branches that its original stood in. Linear in the code, times the depth of its loops.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/module.hpp"

namespace tepui::passes {

class ConvergenceCheck {
 public:
  /// What the pass may do besides.
  enum class Allowed : uint8_t {
    Nothing,
    Removing,   ///< An operation whose result is not used.
    Repeating,  ///< An operation for each call or iteration.
  };

  /// Marks the module, before the pass.
  explicit ConvergenceCheck(ir::Module& module);
  ConvergenceCheck(const ConvergenceCheck&) = delete;
  ConvergenceCheck& operator=(const ConvergenceCheck&) = delete;
  ~ConvergenceCheck();

  /// Takes the marks off again, after the pass. Returns the first fault, or an empty string.
  std::string finish(Allowed allowed);

 private:
  using OriginId = Handle<struct OriginTag>;
  /// A branch or a convergent operation of the old code. Its mark is the location `first_mark_` plus its index.
  struct Origin {
    ir::Location location;  ///< The one that it had.
    ir::Op op;
    ir::Value function;
    OriginId branch;      ///< The innermost one around it.
    uint32_t copies = 0;  ///< In the new code.
    std::optional<uint32_t> decided_arm;
    bool is_decided_both_ways = false;
  };

  void mark(ir::Function& function);
  OriginId marked_by(ir::Location location) const;
  OriginId origin_of(const ir::Inst& inst) const;
  void record_fates();
  void compare_shares(const ir::Code& before, const ir::Code& after, Allowed allowed);
  void compare_branches(const ir::Code& after);
  void unmark();
  void report(const ir::Inst& inst, std::string_view fault);

  ir::Module& module_;
  std::vector<ir::Function> before_;  ///< Only the functions that have convergent operations.
  Table<OriginId, Origin> origins_;
  size_t first_mark_;
  std::vector<ir::DecidedBranch> decisions_;
  std::vector<ir::DecidedBranch>* outer_decisions_;
  std::string fault_;
};

}  // namespace tepui::passes
