// Selects integer and Boolean operations: on lane 0 alone where that gives the rest, and otherwise on vectors.
#include <algorithm>
#include <bit>

#include "targets/x86/integer_sequences.hpp"
#include "targets/x86/select_operations.hpp"

namespace tepui::x86 {
namespace {

using enum Mnemonic;
using ir::Op;
using machine::Constraint;

struct Binary {
  Op op;
  Mnemonic scalar, vector;
  std::optional<Mnemonic> vector_by_immediate = {};  ///< Shifts have one.
};
constexpr Binary kBinaries[] = {{Op::IAdd, add, vpaddd},
                                {Op::IMul, imul, vpmulld},
                                {Op::BitwiseAnd, and_, vpand},
                                {Op::ShiftRightLogical, shrx, vpsrlvd, vpsrld},
                                {Op::ShiftLeftLogical, shlx, vpsllvd, vpslld},
                                {Op::ShiftRightArithmetic, sarx, vpsravd, vpsrad},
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

/// On vectors, each test is made as `==` or `>`, with the operands swapped or the result negated where it needs that.
struct Test {
  enum Kind : uint8_t { Equal, SignedGreater, UnsignedGreater };

  Op op;
  Condition condition;  ///< For scalars.
  Kind kind;
  bool swaps = false, negates = false;
};
constexpr Test kTests[] = {
    {.op = Op::IEqual, .condition = Condition::Equal, .kind = Test::Equal},
    {.op = Op::INotEqual, .condition = Condition::NotEqual, .kind = Test::Equal, .negates = true},
    {.op = Op::LogicalEqual, .condition = Condition::Equal, .kind = Test::Equal},
    {.op = Op::ULessThan, .condition = Condition::Below, .kind = Test::UnsignedGreater, .swaps = true},
    {.op = Op::UGreaterThanEqual,
     .condition = Condition::AboveOrEqual,
     .kind = Test::UnsignedGreater,
     .swaps = true,
     .negates = true},
    {.op = Op::UGreaterThan, .condition = Condition::Above, .kind = Test::UnsignedGreater},
    {.op = Op::ULessThanEqual, .condition = Condition::BelowOrEqual, .kind = Test::UnsignedGreater, .negates = true},
    {.op = Op::SLessThan, .condition = Condition::Less, .kind = Test::SignedGreater, .swaps = true},
    {.op = Op::SGreaterThanEqual,
     .condition = Condition::GreaterOrEqual,
     .kind = Test::SignedGreater,
     .swaps = true,
     .negates = true},
    {.op = Op::SGreaterThan, .condition = Condition::Greater, .kind = Test::SignedGreater},
    {.op = Op::SLessThanEqual, .condition = Condition::LessOrEqual, .kind = Test::SignedGreater, .negates = true}};

template <class Entry, size_t N>
const Entry* entry_for(const Entry (&table)[N], Op op) {
  const Entry* found = std::ranges::find(table, op, &Entry::op);
  return found == std::end(table) ? nullptr : found;
}

/// Recognizes a multiplication by a power of two, and gives the left shift that does the same.
std::optional<uint32_t> as_left_shift(const cpu::WaveFacts& facts, const ir::Inst& inst) {
  if (inst.op != Op::IMul) return std::nullopt;
  const std::optional<uint32_t> factor = facts.literal(inst.operand(1));
  if (!factor || !std::has_single_bit(*factor)) return std::nullopt;
  return std::countr_zero(*factor);
}

// Scalars

std::optional<Comparison> scalar_comparison(Forms& forms, const ir::Inst& inst) {
  const Test* found = entry_for(kTests, inst.op);
  if (!found) return std::nullopt;
  return Comparison{
      .condition = found->condition, .left = forms.scalar(inst.operand(0)), .right = forms.scalar(inst.operand(1))};
}

machine::Value binary_on_scalars(Forms& forms, const ir::Inst& inst, const Binary& entry) {
  Builder& builder = forms.builder();
  const auto operand = [&](size_t index) { return forms.scalar(inst.operand(index)); };
  // The optimizer has folded constants, but lane 0 of the lane's own number is a zero that it could not see.
  const machine::Value zero = builder.scalar_constant(0);
  const bool zero_is_neutral = inst.op == Op::IAdd || inst.op == Op::BitwiseOr || inst.op == Op::BitwiseXor;
  if (zero_is_neutral && operand(0) == zero) return operand(1);
  if (zero_is_neutral && operand(1) == zero) return operand(0);
  if ((inst.op == Op::IMul || inst.op == Op::ShiftLeftLogical) && operand(0) == zero) return zero;

  if (const std::optional<uint32_t> shift = as_left_shift(forms.facts(), inst))
    return builder.scalar_binary(shlx, operand(0), builder.scalar_constant(*shift));
  return builder.scalar_binary(entry.scalar, operand(0), operand(1));
}

/// None if there is no scalar code for it.
machine::Value on_scalars(Forms& forms, const ir::Inst& inst) {
  if (!std::ranges::all_of(inst.operands(), [&](ir::Value each) { return forms.facts().has_scalar(each); })) return {};
  Builder& builder = forms.builder();
  const auto operand = [&](size_t index) { return forms.scalar(inst.operand(index)); };
  const auto sequence = [&](Operation operation) {
    return builder.on_scalars(operation, {{operand(0), Constraint::Anywhere}, {operand(1), Constraint::Anywhere}});
  };

  if (const Binary* binary = entry_for(kBinaries, inst.op)) return binary_on_scalars(forms, inst, *binary);
  if (const Extremum* extremum = entry_for(kExtrema, inst.op)) {
    const Comparison keeps_first = {.condition = extremum->keeps_first, .left = operand(0), .right = operand(1)};
    return builder.choose(keeps_first, keeps_first.left, keeps_first.right);
  }
  if (const std::optional<Comparison> comparison = scalar_comparison(forms, inst))
    return builder.choose(*comparison, builder.scalar_constant(~0U), builder.scalar_constant(0));
  switch (inst.op) {
    case Op::Not:
    case Op::LogicalNot: return builder.scalar_unary(not_, operand(0));
    case Op::SNegate: return builder.scalar_unary(neg, operand(0));
    case Op::BitCount: return builder.scalar_unary(popcnt, operand(0));
    case Op::WaveLeadingZeros: return builder.scalar_unary(lzcnt, operand(0));
    case Op::WaveTrailingZeros: return builder.scalar_unary(tzcnt, operand(0));
    case Op::SAbs: {
      const machine::Value x = operand(0);
      const Comparison is_negative = {.condition = Condition::Less, .left = x, .right = builder.scalar_constant(0)};
      return builder.choose(is_negative, builder.scalar_unary(neg, x), x);
    }
    case Op::Select: return builder.choose(as_comparison(forms, inst.operand(0)), operand(1), operand(2));
    case Op::UDiv: return sequence(Operation::Divide);
    case Op::WaveMultiplyHigh: return sequence(Operation::MultiplyHigh);
    default: return {};
  }
}

// Vectors

Vector binary_on_vectors(Forms& forms, const ir::Inst& inst, const Binary& entry) {
  Builder& builder = forms.builder();
  const ir::Value left = inst.operand(0), right = inst.operand(1);
  if (const std::optional<uint32_t> shift = as_left_shift(forms.facts(), inst))
    return builder.with_immediate(vpslld, forms.vector(left), *shift);
  if (const std::optional<uint32_t> amount = forms.facts().literal(right); amount && entry.vector_by_immediate)
    return builder.with_immediate(*entry.vector_by_immediate, forms.vector(left), *amount & kShiftAmountMask);
  return builder.binary(entry.vector, forms.vector(left), forms.vector(right));
}

/// Blends by the condition or by its negation, whichever came first: the other was made from it, and may go unused.
Vector select_by_lane(Forms& forms, ir::Value condition, ir::Value if_true, ir::Value if_false) {
  const Vector holds = forms.vector(condition), fails = forms.negation(condition);
  if (exists(fails) && fails[0] < holds[0])
    return forms.builder().blend(forms.vector(if_true), forms.vector(if_false), fails);
  return forms.builder().blend(forms.vector(if_false), forms.vector(if_true), holds);
}

/// Absent for tests, for LogicalNot, and for what is not of this file's subject.
Vector on_vectors(Forms& forms, const ir::Inst& inst) {
  Builder& builder = forms.builder();
  const auto operand = [&](size_t index) { return forms.vector(inst.operand(index)); };
  if (inst.op == Op::LogicalAnd) return forms.where(operand(1), inst.operand(0), true);
  if (const Binary* binary = entry_for(kBinaries, inst.op)) return binary_on_vectors(forms, inst, *binary);
  if (const Extremum* extremum = entry_for(kExtrema, inst.op))
    return builder.binary(extremum->vector, operand(0), operand(1));
  switch (inst.op) {
    case Op::Not: return builder.binary(vpxor, operand(0), builder.ones());
    case Op::SNegate: return builder.binary(vpsubd, builder.zeros(), operand(0));
    case Op::SAbs: return builder.unary(vpabsd, operand(0));
    case Op::BitCount: return count_bits(builder, operand(0));
    case Op::WaveLeadingZeros: return leading_zeros(builder, operand(0));
    case Op::WaveTrailingZeros: return trailing_zeros(builder, operand(0));
    case Op::WaveMultiplyHigh: return multiply_high(forms, inst.operand(0), inst.operand(1));
    case Op::UDiv: return divide(forms, inst.operand(0), inst.operand(1));
    case Op::WaveDot4:
      return dot4(forms, {.bytes = inst.operand(0), .is_signed = inst.literal(0) != 0},
                  {.bytes = inst.operand(1), .is_signed = inst.literal(1) != 0});
    case Op::Select: return select_by_lane(forms, inst.operand(0), inst.operand(1), inst.operand(2));
    default: return {};
  }
}

void define_by_negation(Forms& forms, ir::Value at, Vector negation) {
  Builder& builder = forms.builder();
  forms.define_boolean(at, builder.binary(vpxor, negation, builder.ones()), negation);
}

void select_logical_not(Forms& forms, ir::Value at, ir::Value source) {
  if (const Vector known = forms.negation(source); exists(known)) {
    forms.define_boolean(at, known, forms.vector(source));
  } else {
    define_by_negation(forms, at, forms.vector(source));
  }
}

void select_test(Forms& forms, ir::Value at, const Test& entry) {
  cpu::WaveFacts& facts = forms.facts();
  Builder& builder = forms.builder();
  ir::Value left = facts.code()[at].operand(0), right = facts.code()[at].operand(1);
  if (entry.swaps) std::swap(left, right);
  const Vector a = forms.vector(left), b = forms.vector(right);

  // AVX2's `>` is signed. It serves for unsigned words too, unless one of them may have its top bit set.
  const bool needs_unsigned_test = entry.kind == Test::UnsignedGreater &&
                                   std::max(facts.range_of(left, at).high, facts.range_of(right, at).high) > INT32_MAX;
  Vector result;
  bool is_negated = entry.negates;
  if (needs_unsigned_test) {
    // min(a, b) == a is the negation of a > b.
    result = builder.binary(vpcmpeqd, builder.binary(vpminud, a, b), a);
    is_negated = !is_negated;
  } else {
    result = builder.binary(entry.kind == Test::Equal ? vpcmpeqd : vpcmpgtd, a, b);
  }

  if (is_negated) {
    define_by_negation(forms, at, result);
  } else {
    forms.define(at, result);
  }
}

}  // namespace

Comparison as_comparison(Forms& forms, ir::Value condition) {
  if (const auto fused = scalar_comparison(forms, forms.facts().definition(condition))) return *fused;
  return {
      .condition = Condition::NotEqual, .left = forms.scalar(condition), .right = forms.builder().scalar_constant(0)};
}

bool select_integer(Forms& forms, ir::Value at) {
  const ir::Inst& inst = forms.facts().code()[at];
  if (forms.facts().is_zero_in_first_lane(at)) {
    forms.define(at, forms.builder().scalar_constant(0));
  } else if (const machine::Value scalar = forms.facts().has_scalar(at) ? on_scalars(forms, inst) : machine::Value()) {
    forms.define(at, scalar);
  } else if (const Vector vector = on_vectors(forms, inst); exists(vector)) {
    forms.define(at, vector);
  } else if (inst.op == Op::LogicalNot) {
    select_logical_not(forms, at, inst.operand(0));
  } else if (const Test* entry = entry_for(kTests, inst.op)) {
    select_test(forms, at, *entry);
  } else {
    return false;
  }
  return true;
}

}  // namespace tepui::x86
