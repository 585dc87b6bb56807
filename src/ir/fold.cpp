// Constant folding of scalars, vectors and matrices, on top of evaluate().
#include <algorithm>
#include <cmath>

#include "ir/effects.hpp"
#include "ir/evaluate.hpp"
#include "ir/numbers.hpp"
#include "ir/simplify.hpp"

namespace tepui::ir {
namespace {

using Lanes = FixedVector<uint64_t, 4>;
using Reals = FixedVector<double, 4>;

Lanes lanes_of(const Module& module, Value constant) {
  Lanes lanes;
  for (const Value scalar :
       module[constant].op == Op::ConstantComposite ? module[constant].operands() : Values(&constant, 1))
    lanes.push_back(module.scalar_bits(scalar).value_or(0));
  return lanes;
}

Value constant_of(Module& module, Type type, const Lanes& lanes) {
  FixedVector<Value, 4> elements;
  for (const uint64_t lane : lanes) elements.push_back(module.constant(module.shape(type).component, lane));
  return elements.size() == 1 ? elements[0] : module.composite_constant(type, elements);
}

Value fold_elementwise(Module& module, const Expression& expression) {
  const Shape result = module.shape(expression.type);
  FixedVector<Lanes, 4> inputs;
  for (const Value operand : expression.operands) inputs.push_back(lanes_of(module, operand));
  Lanes lanes;
  for (uint32_t lane = 0; lane < result.length; ++lane) {
    Lanes operands;
    for (const Lanes& input : inputs) operands.push_back(input[input.size() == 1 ? 0 : lane]);
    const auto bits = evaluate(expression.op, result, module.shape(module[expression.operands[0]].type), operands);
    if (!bits) return {};
    lanes.push_back(*bits);
  }
  return constant_of(module, expression.type, lanes);
}

Value fold_bitcast(Module& module, Type type, Value operand) {
  const Shape from = module.shape(module[operand].type);
  const Shape to = module.shape(type);
  const Lanes input = lanes_of(module, operand);
  Lanes lanes;
  for (uint32_t lane = 0; lane < to.length; ++lane) {
    uint64_t bits = 0;
    for (uint32_t done = 0; done < to.bits; done += from.bits) {
      const uint32_t position = lane * to.bits + done;
      bits |= input[position / from.bits] >> (position % from.bits) << done;
    }
    lanes.push_back(bits);
  }
  return constant_of(module, type, lanes);
}

Reals reals_of(const Module& module, Value constant) {
  Reals reals;
  for (const uint64_t lane : lanes_of(module, constant))
    reals.push_back(to_double(lane, module.shape(module[constant].type).bits));
  return reals;
}

double dot(const Reals& a, const Reals& b) {
  double sum = 0;
  for (size_t lane = 0; lane < a.size(); ++lane) sum += a[lane] * b[lane];
  return sum;
}

Value real_constant(Module& module, Type type, const Reals& reals) {
  if (!std::ranges::all_of(reals, [](double real) { return std::isfinite(real); })) return {};
  Lanes lanes;
  for (const double real : reals) lanes.push_back(from_double(real, module.shape(type).bits));
  return constant_of(module, type, lanes);
}

Value fold_geometric(Module& module, const Expression& expression) {
  const Reals a = reals_of(module, expression.operands[0]);
  const Reals b = reals_of(module, expression.operands.back());
  Reals result;
  switch (expression.op) {
    case Op::Dot: result.push_back(dot(a, b)); break;
    case Op::Length: result.push_back(std::sqrt(dot(a, a))); break;
    case Op::Normalize:
      for (const double component : a) result.push_back(component / std::sqrt(dot(a, a)));
      break;
    case Op::Cross:
      for (size_t lane = 0; lane < 3; ++lane)
        result.push_back(a[(lane + 1) % 3] * b[(lane + 2) % 3] - a[(lane + 2) % 3] * b[(lane + 1) % 3]);
      break;
    default: return {};
  }
  return real_constant(module, expression.type, result);
}

Value matrix_times_vector(Module& module, Type type, Value matrix, Value vector) {
  const Reals weights = reals_of(module, vector);
  Reals result;
  for (uint32_t row = 0; row < module.shape(type).length; ++row) {
    Reals across;
    for (uint32_t column = 0; column < weights.size(); ++column)
      across.push_back(reals_of(module, module.constant_element(matrix, column))[row]);
    result.push_back(dot(across, weights));
  }
  return real_constant(module, type, result);
}

Value fold_matrix(Module& module, const Expression& expression) {
  const Value left = expression.operands[0];
  const Value right = expression.operands.back();
  if (expression.op == Op::MatrixTimesVector) return matrix_times_vector(module, expression.type, left, right);
  const Type part = module.element_type(expression.type, 0);
  FixedVector<Value, 4> parts;
  for (uint32_t index = 0; index < module.element_count(expression.type); ++index) {
    Reals reals;
    if (expression.op == Op::VectorTimesMatrix)
      reals.push_back(dot(reals_of(module, left), reals_of(module, module.constant_element(right, index))));
    for (uint32_t row = 0; expression.op == Op::Transpose && row < module.shape(part).length; ++row)
      reals.push_back(reals_of(module, module.constant_element(left, row))[index]);
    parts.push_back(reals.empty() ? matrix_times_vector(module, part, left, module.constant_element(right, index))
                                  : real_constant(module, part, reals));
    if (!parts[index]) return {};
  }
  return module.composite_constant(expression.type, parts);
}

}  // namespace

Value fold(Module& module, const Expression& expression) {
  const Op op = expression.op;
  const FloatMode mode = float_mode_of(module, expression.flags);
  const bool fast = mode == FloatMode::Fast;
  if (op == Op::MatrixTimesVector || op == Op::VectorTimesMatrix || op == Op::MatrixTimesMatrix || op == Op::Transpose)
    return fast ? fold_matrix(module, expression) : Value();

  bool has_floats = module.shape(expression.type).kind == Kind::Float;
  if (module.shape(expression.type).length == 0) return {};
  for (const Value operand : expression.operands) {
    const Shape shape = module.shape(module[operand].type);
    if (shape.length == 0) return {};
    has_floats |= shape.kind == Kind::Float;
  }
  if (op == Op::Bitcast) return fold_bitcast(module, expression.type, expression.operands[0]);
  if (op == Op::Any || op == Op::All) {
    const Lanes lanes = lanes_of(module, expression.operands[0]);
    return module.bool_constant(op == Op::Any ? std::ranges::count(lanes, 1) != 0 : std::ranges::count(lanes, 0) == 0);
  }
  if (has_floats && mode == FloatMode::Opaque) return {};
  // Whether Fma rounds once or twice is the device's choice, and precise code may count on that being one choice.
  if (is(op, Trait::Elementwise)) return op == Op::Fma && !fast ? Value() : fold_elementwise(module, expression);
  return has_floats && fast && info(op).signature[0] == 'F' ? fold_geometric(module, expression) : Value();
}

}  // namespace tepui::ir
