// Selects operations on floats and doubles. Uniform ones are vectors too, and a double is two rows (selected_code.hpp).
#include <algorithm>
#include <bit>

#include "targets/x86/select_operations.hpp"

namespace tepui::x86 {
namespace {

using enum Mnemonic;
using ir::Op;

/// Immediates of vcmpps and vcmppd. An unordered one also holds if either operand is a NaN.
enum Predicate : uint8_t {
  kOrderedEqual = 0,
  kOrderedLess = 1,
  kOrderedLessOrEqual = 2,
  kUnorderedNotEqual = 4,
  kUnorderedGreaterOrEqual = 5,
  kUnorderedGreater = 6,
  kUnorderedEqual = 8,
  kUnorderedLess = 9,
  kUnorderedLessOrEqual = 10,
  kOrderedNotEqual = 12,
  kOrderedGreaterOrEqual = 13,
  kOrderedGreater = 14,
};

/// An operation that works on each number alone.
struct Arithmetic {
  Op op;
  Mnemonic floats, doubles;
  uint8_t immediate = 0;
};
constexpr Arithmetic kArithmetic[] = {
    {Op::FAdd, vaddps, vaddpd},
    {Op::FMul, vmulps, vmulpd},
    {Op::FSub, vsubps, vsubpd},
    {Op::Fma, vfmadd132ps, vfmadd132pd},
    {Op::FDiv, vdivps, vdivpd},
    {Op::FMin, vminps, vminpd},
    {Op::FMax, vmaxps, vmaxpd},
    {Op::NMin, vminps, vminpd},  // The second operand is a number, and is what a NaN gives.
    {Op::NMax, vmaxps, vmaxpd},
    {Op::FNegate, vpxor, vpxor},
    {Op::FAbs, vpand, vpand},
    {Op::Sqrt, vsqrtps, vsqrtpd},
    {Op::InverseSqrt, vsqrtps, vsqrtpd},
    {Op::RoundEven, vroundps, vroundpd, kRoundToEven},
    {Op::Floor, vroundps, vroundpd, kRoundDown},
    {Op::Ceil, vroundps, vroundpd, kRoundUp},
    {Op::Trunc, vroundps, vroundpd, kRoundToZero},
    {Op::FOrdEqual, vcmpps, vcmppd, kOrderedEqual},
    {Op::FOrdLessThan, vcmpps, vcmppd, kOrderedLess},
    {Op::FOrdLessThanEqual, vcmpps, vcmppd, kOrderedLessOrEqual},
    {Op::FUnordNotEqual, vcmpps, vcmppd, kUnorderedNotEqual},
    {Op::FUnordGreaterThanEqual, vcmpps, vcmppd, kUnorderedGreaterOrEqual},
    {Op::FUnordGreaterThan, vcmpps, vcmppd, kUnorderedGreater},
    {Op::FUnordEqual, vcmpps, vcmppd, kUnorderedEqual},
    {Op::FUnordLessThan, vcmpps, vcmppd, kUnorderedLess},
    {Op::FUnordLessThanEqual, vcmpps, vcmppd, kUnorderedLessOrEqual},
    {Op::FOrdNotEqual, vcmpps, vcmppd, kOrderedNotEqual},
    {Op::FOrdGreaterThanEqual, vcmpps, vcmppd, kOrderedGreaterOrEqual},
    {Op::FOrdGreaterThan, vcmpps, vcmppd, kOrderedGreater}};

/// The immediate of vcvtps2ph for each FPRoundingMode: RTE, RTZ, RTP and RTN.
constexpr uint8_t kHalfRounding[] = {0, 3, 2, 1};

/// Which register of a value an instruction works on.
enum class Part : uint8_t { Floats, FirstRow, SecondRow };

Vector multiply_add(Builder& builder, Mnemonic mnemonic, Vector a, Vector b, Vector c) {
  constexpr machine::Constraint kEither = machine::Constraint::ReusedOrMemory;
  return builder.on_vectors(opcode(Operation::MultiplyAdd), {{a, kEither}, {b, kEither}, {c, kEither}},
                            uint16_t(mnemonic));
}

/// An FAdd or FSub of floats, made in one with the product that cpu::settle_floats() chose. Absent if it chose none.
Vector fused_sum(Forms& forms, const ir::Inst& sum) {
  if (has(sum.flags, ir::Flags::NoContraction)) return {};
  for (const size_t side : {0, 1}) {
    const ir::Inst& product = forms.facts().definition(sum.operand(side));
    if (product.op != Op::FMul || has(product.flags, ir::Flags::NoContraction)) continue;
    Mnemonic fused = vfmadd132ps;
    if (sum.op == Op::FSub) fused = side == 0 ? vfmsub132ps : vfnmadd132ps;
    return multiply_add(forms.builder(), fused, forms.vector(product.operand(0)), forms.vector(product.operand(1)),
                        forms.vector(sum.operand(1 - side)));
  }
  return {};
}

Vector arithmetic(Forms& forms, const ir::Inst& inst, const Arithmetic& entry, Part part) {
  constexpr uint32_t kFloatSign = 1U << 31;
  constexpr uint64_t kDoubleSign = uint64_t{1} << 63;
  Builder& builder = forms.builder();
  const bool is_double = part != Part::Floats;
  const Mnemonic mnemonic = is_double ? entry.doubles : entry.floats;
  const auto operand = [&](size_t index) {
    return part == Part::SecondRow ? forms.second_row(inst.operand(index)) : forms.vector(inst.operand(index));
  };
  const auto constant = [&](uint32_t float_bits, uint64_t double_bits) {
    return is_double ? builder.splat_double(double_bits) : builder.splat(float_bits);
  };

  if (!is_double && (inst.op == Op::FAdd || inst.op == Op::FSub))
    if (const Vector fused = fused_sum(forms, inst); exists(fused)) return fused;
  switch (inst.op) {
    case Op::Fma: return multiply_add(builder, mnemonic, operand(0), operand(1), operand(2));
    case Op::FNegate: return builder.binary(mnemonic, operand(0), constant(kFloatSign, kDoubleSign));
    case Op::FAbs: return builder.binary(mnemonic, operand(0), constant(~kFloatSign, ~kDoubleSign));
    case Op::Sqrt: return builder.unary(mnemonic, operand(0));
    case Op::InverseSqrt: {
      const Vector root = builder.unary(mnemonic, operand(0));
      const Vector one = constant(std::bit_cast<uint32_t>(1.0F), std::bit_cast<uint64_t>(1.0));
      return builder.binary(is_double ? vdivpd : vdivps, one, root);
    }
    default:
      if (entry.floats == vroundps) return builder.with_immediate(mnemonic, operand(0), entry.immediate);
      if (entry.floats == vcmpps) return builder.with_immediate(mnemonic, operand(0), operand(1), entry.immediate);
      return builder.binary(mnemonic, operand(0), operand(1));
  }
}

void select_arithmetic(Forms& forms, ir::Value at, const Arithmetic& entry) {
  const cpu::WaveFacts& facts = forms.facts();
  const ir::Inst& inst = facts.code()[at];
  if (!facts.is_double(inst.operand(0))) {
    forms.define(at, arithmetic(forms, inst, entry, Part::Floats));
    return;
  }
  const Vector first_row = arithmetic(forms, inst, entry, Part::FirstRow);
  const Vector second_row = arithmetic(forms, inst, entry, Part::SecondRow);
  if (facts.is_double(at)) {
    forms.define_double(at, first_row, second_row);
  } else {
    // A comparison sets both words of each double alike, and a Boolean needs only one.
    forms.define(at, forms.builder().with_immediate(vshufps, first_row, second_row, kEvenWords));
  }
}

/// Defines `at` as the doubles that `conversion` makes of a vector of words.
void widen(Forms& forms, ir::Value at, Mnemonic conversion, Vector words) {
  Builder& builder = forms.builder();
  const Vector first_row =
      builder.unary(conversion, builder.with_immediate(vpermq, words, kSwapMiddlePairs), kXmmSource);
  const Vector second_row = builder.unary(conversion, builder.with_immediate(vpermq, words, kOddPairs), kXmmSource);
  forms.define_double(at, first_row, second_row);
}

/// The words that `conversion` makes of a double.
Vector narrow(Forms& forms, Mnemonic conversion, ir::Value source) {
  Builder& builder = forms.builder();
  const Vector first = builder.on_vectors(opcode(conversion), {{forms.vector(source)}}, kXmmResult);
  const Vector second = builder.on_vectors(opcode(conversion), {{forms.second_row(source)}}, kXmmResult);
  const Vector both = builder.with_immediate(vperm2f128, first, second, kBothLowHalves);
  return builder.with_immediate(vpermq, both, kSwapMiddlePairs);
}

Vector from_half(Forms& forms, ir::Value source) {
  Builder& builder = forms.builder();
  Vector packed = forms.packed_halves(source);
  if (!exists(packed)) {
    const Vector words = forms.vector(source);
    packed = builder.with_immediate(vpermq, builder.binary(vpackusdw, words, words), kSwapMiddlePairs);
  }
  return builder.unary(vcvtph2ps, packed, kXmmSource);
}

bool select_conversion(Forms& forms, ir::Value at) {
  const cpu::WaveFacts& facts = forms.facts();
  Builder& builder = forms.builder();
  const ir::Inst& inst = facts.code()[at];
  const ir::Value source = inst.operand(0);
  switch (inst.op) {
    case Op::WaveLow:
    case Op::WaveHigh: {
      const uint32_t which = inst.op == Op::WaveLow ? kEvenWords : kOddWords;
      forms.define(at, builder.with_immediate(vshufps, forms.vector(source), forms.second_row(source), which));
      return true;
    }
    case Op::WaveJoin: {
      const ir::Value high = inst.operand(1);
      const Vector first_row = builder.binary(vunpcklps, forms.vector(source), forms.vector(high));
      const Vector second_row = builder.binary(vunpckhps, forms.vector(source), forms.vector(high));
      forms.define_double(at, first_row, second_row);
      return true;
    }
    case Op::FConvert:
      if (facts.is_double(at)) {
        widen(forms, at, vcvtps2pd, forms.vector(source));
      } else {
        forms.define(at, narrow(forms, vcvtpd2ps, source));
      }
      return true;
    case Op::ConvertSToF:
      if (facts.is_double(at)) {
        widen(forms, at, vcvtdq2pd, forms.vector(source));
      } else {
        forms.define(at, builder.unary(vcvtdq2ps, forms.vector(source)));
      }
      return true;
    case Op::ConvertFToS:
      if (facts.is_double(source)) {
        forms.define(at, narrow(forms, vcvttpd2dq, source));
      } else {
        forms.define(at, builder.unary(vcvttps2dq, forms.vector(source)));
      }
      return true;
    case Op::WaveToHalf: {
      const uint32_t rounding = kHalfRounding[inst.literal(0) % std::size(kHalfRounding)];
      const Vector packed = builder.with_immediate(vcvtps2ph, forms.vector(source), rounding, kXmmResult);
      forms.define_halves(at, builder.unary(vpmovzxwd, packed, kXmmSource), packed);
      return true;
    }
    case Op::WaveFromHalf: forms.define(at, from_half(forms, source)); return true;
    default: return false;
  }
}

/// Recognizes `a < b ? a : b` and `a > b ? a : b` of floats, which are just what vminps and vmaxps give.
bool select_extreme(Forms& forms, ir::Value at) {
  const cpu::WaveFacts& facts = forms.facts();
  const ir::Inst& choice = facts.code()[at];
  const ir::Inst& test = facts.definition(choice.operand(0));
  if ((test.op != Op::FOrdLessThan && test.op != Op::FOrdGreaterThan) || facts.is_double(at) ||
      !std::ranges::equal(test.operands(), choice.operands().subspan(1)))
    return false;
  const Vector a = forms.vector(test.operand(0)), b = forms.vector(test.operand(1));
  forms.define(at, forms.builder().binary(test.op == Op::FOrdLessThan ? vminps : vmaxps, a, b));
  return true;
}

}  // namespace

bool select_float(Forms& forms, ir::Value at) {
  const ir::Inst& inst = forms.facts().code()[at];
  if (inst.operand_count == 0) return false;
  if (inst.op == Op::Select) return select_extreme(forms, at);
  const Arithmetic* entry = std::ranges::find(kArithmetic, inst.op, &Arithmetic::op);
  if (entry == std::end(kArithmetic)) return select_conversion(forms, at);
  select_arithmetic(forms, at, *entry);
  return true;
}

}  // namespace tepui::x86
