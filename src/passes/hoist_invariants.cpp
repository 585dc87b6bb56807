// Loop-invariant code motion. A value that is moved out holds registers all through the loop, so each loop has a budget
// of components; an operand whose last use in the loop moves out gives its own back. What may not run needlessly is
// moved only if every run of the loop reaches it. Linear in the code times the depth of its loops.
#include <algorithm>

#include "analyses/loops.hpp"
#include "ir/effects.hpp"
#include "ir/rewriter.hpp"
#include "passes/passes.hpp"

namespace tepui::passes {
namespace {

using analyses::Loop;
using ir::Inst;
using ir::Op;
using ir::Value;

class Hoister {
 public:
  Hoister(ir::Module& module, const ir::Code& code, const CostModel& costs)
      : module_(module),
        code_(code),
        costs_(costs),
        loops_(module, code),
        hoisted_from_(code.size()),
        use_counts_(code.size()) {}

  /// Returns whether anything is to move. Outer loops choose first, so that a value moves as far out as it can.
  bool choose() {
    for (const Inst& inst : code_)
      for (const Value operand : inst.operands())
        if (operand.is_local() && inst.op != Op::DebugInfo) ++use_counts_[operand.index()];
    for (const Loop& loop : loops_.all()) choose_in(loop);
    return std::ranges::any_of(hoisted_from_, [](Value loop) { return bool(loop); });
  }

  ir::Code rewrite() const {
    ir::Builder builder(module_, ir::Builder::Mode::Simplify, code_.size());
    ir::Rewriter rewriter(code_, builder);
    while (const Value at = rewriter.next()) {
      if (code_[at].op == Op::Loop) {
        for (const Value inside : ir::Range{at, code_[at].link}) {
          if (hoisted_from_[inside.index()] != at) continue;
          builder.location = code_[inside].location;
          rewriter.copy(inside);
        }
        builder.location = code_[at].location;
      }
      if (!is_hoisted(at)) rewriter.copy(at);
    }
    return builder.finish();
  }

 private:
  bool is_hoisted(Value at) const { return bool(hoisted_from_[at.index()]); }

  /// How many 32-bit registers the value is taken to hold.
  int components_of(Value value) const {
    constexpr int kComponentsOfAggregate = 16;  // As in a 4 × 4 matrix.
    const ir::Shape shape = module_.shape(code_[value].type);
    if (shape.is_handle) return 1;
    if (shape.length == 0) return kComponentsOfAggregate;
    return shape.bits == 64 ? 2 * shape.length : shape.length;
  }

  /// Whether each arm of the If is nothing but its terminator, as in the test of a `for` loop.
  bool has_empty_arms(Value test) const {
    const Value then_terminator = test.next(), else_marker = then_terminator.next();
    const Value else_terminator = else_marker.next();
    return code_[test].link == else_terminator.next();
  }

  /// Whether the construct is a test for leaving the loop, which the first iteration is known to pass.
  bool is_passed_in_first_trip(const Loop& loop, Value construct) const {
    const auto terminator = std::ranges::find(loop.terminators, construct, &analyses::Terminator::at);
    if (terminator == loop.terminators.end()) return false;
    return terminator->trips.is_exact && terminator->trips.count != 0 && has_empty_arms(construct);
  }

  /// The position up to which the first iteration is sure to get.
  Value surely_reached_until(const Loop& loop) const {
    for (const Value at : loop.body()) {
      const bool may_branch = opens_construct(code_[at].op) && code_[at].op != Op::Scope;
      if (may_branch && !is_passed_in_first_trip(loop, at)) return at;
    }
    return loop.end;
  }

  /// Whether the instruction has a result that is invariant, and operands that are or will be outside the loop.
  bool can_leave(const Loop& loop, Value at) const {
    const auto is_outside = [&](Value value) { return !value.is_local() || value < loop.header || is_hoisted(value); };
    const Inst& inst = code_[at];
    return inst.type && loops_.is_invariant(loop, at) && std::ranges::all_of(inst.operands(), is_outside);
  }

  /// How many more components are live through the loop if the instruction moves out. That may be fewer than none.
  int added_pressure(Value at) const {
    int added = components_of(at);
    for (const Value operand : code_[at].operands())
      if (operand.is_local() && use_counts_[operand.index()] == 1) added -= components_of(operand);
    return added;
  }

  void choose_in(const Loop& loop) {
    const Value last_sure = surely_reached_until(loop);
    int budget = static_cast<int>(costs_.hoisted_components);
    for (const Value at : loop.body()) {
      if (is_hoisted(at) || !can_leave(loop, at)) continue;
      if (at > last_sure && !ir::may_speculate(module_, code_, code_[at])) continue;
      const int added = added_pressure(at);
      if (added > budget) continue;

      budget -= added;
      hoisted_from_[at.index()] = loop.header;
      for (const Value operand : code_[at].operands())
        if (operand.is_local() && operand > loop.header) --use_counts_[operand.index()];
    }
  }

  ir::Module& module_;
  const ir::Code& code_;
  const CostModel& costs_;
  analyses::Loops loops_;
  std::vector<Value> hoisted_from_;  ///< For each instruction, the loop that it is moved in front of, or none.
  /// For each value. The uses of a hoisted value by what is hoisted with it are taken off.
  std::vector<uint32_t> use_counts_;
};

}  // namespace

bool hoist_invariants(ir::Module& module, ir::Code& code, const CostModel& costs) {
  if (costs.hoisted_components == 0 || !code.contains(Op::Loop)) return false;
  Hoister hoister(module, code, costs);
  if (!hoister.choose()) return false;
  code = hoister.rewrite();
  return true;
}

}  // namespace tepui::passes
