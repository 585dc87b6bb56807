// Operations that mix components: geometry, matrices, packing, and those with two results.
#include <algorithm>

#include "targets/tgsi/selector.hpp"

namespace tepui::tgsi {
namespace {

using ir::Op;

Scalars swizzle(Builder& b, Scalars x, std::initializer_list<size_t> lanes) {
  return b.generate(lanes.size(), [&](size_t i) { return x[lanes.begin()[i]]; });
}

Scalars cross(Builder& b, Scalars x, Scalars y) {
  const Scalars second = b.op(MUL, swizzle(b, x, {2, 0, 1}), swizzle(b, y, {1, 2, 0}));
  return b.op(MAD, swizzle(b, x, {1, 2, 0}), swizzle(b, y, {2, 0, 1}), b.negate(second));
}

Scalars length(Builder& b, Scalars x) { return x.size() == 1 ? b.abs(x) : b.op(SQRT, b.dot(x, x)); }

struct Matrix {
  Scalars scalars;
  size_t columns = 1;

  size_t rows() const { return scalars.size() / columns; }
  Scalars column(size_t index) const { return scalars.slice(index * rows(), rows()); }
};

Matrix transposed(Builder& b, Matrix m) {
  return {b.generate(m.scalars.size(), [&](size_t i) { return m.column(i % m.columns)[i / m.columns]; }), m.rows()};
}

template <class Column>
Scalars by_columns(Builder& b, size_t count, Column column) {
  Scalars all;
  for (size_t i = 0; i < count; ++i) all = b.join(all, column(i));
  return all;
}

/// As a sum of columns or as dot products of rows, whichever of the two lie in registers.
Scalars times_vector(Builder& b, Matrix m, Scalars vector) {
  const Matrix rows = transposed(b, m);
  if (!b.are_together(m.column(0)) && b.are_together(rows.column(0)))
    return by_columns(b, m.rows(), [&](size_t i) { return b.dot(rows.column(i), vector); });
  Scalars sum;
  for (size_t i = 0; i < m.columns; ++i) {
    if (vector[i] == Scalar::immediate(0) && !b.is_precise && !sum.empty()) continue;
    sum = sum.empty() ? b.op(MUL, m.column(i), vector.slice(i, 1)) : b.op(MAD, m.column(i), vector.slice(i, 1), sum);
  }
  return sum;
}

/// Column i holds the cofactors of the matrix's column i. What the caller does not use is dropped later.
Matrix cofactors(Builder& b, Matrix m) {
  const auto c = [&](size_t index) { return m.column(index % m.columns); };
  if (m.columns == 2) return {b.keep(std::array{c(1)[1], negated(c(1)[0]), negated(c(0)[1]), c(0)[0]}), 2};
  if (m.columns == 3) return {by_columns(b, 3, [&](size_t i) { return cross(b, c(i + 1), c(i + 2)); }), 3};

  // Lane i leaves out row i; these are the three rows that remain.
  const auto remaining = [&](size_t column, size_t nth) {
    return b.generate(4, [&](size_t lane) { return c(column)[nth + (nth >= lane ? 1 : 0)]; });
  };
  const auto minors = [&](size_t left, size_t first, size_t second) {
    const Scalars falling = b.op(MUL, remaining(left, second), remaining(left + 1, first));
    return b.op(MAD, remaining(left, first), remaining(left + 1, second), b.negate(falling));
  };
  Scalars all;
  for (const size_t pair : {0, 2}) {
    const std::array others = {minors(2 - pair, 1, 2), minors(2 - pair, 0, 2), minors(2 - pair, 0, 1)};
    for (const size_t column : {pair, pair + 1}) {
      Scalars sum = b.op(MUL, remaining(column ^ 1, 0), others[0]);
      sum = b.op(MAD, b.negate(remaining(column ^ 1, 1)), others[1], sum);
      sum = b.op(MAD, remaining(column ^ 1, 2), others[2], sum);
      const Scalars signs = b.generate(4, [&](size_t row) { return b.real((row + column) % 2 == 0 ? 1 : -1)[0]; });
      all = b.join(all, b.op(MUL, sum, signs));
    }
  }
  return {all, 4};
}

// virglrenderer has no PK2H or UP2H.
constexpr uint32_t kHalfBias = (127 - 15) << 23, kLeastNormalHalf = 0x38800000;

Scalars to_half(Builder& b, Scalars x) {
  const Scalars magnitude = b.op(AND, x, b.word(0x7fffffff));
  const Scalars is_odd = b.op(AND, b.op(USHR, magnitude, b.word(13)), b.word(1));
  const Scalars rounded = b.op(UADD, b.op(UADD, magnitude, b.word(0xfff - kHalfBias)), is_odd);
  const Scalars normal = b.op(UMIN, b.op(USHR, rounded, b.word(13)), b.word(0x7c00));
  const Scalars tiny = b.op(F2U, b.op(ROUND, b.op(MUL, magnitude, b.real(0x1p24))));
  const Scalars number = b.op(UCMP, b.op(USLT, magnitude, b.word(kLeastNormalHalf)), tiny, normal);
  const Scalars unsigned_half = b.op(UCMP, b.op(USLT, b.word(kInfinity), magnitude), b.word(0x7e00), number);
  return b.op(OR, unsigned_half, b.op(AND, b.op(USHR, x, b.word(16)), b.word(0x8000)));
}

/// Bits above the half's are ignored.
Scalars from_half(Builder& b, Scalars half) {
  const Scalars magnitude = b.op(AND, half, b.word(0x7fff));
  const Scalars bias = b.op(UCMP, b.op(USLT, magnitude, b.word(0x7c00)), b.word(kHalfBias), b.word(2 * kHalfBias));
  const Scalars normal = b.op(UMAD, magnitude, b.word(1 << 13), bias);
  const Scalars tiny = b.op(MUL, b.op(U2F, magnitude), b.real(0x1p-24));
  const Scalars number = b.op(UCMP, b.op(USLT, magnitude, b.word(0x400)), tiny, normal);
  return b.op(UMAD, b.op(AND, half, b.word(0x8000)), b.word(1 << 16), number);
}

struct Normalized {
  Op pack, unpack;
  uint32_t bits;
  bool is_signed;
};
constexpr Normalized kNormalized[] = {{Op::PackUnorm4x8, Op::UnpackUnorm4x8, 8, false},
                                      {Op::PackSnorm4x8, Op::UnpackSnorm4x8, 8, true},
                                      {Op::PackUnorm2x16, Op::UnpackUnorm2x16, 16, false},
                                      {Op::PackSnorm2x16, Op::UnpackSnorm2x16, 16, true}};

Scalars convert_normalized(Builder& b, const Normalized& kind, bool packs, Scalars x) {
  const Scalars largest = b.real((1U << (kind.bits - (kind.is_signed ? 1 : 0))) - 1);
  const auto shifts = [&](bool to_top) {
    return b.generate(32 / kind.bits, [&](size_t i) {
      const auto position = static_cast<uint32_t>(i) * kind.bits;
      return Scalar::immediate(to_top ? 32 - kind.bits - position : position);
    });
  };
  if (packs) {
    const Scalars clamped = kind.is_signed ? b.op(MIN, b.op(MAX, x, b.real(-1)), b.real(1)) : b.saturate(x);
    Scalars fields = b.op(F2I, b.op(ROUND, b.op(MUL, clamped, largest)));
    if (kind.is_signed) fields = b.op(AND, fields, b.word((1U << kind.bits) - 1));
    return b.reduce(OR, b.op(SHL, fields, shifts(false)));
  }
  const Scalars fields = b.op(kind.is_signed ? ISHR : USHR, b.op(SHL, x, shifts(true)), b.word(32 - kind.bits));
  const Scalars value = b.op(DIV, b.op(I2F, fields), largest);
  return kind.is_signed ? b.op(MAX, value, b.real(-1)) : value;
}

}  // namespace

std::optional<Scalars> Selector::geometric(const Inst& inst) {
  Builder& b = builder_;
  const auto at = [&](size_t index) { return operand(inst, index); };
  switch (inst.op) {
    case Op::Dot: return b.dot(at(0), at(1));
    case Op::Length: return length(b, at(0));
    case Op::Distance: return length(b, b.subtract(at(0), at(1)));
    case Op::Normalize: return b.op(MUL, at(0), b.op(RSQ, b.dot(at(0), at(0))));
    case Op::Cross: return cross(b, at(0), at(1));
    case Op::FaceForward: return b.op(UCMP, b.op(FSLT, b.dot(at(2), at(1)), b.real(0)), at(0), b.negate(at(0)));
    case Op::Reflect: return b.op(MAD, b.op(MUL, b.dot(at(1), at(0)), b.real(-2)), at(1), at(0));
    case Op::Refract: {
      const Scalars eta = at(2), cosine = b.dot(at(1), at(0));
      const Scalars sine_squared = b.op(MAD, b.negate(cosine), cosine, b.real(1));
      const Scalars k = b.op(MAD, b.negate(b.op(MUL, eta, eta)), sine_squared, b.real(1));
      const Scalars along = b.op(MAD, eta, cosine, b.op(SQRT, k));
      const Scalars bent = b.op(MAD, b.negate(along), at(1), b.op(MUL, eta, at(0)));
      return b.op(UCMP, b.op(FSLT, k, b.real(0)), b.real(0), bent);
    }
    default: return std::nullopt;
  }
}

std::optional<Scalars> Selector::matrix(const Inst& inst) {
  Builder& b = builder_;
  const auto at = [&](size_t index) { return operand(inst, index); };
  const auto matrix_at = [&](size_t index) {
    const Scalars all = at(index);
    const Type type = type_of(inst.operand(index));
    if (module_[type].op != Op::TypeMatrix) fail("operand {} is not a matrix", index + 1);
    return Matrix{all, module_.element_count(type)};
  };
  const auto scaled = [&](Matrix m, Scalars factor) {
    return by_columns(b, m.columns, [&](size_t i) { return b.op(MUL, m.column(i), factor); });
  };
  switch (inst.op) {
    case Op::Transpose: return transposed(b, matrix_at(0)).scalars;
    case Op::MatrixTimesScalar: return scaled(matrix_at(0), at(1));
    case Op::MatrixTimesVector: return times_vector(b, matrix_at(0), at(1));
    case Op::VectorTimesMatrix: return times_vector(b, transposed(b, matrix_at(1)), at(0));
    case Op::MatrixTimesMatrix:
      return by_columns(b, matrix_at(1).columns,
                        [&](size_t i) { return times_vector(b, matrix_at(0), matrix_at(1).column(i)); });
    case Op::OuterProduct:
      return by_columns(b, at(1).size(), [&](size_t i) { return b.op(MUL, at(0), at(1).slice(i, 1)); });
    case Op::Determinant:
    case Op::MatrixInverse: {
      const Matrix m = matrix_at(0), adjugate = cofactors(b, m);
      const Scalars determinant = b.dot(m.column(0), adjugate.column(0));
      if (inst.op == Op::Determinant) return determinant;
      return transposed(b, {scaled(adjugate, b.op(DIV, b.real(1), determinant)), m.columns}).scalars;
    }
    default: return std::nullopt;
  }
}

std::optional<Scalars> Selector::packing(const Inst& inst) {
  Builder& b = builder_;
  for (const Normalized& kind : kNormalized)
    if (inst.op == kind.pack || inst.op == kind.unpack)
      return convert_normalized(b, kind, inst.op == kind.pack, operand(inst, 0));
  switch (inst.op) {
    case Op::PackHalf2x16: {
      const Scalars halves = to_half(b, operand(inst, 0));
      return b.op(UMAD, halves.slice(1, 1), b.word(1 << 16), halves.slice(0, 1));
    }
    case Op::UnpackHalf2x16: return from_half(b, b.op(USHR, operand(inst, 0), b.words({0, 16})));
    case Op::QuantizeToF16: {
      const Scalars x = operand(inst, 0), rounded = from_half(b, to_half(b, x));
      const Scalars zero = b.op(AND, x, b.word(0x80000000));
      return b.op(UCMP, b.op(FSLT, b.abs(x), b.word(kLeastNormalHalf)), zero, rounded);
    }
    default: return std::nullopt;
  }
}

std::optional<Scalars> Selector::two_results(const Inst& inst) {
  Builder& b = builder_;
  const auto at = [&](size_t index) { return operand(inst, index); };
  switch (inst.op) {
    case Op::IAddCarry: {
      const Scalars sum = b.op(UADD, at(0), at(1));
      return b.join(sum, b.op(AND, b.op(USLT, sum, at(1)), b.word(1)));
    }
    case Op::ISubBorrow: {
      const Scalars difference = b.op(UADD, at(0), b.negate_integer(at(1)));
      return b.join(difference, b.op(AND, b.op(USLT, at(0), at(1)), b.word(1)));
    }
    case Op::UMulExtended:
    case Op::SMulExtended: {
      const Scalars low = b.op(UMUL, at(0), at(1));
      return b.join(low, b.high_product(at(0), at(1), inst.op == Op::SMulExtended));
    }
    case Op::Modf:
    case Op::ModfStruct: {
      const Scalars whole = b.op(TRUNC, at(0)), fraction = b.subtract(at(0), whole);
      if (inst.op == Op::ModfStruct) return b.join(fraction, whole);
      store(pointer(inst.operand(1)), whole);
      return fraction;
    }
    default: return std::nullopt;
  }
}

}  // namespace tepui::tgsi
