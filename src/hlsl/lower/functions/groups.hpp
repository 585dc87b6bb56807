// The groups of built-in functions, one to a file. Each lowers its own range of builtins::Operation.
//
// The arguments have the types of the row's signature, so generic ones agree in their components and dimensions.
#pragma once

#include "hlsl/builtins/functions.hpp"
#include "hlsl/lower/parts.hpp"

namespace tepui::hlsl::lowering {

/// A set of stages, and their names for a message.
struct Stages {
  uint32_t bits = 0;
  std::string_view names;
};
constexpr uint32_t stage_bit(Stage stage) { return 1U << static_cast<uint32_t>(stage); }
constexpr Stages kPixelStage = {.bits = stage_bit(Stage::Pixel), .names = "pixel"};
constexpr Stages kWorkgroupStages = {
    .bits = stage_bit(Stage::Compute) | stage_bit(Stage::Amplification) | stage_bit(Stage::Mesh),
    .names = "compute, amplification and mesh"};
/// Whether the code at hand is for one of `stages`. A library's exports may be for any.
bool is_in(Context& context, Stages stages);

/// One call, with what every group asks of it.
struct BuiltinCall {
  Context& context;
  Emitter& code;
  const Call& call;
  const BuiltinFunction& function;
  const Type* result;

  size_t size() const { return call.arguments.size(); }
  /// An argument that is passed by value.
  Value operator[](size_t index) const { return call.arguments[index].value; }
  /// The same, or an object.
  Value any_value(size_t index) const;
  /// All of them, if none is a place.
  FixedVector<Value, builtins::Prototype::kMaxParameters> values() const;
  /// The value of an argument that has to be a constant integer.
  uint64_t constant(size_t index, std::string_view what) const;
  /// Sets an `out` argument.
  void give(size_t index, Value value) const { store(context, call.arguments[index].place, value); }

  /// The row's opcode for the type of the first argument, if there is one.
  ir::Op opcode() const { return function.opcodes.of(size() == 0 ? Basic::Bool : (*this)[0].type->basic); }
  Types& types() const { return context.unit.types; }
  const Type* with_basic(const Type* like, Basic basic) const { return types().with_basic(like, basic); }
  /// Throws LackedByStage unless is_in(stages).
  void require_stages(Stages stages) const;
};

Value lower_mathematics(const BuiltinCall& call);
Value lower_linear_algebra(const BuiltinCall& call);
Value lower_bits(const BuiltinCall& call);
Value lower_wave(const BuiltinCall& call);
Value lower_memory(const BuiltinCall& call);
Value lower_invocation(const BuiltinCall& call);
Value lower_derivative(const BuiltinCall& call);

/// Makes the quads of a workgroup those that the shader model prescribes.
void arrange_quads(Context& context);

/// Joins all components of a numeric value by `op`, from the first on.
Value fold_components(Context& context, Operator op, Value value);
/// One Boolean from many, by Op::All or Op::Any.
Value fold_booleans(Context& context, ir::Op op, Value booleans);

}  // namespace tepui::hlsl::lowering
