#include "wave/scalars.hpp"

#include <bit>

#include "ir/newer_enumerants.hpp"
#include "ir/numbers.hpp"

namespace tepui::wave {
namespace {

using ir::Op;

bool is_word(Scalar x) { return x.type() == x.scalars().word_type; }
bool is_bool(Scalar x) { return x.type() == x.scalars().bool_type; }
Scalar operand_of(Scalar x, size_t index) { return {x.scalars(), x.definition().operand(index)}; }

Scalar word_of(Scalar x, Op which) {
  const size_t index = which == Op::WaveHigh;
  if (const auto bits = x.constant()) return x.scalars().word(static_cast<uint32_t>(*bits >> 32 * index));
  if (x.definition().op == Op::WaveJoin) return operand_of(x, index);
  return x.scalars().emit(which, x.scalars().word_type, {x});
}

}  // namespace

Scalar Scalar::like(double number) const {
  if (is_double()) return scalars_->constant(type(), std::bit_cast<uint64_t>(number));
  if (type() == scalars_->float_type) return scalars_->constant(type(), std::bit_cast<uint32_t>(float(number)));
  return scalars_->constant(type(), static_cast<uint64_t>(static_cast<int64_t>(number)));
}

Scalars::Scalars(ir::Builder& builder)
    : bool_type(builder.module().bool_type()),
      word_type(builder.module().int_type(32)),
      float_type(builder.module().float_type(32)),
      double_type(builder.module().float_type(64)),
      builder_(builder),
      bounds_(builder.module(), builder.code()) {}

bool Scalars::has_float_controls() const {
  return module().has_capability(spv::Capability::SignedZeroInfNanPreserve) ||
         module().has_capability(ir::newer::kFloatControls2);
}

bool Scalars::minds_special_values() const {
  return has_float_controls() && (precise || module().float_mode != ir::FloatMode::Fast);
}

Scalar Scalars::emit(Op op, ir::Type type, List<Scalar> operands, ir::Words literals) {
  FixedVector<ir::Value, 4> values;
  for (const Scalar operand : operands) values.push_back(operand.value());
  const bool is_real = (type == float_type || type == double_type) && ir::info(op).signature[0] == 'F';
  ir::Flags flags = ir::Flags::None;
  if (is_real && precise) flags = flags | ir::Flags::NoContraction;
  if (is_real && relaxed) flags = flags | ir::Flags::RelaxedPrecision;
  return {*this, builder_.emit(op, type, values, literals, flags)};
}

Scalar apply(Op op, Scalar a) { return a.scalars().emit(op, a.type(), {a}); }
Scalar apply(Op op, Scalar a, Term b) { return a.scalars().emit(op, a.type(), {a, b.like(a)}); }
Scalar test(Op op, Scalar a, Term b) { return a.scalars().emit(op, a.scalars().bool_type, {a, b.like(a)}); }

Scalar operator+(Scalar a, Term b) { return apply(is_word(a) ? Op::IAdd : Op::FAdd, a, b); }
Scalar operator-(Scalar a, Term b) { return apply(is_word(a) ? Op::ISub : Op::FSub, a, b); }
Scalar operator*(Scalar a, Term b) { return apply(is_word(a) ? Op::IMul : Op::FMul, a, b); }
Scalar operator/(Scalar a, Term b) {
  return a.scalars().native ? a.scalars().native(Op::FDiv, a, b.like(a), {}) : apply(Op::FDiv, a, b);
}
Scalar operator-(Scalar a) { return apply(is_word(a) ? Op::SNegate : Op::FNegate, a); }
Scalar operator&(Scalar a, Term b) { return apply(is_bool(a) ? Op::LogicalAnd : Op::BitwiseAnd, a, b); }
Scalar operator|(Scalar a, Term b) { return apply(is_bool(a) ? Op::LogicalOr : Op::BitwiseOr, a, b); }
Scalar operator^(Scalar a, Term b) { return apply(is_bool(a) ? Op::LogicalNotEqual : Op::BitwiseXor, a, b); }
Scalar operator~(Scalar a) { return apply(is_bool(a) ? Op::LogicalNot : Op::Not, a); }
Scalar operator<<(Scalar a, Term b) { return apply(Op::ShiftLeftLogical, a, b); }
Scalar operator>>(Scalar a, Term b) { return apply(Op::ShiftRightLogical, a, b); }
Scalar operator<(Scalar a, Term b) { return test(is_word(a) ? Op::ULessThan : Op::FOrdLessThan, a, b); }
Scalar operator>(Scalar a, Term b) { return test(is_word(a) ? Op::UGreaterThan : Op::FOrdGreaterThan, a, b); }
Scalar equal(Scalar a, Term b) {
  return test(is_word(a) ? Op::IEqual : is_bool(a) ? Op::LogicalEqual : Op::FOrdEqual, a, b);
}
Scalar min(Scalar a, Term b) {
  if (is_word(a)) return apply(Op::UMin, a, b);
  return a.scalars().selects_extremes ? select(a < b, a, b) : apply(Op::FMin, a, b);
}

Scalar max(Scalar a, Term b) {
  if (is_word(a)) return apply(Op::UMax, a, b);
  return a.scalars().selects_extremes ? select(a > b, a, b) : apply(Op::FMax, a, b);
}

Scalar fma(Scalar a, Term b, Term c) { return a.scalars().emit(Op::Fma, a.type(), {a, b.like(a), c.like(a)}); }

Scalar select(Scalar condition, Scalar a, Term b) {
  const Scalar other = b.like(a);
  // `a || b` arrives as `!a ? b : a`, in which the negation of a comparison has become another comparison.
  if (is_bool(a) && !other.constant() && (~condition).value() == other.value()) return other | a;
  if (!a.is_double()) return a.scalars().emit(Op::Select, a.type(), {condition, a, other});
  return join(select(condition, low(a), low(other)), select(condition, high(a), high(other)));
}

Scalar as_word(Scalar x) { return is_word(x) ? x : x.scalars().emit(Op::Bitcast, x.scalars().word_type, {x}); }
Scalar as_float(Scalar x) { return x.scalars().emit(Op::Bitcast, x.scalars().float_type, {x}); }
Scalar low(Scalar x) { return word_of(x, Op::WaveLow); }
Scalar high(Scalar x) { return word_of(x, Op::WaveHigh); }

Scalar join(Scalar low, Scalar high) {
  Scalars& scalars = low.scalars();
  const auto low_bits = low.constant(), high_bits = high.constant();
  if (low_bits && high_bits) return scalars.constant(scalars.double_type, *low_bits | *high_bits << 32);
  const ir::Inst &first = low.definition(), &second = high.definition();
  if (first.op == Op::WaveLow && second.op == Op::WaveHigh && first.operand(0) == second.operand(0))
    return operand_of(low, 0);
  return scalars.emit(Op::WaveJoin, scalars.double_type, {low, high});
}

Scalar to_half(Scalar x, spv::FPRoundingMode rounding) {
  if (x.definition().op == Op::WaveFromHalf) return operand_of(x, 0);
  if (const auto bits = x.constant(); bits && rounding == spv::FPRoundingMode::RTE)
    return x.scalars().word(static_cast<uint32_t>(ir::from_double(ir::to_double(*bits, 32), 16)));
  return x.scalars().emit(Op::WaveToHalf, x.scalars().word_type, {x}, {static_cast<uint32_t>(rounding)});
}

Scalar from_half(Scalar bits) {
  Scalars& scalars = bits.scalars();
  if (const auto half = bits.constant())
    return scalars.constant(scalars.float_type, ir::from_double(ir::to_double(*half, 16), 32));
  return scalars.emit(Op::WaveFromHalf, scalars.float_type, {bits});
}

}  // namespace tepui::wave
