// Operations that mix components: products of vectors, packing of halves, and those with two results.
#include <algorithm>

#include "targets/tgsi/selector.hpp"

namespace tepui::tgsi {
namespace {

using ir::Op;

struct Matrix {
  Components components;
  size_t columns = 1;

  size_t rows() const { return components.size() / columns; }
  Components column(size_t index) const { return components.slice(index * rows(), rows()); }
};

Matrix transposed(Builder& b, Matrix m) {
  return {b.generate(m.components.size(), [&](size_t i) { return m.column(i % m.columns)[i / m.columns]; }), m.rows()};
}

/// As a sum of columns or as dot products of rows, whichever of the two lie in registers.
Components times_vector(Builder& b, Matrix m, Components vector) {
  const Matrix rows = transposed(b, m);
  if (!b.are_together(m.column(0)) && b.are_together(rows.column(0)))
    return b.generate(m.rows(), [&](size_t i) { return b.dot(rows.column(i), vector)[0]; });
  Components sum;
  for (size_t i = 0; i < m.columns; ++i) {
    if (vector[i] == Component::immediate(0) && !b.is_precise && !sum.empty()) continue;
    sum = sum.empty() ? b.op(MUL, m.column(i), vector.slice(i, 1)) : b.op(MAD, m.column(i), vector.slice(i, 1), sum);
  }
  return sum;
}

// virglrenderer has no PK2H or UP2H.
constexpr uint32_t kHalfBias = (127 - 15) << 23, kLeastNormalHalf = 0x38800000;

Components to_half(Builder& b, Components x) {
  const Components magnitude = b.op(AND, x, b.word(0x7fffffff));
  const Components is_odd = b.op(AND, b.op(USHR, magnitude, b.word(13)), b.word(1));
  const Components rounded = b.op(UADD, b.op(UADD, magnitude, b.word(0xfff - kHalfBias)), is_odd);
  const Components normal = b.op(UMIN, b.op(USHR, rounded, b.word(13)), b.word(0x7c00));
  const Components tiny = b.op(F2U, b.op(ROUND, b.op(MUL, magnitude, b.real(0x1p24))));
  const Components number = b.op(UCMP, b.op(USLT, magnitude, b.word(kLeastNormalHalf)), tiny, normal);
  const Components unsigned_half = b.op(UCMP, b.op(USLT, b.word(kInfinity), magnitude), b.word(0x7e00), number);
  return b.op(OR, unsigned_half, b.op(AND, b.op(USHR, x, b.word(16)), b.word(0x8000)));
}

/// Bits above the half's are ignored.
Components from_half(Builder& b, Components half) {
  const Components magnitude = b.op(AND, half, b.word(0x7fff));
  const Components bias = b.op(UCMP, b.op(USLT, magnitude, b.word(0x7c00)), b.word(kHalfBias), b.word(2 * kHalfBias));
  const Components normal = b.op(UMAD, magnitude, b.word(1 << 13), bias);
  const Components tiny = b.op(MUL, b.op(U2F, magnitude), b.real(0x1p-24));
  const Components number = b.op(UCMP, b.op(USLT, magnitude, b.word(0x400)), tiny, normal);
  return b.op(UMAD, b.op(AND, half, b.word(0x8000)), b.word(1 << 16), number);
}

}  // namespace

std::optional<Components> Selector::linear_algebra(const Inst& inst) {
  Builder& b = builder_;
  const auto at = [&](size_t index) { return operand(inst, index); };
  const auto matrix_at = [&](size_t index) {
    const Components all = at(index);
    const Type type = type_of(inst.operand(index));
    if (module_[type].op != Op::TypeMatrix) fail("operand {} is not a matrix", index + 1);
    return Matrix{all, module_.element_count(type)};
  };
  switch (inst.op) {
    case Op::Dot: return b.dot(at(0), at(1));
    case Op::Transpose: return transposed(b, matrix_at(0)).components;
    case Op::MatrixTimesVector: return times_vector(b, matrix_at(0), at(1));
    case Op::VectorTimesMatrix: return times_vector(b, transposed(b, matrix_at(1)), at(0));
    default: return std::nullopt;
  }
}

std::optional<Components> Selector::packing(const Inst& inst) {
  Builder& b = builder_;
  switch (inst.op) {
    case Op::PackHalf2x16: {
      const Components halves = to_half(b, operand(inst, 0));
      return b.op(UMAD, halves.slice(1, 1), b.word(1 << 16), halves.slice(0, 1));
    }
    case Op::UnpackHalf2x16: return from_half(b, b.op(USHR, operand(inst, 0), b.words({0, 16})));
    case Op::QuantizeToF16: {
      const Components x = operand(inst, 0), rounded = from_half(b, to_half(b, x));
      const Components zero = b.op(AND, x, b.word(0x80000000));
      return b.op(UCMP, b.op(FSLT, b.abs(x), b.word(kLeastNormalHalf)), zero, rounded);
    }
    default: return std::nullopt;
  }
}

std::optional<Components> Selector::two_results(const Inst& inst) {
  Builder& b = builder_;
  const auto at = [&](size_t index) { return operand(inst, index); };
  switch (inst.op) {
    case Op::IAddCarry: {
      const Components sum = b.op(UADD, at(0), at(1));
      return b.join(sum, b.op(AND, b.op(USLT, sum, at(1)), b.word(1)));
    }
    case Op::ISubBorrow: {
      const Components difference = b.op(UADD, at(0), b.negate_integer(at(1)));
      return b.join(difference, b.op(AND, b.op(USLT, at(0), at(1)), b.word(1)));
    }
    case Op::UMulExtended:
    case Op::SMulExtended: {
      const Components low = b.op(UMUL, at(0), at(1));
      return b.join(low, b.high_product(at(0), at(1), inst.op == Op::SMulExtended));
    }
    case Op::Modf:
    case Op::ModfStruct: {
      const Components whole = b.op(TRUNC, at(0)), fraction = b.subtract(at(0), whole);
      if (inst.op == Op::ModfStruct) return b.join(fraction, whole);
      store(pointer(inst.operand(1)), whole);
      return fraction;
    }
    default: return std::nullopt;
  }
}

}  // namespace tepui::tgsi
