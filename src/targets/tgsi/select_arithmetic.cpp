// Operations that work component by component. A Boolean is 0 or ~0.
#include <algorithm>
#include <numbers>

#include "targets/tgsi/selector.hpp"

namespace tepui::tgsi {
namespace {

using ir::Op;

enum class Order : uint8_t { Same, Reversed };

struct Direct {
  Op op;
  Opcode opcode;
  Order order = Order::Same;
};

// clang-format off
constexpr Direct kDirect[] = {
    {Op::FAdd, ADD}, {Op::FMul, MUL}, {Op::VectorTimesScalar, MUL}, {Op::FDiv, DIV}, {Op::Fma, MAD}, {Op::FmaKHR, MAD},
    {Op::FMin, MIN}, {Op::FMax, MAX}, {Op::NMin, MIN}, {Op::NMax, MAX}, {Op::FSign, SSG},
    {Op::Floor, FLR}, {Op::Ceil, CEIL}, {Op::Trunc, TRUNC}, {Op::Round, ROUND}, {Op::RoundEven, ROUND}, {Op::Fract, FRC},
    {Op::Sqrt, SQRT}, {Op::InverseSqrt, RSQ}, {Op::Exp2, EX2}, {Op::Log2, LG2}, {Op::Sin, SIN}, {Op::Cos, COS},
    {Op::Pow, POW}, {Op::FMix, LRP, Order::Reversed}, {Op::Step, SGE, Order::Reversed},
    {Op::DPdx, DDX}, {Op::DPdxCoarse, DDX}, {Op::DPdxFine, DDX_FINE},
    {Op::DPdy, DDY}, {Op::DPdyCoarse, DDY}, {Op::DPdyFine, DDY_FINE},
    {Op::ConvertFToS, F2I}, {Op::ConvertFToU, F2U}, {Op::ConvertSToF, I2F}, {Op::ConvertUToF, U2F},
    {Op::IAdd, UADD}, {Op::IMul, UMUL}, {Op::UDiv, UDIV}, {Op::SDiv, IDIV}, {Op::UMod, UMOD},
    {Op::UMin, UMIN}, {Op::UMax, UMAX}, {Op::SMin, IMIN}, {Op::SMax, IMAX}, {Op::SAbs, IABS}, {Op::SSign, ISSG},
    {Op::BitwiseAnd, AND}, {Op::BitwiseOr, OR}, {Op::BitwiseXor, XOR},
    {Op::ShiftRightLogical, USHR}, {Op::ShiftRightArithmetic, ISHR},
    {Op::BitCount, POPC}, {Op::BitReverse, BREV}, {Op::FindILsb, LSB}, {Op::FindUMsb, UMSB}, {Op::FindSMsb, IMSB},
    {Op::BitFieldUExtract, UBFE}, {Op::BitFieldSExtract, IBFE}, {Op::BitFieldInsert, BFI},
    {Op::LogicalAnd, AND}, {Op::LogicalOr, OR}, {Op::LogicalEqual, USEQ}, {Op::LogicalNotEqual, XOR}, {Op::Select, UCMP},
    {Op::IEqual, USEQ}, {Op::INotEqual, USNE}, {Op::FOrdEqual, FSEQ}, {Op::FUnordNotEqual, FSNE},
    {Op::ULessThan, USLT}, {Op::UGreaterThan, USLT, Order::Reversed},
    {Op::UGreaterThanEqual, USGE}, {Op::ULessThanEqual, USGE, Order::Reversed},
    {Op::SLessThan, ISLT}, {Op::SGreaterThan, ISLT, Order::Reversed},
    {Op::SGreaterThanEqual, ISGE}, {Op::SLessThanEqual, ISGE, Order::Reversed},
    {Op::FOrdLessThan, FSLT}, {Op::FOrdGreaterThan, FSLT, Order::Reversed},
    {Op::FOrdGreaterThanEqual, FSGE}, {Op::FOrdLessThanEqual, FSGE, Order::Reversed}};

/// These hold where the opcode's comparison does not.
constexpr Direct kUnordered[] = {
    {Op::FUnordGreaterThanEqual, FSLT}, {Op::FUnordLessThanEqual, FSLT, Order::Reversed},
    {Op::FUnordLessThan, FSGE}, {Op::FUnordGreaterThan, FSGE, Order::Reversed}};
// clang-format on

constexpr uint32_t kMagnitude = 0x7fffffff, kOne = 0x3f800000;

bool all_are(Components components, uint32_t bits) {
  return std::ranges::count(components, Component::immediate(bits)) == std::ssize(components);
}

}  // namespace

std::optional<Components> Selector::arithmetic(const Inst& inst) {
  const auto apply = [&](const Direct& direct) {
    std::array<Components, 4> operands;
    const size_t count = std::min<size_t>(inst.operand_count, operands.size());
    for (size_t i = 0; i < count; ++i) operands[direct.order == Order::Same ? i : count - 1 - i] = operand(inst, i);
    return builder_.op(direct.opcode, operands[0], operands[1], operands[2], operands[3]);
  };
  if (const Direct* direct = std::ranges::find(kDirect, inst.op, &Direct::op); direct != std::end(kDirect))
    return apply(*direct);
  if (const Direct* direct = std::ranges::find(kUnordered, inst.op, &Direct::op); direct != std::end(kUnordered)) {
    builder_.is_precise = true;
    return builder_.logical_not(apply(*direct));
  }
  for (const auto subject : {&Selector::float_formula, &Selector::integer_formula, &Selector::comparison})
    if (const std::optional<Components> result = (this->*subject)(inst)) return result;
  return std::nullopt;
}

std::optional<Components> Selector::integer_formula(const Inst& inst) {
  Builder& b = builder_;
  const auto at = [&](size_t index) { return operand(inst, index); };
  // virglrenderer computes MOD unsigned.
  const auto remainder = [&] {
    const Components quotient = b.op(IDIV, at(0), at(1));
    return b.op(UMAD, quotient, b.negate_integer(at(1)), at(0));
  };
  switch (inst.op) {
    case Op::SNegate: return b.negate_integer(at(0));
    case Op::ISub: return b.op(UADD, at(0), b.negate_integer(at(1)));
    case Op::Not: return b.op(XOR, at(0), b.word(~0U));
    case Op::UClamp: return b.op(UMIN, b.op(UMAX, at(0), at(1)), at(2));
    case Op::SClamp: return b.op(IMIN, b.op(IMAX, at(0), at(1)), at(2));
    case Op::SRem: return remainder();
    case Op::SMod: {
      const Components rest = remainder();
      const Components signs_differ = b.op(ISLT, b.op(XOR, rest, at(1)), b.word(0));
      const Components correction = b.op(AND, signs_differ, at(1));
      return b.op(UCMP, rest, b.op(UADD, rest, correction), rest);
    }
    case Op::ShiftLeftLogical: {
      // As a product, it can be fused with an addition.
      const Components amounts = at(1);
      if (std::ranges::any_of(amounts, [](Component each) { return each.file != File::Immediate; }))
        return b.op(SHL, at(0), amounts);
      return b.op(UMUL, at(0), b.generate(amounts.size(), [&](size_t i) {
        return Component::immediate(1U << amounts[i].index % 32);
      }));
    }
    default: return std::nullopt;
  }
}

std::optional<Components> Selector::float_formula(const Inst& inst) {
  using std::numbers::pi;
  Builder& b = builder_;
  const auto at = [&](size_t index) { return operand(inst, index); };
  const auto remainder = [&](Opcode rounding) {
    return b.op(MAD, b.negate(at(1)), b.op(rounding, b.op(DIV, at(0), at(1))), at(0));
  };
  const auto width = [&](Opcode along_x, Opcode along_y) {
    const Components first = b.op(along_x, at(0));
    return b.op(ADD, b.abs(first), b.abs(b.op(along_y, at(0))));
  };
  switch (inst.op) {
    case Op::FNegate: return b.negate(at(0));
    case Op::FAbs: return b.abs(at(0));
    case Op::FSub: return b.subtract(at(0), at(1));
    case Op::FRem: return remainder(TRUNC);
    case Op::FMod: return remainder(FLR);
    case Op::Radians: return b.op(MUL, at(0), b.real(pi / 180));
    case Op::Degrees: return b.op(MUL, at(0), b.real(180 / pi));
    case Op::Exp: return b.op(EX2, b.op(MUL, at(0), b.real(std::numbers::log2e)));
    case Op::Log: return b.op(MUL, b.op(LG2, at(0)), b.real(std::numbers::ln2));
    case Op::Tan: {
      const Components sine = b.op(SIN, at(0));
      return b.op(DIV, sine, b.op(COS, at(0)));
    }
    case Op::FClamp:
    case Op::NClamp:
      return all_are(at(1), 0) && all_are(at(2), kOne) ? b.saturate(at(0)) : b.op(MIN, b.op(MAX, at(0), at(1)), at(2));
    case Op::SmoothStep: {
      const auto from_edge = [&](Components x) { return all_are(at(0), 0) ? x : b.subtract(x, at(0)); };
      const Components distance = from_edge(at(2));
      const Components t = b.saturate(b.op(DIV, distance, from_edge(at(1))));
      const Components square = b.op(MUL, t, t);
      return b.op(MUL, square, b.op(MAD, t, b.real(-2), b.real(3)));
    }
    case Op::Fwidth:
    case Op::FwidthCoarse: return width(DDX, DDY);
    case Op::FwidthFine: return width(DDX_FINE, DDY_FINE);
    default: return std::nullopt;
  }
}

std::optional<Components> Selector::comparison(const Inst& inst) {
  Builder& b = builder_;
  const auto at = [&](size_t index) { return operand(inst, index); };
  const auto differ = [&] {
    b.is_precise = true;
    const Components less = b.op(FSLT, at(0), at(1));
    return b.op(OR, less, b.op(FSLT, at(1), at(0)));
  };
  switch (inst.op) {
    case Op::LogicalNot: return b.logical_not(at(0));
    case Op::FOrdNotEqual: return differ();
    case Op::FUnordEqual: return b.logical_not(differ());
    // On the bits, since the host's GLSL compiler may assume that there are no such values.
    case Op::IsNan: return b.op(USLT, b.word(kInfinity), b.op(AND, at(0), b.word(kMagnitude)));
    case Op::IsInf: return b.op(USEQ, b.word(kInfinity), b.op(AND, at(0), b.word(kMagnitude)));
    case Op::Any:
    case Op::All: return b.reduce(inst.op == Op::Any ? OR : AND, at(0));
    default: return std::nullopt;
  }
}

}  // namespace tepui::tgsi
