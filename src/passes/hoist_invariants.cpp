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
      : module_(module), code_(code), costs_(costs), loops_(module, code), leaves_(code.size()), uses_(code.size()) {}

  /// Outer loops choose first. Returns whether anything moves.
  bool choose() {
    for (const Inst& inst : code_)
      for (const Value operand : inst.operands())
        if (operand.is_local() && inst.op != Op::DebugInfo) ++uses_[operand.index()];
    for (const Loop& loop : loops_.all()) choose(loop);
    return std::ranges::any_of(leaves_, [](Value loop) { return bool(loop); });
  }

  ir::Code rewrite() const {
    ir::Builder builder(module_, ir::Builder::Mode::Simplify, code_.size());
    ir::Rewriter rewriter(code_, builder);
    while (const Value at = rewriter.next()) {
      if (code_[at].op == Op::Loop) {
        for (const Value inside : ir::Range{at, code_[at].link}) {
          builder.location = code_[inside].location;
          if (leaves_[inside.index()] == at) rewriter.copy(inside);
        }
        builder.location = code_[at].location;
      }
      if (!leaves_[at.index()]) rewriter.copy(at);
    }
    return builder.finish();
  }

 private:
  int components(Value value) const {
    constexpr int kAggregate = 16;
    const ir::Shape shape = module_.shape(code_[value].type);
    return shape.is_handle ? 1 : shape.length == 0 ? kAggregate : shape.length * (shape.bits == 64 ? 2 : 1);
  }

  /// The position up to which the first iteration is sure to get.
  Value reached_until(const Loop& loop) const {
    for (const Value at : loop.body()) {
      const auto terminator = std::ranges::find(loop.terminators, at, &analyses::Terminator::at);
      const bool is_passed =
          terminator != loop.terminators.end() && terminator->trips.is_exact && terminator->trips.count != 0;
      const bool is_passed_guard = is_passed && code_[at].link.index() - at.index() == 4;
      if (opens_construct(code_[at].op) && code_[at].op != Op::Scope && !is_passed_guard) return at;
    }
    return loop.end;
  }

  void choose(const Loop& loop) {
    const Value sure = reached_until(loop);
    const auto is_outside = [&](Value value) {
      return !value.is_local() || value < loop.header || leaves_[value.index()];
    };
    int pressure = 0;
    for (const Value at : loop.body()) {
      const Inst& inst = code_[at];
      if (leaves_[at.index()] || !loops_.is_invariant(loop, at) || !std::ranges::all_of(inst.operands(), is_outside))
        continue;
      if (!inst.type) continue;  // the Repeat
      if (at > sure && !ir::may_speculate(module_, code_, inst)) continue;
      int added = components(at);
      for (const Value operand : inst.operands())
        if (operand.is_local() && uses_[operand.index()] == 1) added -= components(operand);
      if (added > 0 && pressure + added > static_cast<int>(costs_.hoisted_components)) continue;
      pressure += added;
      leaves_[at.index()] = loop.header;
      for (const Value operand : inst.operands())
        if (operand.is_local() && operand > loop.header) --uses_[operand.index()];
    }
  }

  ir::Module& module_;
  const ir::Code& code_;
  const CostModel& costs_;
  analyses::Loops loops_;
  std::vector<Value> leaves_;  // the loop that it is moved in front of
  std::vector<uint32_t> uses_;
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
