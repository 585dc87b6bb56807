// A comparison of an integer progression with a constant is solved in closed form, modulo the type's width. Any other
// condition that only depends on constants (floats, shifts, products) is run with evaluate(), up to a limit.
#include <algorithm>

#include "analyses/loops.hpp"
#include "ir/effects.hpp"
#include "ir/evaluate.hpp"
#include "ir/numbers.hpp"

namespace tepui::analyses {
namespace {

using ir::Inst;
using ir::Op;
using ir::Value;
__extension__ using Wide = unsigned __int128;

constexpr uint32_t kMaxSimulatedTrips = 1024;
constexpr size_t kMaxSliceSize = 24;
constexpr uint32_t kMaxExpressionDepth = 6;

/// The least k for which `k * step % modulus` is in [low, high], where 0 < low <= high < modulus. Where the multiples
/// of `step` jump over the interval, the same question is asked of the number of wraps, as in Euclid's algorithm.
std::optional<Wide> first_multiple_within(Wide step, Wide modulus, Wide low, Wide high) {
  if (step == 0) return std::nullopt;
  if (const Wide count = (low + step - 1) / step; count * step <= high) return count;
  const std::optional<Wide> wraps = first_multiple_within(modulus % step, step, step - high % step, step - low % step);
  if (!wraps) return std::nullopt;
  return (*wraps * modulus + low + step - 1) / step;
}

struct Comparison {
  Op op;
  bool is_signed, below, at, above;  // where the first operand may be, beside the second
};
constexpr Comparison kComparisons[] = {
    {Op::IEqual, false, false, true, false},           {Op::INotEqual, false, true, false, true},
    {Op::ULessThan, false, true, false, false},        {Op::SLessThan, true, true, false, false},
    {Op::ULessThanEqual, false, true, true, false},    {Op::SLessThanEqual, true, true, true, false},
    {Op::UGreaterThan, false, false, false, true},     {Op::SGreaterThan, true, false, false, true},
    {Op::UGreaterThanEqual, false, false, true, true}, {Op::SGreaterThanEqual, true, false, true, true},
};

/// `first + k * step` in iteration k.
struct Progression {
  uint64_t first, step;
};

TripCount solve(Progression values, Comparison test, uint64_t bound, uint32_t bits) {
  const Wide modulus = Wide{1} << bits;
  const Wide bias = test.is_signed ? modulus / 2 : 0;
  const Wide limit = (bound + bias) % modulus;
  // The values that pass are one interval, which may wrap around.
  const Wide length = (test.below ? limit : 0) + (test.at ? 1 : 0) + (test.above ? modulus - limit - 1 : 0);
  const Wide start = test.below && !test.above ? 0 : test.at ? limit : limit + 1;
  const Wide offset = (values.first + bias + modulus - start) % modulus;
  if (offset < length) return {0, true};
  const std::optional<Wide> count =
      length == 0
          ? std::nullopt
          : first_multiple_within(values.step % modulus, modulus, modulus - offset, modulus - offset + length - 1);
  if (count == TripCount::kUnbounded) return {};
  return {static_cast<uint64_t>(count.value_or(TripCount::kUnbounded)), true};
}

class Counter {
 public:
  Counter(const ir::Module& module, const ir::Code& code, const Loop& loop)
      : module_(module), code_(code), loop_(loop), phis_(code.phis(loop.header)) {}

  TripCount count(Value condition, bool wanted, uint32_t depth = 0) const {
    condition = plain(condition);
    if (!condition.is_local() || depth == kMaxExpressionDepth) return simulate(condition, wanted);
    const Inst& inst = code_[condition];
    if (inst.op == Op::LogicalNot) return count(inst.operand(0), !wanted, depth + 1);
    if (inst.op == (wanted ? Op::LogicalOr : Op::LogicalAnd)) {
      const TripCount left = count(inst.operand(0), wanted, depth + 1);
      const TripCount right = count(inst.operand(1), wanted, depth + 1);
      return {std::min(left.count, right.count), left.is_exact && right.is_exact};
    }
    const auto* found = std::ranges::find(kComparisons, inst.op, &Comparison::op);
    if (found == std::end(kComparisons)) return simulate(condition, wanted);
    Comparison test = *found;
    if (!wanted) test = {test.op, test.is_signed, !test.below, !test.at, !test.above};
    for (const size_t side : {0, 1}) {
      if (const std::optional<Progression> values = progression(inst.operand(side), 0)) {
        const Value bound = plain(inst.operand(1 - side));
        const uint32_t bits = shape_of(bound).bits;
        if (const std::optional<uint64_t> constant = module_.scalar_bits(bound))
          return solve(*values, test, *constant, bits);
        const std::optional<uint64_t> most =
            test.above && !test.below ? upper_bound(bound, test.is_signed) : std::nullopt;
        if (most) return {solve(*values, test, *most, bits).count, false};
      }
      std::swap(test.below, test.above);
    }
    return simulate(condition, wanted);
  }

 private:
  Value plain(Value value) const { return underlying(module_, code_, value); }
  ir::Shape shape_of(Value value) const { return module_.shape(ir::definition(module_, code_, value).type); }

  std::optional<uint64_t> upper_bound(Value value, bool is_signed) const {
    const Inst& inst = ir::definition(module_, code_, value);
    const bool is_least =
        inst.op == (is_signed ? Op::SMin : Op::UMin) || inst.op == (is_signed ? Op::SClamp : Op::UClamp);
    if (!is_least && inst.op != Op::BitwiseAnd) return std::nullopt;
    const std::optional<uint64_t> bound = module_.scalar_bits(inst.operands().back());
    return is_least || !is_signed || (bound && ir::sign_extend(*bound, shape_of(value).bits) >= 0) ? bound
                                                                                                   : std::nullopt;
  }

  std::optional<Progression> progression(Value value, uint32_t depth) const {
    value = plain(value);
    if (const std::optional<uint64_t> constant = module_.scalar_bits(value)) return Progression{*constant, 0};
    if (!value.is_local() || depth == kMaxExpressionDepth) return std::nullopt;
    if (const auto basic = std::ranges::find(loop_.inductions, value, &Induction::phi);
        basic != loop_.inductions.end()) {
      const std::optional<uint64_t> first = module_.scalar_bits(plain(basic->initial));
      const std::optional<uint64_t> step = module_.scalar_bits(plain(basic->step));
      if (!first || !step || shape_of(value).kind != ir::Kind::Int) return std::nullopt;
      return Progression{*first, basic->subtracts ? 0 - *step : *step};
    }
    const Inst& inst = code_[value];
    if (inst.op != Op::IAdd && inst.op != Op::ISub && inst.op != Op::IMul) return std::nullopt;
    const std::optional<Progression> a = progression(inst.operand(0), depth + 1);
    const std::optional<Progression> b = a ? progression(inst.operand(1), depth + 1) : std::nullopt;
    if (!b || (inst.op == Op::IMul && a->step != 0 && b->step != 0)) return std::nullopt;
    if (inst.op == Op::IMul) return Progression{a->first * b->first, a->first * b->step + a->step * b->first};
    return inst.op == Op::IAdd ? Progression{a->first + b->first, a->step + b->step}
                               : Progression{a->first - b->first, a->step - b->step};
  }

  using Slice = FixedVector<Value, kMaxSliceSize>;

  /// Collects all that `value` depends on, across iterations. False if that is not only constants and arithmetic.
  bool collect(Value value, Slice& slice) const {
    value = plain(value);
    if (std::ranges::count(slice, value) != 0) return true;
    const ir::Shape shape = shape_of(value);
    if (slice.size() == kMaxSliceSize || shape.length != 1) return false;
    slice.push_back(value);
    if (!value.is_local()) return module_.is_constant(value);
    const Inst& inst = code_[value];
    // Floats are run only where every device must round as this one does.
    const bool rounds_alike = inst.op == Op::Phi || inst.op == Op::FAdd || inst.op == Op::FSub || inst.op == Op::FMul ||
                              inst.op == Op::ConvertSToF || inst.op == Op::ConvertUToF || inst.op == Op::FNegate;
    if (shape.kind == ir::Kind::Float && (!rounds_alike || ir::float_mode_of(module_, inst) == ir::FloatMode::Opaque))
      return false;
    return !has(inst.flags, ir::Flags::Decorated) && (phis_.contains(value) || is(inst.op, ir::Trait::Elementwise)) &&
           std::ranges::all_of(inst.operands(), [&](Value operand) { return collect(operand, slice); });
  }

  TripCount simulate(Value condition, bool wanted) const {
    Slice slice;
    if (!collect(condition, slice)) return {};
    std::ranges::sort(slice);
    std::array<FixedVector<uint8_t, 4>, kMaxSliceSize> inputs;
    const auto index_of = [&](Value value) {
      return static_cast<uint8_t>(std::ranges::find(slice, plain(value)) - slice.begin());
    };
    std::array<uint64_t, kMaxSliceSize> bits{};
    for (size_t index = 0; index < slice.size(); ++index) {
      bits[index] = module_.scalar_bits(slice[index]).value_or(0);
      if (slice[index].is_local())
        for (const Value operand : code_[slice[index]].operands()) inputs[index].push_back(index_of(operand));
    }
    for (uint32_t trip = 0; trip <= kMaxSimulatedTrips; ++trip) {
      const std::array before = bits;
      for (size_t index = 0; index < slice.size() && slice[index].is_local(); ++index) {
        FixedVector<uint64_t, 4> operands;
        for (const uint8_t input : inputs[index]) operands.push_back(bits[input]);
        const std::optional<uint64_t> result = phis_.contains(slice[index])
                                                   ? (trip == 0 ? operands[0] : before[inputs[index][1]])
                                                   : ir::evaluate(code_[slice[index]].op, shape_of(slice[index]),
                                                                  shape_of(slice[inputs[index][0]]), operands);
        if (!result) return {};
        bits[index] = *result;
      }
      if ((bits[index_of(condition)] != 0) == wanted) return {trip, true};
      if (trip != 0 && bits == before) return {TripCount::kUnbounded, true};
    }
    return {};
  }

  const ir::Module& module_;
  const ir::Code& code_;
  const Loop& loop_;
  ir::Range phis_;
};

}  // namespace

TripCount trip_count(const ir::Module& module, const ir::Code& code, const Loop& loop, Value condition, bool wanted) {
  return Counter(module, code, loop).count(condition, wanted);
}

}  // namespace tepui::analyses
