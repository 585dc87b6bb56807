// Operations that mix components: products of vectors, packing of halves, and those with two results.
#include <algorithm>

#include "wave/lowering.hpp"

namespace tepui::wave {

using ir::Op;

/// Empty for other operations.
Parts Lowering::function(const Inst& inst) {
  constexpr Format kWord = {ir::Kind::Int, 32}, kHalf = {ir::Kind::Float, 16};
  switch (inst.op) {
    case Op::Dot:
    case Op::VectorTimesMatrix:
    case Op::MatrixTimesVector: return product(inst);
    case Op::Transpose: return transpose(inst);
    case Op::PackHalf2x16: return reinterpret(operand(inst, 0), kHalf, kWord, 1);
    case Op::UnpackHalf2x16: return reinterpret(operand(inst, 0), kWord, kHalf, 2);
    case Op::Any:
    case Op::All: {
      Scalar result = scalars_.truth(inst.op == Op::All);
      for (const Scalar each : operand(inst, 0)) result = inst.op == Op::All ? result & each : result | each;
      return list({result});
    }
    case Op::SDot:
    case Op::UDot:
    case Op::SUDot:
    case Op::SDotAccSat:
    case Op::UDotAccSat:
    case Op::SUDotAccSat: return list({integer_dot(inst)});
    default: return two_results(inst);
  }
}

/// A vector is a row on the left, and a column on the right. Halves are rounded only once, at the end.
Parts Lowering::product(const Inst& inst) {
  const Parts left = operand(inst, 0);
  const Parts right = operand(inst, 1);
  const size_t terms = inst.op == Op::MatrixTimesVector ? right.size() : left.size();
  const size_t rows = left.size() / terms;
  return generate(formats(inst.type).size(), [&](size_t i) {
    const size_t row = i % rows;
    const Parts column = right.slice(i / rows * terms, terms);
    Scalar sum = left[row] * column[0];
    for (size_t term = 1; term < terms; ++term) sum = sum + left[term * rows + row] * column[term];
    return rounded(sum, format_of(inst.type));
  });
}

Parts Lowering::transpose(const Inst& inst) {
  const Parts matrix = operand(inst, 0);
  const size_t rows = module_.element_count(inst.type);
  const size_t columns = matrix.size() / rows;
  return generate(matrix.size(), [&](size_t i) { return matrix[i % columns * rows + i / columns]; });
}

Parts Lowering::two_results(const Inst& inst) {
  const bool stores_second = inst.op == Op::Modf || inst.op == Op::Frexp;
  const auto both = [&](auto make) {
    const Parts first = operand(inst, 0), result = allocate<Scalar>(2 * first.size());
    const Format format = format_of(type_of(inst.operand(0)));
    for (size_t i = 0; i < first.size(); ++i)
      std::tie(result[i], result[first.size() + i]) = make(format.bits, first[i], i);
    if (!stores_second) return result;
    store(pointer(inst.operand(1)), result.slice(first.size(), first.size()));
    return result.slice(0, first.size());
  };
  switch (inst.op) {
    case Op::IAddCarry:
    case Op::ISubBorrow:
      return both([&](uint32_t bits, Scalar a, size_t i) {
        const Scalar b = operand(inst, 1)[i],
                     result = integer(inst.op == Op::IAddCarry ? Op::IAdd : Op::ISub, bits, a, b);
        const Scalar wraps = integer(Op::ULessThan, bits, inst.op == Op::IAddCarry ? result : a, b);
        return std::pair(result, resize(count(wraps), 32, bits, false));
      });
    case Op::UMulExtended:
    case Op::SMulExtended:
      return both([&](uint32_t bits, Scalar a, size_t i) {
        const Scalar b = operand(inst, 1)[i];
        return std::pair(integer(Op::IMul, bits, a, b), multiply_high(bits, a, b, inst.op == Op::SMulExtended));
      });
    case Op::Modf:
    case Op::ModfStruct:
      return both([](uint32_t, Scalar x, size_t) { return std::pair(x - apply(Op::Trunc, x), apply(Op::Trunc, x)); });
    case Op::Frexp:
    case Op::FrexpStruct:
      return both([&](uint32_t, Scalar x, size_t) {
        const auto [significand, exponent] = split_exponent(x);
        const Type second = stores_second ? pointer(inst.operand(1)).pointee : inst.type;
        return std::pair(significand, resize(exponent, 32, formats(second).back().bits, true));
      });
    default: return {};
  }
}

Scalar Lowering::integer_dot(const Inst& inst) {
  const bool b_is_signed = inst.op == Op::SDot || inst.op == Op::SDotAccSat;
  const bool a_is_signed = b_is_signed || inst.op == Op::SUDot || inst.op == Op::SUDotAccSat;
  const Format from = format_of(type_of(inst.operand(0)));
  const uint32_t bits = format_of(inst.type).bits;
  Parts a = operand(inst, 0), b = operand(inst, 1);
  if (from.bits == 8 && a.size() == 4)
    for (Parts* bytes : {&a, &b}) *bytes = reinterpret(*bytes, from, {ir::Kind::Int, 32}, 1);

  Scalar sum = integer_constant(scalars_, bits, 0);
  if (a.size() == 1) {
    sum = resize(scalars_.emit(Op::WaveDot4, scalars_.word_type, {a[0], b[0]}, {a_is_signed, b_is_signed}), 32, bits,
                 true);
  } else {
    for (size_t i = 0; i < a.size(); ++i) {
      const Scalar x = resize(a[i], from.bits, bits, a_is_signed), y = resize(b[i], from.bits, bits, b_is_signed);
      sum = integer(Op::IAdd, bits, sum, integer(Op::IMul, bits, x, y));
    }
  }
  if (inst.operand_count < 3) return sum;

  const auto number = [&](uint64_t value) { return integer_constant(scalars_, bits, value); };
  const Scalar addend = operand(inst, 2)[0], total = integer(Op::IAdd, bits, sum, addend);
  if (!a_is_signed) return select(integer(Op::ULessThan, bits, total, sum), number(UINT64_MAX), total);
  const uint64_t least = uint64_t{1} << (bits - 1);
  const Scalar lowers = integer(Op::SLessThan, bits, addend, number(0));
  return select(lowers ^ integer(Op::SLessThan, bits, total, sum), select(lowers, number(least), number(least - 1)),
                total);
}

}  // namespace tepui::wave
