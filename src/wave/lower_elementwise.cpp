// Operations on vectors that treat each component alike. The formulas for one scalar are behind wave/arithmetic.hpp.
#include "wave/operations.hpp"

namespace tepui::wave {
namespace {

using ir::Op;

/// BitFieldInsert has the most.
constexpr size_t kMaxElementwiseOperands = 4;

/// Such an operand may have any width, and the formulas take it as a word.
bool is_shift_or_offset(Op op, size_t operand) {
  switch (op) {
    case Op::ShiftLeftLogical:
    case Op::ShiftRightLogical:
    case Op::ShiftRightArithmetic:
    case Op::BitFieldSExtract:
    case Op::BitFieldUExtract:
    case Op::Ldexp: return operand >= 1;
    case Op::BitFieldInsert: return operand >= 2;
    default: return false;
  }
}

/// The formulas give such a result as a word, whatever the operand's width.
bool gives_position_or_count(Op op) {
  return op == Op::BitCount || op == Op::FindILsb || op == Op::FindUMsb || op == Op::FindSMsb;
}

/// Gives none if the instruction is no conversion.
Scalar lower_conversion(const Types& types, const ir::Inst& inst, Scalar x, Format from, Format to) {
  switch (inst.op) {
    case Op::UConvert:
    case Op::SConvert: return resize(x, from.bits, to.bits, inst.op == Op::SConvert);
    case Op::ConvertFToU:
    case Op::ConvertFToS: return to_integer(x, to.bits, inst.op == Op::ConvertFToS);
    case Op::ConvertUToF:
    case Op::ConvertSToF: return to_real(x, from.bits, inst.op == Op::ConvertSToF, types.carrier(to));
    case Op::FConvert: {
      if (x.type() != types.carrier(to)) x = x.scalars().emit(Op::FConvert, types.carrier(to), {x});
      if (to.bits != 16) return x;
      const std::optional<ir::Words> mode = types.module().decoration(inst, spv::Decoration::FPRoundingMode);
      return mode ? from_half(to_half(x, spv::FPRoundingMode(mode->front()))) : x;
    }
    default: return {};
  }
}

}  // namespace

Parts lower_elementwise(ValueMap& values, const ir::Inst& inst) {
  FixedVector<Parts, kMaxElementwiseOperands> operands;
  FixedVector<Format, kMaxElementwiseOperands> formats;
  for (const ir::Value operand : inst.operands()) {
    operands.push_back(values.parts(operand));
    formats.push_back(values.format_of(operand));
  }
  const std::span<const Format> result_formats = values.types().formats(inst.type);
  const Format from = formats[0];
  const Format to = result_formats.front();

  return values.generate(result_formats.size(), [&](size_t component) {
    std::array<Scalar, kMaxElementwiseOperands> x;
    for (size_t i = 0; i < operands.size(); ++i) {
      // A scalar operand serves every component.
      x[i] = operands[i][operands[i].size() == 1 ? 0 : component];
      if (is_shift_or_offset(inst.op, i)) x[i] = resize(x[i], formats[i].bits, 32, inst.op == Op::Ldexp);
    }
    if (inst.op == Op::Select) return select(x[0], x[1], x[2]);
    if (from.kind == ir::Kind::Bool) return x[1] ? apply(inst.op, x[0], x[1]) : apply(inst.op, x[0]);
    if (const Scalar converted = lower_conversion(values.types(), inst, x[0], from, to)) return rounded(converted, to);
    if (from.is_float()) return rounded(real(inst.op, x[0], x[1], x[2]), to);
    const Scalar result = integer(inst.op, from.bits, x[0], x[1], x[2], x[3]);
    return gives_position_or_count(inst.op) ? resize(result, 32, to.bits, true) : result;
  });
}

}  // namespace tepui::wave
