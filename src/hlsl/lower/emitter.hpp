// Writes the code of the function at hand, in terms of values that know their HLSL types.
//
// It folds operations on constants and changes nothing else, since `precise` and NonUniform are spread only when all
// functions are there. Whoever emits code has to do nothing for those two.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "hlsl/tree/tree.hpp"
#include "ir/builder.hpp"

namespace tepui::hlsl::lowering {

struct Context;

/// `id` has the type TypeMap::plain(type). It is none for void and for a string.
struct Value {
  const Type* type = nullptr;
  ir::Value id;
};
using Values = List<Value>;

class Emitter {
 public:
  explicit Emitter(Context& context) : context_(context) {}

  void begin_function();
  ir::Code end_function();
  /// For control flow, and for what emit() cannot say.
  ir::Builder& builder();
  ir::Type type_of(ir::Value value) const { return builder_->type_of(value); }

  /// The result is relaxed if its type is a minimum precision.
  Value emit(ir::Op op, const Type* type, ir::Values operands, ir::Words literals = {});
  /// For a result that has no HLSL type, and with `{}` for an instruction that has no result. Code may follow a
  /// terminator that is emitted so.
  ir::Value emit_raw(ir::Op op, ir::Type type, ir::Values operands, ir::Words literals = {},
                     ir::Flags flags = ir::Flags::None);
  ir::Value extract(ir::Value composite, uint32_t index);
  ir::Value construct(ir::Type type, ir::Values elements);
  /// A base pointer and its indices.
  ir::Value access_chain(ir::Values operands);
  /// A new variable of the function.
  ir::Value variable(ir::Type pointee, std::string_view name = {}, ir::Flags flags = ir::Flags::None);
  /// NonUniformResourceIndex.
  Value non_uniform(Value value);
  /// The same value, all of whose computation is `precise`.
  Value precise(Value value);
  bool has_precise_values() const { return has_precise_values_; }

  // Constants of numeric types, with the same number in each component.

  Value constant(const Type* type, uint64_t bits);
  /// Converted to the type's Basic.
  Value number(const Type* type, double value);
  Value uint(uint32_t value);
  /// Of any type.
  Value zero(const Type* type);
  Value undefined(const Type* type);

  // Numeric values

  /// Component by component, as a cast does.
  Value convert(Value value, Basic to);
  /// The same bits in each component, as a type of the same width.
  Value bitcast(Value value, Basic to);
  /// Each component of `type` is `scalar`, which has its Basic.
  Value splat(Value scalar, const Type* type);
  /// Components are numbered row by row.
  Value component(Value value, uint32_t index);
  std::vector<ir::Value> components(Value value);
  /// `type` has as many components as are picked.
  Value swizzle(Value value, List<uint8_t> picked, const Type* type);
  Value from_components(const Type* type, ir::Values components);

  /// Calls `compute` with the type of one row of `type` and that row of each operand, and joins the results. Unless
  /// has_rows(type), it is called once, with the type and operands as they are. An operand without rows is passed
  /// whole.
  Value by_rows(const Type* type, Values operands, const std::function<Value(const Type*, Values)>& compute);
  /// One opcode, by rows.
  Value elementwise(ir::Op op, const Type* type, Values operands);
  /// As the operators of tree.hpp. The operands have one type.
  Value unary(Operator op, Value operand);
  Value binary(Operator op, Value left, Value right);
  /// `condition` has the dimensions of the others, or it is one Boolean and they have any type.
  Value select(Value condition, Value if_true, Value if_false);

  // Control flow

  /// Runs one of the two, which give values of one type or none.
  Value branch(Value condition, const std::function<Value()>& if_true, const std::function<Value()>& if_false);
  /// A loop that runs `body` with a uint from 0 up to `count`, which is not 0.
  void repeat(uint32_t count, const std::function<void(Value)>& body);

 private:
  void count_step();
  Value convert_row(Value value, const Type* type);

  Context& context_;
  std::optional<ir::Builder> builder_;
  uint32_t steps_ = 0;  // in all functions
  bool has_precise_values_ = false;
};

}  // namespace tepui::hlsl::lowering
