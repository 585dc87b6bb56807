// Puts in what is known of the dispatch, and replaces each integer and Boolean that can then have only one value.
//
// A loop such as `for (i = lane; i < 512; i += 256)` makes equally many trips in all lanes. It becomes
// `for (j = 0; j < 512; j += 256)` with `i = lane + j`, which is uniform and which the unroller can count. Linear.
#include <algorithm>

#include "analyses/loops.hpp"
#include "analyses/word_ranges.hpp"
#include "cpu/tuning/tune.hpp"
#include "cpu/workspace.hpp"
#include "ir/rewriter.hpp"
#include "ir/wave.hpp"
#include "wave/arithmetic.hpp"

namespace tepui::cpu {
namespace {

using analyses::Interval;
using analyses::WordRanges;
using ir::Op;
using ir::Value;

class KnownValues {
 public:
  KnownValues(const ir::Module& module, const wave::Interface& interface, const KnownDispatch& known)
      : module_(module), interface_(interface), known_(known) {}

  std::optional<Interval> operator()(const ir::Inst& inst) const {
    if (inst.op == Op::WaveSystemValue) return of_system_value(inst.literal(1));
    if (inst.op != Op::WaveLoadConstant) return std::nullopt;
    if (const std::optional<InputWord> input = input_word_of(module_, interface_, inst)) {
      const auto found = known_.words.find(*input);
      if (found != known_.words.end()) return Interval::only(found->second);
    }
    return of_table(ir::Access(inst));
  }

 private:
  std::optional<Interval> of_system_value(uint32_t which) const {
    using enum wave::SystemValue;
    if (which > static_cast<uint32_t>(WorkgroupCountZ)) return std::nullopt;
    const std::optional<uint32_t> count = known_.groups[which % known_.groups.size()];
    if (!count || *count == 0) return std::nullopt;
    const bool is_id = which <= static_cast<uint32_t>(WorkgroupZ);
    return is_id ? Interval{.low = 0, .high = *count - 1} : Interval::only(*count);
  }

  std::optional<Interval> of_table(const ir::Access& access) const {
    const wave::Region& region = interface_.regions[access.region];
    const std::optional<uint64_t> offset = module_.scalar_bits(access.offset);
    if (region.space != wave::Space::Table || !offset || access.bytes != kWordBytes) return std::nullopt;
    const uint32_t place = static_cast<uint32_t>(*offset) + access.displacement;
    if (place >= region.size || place % kWordBytes != 0) return std::nullopt;
    return Interval::only(interface_.tables[(region.offset + place) / kWordBytes]);
  }

  const ir::Module& module_;
  const wave::Interface& interface_;
  const KnownDispatch& known_;
};

class Folder {
 public:
  Folder(ir::Module& module, const ir::Code& code, WordRanges& ranges)
      : module_(module),
        code_(code),
        ranges_(ranges),
        builder_(module, ir::Builder::Mode::Simplify, code.size()),
        rewriter_(code, builder_),
        scalars_(builder_) {
    // A loop gets one new counter at most.
    for (const WordRanges::CountedTest& counted : ranges.counted_tests()) {
      Value header = counted.counter;
      while (code[header].op == Op::Phi) header = header.previous();
      if (counted_loops_.try_emplace(header, CountedLoop{.test = counted}).second)
        loops_by_test_[counted.test] = header;
    }
  }

  ir::Code run() {
    while (const Value at = rewriter_.next()) {
      const ir::Inst& inst = code_[at];
      if (inst.op == Op::Loop && counted_loops_.contains(at))
        begin_counted_loop(at);
      else if (inst.op == Op::Repeat && counted_loops_.contains(inst.link))
        repeat_counted_loop(at);
      else if (inst.op == Op::If && loops_by_test_.contains(at))
        test_counter(at);
      else if (const Value simpler = inst.type ? simplified(at) : Value())
        rewriter_.bind(at, simpler);
      else
        rewriter_.copy(at);
    }
    return builder_.finish();
  }

 private:
  struct CountedLoop {
    WordRanges::CountedTest test;
    wave::Scalar distance;  ///< The new phi: how far the old one has come.
  };

  wave::Scalar mapped(Value old) { return {scalars_, rewriter_.map(old)}; }

  Value simplified(Value at) {
    const ir::Inst& inst = code_[at];
    const Interval values = ranges_.of(at);
    if (values.single() && module_.shape(inst.type).bits != 64) return module_.constant(inst.type, *values.single());
    switch (inst.op) {
      case Op::WaveSystemValue:
        return builder_.emit(inst.op, inst.type, {}, {ranges_.upper_bound(at), inst.literal(1)});
      case Op::UDiv:
        if (mapped(inst.operand(1)).constant().value_or(0) == 0) return {};
        return wave::integer(Op::UDiv, 32, mapped(inst.operand(0)), mapped(inst.operand(1))).value();
      case Op::UMin: return operand_that_wins(at, Op::ULessThanEqual);
      case Op::UMax: return operand_that_wins(at, Op::UGreaterThanEqual);
      case Op::SMin: return operand_that_wins(at, Op::SLessThanEqual);
      case Op::SMax: return operand_that_wins(at, Op::SGreaterThanEqual);
      case Op::SAbs:
        return ranges_.of(inst.operand(0), at).as_signed().low >= 0 ? rewriter_.map(inst.operand(0)) : Value();
      default: return analyses::ordering_of(inst.op) ? unscaled_comparison(at) : Value();
    }
  }

  /// Turns `x * a + b < c` into `x < d`. If x is the invocation's index, that shows which lanes pass.
  Value unscaled_comparison(Value at) {
    const ir::Inst& test = code_[at];
    const analyses::Ordering written = *analyses::ordering_of(test.op);
    const analyses::Ordering order = written.is_swapped ? written.negated() : written;
    const auto number = [&](Value value) -> std::optional<int64_t> {
      const std::optional<uint64_t> bits = module_.scalar_bits(value);
      return bits ? std::optional<int64_t>(static_cast<int32_t>(*bits)) : std::nullopt;
    };
    // Both kinds of comparison agree on these, and arithmetic among them does not wrap.
    const auto is_small = [&](int64_t low, int64_t high) { return low >= 0 && high <= INT32_MAX; };
    const std::optional<int64_t> compared = number(test.operand(1));
    if (!compared || *compared < 0) return {};

    int64_t limit = *compared + (order.allows_equal ? 1 : 0);
    Value left = test.operand(0);
    bool was_scaled = false;
    while (left.is_local() && code_[left].operand_count == 2 && limit > 0) {
      const ir::Inst& step = code_[left];
      const std::optional<int64_t> constant = number(step.operand(1));
      const bool scales = step.op == Op::IMul && constant > 0;
      if (!scales && (!constant || (step.op != Op::IAdd && step.op != Op::ISub))) break;
      const int64_t factor = scales ? *constant : 1;
      const int64_t addend = scales ? 0 : step.op == Op::IAdd ? *constant : -*constant;
      const Interval x = ranges_.of(step.operand(0), at).as_unsigned();
      if (!is_small(x.low, x.high) || !is_small(x.low * factor + addend, x.high * factor + addend)) break;
      limit = (std::max<int64_t>(limit - addend, 0) + factor - 1) / factor;
      left = step.operand(0);
      was_scaled |= scales;
    }
    if (!was_scaled || limit > INT32_MAX) return {};
    const wave::Scalar is_below = mapped(left) < static_cast<double>(limit);
    return (written.is_swapped ? ~is_below : is_below).value();
  }

  Value operand_that_wins(Value at, Op wins) {
    const ir::Values operands = code_[at].operands();
    for (const size_t side : {0, 1})
      if (result_of(wins, ranges_.of(operands[side], at), ranges_.of(operands[1 - side], at)).single() == 1U)
        return rewriter_.map(operands[side]);
    return {};
  }

  /// What an edge gives the loop's phis, with `for_counter` in the counter's place.
  std::vector<Value> with_counter(Value edge, Value header, wave::Scalar for_counter) {
    const ir::Values given = rewriter_.map(rewriter_.edge_values(edge));
    std::vector<Value> values(given.begin(), given.end());
    values[counted_loops_.at(header).test.counter.index() - header.next().index()] = for_counter.value();
    return values;
  }

  void begin_counted_loop(Value header) {
    CountedLoop& loop = counted_loops_.at(header);
    const wave::Scalar first = mapped(code_[loop.test.counter].operand(0));
    rewriter_.bind_phis(header, rewriter_.copy_control(header, with_counter(header, header, first.like(0))));
    loop.distance = mapped(loop.test.counter);
    rewriter_.bind(loop.test.counter, (first + loop.distance).value());
  }

  void repeat_counted_loop(Value at) {
    const Value header = code_[at].link;
    const CountedLoop& loop = counted_loops_.at(header);
    builder_.repeat(with_counter(at, header, loop.distance + loop.test.step));
  }

  void test_counter(Value at) {
    const CountedLoop& loop = counted_loops_.at(loops_by_test_.at(at));
    const wave::Scalar stays = loop.distance < static_cast<double>(loop.test.passes) * loop.test.step;
    rewriter_.copy_if(at, (loop.test.leaves_if ? ~stays : stays).value());
  }

  ir::Module& module_;
  const ir::Code& code_;
  WordRanges& ranges_;
  ir::Builder builder_;
  ir::Rewriter rewriter_;
  wave::Scalars scalars_;
  std::map<Value, CountedLoop> counted_loops_;  ///< By header.
  std::map<Value, Value> loops_by_test_;
};

}  // namespace

bool fold_known(ir::Module& module, ir::Code& code, const wave::Interface& interface, const KnownDispatch& known) {
  WordRanges ranges(module, code, analyses::Loops(module, code), KnownValues(module, interface, known));
  const auto teaches_something = [&](Value at) {
    const ir::Inst& inst = code[at];
    return ranges.of(at).single() || (inst.op == Op::WaveSystemValue && ranges.upper_bound(at) != inst.literal(0));
  };
  bool is_worth_it = !ranges.counted_tests().empty();
  for (const Value at : code.positions()) is_worth_it = is_worth_it || teaches_something(at);
  if (is_worth_it) code = Folder(module, code, ranges).run();
  return is_worth_it;
}

}  // namespace tepui::cpu
