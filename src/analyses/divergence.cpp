#include "analyses/divergence.hpp"

#include <algorithm>

namespace tepui::analyses {
namespace {

using ir::Op;
using ir::Value;

/// A change may take a round for each phi to pass along a chain of them. After this many, all the loop's phis are taken
/// to be varying.
constexpr uint32_t kMostRounds = 12;

}  // namespace

Divergence::Divergence(const ir::Module& module, const ir::Code& code, uint32_t lanes, WordRanges* ranges)
    : code_(code), facts_(module, code.size(), lanes, ranges), construct_index_(code.size()) {
  Value first_unvisited = Value::local(0);
  for (Value at = Value::local(0); at.index() < code.size(); at = at.next()) {
    const ir::Inst& inst = code[at];
    const bool is_first_visit = at >= first_unvisited;
    if (is_first_visit) first_unvisited = at.next();

    if (ir::opens_construct(inst.op)) {
      enter(at, is_first_visit);
    } else if (inst.op == Op::Exit) {
      take_exit(inst.link, is_first_visit);
    } else if (inst.op == Op::Repeat) {
      const bool has_changed = take_back_edge(open_.back());
      // The walk goes on just after the Loop's header, so the loop is not entered anew.
      if (has_changed) at = inst.link;
    } else if (inst.op == Op::End) {
      leave(at);
    } else if (inst.type && inst.op != Op::Phi) {
      facts_.set(at, facts_.derive(inst, at));
    }
  }
}

void Divergence::enter(Value header, bool is_first_visit) {
  if (is_first_visit) {
    construct_index_[header.index()] = static_cast<uint32_t>(constructs_.size());
    constructs_.emplace_back();
  }
  open_.push_back({.header = header, .gatherers_at_start = gatherers_found_});
  if (code_[header].op == Op::If && !facts_[code_[header].operand(0)].is_uniform()) {
    construct_at(header).splits = true;
    construct_at(header).gathers = true;
  }
  // What an earlier round of an outer loop found still holds, so an inner loop that has settled takes one round.
  for (const Value phi : code_.phis(header)) {
    const Fact initial = facts_[code_[phi].operand(0)];
    facts_.set(phi, is_first_visit ? initial : meet(initial, facts_[phi]));
  }
}

void Divergence::take_exit(Value target, bool is_first_visit) {
  Construct& destination = construct_at(target);
  if (is_first_visit) ++destination.exits;

  // If a construct on the way out gathers, other lanes may be waiting in it. So these lanes cannot jump to the target,
  // and must themselves wait there. A construct that only a later Exit shows to gather has no lanes waiting yet, unless
  // a loop comes back to here, and then take_back_edge() asks for another round.
  size_t depth = open_.size() - 1;
  for (; open_[depth].header != target; --depth) {
    Construct& crossed = construct_at(open_[depth].header);
    crossed.is_escaped = true;
    if (crossed.gathers && !destination.gathers) {
      destination.gathers = true;
      ++gatherers_found_;
    }
  }

  // The exit leaves each loop from the target inward. For the minimum, none compares after every position.
  for (const OpenConstruct& left : std::span(open_).subspan(depth)) {
    if (code_[left.header].op != Op::Loop) continue;
    destination.exit_in_loop = true;
    Value& outermost = construct_at(left.header).outermost_gathering;
    if (destination.gathers) outermost = std::min(outermost, target);
  }
}

/// Returns whether this round learnt something that the loop's earlier instructions have not seen.
bool Divergence::take_back_edge(OpenConstruct& loop) {
  bool has_changed = loop.gatherers_at_start != gatherers_found_;
  loop.gatherers_at_start = gatherers_found_;
  ++loop.rounds;
  for (const Value phi : code_.phis(loop.header)) {
    const Fact next = loop.rounds < kMostRounds ? meet(facts_[phi], facts_[code_[phi].operand(1)]) : kVarying;
    has_changed |= facts_[phi] != next;
    facts_.set(phi, next);
  }
  return has_changed;
}

void Divergence::leave(Value end) {
  open_.pop_back();
  // Lanes that all took one Exit, at one time, bring the same operand. That is so if the construct does not gather, or
  // if it has only one Exit and no loop repeats that.
  const Construct& ended = construct_at(code_[end].link);
  const bool mixes_lanes = ended.gathers && (ended.exits > 1 || ended.exit_in_loop);
  for (const Value phi : code_.phis(end)) {
    Fact fact = mixes_lanes ? kVarying : facts_[code_[phi].operand(0)];
    for (const Value operand : code_[phi].operands()) fact = meet(fact, facts_[operand]);
    facts_.set(phi, fact);
  }
}

}  // namespace tepui::analyses
