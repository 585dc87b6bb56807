#include "analyses/loops.hpp"

#include <algorithm>

#include "ir/effects.hpp"

namespace tepui::analyses {
namespace {

using ir::Code;
using ir::Inst;
using ir::Op;
using ir::Value;

/// The ways out of a stretch of a loop's code.
struct WaysOut {
  uint32_t leaving_loop = 0;
  /// The outermost construct that is the target of one that stays in the loop. None compares after every position.
  Value outermost_target;

  bool all_leave_loop() const { return leaving_loop != 0 && !outermost_target; }
};

WaysOut find_ways_out(const Code& code, ir::Range range, Value loop) {
  WaysOut ways;
  for (const Value at : range) {
    const Inst& inst = code[at];
    if (!is(inst.op, ir::Trait::Terminator) || inst.op == Op::Unreachable || range.contains(inst.link)) continue;
    // A terminator with no target leaves the function.
    if (!inst.link || inst.link <= loop)
      ++ways.leaving_loop;
    else
      ways.outermost_target = std::min(ways.outermost_target, inst.link);
  }
  return ways;
}

/// Whether the instruction's result has the bits and the shape of its first operand.
bool is_transparent(const ir::Module& module, const Code& code, const Inst& inst) {
  switch (inst.op) {
    case Op::CopyObject: return true;
    case Op::Phi: return std::ranges::count(inst.operands(), inst.operand(0)) == inst.operand_count;
    case Op::Bitcast: {
      const ir::Shape from = module.shape(ir::definition(module, code, inst.operand(0)).type);
      const ir::Shape to = module.shape(inst.type);
      return from.kind == ir::Kind::Int && to.kind == ir::Kind::Int && from.length == to.length;
    }
    default: return false;
  }
}

}  // namespace

Value underlying(const ir::Module& module, const Code& code, Value value) {
  while (value.is_local() && is_transparent(module, code, code[value])) value = code[value].operand(0);
  return value;
}

Loops::Loops(const ir::Module& module, const Code& code) : module_(module), code_(code), varies_in_(code.size()) {
  find_loops_and_variance();
  for (Loop& loop : loops_) {
    find_inductions(loop);
    find_terminators(loop);
  }
}

// Invariants.

/// What cannot move, such as a phi or a load of memory that may change, varies in the loop that it is in. Anything else
/// varies where its operands do. Only phis have operands that come later, so one walk is enough.
void Loops::find_loops_and_variance() {
  std::vector<Value> open_loops;
  for (const Value at : code_.positions()) {
    const Inst& inst = code_[at];
    if (inst.op == Op::Loop) {
      open_loops.push_back(at);
      loops_.push_back({.header = at, .end = inst.link, .depth = static_cast<uint32_t>(open_loops.size())});
    }
    if (inst.op == Op::End && code_[inst.link].op == Op::Loop) open_loops.pop_back();
    if (open_loops.empty()) continue;
    const bool may_move = ir::may_move(module_, code_, inst);
    varies_in_[at.index()] = may_move ? innermost_variance(inst.operands()) : open_loops.back();
  }
}

/// In loop-closed form the operands vary only in loops around their user. Of those, the innermost has the last header.
Value Loops::innermost_variance(ir::Values operands) const {
  Value innermost;
  for (const Value operand : operands) {
    if (!operand.is_local()) continue;
    const Value loop = varies_in_[operand.index()];
    if (loop && (!innermost || loop > innermost)) innermost = loop;
  }
  return innermost;
}

// Induction variables.

void Loops::find_inductions(Loop& loop) const {
  for (const Value phi : code_.phis(loop.header)) {
    const Value initial = code_[phi].operand(0);
    const Value next = underlying(module_, code_, code_[phi].operand(1));
    if (!next.is_local() || next < loop.header) continue;
    const Inst& update = code_[next];
    const bool adds = update.op == Op::IAdd || update.op == Op::FAdd;
    const bool subtracts = update.op == Op::ISub || update.op == Op::FSub;
    if (!adds && !subtracts) continue;

    const auto match = [&](Value previous, Value step) {
      if (underlying(module_, code_, previous) == phi && is_invariant(loop, step))
        loop.inductions.push_back({.phi = phi, .initial = initial, .step = step, .subtracts = subtracts});
    };
    match(update.operand(0), update.operand(1));
    if (adds) match(update.operand(1), update.operand(0));
  }
}

std::vector<DerivedInduction> Loops::derived_inductions(const Loop& loop) const {
  // For each value of the body, the basic induction variable that it is a linear function of.
  const ir::Range body = loop.body();
  std::vector<Value> bases(body.size());
  const auto base_at = [&](Value at) -> Value& { return bases[at.index() - body.first.index()]; };
  const auto base_of = [&](Value operand) {
    const Value at = underlying(module_, code_, operand);
    return body.contains(at) ? base_at(at) : Value();
  };
  for (const Induction& induction : loop.inductions) base_at(induction.phi) = induction.phi;

  const auto derive_base = [&](const Inst& inst) -> Value {
    if (inst.op == Op::SNegate) return base_of(inst.operand(0));
    const bool is_sum = inst.op == Op::IAdd || inst.op == Op::ISub;
    const bool is_shift = inst.op == Op::ShiftLeftLogical;
    if (!is_sum && !is_shift && inst.op != Op::IMul) return {};
    const Value left = base_of(inst.operand(0)), right = base_of(inst.operand(1));
    // With i and j linear in one variable and k invariant, these are linear: k + i, k - i and k * i, but not k << i;
    // i + k, i - k, i * k and i << k; and i + j and i - j.
    if (right && !is_shift && is_invariant(loop, inst.operand(0))) return right;
    if (is_invariant(loop, inst.operand(1)) || (is_sum && left == right)) return left;
    return {};
  };
  std::vector<DerivedInduction> derived;
  for (const Value at : body) {
    if (const Value phi = derive_base(code_[at])) {
      base_at(at) = phi;
      derived.push_back({.value = at, .phi = phi});
    }
  }
  return derived;
}

// Terminators.

/// Walks the instructions that every iteration passes on its way to the back edge. So it goes into each Scope, but over
/// the other constructs, and over whatever an exit from one of those may skip.
void Loops::find_terminators(Loop& loop) const {
  const Value repeat = loop.end.previous();
  uint32_t ways_with_exact_count = 0;
  const auto consider_arm = [&](Value test, bool condition, WaysOut ways) {
    if (!ways.all_leave_loop()) return;
    const TripCount trips = trip_count(module_, code_, loop, code_[test].operand(0), condition);
    loop.terminators.push_back({.at = test, .leaves_if = condition, .trips = trips});
    if (trips.is_exact) ways_with_exact_count += ways.leaving_loop;
  };
  const auto ways_out_of = [&](Value first, Value last) { return find_ways_out(code_, {first, last}, loop.header); };

  for (Value at = loop.header.next(); at < repeat; at = at.next()) {
    const Inst& inst = code_[at];
    Value skipped;  // The walk goes on after the End of this construct.
    if (inst.op == Op::Exit) {
      skipped = inst.link;
    } else if (inst.op == Op::If) {
      const Value middle = code_.region_end(at.next());
      const WaysOut if_true = ways_out_of(at.next(), middle), if_false = ways_out_of(middle, inst.link);
      consider_arm(at, true, if_true);
      consider_arm(at, false, if_false);
      skipped = std::min({at, if_true.outermost_target, if_false.outermost_target});
    } else if (inst.op == Op::Switch || inst.op == Op::Loop) {
      skipped = std::min(at, ways_out_of(at.next(), inst.link).outermost_target);
    }
    if (skipped) at = code_[skipped].link;
  }

  // The soonest terminator bounds the loop. The bound is exact if no way out can be taken at an unknown time.
  for (const Terminator& terminator : loop.terminators)
    if (terminator.trips.count < loop.limit.trips.count) loop.limit = terminator;
  const uint32_t all_ways = ways_out_of(loop.header.next(), repeat).leaving_loop;
  loop.trips = {.count = loop.limit.trips.count, .is_exact = ways_with_exact_count == all_ways};
}

}  // namespace tepui::analyses
