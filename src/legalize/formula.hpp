// Writes the arithmetic that stands for one instruction, on scalars and vectors. Each float operation gets the
// precision of that instruction, and no liberty that it did not allow.
#pragma once

#include "ir/builder.hpp"

namespace tepui::legalize {

/// Whether its operands are all scalars, vectors or matrices. The formulas leave any others for the target to refuse,
/// such as cooperative matrices and long vectors.
bool has_plain_operands(const ir::Module& module, const ir::Code& code, const ir::Inst& inst);

class Formula {
 public:
  using Value = ir::Value;

  Formula(ir::Builder& builder, const ir::Inst& original);

  ir::Builder& builder() const { return builder_; }
  ir::Module& module() const { return builder_.module(); }
  /// The same, but nothing in it may be fused or rearranged.
  Formula precise() const;

  /// An operation whose result has the type of its first operand.
  Value apply(ir::Op op, ir::Values operands) const { return emit(op, builder_.type_of(operands[0]), operands); }
  Value emit(ir::Op op, ir::Type type, ir::Values operands) const;
  Value add(Value a, Value b) const { return apply(ir::Op::FAdd, {a, b}); }
  Value subtract(Value a, Value b) const { return apply(ir::Op::FSub, {a, b}); }
  /// `b` has the type of `a`, or that of its components.
  Value multiply(Value a, Value b) const;
  Value negate(Value x) const { return apply(ir::Op::FNegate, {x}); }
  /// Of two vectors, or two scalars.
  Value dot(Value a, Value b) const;
  Value cross(Value a, Value b) const;
  /// `then` if the scalar `x` is less than zero, else `otherwise`.
  Value if_negative(Value x, Value then, Value otherwise) const;

  /// A constant of the type of `like`, with `number` in each component.
  Value constant(Value like, double number) const { return module().float_constant(builder_.type_of(like), number); }
  /// A vector of these components of `vector`.
  Value swizzle(Value vector, ir::Words components) const;

  /// Halves become floats, so that a formula on them is rounded only once, at its end. Other values stay as they are.
  Value widen(Value x) const;
  /// To floats of another width, or of the same.
  Value convert(Value x, ir::Type type) const;

 private:
  ir::Builder& builder_;
  ir::Flags flags_;
};

}  // namespace tepui::legalize
