// The functions that combine the components of vectors and matrices.
#include "hlsl/lower/functions/groups.hpp"

namespace tepui::hlsl::lowering {
namespace {

using builtins::Operation;
using ir::Op;

/// Of two vectors of one type.
Value dot_product(const BuiltinCall& call, Value left, Value right) {
  const Basic basic = left.type->basic;
  if (is_float(basic) && left.type->components() > 1)
    return call.code.emit(Op::Dot, call.types().single(basic), {left.id, right.id});
  return fold_components(call.context, Operator::Add, call.code.binary(Operator::Multiply, left, right));
}

/// A vector of `count` components of `value`, from `first` on in steps of `stride`.
Value strided_components(const BuiltinCall& call, Value value, uint32_t first, uint32_t stride, uint32_t count) {
  FixedVector<uint8_t, 4> picked;
  for (uint32_t index = 0; index < count; ++index) picked.push_back(static_cast<uint8_t>(first + index * stride));
  return call.code.swizzle(value, picked, call.types().vector(value.type->basic, count));
}

Value matrix_product(const BuiltinCall& call) {
  Emitter& code = call.code;
  const Value left = call[0];
  const Value right = call[1];
  if (left.type->kind == TypeKind::Single) return code.binary(Operator::Multiply, code.splat(left, call.result), right);
  if (right.type->kind == TypeKind::Single)
    return code.binary(Operator::Multiply, left, code.splat(right, call.result));

  // The IR holds each matrix transposed, so its products have their operands exchanged.
  if (is_float(call.result->basic) && (has_rows(left.type) || has_rows(right.type))) {
    Op op = Op::MatrixTimesMatrix;
    if (!has_rows(left.type)) op = Op::MatrixTimesVector;
    if (!has_rows(right.type)) op = Op::VectorTimesMatrix;
    return code.emit(op, call.result, {right.id, left.id});
  }

  const uint32_t inner = left.type->columns;
  const uint32_t columns = right.type->components() / inner;
  FixedVector<ir::Value, 16> products;
  for (uint32_t row = 0; row < left.type->rows; ++row) {
    const Value across = strided_components(call, left, row * inner, 1, inner);
    for (uint32_t column = 0; column < columns; ++column)
      products.push_back(dot_product(call, across, strided_components(call, right, column, columns, inner)).id);
  }
  return code.from_components(call.result, products);
}

Value transposed(const BuiltinCall& call) {
  const Type* const type = call[0].type;
  if (has_rows(type) && is_float(type->basic)) return call.code.emit(Op::Transpose, call.result, {call[0].id});
  FixedVector<uint8_t, 16> picked;
  for (uint32_t column = 0; column < type->columns; ++column)
    for (uint32_t row = 0; row < type->rows; ++row)
      picked.push_back(static_cast<uint8_t>(row * type->columns + column));
  return call.code.swizzle(call[0], picked, call.result);
}

/// dst(a, b) is (1, a.y * b.y, a.z, b.w).
Value distance_vector(const BuiltinCall& call) {
  Emitter& code = call.code;
  const Value y = code.component(code.binary(Operator::Multiply, call[0], call[1]), 1);
  return code.from_components(
      call.result, {code.number(y.type, 1).id, y.id, code.component(call[0], 2).id, code.component(call[1], 3).id});
}

/// lit() gives the ambient, diffuse and specular coefficients, and 1.
Value lighting(const BuiltinCall& call) {
  Emitter& code = call.code;
  const Value to_light = call[0];
  const Value to_half_vector = call[1];
  const Value zero = code.number(to_light.type, 0);
  const Value one = code.number(to_light.type, 1);
  const Value faces_away = code.binary(Operator::Less, to_light, zero);
  const Value is_dull = code.binary(Operator::BitOr, faces_away, code.binary(Operator::Less, to_half_vector, zero));
  const Value diffuse = code.select(faces_away, zero, to_light);
  const Value specular = code.select(is_dull, zero, code.elementwise(Op::Pow, one.type, {to_half_vector, call[2]}));
  return code.from_components(call.result, {one.id, diffuse.id, specular.id, one.id});
}

Value color_to_bytes(const BuiltinCall& call) {
  constexpr double kScale = 255.001953;  // Direct3D's, so that n / 255 comes back as n
  const Value reordered = call.code.swizzle(call[0], {2, 1, 0, 3}, call[0].type);
  const Value scaled = call.code.binary(Operator::Multiply, reordered, call.code.number(reordered.type, kScale));
  return call.code.convert(scaled, Basic::Int);
}

}  // namespace

Value lower_linear_algebra(const BuiltinCall& call) {
  switch (call.function.operation) {
    case Operation::AllOrAny: return fold_booleans(call.context, call.opcode(), call[0]);
    case Operation::ColorToBytes: return color_to_bytes(call);
    case Operation::Determinant:
      if (!has_rows(call[0].type)) return call.code.component(call[0], 0);
      return call.code.emit(Op::Determinant, call.result, {call[0].id});
    case Operation::DistanceVector: return distance_vector(call);
    case Operation::Dot: return dot_product(call, call[0], call[1]);
    case Operation::Lighting: return lighting(call);
    case Operation::Multiply: return matrix_product(call);
    case Operation::Transpose: return transposed(call);
    default: return call.code.elementwise(call.opcode(), call.result, call.values());
  }
}

}  // namespace tepui::hlsl::lowering
