// Spells out operations on matrices, column by column. Linear.
//
// Transpose and the products of a matrix and a vector are left to the target. The first only renames components, and
// the best form of the others depends on how the matrix lies in its registers.
#include "legalize/formula.hpp"
#include "legalize/legalize.hpp"
#include "legalize/replace.hpp"

namespace tepui::legalize {
namespace {

using ir::Op;
using ir::Value;
using Columns = FixedVector<Value, 4>;

/// The columns of a matrix, or the components of a vector.
Columns elements_of(ir::Builder& builder, Value composite) {
  Columns elements;
  const uint32_t count = builder.module().element_count(builder.type_of(composite));
  for (uint32_t i = 0; i < count; ++i) elements.push_back(builder.extract(composite, i));
  return elements;
}

/// The matrix of `type` that has a column `make(element)` for each element of `composite`.
template <class Make>
Value for_each_column(ir::Builder& builder, ir::Type type, Value composite, Make make) {
  Columns columns;
  for (const Value element : elements_of(builder, composite)) columns.push_back(make(element));
  return builder.emit(Op::CompositeConstruct, type, columns);
}

/// A column of a 4x4 matrix is seen as three vectors. Component i of vector n is the nth row that remains if row i is
/// left out, so one vector operation works on the minors of all four rows.
std::array<Value, 3> remaining_rows(const Formula& f, Value column) {
  return {f.swizzle(column, {1, 0, 0, 0}), f.swizzle(column, {2, 2, 1, 1}), f.swizzle(column, {3, 3, 3, 2})};
}

/// Of two columns of a 4x4 matrix: minor n is the 2x2 determinant of the remaining rows other than the nth.
std::array<Value, 3> minors_of_pair(const Formula& f, Value left_column, Value right_column) {
  const std::array left = remaining_rows(f, left_column);
  const std::array right = remaining_rows(f, right_column);
  const auto determinant = [&](size_t upper, size_t lower) {
    const Value added = f.multiply(left[upper], right[lower]);
    return f.subtract(added, f.multiply(left[lower], right[upper]));
  };
  return {determinant(1, 2), determinant(0, 2), determinant(0, 1)};
}

/// Gives component i the sign of (-1) ^ (i + column).
Value alternate_signs(const Formula& f, Value vector, size_t column) {
  const ir::Shape shape = f.builder().shape_of(vector);
  Columns signs;
  for (size_t row = 0; row < shape.length; ++row)
    signs.push_back(f.module().float_constant(shape.component, (row + column) % 2 == 0 ? 1 : -1));
  return f.multiply(vector, f.module().composite_constant(f.builder().type_of(vector), signs));
}

/// Laplace's expansion. The columns make two pairs. A column's cofactors are expanded along its partner, so that both
/// share the minors of the other pair.
Columns cofactors_of_4x4(const Formula& f, const Columns& matrix, size_t count) {
  Columns result;
  std::array<Value, 3> minors;
  for (size_t column = 0; column < count; ++column) {
    if (column % 2 == 0) minors = minors_of_pair(f, matrix[2 - column], matrix[3 - column]);
    const std::array partner = remaining_rows(f, matrix[column ^ 1]);
    Value sum = f.multiply(partner[0], minors[0]);
    sum = f.subtract(sum, f.multiply(partner[1], minors[1]));
    sum = f.add(sum, f.multiply(partner[2], minors[2]));
    result.push_back(alternate_signs(f, sum, column));
  }
  return result;
}

Value cofactors_of_2x2(const Formula& f, const Columns& matrix, size_t column) {
  const Value other = matrix[1 - column];
  std::array cofactors = {f.builder().extract(other, 1), f.builder().extract(other, 0)};
  cofactors[1 - column] = f.negate(cofactors[1 - column]);
  return f.builder().emit(Op::CompositeConstruct, f.builder().type_of(other), cofactors);
}

/// The cofactors of the first `count` columns of a square matrix.
Columns cofactors(const Formula& f, const Columns& matrix, size_t count) {
  if (matrix.size() == 4) return cofactors_of_4x4(f, matrix, count);
  Columns result;
  for (size_t column = 0; column < count; ++column) {
    if (matrix.size() == 2)
      result.push_back(cofactors_of_2x2(f, matrix, column));
    else
      result.push_back(f.cross(matrix[(column + 1) % 3], matrix[(column + 2) % 3]));
  }
  return result;
}

Columns widened_columns(const Formula& f, Value matrix) {
  Columns columns;
  for (const Value column : elements_of(f.builder(), matrix)) columns.push_back(f.widen(column));
  return columns;
}

Value determinant(const Formula& f, ir::Type type, Value matrix) {
  const Columns columns = widened_columns(f, matrix);
  return f.convert(f.dot(columns[0], cofactors(f, columns, 1)[0]), type);
}

/// The inverse is the transposed matrix of cofactors, divided by the determinant.
Value inverse(const Formula& f, ir::Type type, Value matrix) {
  const Columns columns = widened_columns(f, matrix);
  const Columns all_cofactors = cofactors(f, columns, columns.size());
  const Value divisor = f.dot(columns[0], all_cofactors[0]);
  const Value scale = f.apply(Op::FDiv, {f.constant(divisor, 1), divisor});
  Columns rows;
  for (const Value each : all_cofactors)
    rows.push_back(f.convert(f.multiply(each, scale), f.module().element_type(type, 0)));
  const Value transposed = f.builder().emit(Op::CompositeConstruct, type, rows);
  return f.builder().emit(Op::Transpose, type, {transposed});
}

Value replace_matrix_operation(ir::Builder& builder, const ir::Inst& inst, ir::Values operands) {
  const Formula f(builder, inst);
  if (inst.op == Op::Determinant) return determinant(f, inst.type, operands[0]);
  if (inst.op == Op::MatrixInverse) return inverse(f, inst.type, operands[0]);
  const Value left = operands[0];
  const Value right = operands[1];
  if (inst.op == Op::MatrixTimesScalar)
    return for_each_column(builder, inst.type, left, [&](Value column) { return f.multiply(column, right); });
  if (inst.op == Op::OuterProduct)
    return for_each_column(builder, inst.type, right, [&](Value factor) { return f.multiply(left, factor); });
  const ir::Type column_type = f.module().element_type(inst.type, 0);
  return for_each_column(builder, inst.type, right, [&](Value column) {
    return f.emit(Op::MatrixTimesVector, column_type, {left, column});
  });
}

bool is_spelled_out(Op op) {
  return op == Op::MatrixTimesScalar || op == Op::MatrixTimesMatrix || op == Op::OuterProduct ||
         op == Op::Determinant || op == Op::MatrixInverse;
}

}  // namespace

bool expand_matrices(ir::Module& module, ir::Code& code, const passes::CostModel& /*costs*/) {
  const auto is_illegal = [&](const ir::Inst& inst) {
    return is_spelled_out(inst.op) && has_plain_operands(module, code, inst);
  };
  return replace_each(module, code, is_illegal, replace_matrix_operation);
}

}  // namespace tepui::legalize
