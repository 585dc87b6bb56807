#include "cpu/tuning/common_values.hpp"

#include <algorithm>

#include "cpu/tuning/early_loads.hpp"
#include "ir/effects.hpp"
#include "ir/wave.hpp"

namespace tepui::cpu {

using ir::Op;
using ir::Value;

namespace {

bool has_exact_trips(const analyses::Loop& loop) {
  return loop.depth == 1 && loop.limit.at && loop.trips.is_exact && loop.trips.is_bounded() && loop.trips.count != 0;
}

/// For each position, whether every invocation comes to it: once, or in each trip of a loop with exact trips.
std::vector<bool> find_what_all_reach(const ir::Code& code, const analyses::Loops& loops) {
  std::vector<bool> is_reached(code.size());
  auto next_loop = loops.all().begin();
  const analyses::Loop* counted_loop = nullptr;
  Value uncertain_until = Value::local(0);
  for (const Value at : code.positions()) {
    const ir::Inst& inst = code[at];
    const bool is_certain = at >= uncertain_until;
    is_reached[at.index()] = is_certain;
    Value skippable_until = at;
    if (inst.op == Op::If) {
      skippable_until = inst.link;
    } else if (inst.op == Op::Loop) {
      const analyses::Loop& loop = *next_loop++;
      if (has_exact_trips(loop))
        counted_loop = &loop;
      else
        skippable_until = inst.link;
    } else if (inst.op == Op::Exit && !is_certain) {
      const bool ends_counted_loop = counted_loop != nullptr && inst.link == counted_loop->header;
      if (!ends_counted_loop) skippable_until = code[inst.link].link;
    }
    uncertain_until = std::max(uncertain_until, skippable_until);
  }
  return is_reached;
}

}  // namespace

CommonValues::CommonValues(const ir::Module& module, const ir::Code& code, const wave::Interface& interface,
                           const analyses::Loops& loops, wave::SystemValue axis)
    : module_(module),
      code_(code),
      interface_(interface),
      axis_(axis),
      may_load_early_(where_loads_may_be_early(code, interface)),
      facts_(code.size()) {
  count_uses();
  for (const analyses::Loop& loop : loops.all())
    if (has_exact_trips(loop)) find_counters(loop);
  const std::vector<bool> is_reached_by_all = find_what_all_reach(code, loops);
  for (const Value at : code.positions())
    if (facts_[at.index()].is_live && is_reached_by_all[at.index()] && may_be_common(at)) derive(at);
}

/// The passes before leave dead code, whose uses do not count. Every phi is taken to be live.
void CommonValues::count_uses() {
  const auto make_live = [&](Value at) {
    facts_[at.index()].is_live = true;
    for (const Value operand : code_[at].operands())
      if (operand.is_local()) ++facts_[operand.index()].uses;
  };
  for (const Value at : code_.positions())
    if (code_[at].op == Op::Phi) make_live(at);
  for (size_t index = code_.size(); index-- > 0;) {
    const ir::Inst& inst = code_[Value::local(index)];
    const bool is_needed = facts_[index].uses != 0 || !inst.type || is(inst.op, ir::Trait::Effect);
    if (inst.op != Op::Phi && is_needed) make_live(Value::local(index));
  }
}

void CommonValues::find_counters(const analyses::Loop& loop) {
  for (const analyses::Induction& induction : loop.inductions) {
    const bool step_is_from_outside = !induction.step.is_local() || induction.step < loop.header;
    if (module_.shape(code_[induction.phi].type).kind != ir::Kind::Int || !step_is_from_outside) continue;
    counters_[induction.phi] = {.inputs = {induction.initial, induction.step}, .subtracts = induction.subtracts};
    facts_[induction.phi.index()].loop = &loop;
  }
}

bool CommonValues::may_be_common(Value at) const {
  const ir::Inst& inst = code_[at];
  switch (inst.op) {
    case Op::Phi: return counters_.contains(at);
    case Op::WaveSystemValue: return wave::SystemValue(inst.literal(1)) != axis_;
    case Op::WaveLoad:
      return interface_.regions[ir::Access(inst).region].space == wave::Space::Buffer && may_load_early_[at.index()];
    default: return inst.type && ir::may_move(module_, code_, inst);
  }
}

ir::Values CommonValues::inputs_of(Value common) const {
  return code_[common].op == Op::Phi ? ir::Values(counter(common).inputs) : code_[common].operands();
}

void CommonValues::derive(Value at) {
  const ir::Inst& inst = code_[at];
  Fact& fact = facts_[at.index()];
  fact.follows_subgroup =
      inst.op == Op::WaveSystemValue && wave::SystemValue(inst.literal(1)) == wave::SystemValue::Subgroup;
  for (const Value operand : inputs_of(at)) {
    if (!operand.is_local()) continue;
    const Fact& input = facts_[operand.index()];
    if (!input.is_common) return;
    fact.follows_subgroup |= input.follows_subgroup;
    if (input.loop != nullptr) fact.loop = input.loop;
  }
  fact.is_common = true;
}

float CommonValues::share_of_work() const {
  constexpr float kUsualTrips = 8;
  float all = 1, common = 0;
  uint32_t depth = 0;
  for (const Value at : code_.positions()) {
    const ir::Inst& inst = code_[at];
    const Fact& fact = facts_[at.index()];
    if (inst.op == Op::Loop) ++depth;
    if (inst.op == Op::End && code_[inst.link].op == Op::Loop) --depth;
    if (!fact.is_live || !inst.type) continue;
    // What is common is moved out of the loops whose counters it does not follow in any case.
    const bool is_repeated = fact.is_common ? fact.loop != nullptr : depth != 0;
    const float runs = is_repeated ? kUsualTrips : 1;
    all += runs;
    if (!fact.is_common) continue;
    // A load at a fixed place is as quick as one from a table.
    const bool loads = inst.op == Op::WaveLoad || inst.op == Op::WaveLoadConstant;
    if (loads ? ir::Access(inst).offset.is_local() : module_.shape(inst.type).kind == ir::Kind::Float) common += runs;
  }
  return common / all;
}

}  // namespace tepui::cpu
