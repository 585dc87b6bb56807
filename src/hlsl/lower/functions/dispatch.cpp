// Hands each call of a built-in function to its group, and holds what the groups share.
#include "hlsl/lower/functions/groups.hpp"
#include "hlsl/tree/constants.hpp"

namespace tepui::hlsl::lowering {

bool is_in(Context& context, Stages stages) {
  const Stage stage = context.entry().stage;
  return stage == Stage::Library || (stages.bits & stage_bit(stage)) != 0;
}

Value BuiltinCall::any_value(size_t index) const {
  const Argument& argument = call.arguments[index];
  return argument.value.type->kind == TypeKind::Object ? load(context, argument.place) : argument.value;
}

FixedVector<Value, builtins::Prototype::kMaxParameters> BuiltinCall::values() const {
  FixedVector<Value, builtins::Prototype::kMaxParameters> all;
  for (const Argument& argument : call.arguments) all.push_back(argument.value);
  return all;
}

uint64_t BuiltinCall::constant(size_t index, std::string_view what) const {
  if (const std::optional<uint64_t> bits = context.module.scalar_bits((*this)[index].id)) return *bits;
  const std::optional<std::vector<uint64_t>> leaves = evaluate(*call.arguments[index].source);
  if (!leaves) context.reporter.abandon("the {} of '{}' must be constant", what, function.name);
  return leaves->front();
}

void BuiltinCall::require_stages(Stages stages) const {
  if (!is_in(context, stages))
    throw LackedByStage{format("'{}' can only be used in {} shaders", function.name, stages.names)};
}

Value fold_components(Context& context, Operator op, Value value) {
  Value folded = context.code.component(value, 0);
  for (uint32_t index = 1; index < value.type->components(); ++index)
    folded = context.code.binary(op, folded, context.code.component(value, index));
  return folded;
}

Value fold_booleans(Context& context, ir::Op op, Value booleans) {
  if (booleans.type->components() == 1 || has_rows(booleans.type))
    return fold_components(context, op == ir::Op::All ? Operator::BitAnd : Operator::BitOr, booleans);
  return context.code.emit(op, context.unit.types.single(Basic::Bool), {booleans.id});
}

bool takes_place(const Expression& call, size_t operand) {
  const auto& parameters = call.builtin->prototype.parameters;
  return operand < parameters.size() && parameters[operand].passing == builtins::Passing::Reference;
}

Value lower_builtin(Context& context, const Call& call) {
  const BuiltinCall builtin = {.context = context,
                               .code = context.code,
                               .call = call,
                               .function = *call.expression.builtin,
                               .result = call.expression.type};
  using builtins::Operation;
  const Operation operation = builtin.function.operation;
  if (operation < Operation::Geometric) return lower_mathematics(builtin);
  if (operation < Operation::AddUint64) return lower_linear_algebra(builtin);
  if (operation < Operation::QuadRead) return lower_bits(builtin);
  if (operation < Operation::Atomic) return lower_wave(builtin);
  if (operation < Operation::Clip) return lower_memory(builtin);
  return lower_invocation(builtin);
}

}  // namespace tepui::hlsl::lowering
