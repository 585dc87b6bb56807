// The Emitter's operations on scalars, vectors and matrices.
#include "hlsl/lower/context.hpp"
#include "hlsl/tree/constants.hpp"

namespace tepui::hlsl::lowering {
namespace {

using ir::Op;

bool is_comparison(Operator op) { return op >= Operator::Equal; }

bool applies_to_booleans(Operator op) {
  return op == Operator::BitAnd || op == Operator::BitOr || op == Operator::BitXor || op == Operator::Equal ||
         op == Operator::NotEqual;
}

/// The type with the dimensions of a numeric type or an enum.
const Type* reshaped(Types& types, const Type* like, Basic basic) {
  return like->kind == TypeKind::Enum ? types.single(basic) : types.with_basic(like, basic);
}

}  // namespace

Value Emitter::convert(Value value, Basic to) {
  const Type* type = reshaped(context_.unit.types, value.type, to);
  if (context_.types.plain(type) == type_of(value.id)) return {type, value.id};
  return by_rows(type, {value}, [&](const Type* row, Values rows) { return convert_row(rows[0], row); });
}

Value Emitter::convert_row(Value value, const Type* type) {
  const BasicInfo& from = info(value.type->basic);
  const BasicInfo& to = info(type->basic);
  const bool from_float = from.kind == ir::Kind::Float;
  if (from.kind == ir::Kind::Bool) return emit(Op::Select, type, {value.id, number(type, 1).id, zero(type).id});
  if (to.kind == ir::Kind::Bool)
    return emit(from_float ? Op::FUnordNotEqual : Op::INotEqual, type, {value.id, zero(value.type).id});
  if (to.kind == ir::Kind::Float) {
    if (from_float) return emit(Op::FConvert, type, {value.id});
    return emit(from.is_signed ? Op::ConvertSToF : Op::ConvertUToF, type, {value.id});
  }
  if (from_float) return emit(to.is_signed ? Op::ConvertFToS : Op::ConvertFToU, type, {value.id});
  if (from.bits == to.bits) return emit(Op::Bitcast, type, {value.id});
  if (from.is_signed) return emit(Op::SConvert, type, {value.id});
  if (!to.is_signed) return emit(Op::UConvert, type, {value.id});

  // UConvert gives only unsigned types.
  const Basic wide = to.bits == 64 ? Basic::Uint64 : Basic::Uint;
  return convert_row(convert(value, to.bits == 16 ? Basic::Uint16 : wide), type);
}

Value Emitter::bitcast(Value value, Basic to) {
  const Type* type = reshaped(context_.unit.types, value.type, to);
  if (context_.types.plain(type) == type_of(value.id)) return {type, value.id};
  return elementwise(Op::Bitcast, type, {value});
}

Value Emitter::splat(Value scalar, const Type* type) {
  if (!has_rows(type)) return from_components(type, std::vector<ir::Value>(type->components(), scalar.id));
  const Value row = splat(scalar, context_.unit.types.vector(type->basic, type->columns));
  return {type, construct(context_.types.plain(type), std::vector<ir::Value>(type->rows, row.id))};
}

Value Emitter::component(Value value, uint32_t index) {
  const Type* single = context_.unit.types.single(value.type->basic);
  if (value.type->components() == 1) return {single, value.id};
  if (!has_rows(value.type)) return {single, extract(value.id, index)};
  return {single, extract(extract(value.id, index / value.type->columns), index % value.type->columns)};
}

std::vector<ir::Value> Emitter::components(Value value) {
  if (value.type->components() == 1) return {value.id};
  const bool is_nested = has_rows(value.type);
  const uint32_t length = is_nested ? value.type->columns : value.type->components();
  std::vector<ir::Value> all;
  for (uint32_t row = 0; all.size() < value.type->components(); ++row) {
    const ir::Value vector = is_nested ? extract(value.id, row) : value.id;
    for (uint32_t index = 0; index < length; ++index) all.push_back(extract(vector, index));
  }
  return all;
}

Value Emitter::swizzle(Value value, List<uint8_t> picked, const Type* type) {
  const bool shuffles = value.id.is_local() && !has_rows(value.type) && value.type->components() > 1 &&
                        !has_rows(type) && picked.size() > 1;
  if (shuffles)
    return emit(Op::VectorShuffle, type, {value.id, value.id}, std::vector<uint32_t>(picked.begin(), picked.end()));
  std::vector<ir::Value> parts;
  for (const uint8_t index : picked) parts.push_back(component(value, index).id);
  return from_components(type, parts);
}

Value Emitter::from_components(const Type* type, ir::Values components) {
  if (components.size() == 1) return {type, components[0]};
  const ir::Type whole = context_.types.plain(type);
  if (!has_rows(type)) return {type, construct(whole, components)};
  FixedVector<ir::Value, 4> rows;
  for (size_t first = 0; first < components.size(); first += type->columns)
    rows.push_back(construct(context_.module.element_type(whole, 0), components.subspan(first, type->columns)));
  return {type, construct(whole, rows)};
}

Value Emitter::by_rows(const Type* type, Values operands, const std::function<Value(const Type*, Values)>& compute) {
  if (!has_rows(type)) return compute(type, operands);
  const auto row_of = [&](const Type* matrix) { return context_.unit.types.vector(matrix->basic, matrix->columns); };
  FixedVector<ir::Value, 4> rows;
  for (uint32_t row = 0; row < type->rows; ++row) {
    std::vector<Value> parts;
    for (const Value operand : operands)
      parts.push_back(has_rows(operand.type) ? Value{row_of(operand.type), extract(operand.id, row)} : operand);
    rows.push_back(compute(row_of(type), parts).id);
  }
  return {type, construct(context_.types.plain(type), rows)};
}

Value Emitter::elementwise(Op op, const Type* type, Values operands) {
  return by_rows(type, operands, [&](const Type* row, Values parts) {
    FixedVector<ir::Value, 4> ids;
    for (const Value part : parts) ids.push_back(part.id);
    return emit(op, row, ids);
  });
}

Value Emitter::unary(Operator op, Value operand) {
  const Basic basic = operand.type->basic;
  if (basic == Basic::Bool && op != Operator::Not) return convert(unary(op, convert(operand, Basic::Int)), basic);
  return elementwise(opcode(op, basic), operand.type, {operand});
}

Value Emitter::binary(Operator op, Value left, Value right) {
  const Basic basic = left.type->basic;
  if (basic == Basic::Bool && !applies_to_booleans(op)) {
    const Value wide_left = convert(left, Basic::Int);
    return convert(binary(op, wide_left, convert(right, Basic::Int)), basic);
  }
  if (op == Operator::ShiftLeft || op == Operator::ShiftRight)
    right = binary(Operator::BitAnd, right, constant(right.type, info(basic).bits - 1));
  const Type* type = is_comparison(op) ? reshaped(context_.unit.types, left.type, Basic::Bool) : left.type;
  return elementwise(opcode(op, basic), type, {left, right});
}

Value Emitter::select(Value condition, Value if_true, Value if_false) {
  const Type* type = if_true.type;
  if (!type->is_numeric())
    return branch(
        condition, [&] { return if_true; }, [&] { return if_false; });
  return by_rows(type, {condition, if_true, if_false}, [&](const Type* row, Values parts) {
    Value chooser = parts[0];
    if (chooser.type->components() != row->components())
      chooser = splat(chooser, context_.unit.types.with_basic(row, Basic::Bool));
    return emit(Op::Select, row, {chooser.id, parts[1].id, parts[2].id});
  });
}

}  // namespace tepui::hlsl::lowering
