// Selects operations on floats and doubles. Uniform ones are vectors too. A double is two rows (see program.hpp).
#include <algorithm>

#include "ir/effects.hpp"
#include "targets/x86/selector.hpp"

namespace tepui::x86 {
namespace {

using enum Mnemonic;
using ir::Op;

struct Arithmetic {
  Op op;
  Mnemonic floats, doubles;
  uint8_t immediate = 0;
};
constexpr Arithmetic kArithmetic[] = {{Op::FAdd, vaddps, vaddpd},
                                      {Op::FMul, vmulps, vmulpd},
                                      {Op::FSub, vsubps, vsubpd},
                                      {Op::Fma, vfmadd132ps, vfmadd132pd},
                                      {Op::FDiv, vdivps, vdivpd},
                                      {Op::FMin, vminps, vminpd},
                                      {Op::FMax, vmaxps, vmaxpd},
                                      {Op::FNegate, vpxor, vpxor},
                                      {Op::FAbs, vpand, vpand},
                                      {Op::Sqrt, vsqrtps, vsqrtpd},
                                      {Op::InverseSqrt, vsqrtps, vsqrtpd},
                                      {Op::RoundEven, vroundps, vroundpd, 8},
                                      {Op::Floor, vroundps, vroundpd, 9},
                                      {Op::Ceil, vroundps, vroundpd, 10},
                                      {Op::Trunc, vroundps, vroundpd, kRoundToZero},
                                      {Op::FOrdEqual, vcmpps, vcmppd, 0},
                                      {Op::FOrdLessThan, vcmpps, vcmppd, 1},
                                      {Op::FOrdLessThanEqual, vcmpps, vcmppd, 2},
                                      {Op::FUnordNotEqual, vcmpps, vcmppd, 4},
                                      {Op::FUnordGreaterThanEqual, vcmpps, vcmppd, 5},
                                      {Op::FUnordGreaterThan, vcmpps, vcmppd, 6},
                                      {Op::FUnordEqual, vcmpps, vcmppd, 8},
                                      {Op::FUnordLessThan, vcmpps, vcmppd, 9},
                                      {Op::FUnordLessThanEqual, vcmpps, vcmppd, 10},
                                      {Op::FOrdNotEqual, vcmpps, vcmppd, 12},
                                      {Op::FOrdGreaterThanEqual, vcmpps, vcmppd, 13},
                                      {Op::FOrdGreaterThan, vcmpps, vcmppd, 14}};

/// For each FPRoundingMode: RTE, RTZ, RTP and RTN.
constexpr uint8_t kHalfRounding[] = {0, 3, 2, 1};
/// For vpermq: between lanes (0 1 2 3 | 4 5 6 7) and (0 1 4 5 | 2 3 6 7).
constexpr uint32_t kSwapMiddle = 0b11'01'10'00;

}  // namespace

/// False for other operations.
bool Selector::floating(Value at) {
  const Inst& inst = code_[at];
  if (inst.operand_count == 0) return false;
  const Value source = inst.operand(0);
  const bool from_double = shape_of(source).bits == 64, to_double = shape_of(at).bits == 64;
  const auto define_rows = [&](std::pair<Vector, Vector> rows) { define(at, rows.first, rows.second); };
  const auto words = [&](Vector first, Vector second, uint32_t which) {
    define(at, with_immediate(vshufps, first, second, which));
  };

  if (const Vector first = arithmetic(inst, from_double, false); first[0]) {
    const Vector rest = from_double ? arithmetic(inst, true, true) : Vector();
    from_double && !to_double ? words(first, rest, kEvenWords) : define(at, first, rest);
    return true;
  }
  switch (inst.op) {
    case Op::WaveLow: words(vector(source), second(source), kEvenWords); break;
    case Op::WaveHigh: words(vector(source), second(source), kOddWords); break;
    case Op::WaveJoin: {
      const Vector first = binary(vunpcklps, vector(source), vector(inst.operand(1)));
      define(at, first, binary(vunpckhps, vector(source), vector(inst.operand(1))));
      break;
    }
    case Op::FConvert:
      to_double ? define_rows(widen(vcvtps2pd, vector(source)))
                : define(at, narrow(vcvtpd2ps, vector(source), second(source)));
      break;
    case Op::ConvertSToF:
      to_double ? define_rows(widen(vcvtdq2pd, vector(source))) : define(at, unary(vcvtdq2ps, vector(source)));
      break;
    case Op::ConvertFToS:
      define(at, from_double ? narrow(vcvttpd2dq, vector(source), second(source)) : unary(vcvttps2dq, vector(source)));
      break;
    case Op::WaveToHalf: {
      const Vector halves = with_immediate(vcvtps2ph, vector(source), kHalfRounding[inst.literal(0) & 3], kHalfResult);
      define(at, unary(vpmovzxwd, halves, kHalfSource));
      forms_[at.index()].second = halves;
      break;
    }
    case Op::WaveFromHalf: {
      Vector halves = definition(source).op == Op::WaveToHalf ? second(source) : Vector();
      if (!halves[0]) halves = with_immediate(vpermq, binary(vpackusdw, vector(source), vector(source)), kSwapMiddle);
      define(at, unary(vcvtph2ps, halves, kHalfSource));
      break;
    }
    default: return false;
  }
  return true;
}

/// One row of an operation that works on each number alone. None for others.
Selector::Vector Selector::arithmetic(const Inst& inst, bool is_double, bool second_row) {
  const Arithmetic* entry = std::ranges::find(kArithmetic, inst.op, &Arithmetic::op);
  if (entry == std::end(kArithmetic)) return {};
  const Mnemonic mnemonic = is_double ? entry->doubles : entry->floats;
  const auto row_of = [&](Value value) { return second_row ? second(value) : vector(value); };
  const auto operand = [&](size_t index) { return row_of(inst.operand(index)); };
  const auto number = [&](uint32_t top, uint32_t low) {
    return is_double ? row({low, top, low, top, low, top, low, top}) : splat(top);
  };

  // Of two products the later is fused, so that the sum need not wait for it.
  const auto fuses = [&](Value product) {
    return product.is_local() && code_[product].op == Op::FMul && use_counts_[product.index()] == 1 &&
           ir::may_contract(module_, inst) && ir::may_contract(module_, code_[product]);
  };
  if (!is_double && (inst.op == Op::FAdd || inst.op == Op::FSub)) {
    for (const size_t side : {1, 0}) {
      if (!fuses(inst.operand(side))) continue;
      const Inst& product = code_[inst.operand(side)];
      const Mnemonic fused = inst.op == Op::FAdd ? vfmadd132ps : side == 0 ? vfmsub132ps : vfnmadd132ps;
      return multiply_add(fused, vector(product.operand(0)), vector(product.operand(1)), operand(1 - side));
    }
  }
  switch (inst.op) {
    case Op::Fma: return multiply_add(mnemonic, operand(0), operand(1), operand(2));
    case Op::FNegate: return binary(mnemonic, operand(0), number(0x80000000, 0));
    case Op::FAbs: return binary(mnemonic, operand(0), number(0x7fffffff, ~0U));
    case Op::Sqrt: return unary(mnemonic, operand(0));
    case Op::InverseSqrt: {
      const Vector root = unary(mnemonic, operand(0));
      return binary(is_double ? vdivpd : vdivps, number(is_double ? 0x3ff00000 : 0x3f800000, 0), root);
    }
    default:
      if (entry->floats == vroundps) return with_immediate(mnemonic, operand(0), entry->immediate);
      if (entry->floats == vcmpps) return with_immediate(mnemonic, operand(0), operand(1), entry->immediate);
      return binary(mnemonic, operand(0), operand(1));
  }
}

Selector::Vector Selector::multiply_add(Mnemonic mnemonic, Vector a, Vector b, Vector c) {
  constexpr Constraint kEither = Constraint::ReusedOrMemory;
  return on_vectors(opcode(Operation::MultiplyAdd), {{a, kEither}, {b, kEither}, {c, kEither}}, uint16_t(mnemonic));
}

std::pair<Selector::Vector, Selector::Vector> Selector::widen(Mnemonic conversion, Vector words) {
  const auto convert = [&](uint32_t order) {
    return unary(conversion, with_immediate(vpermq, words, order), kHalfSource);
  };
  return {convert(kSwapMiddle), convert(kSwapMiddle >> 4)};
}

Selector::Vector Selector::narrow(Mnemonic conversion, Vector first, Vector second) {
  const auto convert = [&](Vector row) { return on_vectors(opcode(conversion), {{row}}, kHalfResult); };
  const Vector low = convert(first), both = with_immediate(vperm2f128, low, convert(second), 0x20);
  return with_immediate(vpermq, both, kSwapMiddle);
}

}  // namespace tepui::x86
