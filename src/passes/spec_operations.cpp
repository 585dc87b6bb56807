#include "passes/spec_operations.hpp"

#include <algorithm>
#include <cmath>

#include "ir/evaluate.hpp"
#include "ir/numbers.hpp"
#include "ir/simplify.hpp"

namespace tepui::passes {
namespace {

using ir::Op;
using ir::Value;

uint64_t quantized_to_half(uint64_t value, uint32_t bits) {
  constexpr double kLeastNormalHalf = 0x1p-14;
  const double real = ir::to_double(value, bits);
  const double half = ir::to_double(ir::from_double(real, 16), 16);
  return ir::from_double(std::abs(real) < kLeastNormalHalf ? std::copysign(0.0, real) : half, bits);
}

class SpecEvaluator {
 public:
  SpecEvaluator(ir::Module& module, const ir::Expression& operation)
      : module_(module), op_(operation.op), type_(operation.type), operands_(operation.operands) {}

  Value evaluate(ir::Words literals) {
    if (op_ == Op::CompositeExtract) return extracted(operands_[0], literals);
    if (op_ == Op::CompositeInsert) return inserted(operands_[1], operands_[0], literals);
    if (op_ == Op::VectorShuffle) return shuffled(literals);
    if (op_ == Op::Select && shape_of(operands_[0]).length == 1) return operands_[lane(operands_[0], 0) != 0 ? 1 : 2];
    const auto is_plain = [&](Value operand) { return shape_of(operand).length != 0; };
    if (module_.shape(type_).length == 0 || !std::ranges::all_of(operands_, is_plain)) return {};
    if (is(op_, ir::Trait::Elementwise)) return by_lane();
    const bool is_defined = std::ranges::all_of(operands_, [&](Value each) { return module_.is_constant(each); });
    return is_defined ? ir::fold(module_, {op_, type_, operands_, literals}) : Value();
  }

 private:
  ir::Shape shape_of(Value value) const { return module_.shape(module_[value].type); }

  /// A scalar has the same bits in every lane.
  uint64_t lane(Value value, uint32_t index) const {
    const Value scalar = shape_of(value).length == 1 ? value : module_.constant_element(value, index);
    return module_.scalar_bits(scalar).value_or(0);
  }

  Value extracted(Value composite, ir::Words path) const {
    for (const uint32_t index : path)
      if (composite) composite = module_.constant_element(composite, index);
    return composite;
  }

  Value composite_of(ir::Type type, const std::vector<Value>& elements) const {
    return std::ranges::count(elements, Value()) == 0 ? module_.composite_constant(type, elements) : Value();
  }

  Value inserted(Value composite, Value object, ir::Words path) const {
    if (path.empty()) return object;
    const ir::Type type = composite ? module_[composite].type : ir::Type();
    if (!type || module_.element_count(type) == 0 || module_.element_count(type) > ir::Code::kMaxOperands) return {};
    std::vector<Value> elements(module_.element_count(type));
    for (uint32_t index = 0; index < elements.size(); ++index)
      elements[index] = module_.constant_element(composite, index);
    elements[path[0]] = inserted(elements[path[0]], object, path.subspan(1));
    return composite_of(type, elements);
  }

  Value shuffled(ir::Words lanes) const {
    const uint32_t first_length = module_.element_count(module_[operands_[0]].type);
    if (first_length == 0 || module_.element_count(type_) != lanes.size()) return {};
    std::vector<Value> elements;
    for (const uint32_t index : lanes) {
      if (index == UINT32_MAX)
        elements.push_back(module_.null_constant(module_.element_type(type_, 0)));
      else if (index < first_length)
        elements.push_back(module_.constant_element(operands_[0], index));
      else
        elements.push_back(module_.constant_element(operands_[1], index - first_length));
    }
    return composite_of(type_, elements);
  }

  uint64_t evaluate_lane(List<uint64_t> inputs) const {
    const ir::Shape result = module_.shape(type_);
    const ir::Shape operand = shape_of(operands_[0]);
    // These three keep a NaN, for which ir::evaluate() has no answer.
    if (op_ == Op::Select) return inputs[inputs[0] != 0 ? 1 : 2];
    if (op_ == Op::QuantizeToF16) return quantized_to_half(inputs[0], operand.bits);
    if (op_ == Op::FConvert) return ir::from_double(ir::to_double(inputs[0], operand.bits), result.bits);
    return ir::evaluate(op_, result, operand, inputs).value_or(0);
  }

  Value by_lane() const {
    const ir::Shape result = module_.shape(type_);
    std::vector<Value> elements;
    for (uint32_t index = 0; index < result.length; ++index) {
      std::vector<uint64_t> inputs;
      for (const Value operand : operands_) inputs.push_back(lane(operand, index));
      elements.push_back(module_.constant(result.component, evaluate_lane(inputs)));
    }
    return result.length == 1 ? elements[0] : composite_of(type_, elements);
  }

  ir::Module& module_;
  Op op_;
  ir::Type type_;
  ir::Values operands_;
};

}  // namespace

bool is_settled(const ir::Module& module, Value global) {
  return module.is_constant(global) || module.is_undef(global) || module[global].op == Op::ConstantComposite;
}

Value evaluate_spec_operation(ir::Module& module, const ir::Expression& operation) {
  if (!std::ranges::all_of(operation.operands, [&](Value operand) { return is_settled(module, operand); })) return {};
  return SpecEvaluator(module, operation).evaluate(operation.literals);
}

}  // namespace tepui::passes
