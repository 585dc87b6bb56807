// The arguments of calls.
//
// HLSL copies an `out` or `inout` argument in before the call and back after it, from the left. The copy is left out
// where nothing could tell, and where a copy of memory that other invocations share would not work.
#include "hlsl/lower/expressions.hpp"
#include "hlsl/lower/instances.hpp"
#include "ir/memory.hpp"

namespace tepui::hlsl::lowering {
namespace {

bool converts_nothing(const Expression& output) { return output.operands[1]->kind == ExpressionKind::Given; }

/// Whether another argument of the call may change the variable that this one is a part of.
bool has_rival(const Expression& call, size_t index) {
  const Variable* root = root_variable(*call.operands[index]->operands[0]);
  for (size_t other = 0; other < call.operands.size(); ++other) {
    const Expression* operand = call.operands[other];
    const bool is_output = operand->kind == ExpressionKind::Output;
    if (other == index || (!is_output && call.function->parameters[other]->storage != Storage::This)) continue;
    if (root_variable(is_output ? *operand->operands[0] : *operand) == root) return true;
  }
  return false;
}

/// Of a built-in function or method.
Place lower_call(Context& context, const Call& call) {
  const Type* const result = call.expression.type;
  try {
    if (call.expression.kind == ExpressionKind::MethodCall) return lower_method(context, call);
    return constant_place({result, lower_builtin(context, call).id});
  } catch (LackedByStage& lack) {
    mark_misplaced(context, std::move(lack.message));
    return constant_place(context.code.undefined(result));
  }
}

}  // namespace

Value Expressions::call_function(const Expression& call) {
  Instances& instances = *context_.instances;
  std::vector<Place> arguments;
  std::vector<CopyBack> copies;
  for (size_t index = 0; index < call.operands.size(); ++index) {
    const Expression& operand = *call.operands[index];
    const Variable& parameter = *call.function->parameters[index];
    if (parameter.storage == Storage::This) {
      arguments.push_back(pass_object(call, copies));
    } else if (operand.kind == ExpressionKind::Output) {
      arguments.push_back(pass_output(call, index, copies));
    } else if (operand.kind == ExpressionKind::Assign || operand.kind == ExpressionKind::Update) {
      arguments.push_back(constant_place(value(operand)));  // Another invocation may have written there since.
    } else {
      Place argument = place(operand);
      const bool is_kept = instances.can_stand_for(argument) || context_.types.is_pinned(operand.type);
      arguments.push_back(is_kept ? std::move(argument) : constant_place(load(context_, argument)));
    }
  }
  const Value result = instances.call(*call.function, arguments);
  copy_back(copies);
  return result;
}

Place Expressions::call_built_in(const Expression& call) {
  Call lowered{call};
  lowered.arguments.reserve(call.operands.size());
  std::vector<CopyBack> copies;
  for (size_t index = 0; index < call.operands.size(); ++index) {
    const Expression& operand = *call.operands[index];
    Argument argument{.source = &operand, .value = {operand.type}};
    if (operand.kind == ExpressionKind::Output)
      argument.place = pass_output(call, index, copies);
    else if (operand.type->kind == TypeKind::Object ||
             (call.kind == ExpressionKind::BuiltinCall && takes_place(call, index)))
      argument.place = place(operand);
    else
      argument.value = value(operand);
    lowered.arguments.push_back(std::move(argument));
  }
  if (call.kind == ExpressionKind::Subscript) return lower_subscript(context_, lowered);
  Place result = lower_call(context_, lowered);
  if (context_.code.builder().reachable()) copy_back(copies);
  return result;
}

/// A method works on its object itself, unless that has no address, or is read-only and the method changes it.
Place Expressions::pass_object(const Expression& call, std::vector<CopyBack>& copies) {
  const Expression& operand = *call.operands[0];
  Place object = place(operand);
  const bool has_address = !object.access || object.access->is_global();
  if (has_address && operand.is_writable) return object;
  const bool is_changed = context_.instances->use_of(*call.function, *call.function->parameters[0]).is_assigned;
  if (has_address && !is_changed) return object;
  Place copy = temporary(context_, operand.type);
  store(context_, copy, load(context_, object));
  if (is_changed && operand.is_writable) copies.push_back({.from = copy, .to = std::move(object)});
  return copy;
}

Place Expressions::pass_output(const Expression& call, size_t index, std::vector<CopyBack>& copies) {
  const Expression& output = *call.operands[index];
  Place target = place(*output.operands[0]);
  if (may_pass_directly(call, index, target)) return target;
  Place copy = temporary(context_, output.type);
  // Shaders count on an `out` argument keeping what the callee does not write.
  const bool keeps_contents = call.kind == ExpressionKind::Call && converts_nothing(output) && !target.access &&
                              ir::is_private(context_.module.storage_class(context_.code.type_of(target.pointer)));
  if (output.operands.size() > 2)
    store(context_, copy, apply(*output.operands[2], load(context_, target), {}));
  else if (keeps_contents)
    store(context_, copy, load(context_, target));
  copies.push_back({.from = copy, .to = std::move(target), .formula = output.operands[1]});
  return copy;
}

bool Expressions::may_pass_directly(const Expression& call, size_t index, const Place& target) {
  if (!converts_nothing(*call.operands[index])) return false;
  if (context_.types.is_pinned(target.type)) return true;
  if (call.kind != ExpressionKind::Call) return false;
  if (target.access) return target.access->is_global();
  if (target.layout == Layout::Descriptor) return true;
  const spv::StorageClass storage = context_.module.storage_class(context_.code.type_of(target.pointer));
  const bool is_aggregate = target.type->kind == TypeKind::Array || target.type->kind == TypeKind::Struct;
  // The callee might use a static variable by its own name too. SPIR-V can pass only the whole of a local one.
  if (ir::is_private(storage))
    return is_aggregate && storage == spv::StorageClass::Function && !has_rival(call, index) &&
           !ir::is_access_chain(context_.code.builder()[target.pointer].op);
  if (context_.instances->use_of(*call.function, *call.function->parameters[index]).needs_address) return true;
  return is_aggregate && !has_rival(call, index);
}

void Expressions::copy_back(const std::vector<CopyBack>& copies) {
  for (const CopyBack& copy : copies) {
    const Value given = load(context_, copy.from);
    store(context_, copy.to, copy.formula ? apply(*copy.formula, {}, given) : given);
  }
}

}  // namespace tepui::hlsl::lowering
