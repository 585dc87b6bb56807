#include "analyses/word_ranges.hpp"

#include <algorithm>

#include "analyses/loops.hpp"
#include "ir/wave.hpp"

namespace tepui::analyses {

using ir::Op;

WordRanges::WordRanges(const ir::Module& module, const ir::Code& code, const Loops& loops,
                       const Assumptions& assumptions)
    : WordRanges(module, code) {
  // By the End of each terminator.
  std::multimap<ir::Value, std::pair<const Loop*, const Terminator*>> tests;
  for (const Loop& loop : loops.all())
    for (const Terminator& terminator : loop.terminators)
      tests.emplace(code[terminator.at].link, std::pair(&loop, &terminator));

  ranges_.reserve(code.size());
  is_narrowed_.resize(code.size());
  auto next_test = tests.begin();
  for (const ir::Value at : code.positions()) {
    const std::optional<Interval> assumed = assumptions ? assumptions(code[at]) : std::nullopt;
    ranges_.push_back(assumed ? *assumed : derive(at, at));
    for (; next_test != tests.end() && next_test->first == at; ++next_test)
      bound_inductions(*next_test->second.first, *next_test->second.second);
  }
}

Interval WordRanges::of(ir::Value value, ir::Value user) {
  if (!value.is_local()) {
    const uint64_t bits = module_.scalar_bits(value).value_or(UINT64_MAX);
    return bits <= UINT32_MAX ? Interval::only(static_cast<uint32_t>(bits)) : Interval();
  }
  // Ranges are derived in program order, so those of an instruction's operands are known and nothing recurses.
  while (ranges_.size() <= value.index()) {
    const ir::Value next = ir::Value::local(ranges_.size());
    const Interval values = derive(next, next);
    ranges_.push_back(values);
  }
  if (user && !narrowed_.empty() && is_narrowed_[value.index()]) {
    const Narrowed& narrowed = narrowed_.at(value);
    if (user > narrowed.known_after) return narrowed.values;
  }
  return ranges_[value.index()];
}

Interval WordRanges::derive(ir::Value at, ir::Value user) {
  const ir::Inst& inst = code_[at];
  const auto operand = [&](size_t index) { return of(inst.operand(index), user); };
  switch (inst.op) {
    case Op::WaveLane:
    case Op::TargetValue:
    case Op::TargetQuery:
    case Op::WaveSystemValue: return {.low = 0, .high = inst.literal(0)};  // These state their own.
    case Op::WaveLoad:
    case Op::WaveLoadConstant: return {.low = 0, .high = (int64_t{1} << 8 * std::min(ir::Access(inst).bytes, 4U)) - 1};
    case Op::WaveToHalf: return {.low = 0, .high = UINT16_MAX};
    case Op::Select:
      if (const std::optional<uint32_t> holds = operand(0).single()) return operand(*holds != 0 ? 1 : 2);
      return either(operand(1), operand(2));
    case Op::Phi: return {};
    default: break;
  }
  if (!inst.type || inst.operand_count == 0 || module_.shape(inst.type).kind == ir::Kind::Float) return {};
  return result_of(inst.op, operand(0), operand(inst.operand_count - 1));
}

/// Recognizes a test that is passed while a rising induction variable is below some limit.
uint64_t WordRanges::most_passes(const Loop& loop, const Terminator& terminator) {
  const ir::Value condition = code_[terminator.at].operand(0);
  const std::optional<Ordering> tested = condition.is_local() ? ordering_of(code_[condition].op) : std::nullopt;
  if (!tested || terminator.trips.is_exact) return terminator.trips.count;
  const Ordering stays = terminator.leaves_if ? tested->negated() : *tested;
  const ir::Value counter = code_[condition].operand(stays.is_swapped ? 1 : 0);
  const auto induction = std::ranges::find(loop.inductions, counter, &Induction::phi);
  if (induction == loop.inductions.end() || induction->subtracts || ranges_.size() <= condition.index())
    return terminator.trips.count;
  const bool step_is_derived = !induction->step.is_local() || induction->step.index() < ranges_.size();
  const int64_t step = step_is_derived ? of(induction->step).single().value_or(0) : 0;

  const Interval first = of(induction->initial, loop.header).read_as(stays.is_signed);
  const Interval limit = of(code_[condition].operand(stays.is_swapped ? 0 : 1), condition).read_as(stays.is_signed);
  const int64_t slack = stays.allows_equal ? 1 : 0;
  const int64_t greatest = stays.is_signed ? int64_t{INT32_MAX} : int64_t{UINT32_MAX};
  const bool may_wrap = limit.high + slack - 1 + step > greatest;
  if (step == 0 || may_wrap) return terminator.trips.count;

  const auto steps_over = [&](int64_t distance) { return (std::max<int64_t>(distance + slack, 0) + step - 1) / step; };
  const int64_t most = steps_over(limit.high - first.low);
  if (most == steps_over(limit.low - first.high) && most * step <= UINT32_MAX)
    counted_tests_.push_back({.test = terminator.at,
                              .counter = counter,
                              .step = static_cast<uint32_t>(step),
                              .passes = static_cast<uint32_t>(most),
                              .leaves_if = terminator.leaves_if});
  return std::min<uint64_t>(most, terminator.trips.count);
}

/// Returns whether that is news.
bool WordRanges::narrow(ir::Value value, Narrowed to) {
  const Interval before = ranges_[value.index()];
  if (is_narrowed_[value.index()] || to.values.high - to.values.low >= before.high - before.low) return false;
  is_narrowed_[value.index()] = true;
  narrowed_.emplace(value, to);
  return true;
}

/// Code after the test runs only if some lane has passed it, and the phis of all lanes have taken equally many steps.
void WordRanges::bound_inductions(const Loop& loop, const Terminator& terminator) {
  const uint64_t passes = most_passes(loop, terminator);
  if (passes == 0 || passes > INT32_MAX) return;
  const Interval steps_taken = {.low = 0, .high = static_cast<int64_t>(passes) - 1};
  const ir::Value test_end = code_[terminator.at].link;
  bool has_news = false;
  for (const Induction& induction : loop.inductions) {
    const bool step_is_derived = !induction.step.is_local() || induction.step.index() < ranges_.size();
    if (!step_is_derived || module_.shape(code_[induction.phi].type).kind != ir::Kind::Int) continue;
    const Interval distance = result_of(Op::IMul, of(induction.step), steps_taken);
    const Interval values =
        result_of(induction.subtracts ? Op::ISub : Op::IAdd, of(induction.initial, loop.header), distance);
    has_news |= narrow(induction.phi, {.known_after = test_end, .values = values});
  }
  if (!has_news) return;
  for (const ir::Value at : ir::Range{code_.phis(loop.header).last, terminator.at})
    narrow(at, {.known_after = test_end, .values = derive(at, test_end.next())});
}

}  // namespace tepui::analyses
