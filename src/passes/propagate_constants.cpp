// Conditional constant propagation (Wegman and Zadeck, 1991). Copying through the builder finds every constant but
// those that go round a loop, so this pass only settles loop phis: it assumes that each keeps its constant first value,
// sweeps the loop along the edges that can then be taken, drops the assumptions that fail, and sweeps again. A phi that
// holds is made invariant, for the next copy to remove. The sweeps are bounded, so it is linear.
#include <algorithm>
#include <utility>

#include "ir/simplify.hpp"
#include "passes/passes.hpp"

namespace tepui::passes {
namespace {

using ir::Inst;
using ir::Op;
using ir::Value;

constexpr int kMaxSweeps = 6;

class ConstantPropagator {
 public:
  ConstantPropagator(ir::Module& module, ir::Code& code) : module_(module), code_(code) {}

  /// For a loop that is in no other.
  bool settle(Value loop) {
    const ir::Range range{loop, code_[loop].link};
    if (!has_candidate(range)) return false;
    states_.resize(code_.size());
    int sweeps = 0;
    while (!sweep(range)) {
      const auto has_failed = [&](Value phi) { return state(phi).has_failed; };
      if (++sweeps == kMaxSweeps || (!missed_a_loop_ && std::ranges::all_of(assumed_, has_failed))) return false;
    }
    bool changed = false;
    for (const Value phi : assumed_) {
      changed |= code_[phi].operand(1) != state(phi).constant;
      std::ranges::fill(code_[phi].operands(), state(phi).constant);
    }
    return changed;
  }

 private:
  struct State {
    Value constant;           // none if it varies
    bool is_reached = false;  // for an End, or the phis after one: by some edge in this sweep
    bool has_failed = false;  // for a loop's phi
  };

  State& state(Value at) { return states_[at.index()]; }
  Value constant(Value value) {
    return value.is_local() ? state(value).constant : module_.is_constant(value) ? value : Value();
  }

  /// Counters and sums, which are most phis, are not worth a sweep.
  bool has_candidate(ir::Range range) const {
    for (const Value at : range)
      if (code_[at].op == Op::Loop)
        for (const Value phi : code_.phis(at)) {
          const Value again = code_[phi].operand(1);
          const Op update = again.is_local() ? code_[again].op : Op::FAdd;
          if (module_.is_constant(code_[phi].operand(0)) && update != Op::IAdd && update != Op::ISub &&
              update != Op::FAdd)
            return true;
        }
    return false;
  }

  Value evaluated(const Inst& inst) {
    if (!is(inst.op, ir::Trait::Elementwise) || has(inst.flags, ir::Flags::Decorated) ||
        module_.shape(inst.type).storage_only)
      return {};
    FixedVector<Value, 4> operands;
    for (const Value operand : inst.operands()) operands.push_back(constant(operand));
    if (const auto condition = module_.splat_bits(operands[0]); condition && inst.op == Op::Select)
      return operands[*condition != 0 ? 1 : 2];
    if (inst.op == Op::LogicalAnd || inst.op == Op::LogicalOr)
      for (const Value operand : operands)
        if (module_.splat_bits(operand) == (inst.op == Op::LogicalOr ? 1 : 0)) return operand;
    if (std::ranges::count(operands, Value()) != 0) return {};
    return ir::fold(module_, {inst.op, inst.type, operands, {}, inst.flags});
  }

  void take_exit(Value at) {
    const ir::Edge edge = code_.edge(at);
    const bool is_first = !std::exchange(state(code_[code_[at].link].link).is_reached, true);
    for (const Value phi : edge.phis) {
      const Value value = constant(code_[phi].operand(edge.index));
      state(phi).constant = is_first || state(phi).constant == value ? value : Value();
    }
  }

  /// Returns whether all assumptions held.
  bool sweep(ir::Range range) {
    bool held = true;
    bool reachable = true;
    assumed_.clear();
    missed_a_loop_ = false;
    for (const Value at : range) {
      const Inst& inst = code_[at];
      if (opens_construct(inst.op)) {
        state(at).is_reached = reachable;
        state(inst.link).is_reached = false;
      }
      if (inst.op == Op::End) reachable = state(at).is_reached;
      if (inst.op == Op::If || inst.op == Op::Else || inst.op == Op::Case) {
        const Value header = inst.op == Op::If ? at : inst.link;
        const std::optional<uint64_t> condition = module_.scalar_bits(constant(code_[header].operand(0)));
        reachable =
            state(header).is_reached && (inst.op == Op::Case || !condition || (*condition != 0) == (inst.op == Op::If));
      }
      missed_a_loop_ |= !reachable && inst.op == Op::Loop;
      if (!reachable || inst.op == Op::Phi) continue;
      if (inst.op == Op::Exit && inst.link > range.first) take_exit(at);
      if (inst.op == Op::Loop) assume(at);
      if (inst.op == Op::Repeat) held &= confirm(inst.link);
      state(at).constant = evaluated(inst);
      reachable = !is(inst.op, ir::Trait::Terminator);
    }
    return held;
  }

  void assume(Value loop) {
    for (const Value phi : code_.phis(loop)) {
      state(phi).constant = state(phi).has_failed ? Value() : constant(code_[phi].operand(0));
      if (state(phi).constant) assumed_.push_back(phi);
    }
  }

  bool confirm(Value loop) {
    bool held = true;
    for (const Value phi : code_.phis(loop)) {
      if (!state(phi).constant || constant(code_[phi].operand(1)) == state(phi).constant) continue;
      state(phi).has_failed = true;
      held = false;
    }
    return held;
  }

  ir::Module& module_;
  ir::Code& code_;
  std::vector<State> states_;
  std::vector<Value> assumed_;
  bool missed_a_loop_ = false;  // in the last sweep, so that the next may have more to assume
};

}  // namespace

bool propagate_constants(ir::Module& module, ir::Code& code, const CostModel& /*costs*/) {
  ConstantPropagator propagator(module, code);
  bool changed = false;
  for (Value loop = code.find(Op::Loop); loop; loop = code.find(Op::Loop, code[loop].link))
    changed |= propagator.settle(loop);
  return changed;
}

}  // namespace tepui::passes
