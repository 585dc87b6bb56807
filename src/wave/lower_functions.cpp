// Operations that mix components: geometry, matrices, packing, integer dot products, and those with two results.
// Halves are worked on as floats, and rounded once at the end.
#include <algorithm>

#include "wave/lowering.hpp"

namespace tepui::wave {
namespace {

using ir::Op;

/// Of `count` terms, each `step` after the last.
Scalar dot(Parts a, size_t a_first, size_t a_step, Parts b, size_t b_first, size_t count) {
  Scalar sum = a[a_first] * b[b_first];
  for (size_t i = 1; i < count; ++i) sum = sum + a[a_first + i * a_step] * b[b_first + i];
  return sum;
}

Scalar dot(Parts a, Parts b) { return dot(a, 0, 1, b, 0, a.size()); }
Scalar length(Parts a) { return a.size() == 1 ? abs(a[0]) : sqrt(dot(a, a)); }

/// The determinant of the rows and columns that have a bit in the masks. Value numbering shares the minors.
Scalar minor(Parts matrix, uint32_t size, uint32_t rows, uint32_t columns) {
  const uint32_t column = std::countr_zero(columns);
  Scalar sum;
  for (uint32_t row = 0, seen = 0; row < size; ++row) {
    if (!(rows >> row & 1)) continue;
    Scalar term = matrix[column * size + row];
    if (rows != 1U << row) term = term * minor(matrix, size, rows ^ 1U << row, columns ^ 1U << column);
    sum = seen == 0 ? term : seen % 2 ? sum - term : sum + term;
    ++seen;
  }
  return sum;
}

struct Normalized {
  Op pack, unpack;
  uint8_t bits;
  bool is_signed;
};
constexpr Normalized kNormalized[] = {{Op::PackUnorm4x8, Op::UnpackUnorm4x8, 8, false},
                                      {Op::PackSnorm4x8, Op::UnpackSnorm4x8, 8, true},
                                      {Op::PackUnorm2x16, Op::UnpackUnorm2x16, 16, false},
                                      {Op::PackSnorm2x16, Op::UnpackSnorm2x16, 16, true}};

/// x / divisor, correctly rounded for the integers of up to 16 bits that it is used on, without a division.
Scalar divide_exactly(Scalar x, double divisor) {
  const PreciseScope precise(x.scalars());
  const double first = float(1 / divisor);
  return fma(x, first, x * (1 / divisor - first));
}

}  // namespace

/// Empty for other operations.
Parts Lowering::function(const Inst& inst) {
  switch (inst.op) {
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
    default: break;
  }
  for (const auto subject : {&Lowering::geometric, &Lowering::matrix}) {
    const Parts result = (this->*subject)(inst);
    for (Scalar& each : result) each = rounded(each, format_of(inst.type));
    if (result.size() != 0) return result;
  }
  const Parts packed = packing(inst);
  return packed.size() != 0 ? packed : two_results(inst);
}

Parts Lowering::geometric(const Inst& inst) {
  const auto at = [&](size_t index) { return operand(inst, index); };
  const auto each = [&](auto make) { return generate(at(0).size(), make); };
  switch (inst.op) {
    case Op::Dot: return list({dot(at(0), at(1))});
    case Op::Length: return list({length(at(0))});
    case Op::Distance: return list({length(each([&](size_t i) { return at(0)[i] - at(1)[i]; }))});
    case Op::Normalize: {
      const Scalar scale = apply(Op::InverseSqrt, dot(at(0), at(0)));
      return each([&](size_t i) { return at(0)[i] * scale; });
    }
    case Op::Cross:
      return each(
          [&](size_t i) { return at(0)[(i + 1) % 3] * at(1)[(i + 2) % 3] - at(0)[(i + 2) % 3] * at(1)[(i + 1) % 3]; });
    case Op::FaceForward: {
      const Scalar faces = dot(at(2), at(1)) < 0;
      return each([&](size_t i) { return select(faces, at(0)[i], -at(0)[i]); });
    }
    case Op::Reflect: {
      const Scalar twice = dot(at(1), at(0)) * 2;
      return each([&](size_t i) { return at(0)[i] - twice * at(1)[i]; });
    }
    case Op::Refract: {
      const Scalar cosine = dot(at(1), at(0)), one = cosine.like(1), given = at(2)[0];
      const Scalar eta = given.type() == one.type() ? given : scalars_.emit(Op::FConvert, one.type(), {given});
      const Scalar k = one - eta * eta * (one - cosine * cosine), along = eta * cosine + sqrt(k);
      return each([&](size_t i) { return select(k < 0, k.like(0), eta * at(0)[i] - along * at(1)[i]); });
    }
    default: return {};
  }
}

Parts Lowering::matrix(const Inst& inst) {
  const auto at = [&](size_t index) { return operand(inst, index); };
  const auto each = [&](auto make) { return generate(formats(inst.type).size(), make); };
  const auto columns_of = [&](size_t index) {
    const uint32_t count = at(index).size() ? module_.element_count(type_of(inst.operand(index))) : 0;
    if (count < 2 || count > 4) fail("operand {} is not a matrix", index + 1);
    return count;
  };
  const auto product = [&](size_t inner) {
    const size_t rows = std::max<size_t>(at(0).size() / inner, 1);
    return each([&](size_t i) { return dot(at(0), i % rows, rows, at(1), i / rows * inner, inner); });
  };
  switch (inst.op) {
    case Op::MatrixTimesScalar: return each([&](size_t i) { return at(0)[i] * at(1)[0]; });
    case Op::VectorTimesMatrix:
    case Op::MatrixTimesVector:
    case Op::MatrixTimesMatrix: return product(columns_of(0));
    case Op::OuterProduct: return product(1);
    case Op::Transpose: {
      const size_t columns = columns_of(0), rows = at(0).size() / columns;
      return each([&](size_t i) { return at(0)[i % columns * rows + i / columns]; });
    }
    case Op::Determinant:
    case Op::MatrixInverse: {
      const uint32_t size = columns_of(0), all = (1U << size) - 1;
      const Scalar determinant = minor(at(0), size, all, all);
      if (inst.op == Op::Determinant) return list({determinant});
      const Scalar scale = determinant.like(1) / determinant;
      return each([&](size_t i) {
        const uint32_t column = i / size % size, row = i % size;
        return minor(at(0), size, all ^ 1U << column, all ^ 1U << row) * ((row + column) % 2 ? -scale : scale);
      });
    }
    default: return {};
  }
}

Parts Lowering::packing(const Inst& inst) {
  constexpr Format kWord = {ir::Kind::Int, 32}, kHalf = {ir::Kind::Float, 16};
  if (inst.op == Op::PackHalf2x16) return reinterpret(operand(inst, 0), kHalf, kWord, 1);
  if (inst.op == Op::UnpackHalf2x16) return reinterpret(operand(inst, 0), kWord, kHalf, 2);
  for (const Normalized& kind : kNormalized) {
    if (inst.op != kind.pack && inst.op != kind.unpack) continue;
    const Format field = {ir::Kind::Int, kind.bits};
    const double largest = (1U << (kind.bits - kind.is_signed)) - 1;
    const size_t count = 32 / kind.bits;
    if (inst.op == kind.unpack) {
      const Parts fields = reinterpret(operand(inst, 0), kWord, field, count);
      return generate(count, [&](size_t i) {
        const Scalar value =
            divide_exactly(to_real(fields[i], kind.bits, kind.is_signed, scalars_.float_type), largest);
        return kind.is_signed ? max(value, -1) : value;
      });
    }
    const Parts fields = generate(count, [&](size_t i) {
      const Scalar scaled = clamp(operand(inst, 0)[i], kind.is_signed ? -1 : 0, 1) * largest;
      return to_integer(apply(Op::RoundEven, scaled), kind.bits, true);
    });
    return reinterpret(fields, field, kWord, 1);
  }
  return {};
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
