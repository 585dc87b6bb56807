// Finds in which iteration of a loop a condition first has a given value, in one of two ways:
//  - A comparison of an integer progression with a constant is solved in closed form, modulo the type's width. So
//    `for (uint8_t i = 250; i != 4; i += 2)` is found to make 5 trips, and with `i += 4` never to end.
//  - Any other condition that depends only on constants, such as one on floats, shifts or products, is simulated for a
//    bounded number of trips.
#include <algorithm>
#include <array>

#include "analyses/loops.hpp"
#include "ir/effects.hpp"
#include "ir/evaluate.hpp"
#include "ir/numbers.hpp"

namespace tepui::analyses {
namespace {

using ir::Inst;
using ir::Op;
using ir::Value;

constexpr TripCount kUnknownTrips;
constexpr TripCount exactly(uint64_t count) { return {.count = count, .is_exact = true}; }
constexpr TripCount kNeverHappens = exactly(TripCount::kUnbounded);

// The closed form.

/// The value is `first + k * step` in iteration k.
struct Progression {
  uint64_t first, step;
};

/// A comparison with a bound, as the values that pass it: any of those below the bound, at it and above it.
struct Comparison {
  bool is_signed = false;
  bool below = false, at = false, above = false;

  Comparison negated() const { return {.is_signed = is_signed, .below = !below, .at = !at, .above = !above}; }
  Comparison with_operands_swapped() const {
    return {.is_signed = is_signed, .below = above, .at = at, .above = below};
  }
};

std::optional<Comparison> as_comparison(Op op) {
  switch (op) {
    case Op::IEqual: return Comparison{.at = true};
    case Op::INotEqual: return Comparison{.below = true, .above = true};
    case Op::ULessThan: return Comparison{.below = true};
    case Op::ULessThanEqual: return Comparison{.below = true, .at = true};
    case Op::UGreaterThan: return Comparison{.above = true};
    case Op::UGreaterThanEqual: return Comparison{.at = true, .above = true};
    case Op::SLessThan: return Comparison{.is_signed = true, .below = true};
    case Op::SLessThanEqual: return Comparison{.is_signed = true, .below = true, .at = true};
    case Op::SGreaterThan: return Comparison{.is_signed = true, .above = true};
    case Op::SGreaterThanEqual: return Comparison{.is_signed = true, .at = true, .above = true};
    default: return std::nullopt;
  }
}

/// `count * step` is `wraps` times the modulus, and a remainder.
struct Multiple {
  uint64_t count, wraps;
};

/// The least multiple of `step` whose remainder is in [low, high], where 0 < low <= high <= largest. The modulus is
/// `largest + 1`, which may not fit in 64 bits.
std::optional<Multiple> first_multiple_within(uint64_t step, uint64_t largest, uint64_t low, uint64_t high) {
  if (step == 0) return std::nullopt;
  const uint64_t steps_to_low = (low - 1) / step + 1;
  if (steps_to_low <= high / step) return Multiple{.count = steps_to_low, .wraps = 0};

  // The multiples of `step` jump over the interval. After w wraps one lands in it if it is in [w * modulus + low,
  // w * modulus + high], that is, if `w * modulus % step` is in [-high, -low] modulo `step`. This is the same question
  // with smaller numbers, which shrink as in Euclid's algorithm.
  const uint64_t left_by_wrap = (largest % step + 1) % step;
  const std::optional<Multiple> w =
      first_multiple_within(left_by_wrap, step - 1, step - high % step, step - low % step);
  if (!w) return std::nullopt;
  // Each wrap takes `largest / step` whole steps, and what they leave adds up to `w->wraps` more.
  return Multiple{.count = w->count * (largest / step) + w->wraps + steps_to_low, .wraps = w->count};
}

/// The first iteration in which `values` pass the test against `bound`, for integers of so many bits.
TripCount solve(Progression values, Comparison test, uint64_t bound, uint32_t bits) {
  // Adding half the modulus turns the signed order into the unsigned one.
  const uint64_t largest = ir::truncate(UINT64_MAX, bits);
  const uint64_t bias = test.is_signed ? largest / 2 + 1 : 0;
  const uint64_t limit = (bound + bias) & largest;

  // The values that pass are `start` and the `others` after it. For "not equal" they wrap round.
  const uint64_t below = test.below ? limit : 0, above = test.above ? largest - limit : 0;
  if (below == 0 && above == 0 && !test.at) return kNeverHappens;
  const uint64_t others = below + above - (test.at ? 0 : 1);
  uint64_t start = test.at ? limit : limit + 1;
  if (test.below && !test.above) start = 0;

  const uint64_t first_past_start = (values.first + bias - start) & largest;
  if (first_past_start <= others) return exactly(0);
  const uint64_t distance = largest - first_past_start + 1;
  const std::optional<Multiple> found =
      first_multiple_within(values.step & largest, largest, distance, distance + others);
  if (!found) return kNeverHappens;
  // The very largest count cannot be told from none.
  if (found->count == TripCount::kUnbounded) return kUnknownTrips;
  return exactly(found->count);
}

// Simulation.

/// Runs just the slice of the code that one condition depends on.
class Simulation {
 public:
  Simulation(const ir::Module& module, const ir::Code& code, const Loop& loop)
      : module_(module), code_(code), phis_(code.phis(loop.header)) {}

  TripCount run(Value condition, bool wanted) {
    if (!add_to_slice(condition)) return kUnknownTrips;
    // This puts the instructions in program order, and the constants after them.
    std::ranges::sort(slice_);
    for (size_t index = 0; index < slice_.size(); ++index) {
      bits_[index] = module_.scalar_bits(slice_[index]).value_or(0);
      if (!slice_[index].is_local()) continue;
      for (const Value operand : inputs_of(slice_[index])) inputs_[index].push_back(index_of(operand));
    }

    const uint8_t result = index_of(condition);
    for (uint32_t trip = 0; trip <= kMostTrips; ++trip) {
      const Bits previous = bits_;
      if (!run_trip(trip, previous)) return kUnknownTrips;
      if ((bits_[result] != 0) == wanted) return exactly(trip);
      const bool is_stuck = trip != 0 && bits_ == previous;
      if (is_stuck) return kNeverHappens;
    }
    return kUnknownTrips;
  }

 private:
  // These bound the time that one condition can take.
  static constexpr uint32_t kMostTrips = 1024;
  static constexpr size_t kLargestSlice = 24;
  static constexpr size_t kMostOperands = 4;
  using Bits = std::array<uint64_t, kLargestSlice>;

  ir::Shape shape_of(Value value) const { return module_.shape(ir::definition(module_, code_, value).type); }
  uint8_t index_of(Value value) const {
    return static_cast<uint8_t>(std::ranges::find(slice_, underlying(module_, code_, value)) - slice_.begin());
  }

  /// Whether every device must give the float that this machine does.
  bool rounds_alike_everywhere(const Inst& inst) const {
    constexpr std::array kCorrectlyRounded{Op::Phi,     Op::FAdd,        Op::FSub,       Op::FMul,
                                           Op::FNegate, Op::ConvertSToF, Op::ConvertUToF};
    return std::ranges::count(kCorrectlyRounded, inst.op) != 0 &&
           ir::float_mode_of(module_, inst) != ir::FloatMode::Opaque;
  }

  /// For a phi whose two operands come from the ends of an If's arms, the condition that chooses between them.
  Value condition_of(Value phi) const {
    if (code_[phi].op != Op::Phi || code_[phi].operand_count != 2) return {};
    Value end = phi;
    while (code_[end].op == Op::Phi) end = end.previous();
    const Value header = code_[end].link;
    if (code_[end].op != Op::End || code_[header].op != Op::If) return {};
    const auto exits_to_end = [&](Value at) { return code_[at].op == Op::Exit && code_[at].link == header; };
    if (!exits_to_end(code_.region_end(header.next()).previous()) || !exits_to_end(end.previous())) return {};
    return code_[header].operand(0);
  }

  /// Such a phi is run as a Select.
  FixedVector<Value, kMostOperands> inputs_of(Value value) const {
    FixedVector<Value, kMostOperands> inputs;
    if (const Value condition = condition_of(value)) inputs.push_back(condition);
    for (const Value operand : code_[value].operands()) inputs.push_back(operand);
    return inputs;
  }

  /// Adds all that the value depends on, across iterations. Returns false unless that is a little scalar arithmetic on
  /// constants and the loop's phis.
  bool add_to_slice(Value value) {
    value = underlying(module_, code_, value);
    if (std::ranges::count(slice_, value) != 0) return true;
    const ir::Shape shape = shape_of(value);
    if (slice_.size() == kLargestSlice || shape.length != 1) return false;
    slice_.push_back(value);
    if (!value.is_local()) return module_.is_constant(value);

    const Inst& inst = code_[value];
    if (!phis_.contains(value) && !is(inst.op, ir::Trait::Elementwise) && !condition_of(value)) return false;
    if (has(inst.flags, ir::Flags::Decorated)) return false;
    if (shape.kind == ir::Kind::Float && !rounds_alike_everywhere(inst)) return false;
    return std::ranges::all_of(inputs_of(value), [&](Value operand) { return add_to_slice(operand); });
  }

  /// Returns false if an instruction has no defined result.
  bool run_trip(uint32_t trip, const Bits& previous) {
    for (size_t index = 0; index < slice_.size() && slice_[index].is_local(); ++index) {
      const Value at = slice_[index];
      const auto& inputs = inputs_[index];
      if (phis_.contains(at)) {
        bits_[index] = trip == 0 ? bits_[inputs[0]] : previous[inputs[1]];
        continue;
      }
      FixedVector<uint64_t, kMostOperands> operands;
      for (const uint8_t input : inputs) operands.push_back(bits_[input]);
      const Op op = code_[at].op == Op::Phi ? Op::Select : code_[at].op;
      const std::optional<uint64_t> result = ir::evaluate(op, shape_of(at), shape_of(slice_[inputs[0]]), operands);
      if (!result) return false;
      bits_[index] = *result;
    }
    return true;
  }

  const ir::Module& module_;
  const ir::Code& code_;
  ir::Range phis_;
  FixedVector<Value, kLargestSlice> slice_;
  /// For each member of the slice: where its operands are in the slice, and its present value.
  std::array<FixedVector<uint8_t, kMostOperands>, kLargestSlice> inputs_;
  Bits bits_{};
};

// Taking a condition apart.

class TripCounter {
 public:
  TripCounter(const ir::Module& module, const ir::Code& code, const Loop& loop)
      : module_(module), code_(code), loop_(loop) {}

  TripCount count(Value condition, bool wanted, uint32_t depth = 0) const {
    condition = plain(condition);
    if (condition.is_local() && depth < kDeepestExpression) {
      const Inst& inst = code_[condition];
      if (inst.op == Op::LogicalNot) return count(inst.operand(0), !wanted, depth + 1);
      const bool either_operand_decides = inst.op == (wanted ? Op::LogicalOr : Op::LogicalAnd);
      if (either_operand_decides) {
        const TripCount left = count(inst.operand(0), wanted, depth + 1);
        const TripCount right = count(inst.operand(1), wanted, depth + 1);
        return {.count = std::min(left.count, right.count), .is_exact = left.is_exact && right.is_exact};
      }
      if (const std::optional<Comparison> comparison = as_comparison(inst.op)) {
        const Comparison test = wanted ? *comparison : comparison->negated();
        const Value left = inst.operand(0), right = inst.operand(1);
        if (const auto trips = count_in_closed_form(left, test, plain(right))) return *trips;
        if (const auto trips = count_in_closed_form(right, test.with_operands_swapped(), plain(left))) return *trips;
      }
    }
    return Simulation(module_, code_, loop_).run(condition, wanted);
  }

 private:
  /// Expressions share operands, so without a bound a walk could take exponential time.
  static constexpr uint32_t kDeepestExpression = 6;

  Value plain(Value value) const { return underlying(module_, code_, value); }
  ir::Shape shape_of(Value value) const { return module_.shape(ir::definition(module_, code_, value).type); }

  std::optional<TripCount> count_in_closed_form(Value counter, Comparison test, Value bound) const {
    const std::optional<Progression> values = as_progression(counter, 0);
    if (!values) return std::nullopt;
    const uint32_t bits = shape_of(bound).bits;
    if (const std::optional<uint64_t> constant = module_.scalar_bits(bound))
      return solve(*values, test, *constant, bits);

    // `i >= min(n, 8)` holds at the latest when `i >= 8` does.
    const bool waits_to_rise = test.above && !test.below;
    if (!waits_to_rise) return std::nullopt;
    const std::optional<uint64_t> largest = largest_value(bound, test.is_signed);
    if (!largest) return std::nullopt;
    return TripCount{.count = solve(*values, test, *largest, bits).count, .is_exact = false};
  }

  /// The constant that a minimum, a clamp or a mask keeps the value from exceeding.
  std::optional<uint64_t> largest_value(Value value, bool is_signed) const {
    const Inst& inst = ir::definition(module_, code_, value);
    const bool is_capped =
        is_signed ? inst.op == Op::SMin || inst.op == Op::SClamp : inst.op == Op::UMin || inst.op == Op::UClamp;
    const bool is_masked = inst.op == Op::BitwiseAnd;
    if (!is_capped && !is_masked) return std::nullopt;
    const std::optional<uint64_t> constant = module_.scalar_bits(inst.operands().back());
    if (!constant) return std::nullopt;
    // A mask that keeps the sign bit is negative, and the result may not be.
    if (is_masked && is_signed && ir::sign_extend(*constant, shape_of(value).bits) < 0) return std::nullopt;
    return constant;
  }

  std::optional<Progression> as_progression(Value value, uint32_t depth) const {
    value = plain(value);
    if (const std::optional<uint64_t> constant = module_.scalar_bits(value))
      return Progression{.first = *constant, .step = 0};
    if (!value.is_local() || depth == kDeepestExpression) return std::nullopt;
    const auto induction = std::ranges::find(loop_.inductions, value, &Induction::phi);
    if (induction != loop_.inductions.end()) return progression_of(*induction);

    const Inst& inst = code_[value];
    if (inst.op != Op::IAdd && inst.op != Op::ISub && inst.op != Op::IMul) return std::nullopt;
    const std::optional<Progression> a = as_progression(inst.operand(0), depth + 1);
    if (!a) return std::nullopt;
    const std::optional<Progression> b = as_progression(inst.operand(1), depth + 1);
    if (!b) return std::nullopt;
    if (inst.op == Op::IAdd) return Progression{.first = a->first + b->first, .step = a->step + b->step};
    if (inst.op == Op::ISub) return Progression{.first = a->first - b->first, .step = a->step - b->step};
    const bool is_quadratic = a->step != 0 && b->step != 0;
    if (is_quadratic) return std::nullopt;
    return Progression{.first = a->first * b->first, .step = a->first * b->step + a->step * b->first};
  }

  std::optional<Progression> progression_of(const Induction& induction) const {
    const std::optional<uint64_t> first = module_.scalar_bits(plain(induction.initial));
    const std::optional<uint64_t> step = module_.scalar_bits(plain(induction.step));
    if (!first || !step || shape_of(induction.phi).kind != ir::Kind::Int) return std::nullopt;
    return Progression{.first = *first, .step = induction.subtracts ? 0 - *step : *step};
  }

  const ir::Module& module_;
  const ir::Code& code_;
  const Loop& loop_;
};

}  // namespace

TripCount trip_count(const ir::Module& module, const ir::Code& code, const Loop& loop, Value condition, bool wanted) {
  return TripCounter(module, code, loop).count(condition, wanted);
}

}  // namespace tepui::analyses
