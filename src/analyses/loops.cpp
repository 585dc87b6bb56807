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
struct Ways {
  uint32_t out_of_loop = 0;
  Value outermost_within;  // the target of those that stay in the loop
};

Ways ways_out(const Code& code, ir::Range range, Value loop) {
  Ways ways;
  for (const Value at : range) {
    const Inst& inst = code[at];
    if (!is(inst.op, ir::Trait::Terminator) || inst.op == Op::Unreachable || range.contains(inst.link)) continue;
    if (!inst.link || inst.link <= loop)
      ++ways.out_of_loop;
    else
      ways.outermost_within = std::min(ways.outermost_within, inst.link);
  }
  return ways;
}

}  // namespace

Value underlying(const ir::Module& module, const Code& code, Value value) {
  while (value.is_local()) {
    const Inst& inst = code[value];
    const bool agrees =
        inst.op == Op::Phi && std::ranges::count(inst.operands(), inst.operand(0)) == inst.operand_count;
    const auto casts_sign = [&] {
      const ir::Shape from = module.shape(ir::definition(module, code, inst.operand(0)).type);
      const ir::Shape to = module.shape(inst.type);
      return from.kind == ir::Kind::Int && to.kind == ir::Kind::Int && from.length == to.length;
    };
    if (!agrees && inst.op != Op::CopyObject && !(inst.op == Op::Bitcast && casts_sign())) break;
    value = inst.operand(0);
  }
  return value;
}

Loops::Loops(const ir::Module& module, const Code& code) : module_(module), code_(code), varies_in_(code.size()) {
  std::vector<Value> open;
  for (const Value at : code.positions()) {
    const Inst& inst = code[at];
    if (inst.op == Op::Loop) {
      open.push_back(at);
      loops_.push_back({at, inst.link, static_cast<uint32_t>(open.size())});
    }
    if (inst.op == Op::End && code[inst.link].op == Op::Loop) open.pop_back();
    if (open.empty()) continue;
    Value& home = varies_in_[at.index()];
    if (!ir::may_move(module, code, inst)) {
      home = open.back();
      continue;
    }
    for (const Value operand : inst.operands())
      if (const Value other = operand.is_local() ? varies_in_[operand.index()] : Value();
          other && (!home || other > home))
        home = other;
  }
  for (Loop& loop : loops_) {
    find_inductions(loop);
    find_terminators(loop);
  }
}

void Loops::find_inductions(Loop& loop) const {
  for (const Value phi : code_.phis(loop.header)) {
    const Value again = underlying(module_, code_, code_[phi].operand(1));
    if (!again.is_local() || again < loop.header) continue;
    const Inst& update = code_[again];
    const bool subtracts = update.op == Op::ISub || update.op == Op::FSub;
    if (!subtracts && update.op != Op::IAdd && update.op != Op::FAdd) continue;
    for (size_t side = 0; side < (subtracts ? 1 : 2); ++side)
      if (underlying(module_, code_, update.operand(side)) == phi && is_invariant(loop, update.operand(1 - side)))
        loop.inductions.push_back({phi, code_[phi].operand(0), update.operand(1 - side), subtracts});
  }
}

void Loops::find_terminators(Loop& loop) const {
  uint32_t counted_ways = 0;  // those in terminators whose trip count is exact
  const Value repeat = loop.end.previous();
  for (Value at = loop.header.next(); at < repeat; at = at.next()) {
    const Inst& inst = code_[at];
    if (inst.op == Op::Exit) at = std::min(code_[inst.link].link, repeat);  // from a Scope that was entered below
    if (!opens_construct(inst.op) || inst.op == Op::Scope) continue;
    const Value middle = inst.op == Op::If ? code_.region_end(at.next()) : inst.link;
    const std::array arms{ways_out(code_, {at.next(), middle}, loop.header),
                          ways_out(code_, {middle, inst.link}, loop.header)};
    for (size_t arm = 0; arm < 2 && inst.op == Op::If; ++arm) {
      if (arms[arm].outermost_within || arms[arm].out_of_loop == 0) continue;
      loop.terminators.push_back({at, arm == 0, trip_count(module_, code_, loop, inst.operand(0), arm == 0)});
      if (loop.terminators.back().trips.is_exact) counted_ways += arms[arm].out_of_loop;
    }
    // What an exit from here can skip is not passed by every iteration.
    at = code_[std::min({at, arms[0].outermost_within, arms[1].outermost_within})].link;
  }
  for (const Terminator& terminator : loop.terminators)
    if (terminator.trips.count < loop.limit.trips.count) loop.limit = terminator;
  loop.trips = {loop.limit.trips.count,
                counted_ways == ways_out(code_, {loop.header.next(), repeat}, loop.header).out_of_loop};
}

std::vector<DerivedInduction> Loops::derived_inductions(const Loop& loop) const {
  std::vector<Value> base(loop.body().size());
  const auto base_of = [&](Value value) {
    value = underlying(module_, code_, value);
    return loop.body().contains(value) ? base[value.index() - loop.body().first.index()] : Value();
  };
  for (const Induction& induction : loop.inductions)
    base[induction.phi.index() - loop.body().first.index()] = induction.phi;

  std::vector<DerivedInduction> derived;
  for (const Value at : loop.body()) {
    const Inst& inst = code_[at];
    const bool is_sum = inst.op == Op::IAdd || inst.op == Op::ISub;
    if (!is_sum && inst.op != Op::IMul && inst.op != Op::ShiftLeftLogical && inst.op != Op::SNegate) continue;
    const Value left = base_of(inst.operand(0));
    const Value right = inst.op == Op::SNegate ? Value() : base_of(inst.operand(1));
    Value phi;
    if (left && (inst.op == Op::SNegate || is_invariant(loop, inst.operand(1)) || (is_sum && left == right)))
      phi = left;
    if (right && inst.op != Op::ShiftLeftLogical && is_invariant(loop, inst.operand(0))) phi = right;
    if (phi) derived.push_back({at, base[at.index() - loop.body().first.index()] = phi});
  }
  return derived;
}

}  // namespace tepui::analyses
