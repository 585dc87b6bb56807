// The algebraic rules. Those with one root stand together, and the first that matches wins. A commutative operation
// matches in both orders, and has a constant on the right. The tests check every rule against evaluate().
#include "ir/rules.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "ir/numbers.hpp"

namespace tepui::ir {
namespace {

using enum Op;
using Bits = std::optional<uint64_t>;
constexpr Rule::Floats kExact = Rule::Exact, kFast = Rule::Fast;

constexpr Pattern leaf(PatternNode::Role role, int number) { return {{{{role, static_cast<int8_t>(number)}}}, 1}; }

template <class... Patterns>
constexpr Pattern op(Op opcode, const Patterns&... operands) {
  Pattern pattern{{{{PatternNode::Operation, sizeof...(operands), opcode}}}, 1};
  const std::array<Pattern, sizeof...(operands)> all = {operands...};
  const auto variable = [&](size_t index) {
    return all[index].nodes[0].role == PatternNode::Any ? all[index].nodes[0].number : -1;
  };
  if (all.size() > 1 && variable(0) >= 0 && variable(0) == variable(1)) pattern.under_root = kTwinsBit;
  for (const Pattern& operand : all) {
    if (operand.nodes[0].role == PatternNode::Number) pattern.under_root |= number_bit(operand.nodes[0].number);
    if (operand.nodes[0].role != PatternNode::Any) pattern.under_root |= opcode_bit(operand.nodes[0].op);
    for (size_t index = 0; index < operand.size; ++index) pattern.nodes[pattern.size++] = operand.nodes[index];
  }
  return pattern;
}

// NOLINTBEGIN(readability-identifier-naming)
constexpr Pattern x = leaf(PatternNode::Any, 0), y = leaf(PatternNode::Any, 1), z = leaf(PatternNode::Any, 2);
constexpr Pattern a = leaf(PatternNode::Constant, 3), b = leaf(PatternNode::Constant, 4);
constexpr Pattern zero = leaf(PatternNode::Number, 0), one = leaf(PatternNode::Number, 1),
                  two = leaf(PatternNode::Number, 2);
constexpr Pattern minus_one = leaf(PatternNode::Number, -1), no = zero, yes = one, k = leaf(PatternNode::Computed, 0);
// NOLINTEND(readability-identifier-naming)

uint64_t bits_a(const Match& match) { return match.bits[3]; }
uint64_t bits_b(const Match& match) { return match.bits[4]; }
Bits when(bool condition, uint64_t value = 0) { return condition ? Bits(value) : std::nullopt; }

Bits mask_below_a(const Match& m) { return when(std::has_single_bit(bits_a(m)), bits_a(m) - 1); }
Bits mask_below_positive_a(const Match& m) {
  return sign_extend(bits_a(m), m.shape.bits) > 0 ? mask_below_a(m) : std::nullopt;
}
bool is_shift(const Match& m, uint64_t amount) { return amount < (m.is_relaxed ? 16 : m.shape.bits); }
Bits log2_of_a(const Match& m) {
  const int log2 = std::countr_zero(bits_a(m));
  return when(std::has_single_bit(bits_a(m)) && is_shift(m, log2), log2);
}
Bits total_shift(const Match& m) {
  return when(is_shift(m, bits_a(m)) && is_shift(m, bits_b(m)) && is_shift(m, bits_a(m) + bits_b(m)),
              bits_a(m) + bits_b(m));
}
uint64_t left_by_shift(const Match& m) { return truncate(UINT64_MAX, m.shape.bits) >> (bits_a(m) & 63); }
Bits low_bits_kept(const Match& m) { return when(is_shift(m, bits_a(m)), left_by_shift(m)); }
Bits high_bits_kept(const Match& m) { return when(is_shift(m, bits_a(m)), UINT64_MAX << (bits_a(m) & 63)); }
Bits high_bits_if_b_shifts_back(const Match& m) {
  return bits_b(m) == uint64_t{1} << (bits_a(m) & 63) ? high_bits_kept(m) : std::nullopt;
}
Bits disjoint_union(const Match& m) { return when((bits_a(m) & bits_b(m)) == 0, bits_a(m) | bits_b(m)); }
Bits b_keeps_all_after_shift(const Match& m) {
  return when(is_shift(m, bits_a(m)) && (left_by_shift(m) & ~bits_b(m)) == 0);
}
Bits b_shifted_by_a(const Match& m) { return when(is_shift(m, bits_a(m)), bits_b(m) << (bits_a(m) & 63)); }
Bits a_shifted_by_b(const Match& m) { return when(is_shift(m, bits_b(m)), bits_a(m) << (bits_b(m) & 63)); }
Bits a_shifted_out_by_b(const Match& m) { return when(is_shift(m, bits_b(m)) && bits_a(m) >> bits_b(m) == 0); }
Bits a_below_b(const Match& m) { return when(bits_a(m) < bits_b(m)); }
Bits a_not_b(const Match& m) { return when(bits_a(m) != bits_b(m)); }

Bits is_logical(const Match& m) { return when(m.result.kind == Kind::Bool); }

Bits normal_float(const Match& m, double value) {
  const uint64_t bits = from_double(value, m.shape.bits);
  const double narrowed = std::abs(to_double(bits, m.shape.bits));
  if (m.is_relaxed && m.shape.bits == 32)
    return when(narrowed >= 0x1p-14 && narrowed <= 0x1p14, bits);  // the range that Vulkan promises
  return when(m.shape.bits > 16 && narrowed >= 0x1p-126 && narrowed <= 0x1p126, bits);
}
Bits product_of_a_and_b(const Match& m) {
  return normal_float(m, to_double(bits_a(m), m.shape.bits) * to_double(bits_b(m), m.shape.bits));
}
Bits exact_reciprocal_of_a(const Match& m) {
  const double divisor = to_double(bits_a(m), m.shape.bits);
  int exponent = 0;
  return std::abs(std::frexp(divisor, &exponent)) == 0.5 ? normal_float(m, 1 / divisor) : std::nullopt;
}

constexpr Rule negation(Op test, Op opposite) { return {op(LogicalNot, op(test, x, y)), op(opposite, x, y)}; }

constexpr Rule kRules[] = {
    {op(IAdd, x, zero), x},
    {op(IAdd, op(IAdd, x, a), b), op(IAdd, x, op(IAdd, a, b))},
    {op(IAdd, op(ISub, x, a), b), op(IAdd, x, op(ISub, b, a))},
    {op(IAdd, op(ISub, a, x), b), op(ISub, op(IAdd, a, b), x)},
    {op(IAdd, op(ISub, x, y), y), x},
    {op(IAdd, x, op(SNegate, y)), op(ISub, x, y)},
    {op(IAdd, op(BitwiseAnd, x, a), op(BitwiseAnd, x, b)), op(BitwiseAnd, x, k), kExact, disjoint_union},
    {op(ISub, x, zero), x},
    {op(ISub, x, x), zero},
    {op(ISub, zero, x), op(SNegate, x)},
    {op(ISub, op(IAdd, x, y), y), x},
    {op(ISub, x, op(IAdd, x, y)), op(SNegate, y)},
    {op(ISub, x, op(ISub, x, y)), y},
    {op(ISub, x, op(SNegate, y)), op(IAdd, x, y)},
    {op(ISub, op(IAdd, x, a), b), op(IAdd, x, op(ISub, a, b))},
    {op(ISub, op(ISub, x, a), b), op(ISub, x, op(IAdd, a, b))},
    {op(ISub, op(ISub, a, x), b), op(ISub, op(ISub, a, b), x)},
    {op(ISub, a, op(IAdd, x, b)), op(ISub, op(ISub, a, b), x)},
    {op(IMul, x, zero), zero},
    {op(IMul, x, one), x},
    {op(IMul, x, minus_one), op(SNegate, x)},
    {op(IMul, op(IMul, x, a), b), op(IMul, x, op(IMul, a, b))},
    {op(IMul, op(SNegate, x), a), op(IMul, x, op(SNegate, a))},
    {op(IMul, op(ShiftRightLogical, x, a), b), op(BitwiseAnd, x, k), kExact, high_bits_if_b_shifts_back},
    {op(IMul, op(ShiftLeftLogical, x, a), b), op(IMul, x, k), kExact, b_shifted_by_a},
    {op(SNegate, op(SNegate, x)), x},
    {op(SNegate, op(ISub, x, y)), op(ISub, y, x)},
    {op(UDiv, x, a), op(ShiftRightLogical, x, k), kExact, log2_of_a},
    {op(UMod, x, a), op(BitwiseAnd, x, k), kExact, mask_below_a},
    {op(UMod, op(UMod, x, a), a), op(UMod, x, a)},
    {op(SDiv, x, one), x},
    {op(SRem, x, one), zero},
    {op(SMod, x, a), op(BitwiseAnd, x, k), kExact, mask_below_positive_a},

    {op(BitwiseAnd, x, zero), zero},
    {op(BitwiseAnd, x, minus_one), x},
    {op(BitwiseAnd, x, x), x},
    {op(BitwiseAnd, op(BitwiseAnd, x, a), b), op(BitwiseAnd, x, op(BitwiseAnd, a, b))},
    {op(BitwiseAnd, op(ShiftRightLogical, x, a), b), op(ShiftRightLogical, x, a), kExact, b_keeps_all_after_shift},
    {op(BitwiseAnd, op(BitwiseOr, x, y), x), x},
    {op(BitwiseOr, x, zero), x},
    {op(BitwiseOr, x, minus_one), minus_one},
    {op(BitwiseOr, x, x), x},
    {op(BitwiseOr, op(BitwiseOr, x, a), b), op(BitwiseOr, x, op(BitwiseOr, a, b))},
    {op(BitwiseOr, op(BitwiseAnd, x, y), x), x},
    {op(BitwiseXor, x, zero), x},
    {op(BitwiseXor, x, x), zero},
    {op(BitwiseXor, op(BitwiseXor, x, a), b), op(BitwiseXor, x, op(BitwiseXor, a, b))},
    {op(BitwiseXor, op(BitwiseXor, x, y), y), x},
    {op(Not, op(Not, x)), x},
    {op(ShiftLeftLogical, x, zero), x},
    {op(ShiftLeftLogical, zero, x), zero},
    {op(ShiftLeftLogical, op(ShiftLeftLogical, x, a), b), op(ShiftLeftLogical, x, k), kExact, total_shift},
    {op(ShiftLeftLogical, op(ShiftRightLogical, x, a), a), op(BitwiseAnd, x, k), kExact, high_bits_kept},
    {op(ShiftLeftLogical, op(IMul, x, a), b), op(IMul, x, k), kExact, a_shifted_by_b},
    {op(ShiftRightLogical, x, zero), x},
    {op(ShiftRightLogical, zero, x), zero},
    {op(ShiftRightLogical, op(ShiftRightLogical, x, a), b), op(ShiftRightLogical, x, k), kExact, total_shift},
    {op(ShiftRightLogical, op(ShiftLeftLogical, x, a), a), op(BitwiseAnd, x, k), kExact, low_bits_kept},
    {op(ShiftRightLogical, op(BitwiseAnd, x, a), b), zero, kExact, a_shifted_out_by_b},
    {op(ShiftRightArithmetic, x, zero), x},
    {op(ShiftRightArithmetic, op(ShiftRightArithmetic, x, a), b), op(ShiftRightArithmetic, x, k), kExact, total_shift},
    {op(UMin, x, x), x},
    {op(UMax, x, x), x},
    {op(UMax, x, zero), x},
    {op(SMin, x, x), x},
    {op(SMax, x, x), x},
    {op(SAbs, op(SAbs, x)), op(SAbs, x)},

    {op(IEqual, x, x), yes},
    {op(IEqual, op(IAdd, x, a), b), op(IEqual, x, op(ISub, b, a))},
    {op(IEqual, op(Select, x, a, b), a), x, kExact, a_not_b},
    {op(IEqual, op(Select, x, a, b), b), op(LogicalNot, x), kExact, a_not_b},
    {op(INotEqual, x, x), no},
    {op(INotEqual, op(IAdd, x, a), b), op(INotEqual, x, op(ISub, b, a))},
    {op(INotEqual, op(Select, x, a, b), b), x, kExact, a_not_b},
    {op(INotEqual, op(Select, x, a, b), a), op(LogicalNot, x), kExact, a_not_b},
    {op(ULessThan, x, x), no},
    {op(ULessThan, x, zero), no},
    {op(ULessThan, op(BitwiseAnd, x, a), b), yes, kExact, a_below_b},
    {op(UGreaterThan, x, x), no},
    {op(UGreaterThan, zero, x), no},
    {op(ULessThanEqual, x, x), yes},
    {op(ULessThanEqual, zero, x), yes},
    {op(UGreaterThanEqual, x, x), yes},
    {op(UGreaterThanEqual, x, zero), yes},
    {op(SLessThan, x, x), no},
    {op(SGreaterThan, x, x), no},
    {op(SLessThanEqual, x, x), yes},
    {op(SGreaterThanEqual, x, x), yes},

    {op(LogicalAnd, x, yes), x},
    {op(LogicalAnd, x, no), no},
    {op(LogicalAnd, x, x), x},
    {op(LogicalAnd, x, op(LogicalNot, x)), no},
    {op(LogicalOr, x, yes), yes},
    {op(LogicalOr, x, no), x},
    {op(LogicalOr, x, x), x},
    {op(LogicalOr, x, op(LogicalNot, x)), yes},
    {op(LogicalEqual, x, yes), x},
    {op(LogicalEqual, x, no), op(LogicalNot, x)},
    {op(LogicalNotEqual, x, no), x},
    {op(LogicalNotEqual, x, yes), op(LogicalNot, x)},
    {op(LogicalNot, op(LogicalNot, x)), x},
    negation(IEqual, INotEqual),
    negation(INotEqual, IEqual),
    negation(ULessThan, UGreaterThanEqual),
    negation(UGreaterThanEqual, ULessThan),
    negation(UGreaterThan, ULessThanEqual),
    negation(ULessThanEqual, UGreaterThan),
    negation(SLessThan, SGreaterThanEqual),
    negation(SGreaterThanEqual, SLessThan),
    negation(SGreaterThan, SLessThanEqual),
    negation(SLessThanEqual, SGreaterThan),
    negation(FOrdEqual, FUnordNotEqual),
    negation(FUnordNotEqual, FOrdEqual),
    {op(Select, op(LogicalNot, x), y, z), op(Select, x, z, y)},
    {op(Select, x, op(Select, x, y, z), z), op(Select, x, y, z)},
    {op(Select, x, y, op(Select, x, y, z)), op(Select, x, y, z)},
    {op(Select, x, y, x), op(LogicalAnd, x, y)},
    {op(Select, x, x, y), op(LogicalOr, x, y)},
    {op(Select, x, y, no), op(LogicalAnd, x, y), kExact, is_logical},
    {op(Select, x, yes, y), op(LogicalOr, x, y), kExact, is_logical},

    {op(FAdd, x, zero), x, kFast},
    {op(FAdd, x, op(FNegate, y)), op(FSub, x, y)},
    {op(FSub, x, zero), x, kFast},
    {op(FSub, zero, x), op(FNegate, x), kFast},
    {op(FSub, x, x), zero, kFast},
    {op(FSub, x, op(FNegate, y)), op(FAdd, x, y)},
    {op(FMul, x, one), x},
    {op(FMul, x, minus_one), op(FNegate, x)},
    {op(FMul, x, zero), zero, kFast},
    {op(FMul, op(FNegate, x), op(FNegate, y)), op(FMul, x, y)},
    {op(FMul, op(FNegate, x), a), op(FMul, x, op(FNegate, a))},
    {op(FMul, op(FMul, x, a), b), op(FMul, x, k), kFast, product_of_a_and_b},
    {op(VectorTimesScalar, x, one), x},
    {op(VectorTimesScalar, x, zero), zero, kFast},
    {op(VectorTimesScalar, zero, x), zero, kFast},
    {op(FDiv, x, a), op(FMul, x, k), kExact, exact_reciprocal_of_a},
    {op(FDiv, op(FNegate, x), a), op(FDiv, x, op(FNegate, a))},
    {op(FDiv, one, op(Sqrt, x)), op(InverseSqrt, x), kFast},
    {op(FNegate, op(FNegate, x)), x},
    {op(FNegate, op(FSub, x, y)), op(FSub, y, x), kFast},
    {op(FNegate, op(FMul, x, a)), op(FMul, x, op(FNegate, a))},
    {op(FAbs, op(FAbs, x)), op(FAbs, x)},
    {op(FAbs, op(FNegate, x)), op(FAbs, x)},
    {op(FMin, x, x), x},
    {op(FMax, x, x), x},
    {op(FClamp, op(FClamp, x, a, b), a, b), op(FClamp, x, a, b)},
    {op(NMin, x, x), x},
    {op(NMax, x, x), x},
    {op(NClamp, op(NClamp, x, a, b), a, b), op(NClamp, x, a, b)},
    {op(Floor, op(Floor, x)), op(Floor, x)},
    {op(FMix, x, y, zero), x, kFast},
    {op(FMix, x, y, one), y, kFast},
    {op(FMix, x, x, y), x, kFast},
    {op(Fma, x, zero, y), y, kFast},
    {op(Fma, zero, x, y), y, kFast},
    {op(Fma, x, y, zero), op(FMul, x, y), kFast},
    {op(Fma, x, one, y), op(FAdd, x, y)},
    {op(Fma, one, x, y), op(FAdd, x, y)},
    {op(Fma, x, minus_one, y), op(FSub, y, x)},
    {op(Fma, minus_one, x, y), op(FSub, y, x)},
    {op(Pow, x, one), x, kFast},
    {op(Pow, x, two), op(FMul, x, x), kFast},
};

struct Span {
  uint8_t first = 0, count = 0;
  uint64_t telling_bits = 0;
};

/// Of the bits that a rule needs, one that few summaries have. Many have a constant.
constexpr uint64_t telling_bit(uint64_t needed) {
  const uint64_t rare = needed & ~opcode_bit(Nop);
  return rare != 0 ? std::bit_floor(rare) : needed != 0 ? needed : kAlwaysBit;
}

constexpr auto kByRoot = [] {
  std::array<Span, static_cast<size_t>(Count)> spans{};
  for (size_t index = 0; index < std::size(kRules); ++index) {
    Span& span = spans[static_cast<size_t>(kRules[index].from.nodes[0].op)];
    if (span.count == 0) span.first = static_cast<uint8_t>(index);
    TEPUI_ASSERT(span.first + span.count++ == static_cast<int>(index));
    span.telling_bits |= telling_bit(kRules[index].from.under_root);
  }
  return spans;
}();

}  // namespace

std::span<const Rule> all_rules() { return kRules; }

std::span<const Rule> rules_for(Op root) {
  const Span span = kByRoot[static_cast<size_t>(root)];
  return all_rules().subspan(span.first, span.count);
}

uint64_t telling_bits(Op root) { return kByRoot[static_cast<size_t>(root)].telling_bits; }

}  // namespace tepui::ir
