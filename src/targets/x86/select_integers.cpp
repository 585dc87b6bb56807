// Selects integer and Boolean operations: on lane 0 alone where that gives the rest, else on vectors.
#include <algorithm>
#include <bit>

#include "targets/x86/selector.hpp"

namespace tepui::x86 {
namespace {

using enum Mnemonic;
using ir::Op;

struct Binary {
  Op op;
  Mnemonic scalar, vector;
};
constexpr Binary kBinaries[] = {{Op::IAdd, add, vpaddd},
                                {Op::IMul, imul, vpmulld},
                                {Op::BitwiseAnd, and_, vpand},
                                {Op::ShiftRightLogical, shrx, vpsrlvd},
                                {Op::ShiftLeftLogical, shlx, vpsllvd},
                                {Op::ShiftRightArithmetic, sarx, vpsravd},
                                {Op::ISub, sub, vpsubd},
                                {Op::BitwiseOr, or_, vpor},
                                {Op::BitwiseXor, xor_, vpxor},
                                {Op::LogicalAnd, and_, vpand},
                                {Op::LogicalOr, or_, vpor},
                                {Op::LogicalNotEqual, xor_, vpxor}};

struct Extremum {
  Op op;
  Condition keeps_first;
  Mnemonic vector;
};
constexpr Extremum kExtrema[] = {{Op::UMin, Condition::Below, vpminud},
                                 {Op::UMax, Condition::Above, vpmaxud},
                                 {Op::SMin, Condition::Less, vpminsd},
                                 {Op::SMax, Condition::Greater, vpmaxsd}};

/// Vectors can be tested for `==` and signed `>` only. The other tests swap the operands, or negate the result.
struct Test {
  Op op;
  Condition condition;
  enum : uint8_t { Equal, Signed, Unsigned } kind;
  bool swaps, negates;
};
constexpr Test kTests[] = {{Op::IEqual, Condition::Equal, Test::Equal, false, false},
                           {Op::INotEqual, Condition::NotEqual, Test::Equal, false, true},
                           {Op::LogicalEqual, Condition::Equal, Test::Equal, false, false},
                           {Op::ULessThan, Condition::Below, Test::Unsigned, true, false},
                           {Op::UGreaterThanEqual, Condition::AboveOrEqual, Test::Unsigned, true, true},
                           {Op::UGreaterThan, Condition::Above, Test::Unsigned, false, false},
                           {Op::ULessThanEqual, Condition::BelowOrEqual, Test::Unsigned, false, true},
                           {Op::SLessThan, Condition::Less, Test::Signed, true, false},
                           {Op::SGreaterThanEqual, Condition::GreaterOrEqual, Test::Signed, true, true},
                           {Op::SGreaterThan, Condition::Greater, Test::Signed, false, false},
                           {Op::SLessThanEqual, Condition::LessOrEqual, Test::Signed, false, true}};

template <class Entry, size_t N>
const Entry* find(const Entry (&table)[N], Op op) {
  const Entry* found = std::ranges::find(table, op, &Entry::op);
  return found == std::end(table) ? nullptr : found;
}

}  // namespace

/// None if there is no scalar code for it.
machine::Value Selector::scalar_integer(const Inst& inst) {
  if (!std::ranges::all_of(inst.operands(), [&](Value operand) { return has_scalar(operand); })) return {};
  const auto operand = [&](size_t index) { return scalar(inst.operand(index)); };
  const auto macro = [&](Operation operation) {
    return append(opcode(operation), kScalar, {{operand(0), Constraint::Anywhere}, {operand(1), Constraint::Anywhere}});
  };
  if (const Binary* binary = find(kBinaries, inst.op)) {
    const uint32_t factor = inst.op == Op::IMul ? literal(inst.operand(1)).value_or(0) : 0;
    // Lane 0 of the lane's own number is zero.
    const machine::Value zero = scalar_constant(0);
    if (inst.op == Op::IAdd && (operand(0) == zero || operand(1) == zero)) return operand(operand(0) == zero);
    if ((inst.op == Op::IMul || inst.op == Op::ShiftLeftLogical) && operand(0) == zero) return zero;
    if (std::has_single_bit(factor)) return on_scalars(shlx, operand(0), scalar_constant(std::countr_zero(factor)));
    return on_scalars(binary->scalar, operand(0), operand(1));
  }
  if (const Extremum* extremum = find(kExtrema, inst.op))
    return choose({extremum->keeps_first, operand(0), operand(1)}, operand(0), operand(1));
  if (const auto comparison = scalar_comparison(inst))
    return choose(*comparison, scalar_constant(~0U), scalar_constant(0));
  switch (inst.op) {
    case Op::Not:
    case Op::LogicalNot: return on_scalars(not_, operand(0));
    case Op::SNegate: return on_scalars(neg, operand(0));
    case Op::BitCount: return on_scalars(popcnt, operand(0));
    case Op::WaveLeadingZeros: return on_scalars(lzcnt, operand(0));
    case Op::WaveTrailingZeros: return on_scalars(tzcnt, operand(0));
    case Op::SAbs:
      return choose({Condition::Less, operand(0), scalar_constant(0)}, on_scalars(neg, operand(0)), operand(0));
    case Op::Select: return choose(as_comparison(inst.operand(0)), operand(1), operand(2));
    case Op::UDiv: return macro(Operation::Divide);
    case Op::WaveMultiplyHigh: return macro(Operation::MultiplyHigh);
    case Op::WaveBufferSize:
      return append(opcode(Operation::BufferSize), kScalar, {on_scalars(shlx, operand(0), scalar_constant(4))});
    default: return {};
  }
}

std::optional<Selector::Comparison> Selector::scalar_comparison(const Inst& inst) {
  const Test* test = find(kTests, inst.op);
  if (!test) return std::nullopt;
  return Comparison{test->condition, scalar(inst.operand(0)), scalar(inst.operand(1))};
}

/// Of a uniform condition.
Selector::Comparison Selector::as_comparison(Value condition) {
  if (const auto fused = scalar_comparison(definition(condition))) return *fused;
  return {Condition::NotEqual, scalar(condition), scalar_constant(0)};
}

machine::Value Selector::choose(Comparison comparison, machine::Value holds, machine::Value fails) {
  constexpr Constraint kAnywhere = Constraint::Anywhere;
  return append(opcode(Operation::ScalarSelect), kScalar,
                {{comparison.left, kAnywhere}, {comparison.right, kAnywhere}, {holds, kAnywhere}, {fails, kAnywhere}},
                uint16_t(comparison.condition));
}

bool Selector::vector_boolean(Value at) {
  const Inst& inst = code_[at];
  const auto define_negation = [&](Vector negation) { define(at, binary(vpxor, negation, ones_), negation); };
  if (inst.op == Op::LogicalNot) {
    const Vector known = second(inst.operand(0));
    known[0] ? define(at, known, vector(inst.operand(0))) : define_negation(vector(inst.operand(0)));
    return true;
  }
  const Test* test = find(kTests, inst.op);
  if (!test) return false;
  const Value left = inst.operand(test->swaps), right = inst.operand(!test->swaps);
  const Vector a = vector(left), b = vector(right);
  const bool by_minimum = test->kind == Test::Unsigned && std::max(bounds_.of(left), bounds_.of(right)) > INT32_MAX;
  const Vector result = by_minimum ? binary(vpcmpeqd, binary(vpminud, a, b), a)
                                   : binary(test->kind == Test::Equal ? vpcmpeqd : vpcmpgtd, a, b);
  test->negates != by_minimum ? define_negation(result) : define(at, result);
  return true;
}

/// None for other operations.
Selector::Vector Selector::vector_integer(const Inst& inst) {
  const auto operand = [&](size_t index) { return vector(inst.operand(index)); };
  if (inst.op == Op::LogicalAnd) return where(operand(1), inst.operand(0), true);
  if (const Binary* entry = find(kBinaries, inst.op)) {
    const std::optional<uint32_t> amount = literal(inst.operand(1));
    if (amount && inst.op == Op::IMul && std::has_single_bit(*amount))
      return with_immediate(vpslld, operand(0), std::countr_zero(*amount));
    if (amount && (entry->scalar == shlx || entry->scalar == shrx || entry->scalar == sarx))
      return with_immediate(entry->scalar == shlx   ? vpslld
                            : entry->scalar == shrx ? vpsrld
                                                    : vpsrad,
                            operand(0), *amount & 31);
    return binary(entry->vector, operand(0), operand(1));
  }
  switch (inst.op) {
    case Op::Not: return binary(vpxor, operand(0), ones_);
    case Op::SNegate: return binary(vpsubd, zeros_, operand(0));
    case Op::SAbs: return unary(vpabsd, operand(0));
    case Op::BitCount: return count_bits(operand(0));
    case Op::WaveLeadingZeros: return leading_zeros(operand(0));
    case Op::WaveTrailingZeros: return count_bits(binary(vpandn, operand(0), binary(vpaddd, operand(0), ones_)));
    case Op::WaveMultiplyHigh: return multiply_high(operand(0), operand(1));
    case Op::UDiv: return divide(inst.operand(0), inst.operand(1));
    case Op::WaveDot4: return dot4(inst);
    case Op::Select: {
      const Vector holds = operand(0), fails = second(inst.operand(0));
      return fails[0] && fails[0] < holds[0] ? blend(operand(1), operand(2), fails)
                                             : blend(operand(2), operand(1), holds);
    }
    default: {
      const Extremum* extremum = find(kExtrema, inst.op);
      return extremum ? binary(extremum->vector, operand(0), operand(1)) : Vector();
    }
  }
}

Selector::Vector Selector::multiply_high(Vector a, Vector b) {
  const auto odd_lanes = [&](Vector x) { return with_immediate(vpshufd, x, 0b11'11'01'01); };
  const Vector even = odd_lanes(binary(vpmuludq, a, b)), odd_of_a = odd_lanes(a);
  return with_immediate(vblendps, even, binary(vpmuludq, odd_of_a, odd_lanes(b)), 0b1010'1010);
}

/// In doubles, which is exact, and never traps. A word under the top word of 2^52 is that much more than 2^52.
Selector::Vector Selector::divide(Value dividend, Value divisor) {
  constexpr uint32_t kTop = 0x43300000;
  const Vector base = row({0, kTop, 0, kTop, 0, kTop, 0, kTop});
  const auto quotients = [&](Mnemonic unpack) {
    const auto real = [&](Value x) { return binary(vsubpd, binary(unpack, vector(x), splat(kTop)), base); };
    const Vector numerators = real(dividend);
    return binary(vaddpd, with_immediate(vroundpd, binary(vdivpd, numerators, real(divisor)), kRoundToZero), base);
  };
  const Vector first = quotients(vunpcklps);
  return with_immediate(vshufps, first, quotients(vunpckhps), kEvenWords);
}

/// Looks up each nibble, and sums the bytes by a multiplication.
Selector::Vector Selector::count_bits(Vector x) {
  const Vector table =
      row({0x02010100, 0x03020201, 0x03020201, 0x04030302, 0x02010100, 0x03020201, 0x03020201, 0x04030302});
  const auto low_nibbles = [&](Vector bytes) {
    return binary(vpshufb, table, binary(vpand, bytes, splat(0x0f0f0f0f)));
  };
  const Vector low = low_nibbles(x), bytes = binary(vpaddd, low, low_nibbles(with_immediate(vpsrld, x, 4)));
  return with_immediate(vpsrld, binary(vpmulld, bytes, splat(0x01010101)), 24);
}

/// From the exponent as a float. Clearing the bit below the top one keeps the conversion from rounding up.
Selector::Vector Selector::leading_zeros(Vector x) {
  const Vector real = unary(vcvtdq2ps, binary(vpandn, with_immediate(vpsrld, x, 1), x));
  const Vector zeros = binary(vpsubd, splat(127 + 31), with_immediate(vpsrld, real, 23));
  return binary(vpminsd, binary(vpmaxsd, zeros, zeros_), splat(32));
}

Selector::Vector Selector::dot4(const Inst& inst) {
  const auto products = [&](bool odd) {
    const auto widened = [&](size_t index) {
      const Vector bytes = vector(inst.operand(index));
      if (!odd && !inst.literal(index)) return binary(vpand, bytes, splat(0x00ff00ff));
      return with_immediate(inst.literal(index) ? vpsraw : vpsrlw, odd ? bytes : with_immediate(vpsllw, bytes, 8), 8);
    };
    const Vector left = widened(0);
    return binary(vpmaddwd, left, widened(1));
  };
  const Vector even = products(false);
  return binary(vpaddd, even, products(true));
}

}  // namespace tepui::x86
