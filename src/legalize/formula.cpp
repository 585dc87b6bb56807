#include "legalize/formula.hpp"

#include <algorithm>

#include "ir/effects.hpp"

namespace tepui::legalize {

using ir::Op;
using ir::Value;

bool has_plain_operands(const ir::Module& module, const ir::Code& code, const ir::Inst& inst) {
  return std::ranges::all_of(inst.operands(), [&](Value operand) {
    const ir::Type type = ir::definition(module, code, operand).type;
    return module.shape(type).length != 0 || module[type].op == Op::TypeMatrix;
  });
}

Formula::Formula(ir::Builder& builder, const ir::Inst& original)
    : builder_(builder), flags_(original.flags & (ir::Flags::RelaxedPrecision | ir::Flags::NoContraction)) {
  // Fast-math decorations are not copied, so NoContraction stands for whatever they forbid.
  if (ir::float_mode_of(module(), original) != module().float_mode) flags_ = flags_ | ir::Flags::NoContraction;
}

Formula Formula::precise() const {
  Formula result = *this;
  result.flags_ = flags_ | ir::Flags::NoContraction;
  return result;
}

Value Formula::emit(Op op, ir::Type type, ir::Values operands) const {
  const bool is_on_floats = builder_.shape_of(operands[0]).kind == ir::Kind::Float;
  return builder_.emit(op, type, operands, {}, is_on_floats ? flags_ : ir::Flags::None);
}

Value Formula::multiply(Value a, Value b) const {
  return apply(builder_.type_of(a) == builder_.type_of(b) ? Op::FMul : Op::VectorTimesScalar, {a, b});
}

Value Formula::dot(Value a, Value b) const {
  const ir::Shape shape = builder_.shape_of(a);
  return shape.length == 1 ? multiply(a, b) : emit(Op::Dot, shape.component, {a, b});
}

Value Formula::cross(Value a, Value b) const {
  const Value a_yzx = swizzle(a, {1, 2, 0});
  const Value a_zxy = swizzle(a, {2, 0, 1});
  const Value b_yzx = swizzle(b, {1, 2, 0});
  const Value b_zxy = swizzle(b, {2, 0, 1});
  const Value added = multiply(a_yzx, b_zxy);
  return subtract(added, multiply(a_zxy, b_yzx));
}

Value Formula::if_negative(Value x, Value then, Value otherwise) const {
  const Value zero = constant(x, 0);
  const Value is_negative = emit(Op::FOrdLessThan, module().bool_type(), {x, zero});
  return emit(Op::Select, builder_.type_of(then), {is_negative, then, otherwise});
}

Value Formula::swizzle(Value vector, ir::Words components) const {
  const auto length = static_cast<uint32_t>(components.size());
  const ir::Type type = module().vector_type(builder_.shape_of(vector).component, length);
  return builder_.emit(Op::VectorShuffle, type, {vector, vector}, components);
}

Value Formula::widen(Value x) const {
  const ir::Shape shape = builder_.shape_of(x);
  return shape.bits == 16 ? convert(x, module().vector_type(module().float_type(32), shape.length)) : x;
}

Value Formula::convert(Value x, ir::Type type) const {
  return builder_.type_of(x) == type ? x : emit(Op::FConvert, type, {x});
}

}  // namespace tepui::legalize
