// Operations that mix components: products of vectors, packing of halves, and those with two results.
#include <tuple>

#include "wave/operations.hpp"

namespace tepui::wave {
namespace {

using ir::Op;

/// A vector is a row on the left, and a column on the right. Halves are rounded only once, at the end.
Parts lower_product(ValueMap& values, const ir::Inst& inst) {
  const Parts left = values.operand(inst, 0);
  const Parts right = values.operand(inst, 1);
  const size_t terms = inst.op == Op::MatrixTimesVector ? right.size() : left.size();
  const size_t rows = left.size() / terms;
  const std::span<const Format> formats = values.types().formats(inst.type);
  return values.generate(formats.size(), [&](size_t i) {
    const size_t row = i % rows;
    const Parts column = right.slice(i / rows * terms, terms);
    Scalar sum = left[row] * column[0];
    for (size_t term = 1; term < terms; ++term) sum = sum + left[term * rows + row] * column[term];
    return rounded(sum, formats[i]);
  });
}

Parts lower_transpose(ValueMap& values, const ir::Inst& inst) {
  const Parts matrix = values.operand(inst, 0);
  const size_t rows = values.types().module().element_count(inst.type);
  const size_t columns = matrix.size() / rows;
  return values.generate(matrix.size(), [&](size_t i) { return matrix[i % columns * rows + i / columns]; });
}

/// Calls `make(x, i)` for each scalar of the first operand, and lists all the first results and then all the second.
template <class Make>
Parts two_results(ValueMap& values, const ir::Inst& inst, Make make) {
  const Parts operand = values.operand(inst, 0);
  const Parts result = values.allocate(2 * operand.size());
  for (size_t i = 0; i < operand.size(); ++i) std::tie(result[i], result[operand.size() + i]) = make(operand[i], i);
  return result;
}

Parts lower_carry(ValueMap& values, const ir::Inst& inst) {
  const uint32_t bits = values.format_of(inst.operand(0)).bits;
  const bool adds = inst.op == Op::IAddCarry;
  return two_results(values, inst, [&](Scalar a, size_t i) {
    const Scalar b = values.operand(inst, 1)[i];
    const Scalar result = integer(adds ? Op::IAdd : Op::ISub, bits, a, b);
    const Scalar wraps = integer(Op::ULessThan, bits, adds ? result : a, b);
    return std::pair(result, resize(count(wraps), 32, bits, false));
  });
}

Parts lower_extended_product(ValueMap& values, const ir::Inst& inst) {
  const uint32_t bits = values.format_of(inst.operand(0)).bits;
  return two_results(values, inst, [&](Scalar a, size_t i) {
    const Scalar b = values.operand(inst, 1)[i];
    return std::pair(integer(Op::IMul, bits, a, b), multiply_high(bits, a, b, inst.op == Op::SMulExtended));
  });
}

Parts lower_modf(ValueMap& values, const ir::Inst& inst) {
  return two_results(values, inst, [](Scalar x, size_t) { return split_fraction(x); });
}

/// The last scalar of `holder` has the exponent's type.
Parts lower_frexp(ValueMap& values, const ir::Inst& inst, ir::Type holder) {
  const uint32_t exponent_bits = values.types().formats(holder).back().bits;
  return two_results(values, inst, [&](Scalar x, size_t) {
    const auto [significand, exponent] = split_exponent(x);
    return std::pair(significand, resize(exponent, 32, exponent_bits, true));
  });
}

Scalar saturating_sum(uint32_t bits, Scalar sum, Scalar addend, bool is_signed) {
  const auto number = [&](uint64_t value) { return integer_constant(sum.scalars(), bits, value); };
  const Scalar total = integer(Op::IAdd, bits, sum, addend);
  if (!is_signed) return select(integer(Op::ULessThan, bits, total, sum), number(UINT64_MAX), total);
  // The sum has overflowed if it moved the other way than the addend's sign says.
  const uint64_t least = uint64_t{1} << (bits - 1);
  const Scalar is_negative = integer(Op::SLessThan, bits, addend, number(0));
  return select(is_negative ^ integer(Op::SLessThan, bits, total, sum),
                select(is_negative, number(least), number(least - 1)), total);
}

Scalar lower_integer_dot(ValueMap& values, const ir::Inst& inst) {
  Scalars& scalars = values.scalars();
  const bool b_is_signed = inst.op == Op::SDot || inst.op == Op::SDotAccSat;
  const bool a_is_signed = b_is_signed || inst.op == Op::SUDot || inst.op == Op::SUDotAccSat;
  const Format from = values.format_of(inst.operand(0));
  const uint32_t bits = values.types().format_of(inst.type).bits;
  Parts a = values.operand(inst, 0);
  Parts b = values.operand(inst, 1);
  if (from.bits == 8 && a.size() == 4) {
    a = reinterpret(values, a, from, kWordFormat, 1);
    b = reinterpret(values, b, from, kWordFormat, 1);
  }

  Scalar sum = integer_constant(scalars, bits, 0);
  const bool is_packed = a.size() == 1;
  if (is_packed) {
    const Scalar word = scalars.emit(Op::WaveDot4, scalars.word_type, {a[0], b[0]}, {a_is_signed, b_is_signed});
    sum = resize(word, 32, bits, true);
  } else {
    for (size_t i = 0; i < a.size(); ++i) {
      const Scalar x = resize(a[i], from.bits, bits, a_is_signed);
      const Scalar y = resize(b[i], from.bits, bits, b_is_signed);
      sum = integer(Op::IAdd, bits, sum, integer(Op::IMul, bits, x, y));
    }
  }
  const bool accumulates = inst.operand_count > 2;
  return accumulates ? saturating_sum(bits, sum, values.operand(inst, 2)[0], a_is_signed) : sum;
}

}  // namespace

Parts lower_function(ValueMap& values, const ir::Inst& inst) {
  switch (inst.op) {
    case Op::Dot:
    case Op::VectorTimesMatrix:
    case Op::MatrixTimesVector: return lower_product(values, inst);
    case Op::Transpose: return lower_transpose(values, inst);
    case Op::PackHalf2x16: return reinterpret(values, values.operand(inst, 0), kHalfFormat, kWordFormat, 1);
    case Op::UnpackHalf2x16: return reinterpret(values, values.operand(inst, 0), kWordFormat, kHalfFormat, 2);
    case Op::Any:
    case Op::All: {
      Scalar result = values.scalars().truth(inst.op == Op::All);
      for (const Scalar each : values.operand(inst, 0)) result = inst.op == Op::All ? result & each : result | each;
      return values.list({result});
    }
    case Op::SDot:
    case Op::UDot:
    case Op::SUDot:
    case Op::SDotAccSat:
    case Op::UDotAccSat:
    case Op::SUDotAccSat: return values.list({lower_integer_dot(values, inst)});
    case Op::IAddCarry:
    case Op::ISubBorrow: return lower_carry(values, inst);
    case Op::UMulExtended:
    case Op::SMulExtended: return lower_extended_product(values, inst);
    case Op::ModfStruct: return lower_modf(values, inst);
    case Op::FrexpStruct: return lower_frexp(values, inst, inst.type);
    default: return {};
  }
}

ReturnedAndStored lower_storing_function(ValueMap& values, const ir::Inst& inst) {
  const ir::Type pointer_type = values.type_of(inst.operand(1));
  if (!pointer_type || !values.types().module().is_pointer(pointer_type)) fail("an operand is not a pointer");
  const ir::Type stored_type = values.types().module().pointee(pointer_type);
  const Parts both = inst.op == Op::Modf ? lower_modf(values, inst) : lower_frexp(values, inst, stored_type);
  const size_t length = both.size() / 2;
  return {.returned = both.slice(0, length), .stored = both.slice(length, length)};
}

}  // namespace tepui::wave
