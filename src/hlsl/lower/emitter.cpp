// Instructions, constants and control flow. The operations on numbers are in arithmetic.cpp.
#include "hlsl/lower/emitter.hpp"

#include <algorithm>

#include "hlsl/lower/context.hpp"
#include "hlsl/lower/lines.hpp"
#include "ir/numbers.hpp"
#include "ir/simplify.hpp"
#include "support/limits.hpp"

namespace tepui::hlsl::lowering {

using ir::Op;

void Emitter::begin_function() { builder_.emplace(context_.module, ir::Builder::Mode::Verbatim); }

ir::Code Emitter::end_function() { return builder_->finish(); }

ir::Builder& Emitter::builder() {
  builder_->location = context_.lines->locate(context_.reporter.position);
  return *builder_;
}

void Emitter::count_step() {
  constexpr uint32_t kMaxSteps = 4 * limits::kInlinedInstructions;
  if (++steps_ <= kMaxSteps) return;
  source::Diagnostics& diagnostics = context_.reporter.diagnostics;
  diagnostics.error(context_.reporter.position, "the shader needs more than the limit of {} instructions", kMaxSteps);
  diagnostics.stop();
}

Value Emitter::emit(Op op, const Type* type, ir::Values operands, ir::Words literals) {
  if (type->kind == TypeKind::Void && !is(op, ir::Trait::HasType)) {
    emit_raw(op, {}, operands, literals);
    return {type};
  }
  return {type, emit_raw(op, context_.types.plain(type), operands, literals, precision_of(type))};
}

ir::Value Emitter::emit_raw(Op op, ir::Type type, ir::Values operands, ir::Words literals, ir::Flags flags) {
  count_step();
  ir::Module& module = context_.module;
  const ir::Expression expression{op, type, operands, literals, flags};
  const auto is_constant = [&](ir::Value operand) { return module.is_constant(operand); };
  // Anything more than these could depend on whether the result turns out to be `precise`.
  const bool may_fold = (is(op, ir::Trait::Elementwise) && op != Op::Fma) || op == Op::Bitcast;
  if (may_fold && std::ranges::all_of(operands, is_constant))
    if (const ir::Value folded = ir::fold(module, expression)) return folded;
  if (!is(op, ir::Trait::Terminator)) return builder().emit(expression);

  // The rest of the expression needs a place to go, so the terminator gets a branch that is always taken.
  const ir::Label label = builder().begin_if(module.bool_constant(true));
  builder_->emit(expression);
  builder_->begin_else();
  builder_->exit(label);
  builder_->end();
  return {};
}

ir::Value Emitter::extract(ir::Value composite, uint32_t index) {
  count_step();
  const ir::Inst& whole = (*builder_)[composite];
  if (whole.op == Op::CompositeConstruct && whole.operand_count == context_.module.element_count(whole.type))
    return whole.operand(index);
  return builder().extract(composite, index);
}

ir::Value Emitter::construct(ir::Type type, ir::Values elements) {
  count_step();
  ir::Module& module = context_.module;
  constexpr size_t kMaxElements = ir::Code::kMaxOperands - 3;  // for the opcode, the type and the result
  if (elements.size() > kMaxElements)
    context_.reporter.abandon("a value is made of more than SPIR-V's limit of {} elements", kMaxElements);
  const auto is_constant = [&](ir::Value element) { return module.is_constant(element); };
  if (elements.size() == module.element_count(type) && std::ranges::all_of(elements, is_constant))
    return module.composite_constant(type, elements);
  return builder().emit(Op::CompositeConstruct, type, elements);
}

ir::Value Emitter::access_chain(ir::Values operands) {
  count_step();
  return builder().access_chain(operands);
}

ir::Value Emitter::variable(ir::Type pointee, std::string_view name, ir::Flags flags) {
  constexpr auto kStorage = spv::StorageClass::Function;
  const ir::Type pointer = context_.module.pointer_type(kStorage, pointee);
  return builder().emit({Op::Variable, pointer, {}, {static_cast<uint32_t>(kStorage)}, flags},
                        annotated(context_.module, name).notes);
}

Value Emitter::non_uniform(Value value) {
  if (value.id.is_global()) return value;
  context_.features.require(spv::Capability::ShaderNonUniform, "SPV_EXT_descriptor_indexing");
  return {value.type, emit_raw(Op::CopyObject, type_of(value.id), {value.id}, {}, ir::Flags::NonUniform)};
}

Value Emitter::precise(Value value) {
  if (!value.id.is_local() || context_.module.shape(type_of(value.id)).holds_handle) return value;
  has_precise_values_ = true;
  return {value.type, emit_raw(Op::CopyObject, type_of(value.id), {value.id}, {}, ir::Flags::NoContraction)};
}

Value Emitter::constant(const Type* type, uint64_t bits) {
  ir::Module& module = context_.module;
  const ir::Type whole = context_.types.plain(type);
  if (!has_rows(type)) return {type, module.constant(whole, bits)};
  const std::vector<ir::Value> rows(type->rows, module.constant(module.element_type(whole, 0), bits));
  return {type, module.composite_constant(whole, rows)};
}

Value Emitter::number(const Type* type, double value) {
  if (is_float(type->basic)) return constant(type, ir::from_double(value, info(type->basic).bits));
  if (type->basic == Basic::Bool) return constant(type, value != 0 ? 1 : 0);
  return constant(type, value < 0 ? static_cast<uint64_t>(static_cast<int64_t>(value)) : static_cast<uint64_t>(value));
}

Value Emitter::uint(uint32_t value) { return constant(context_.unit.types.single(Basic::Uint), value); }

Value Emitter::zero(const Type* type) {
  if (type->is_numeric()) return constant(type, 0);
  return {type, context_.module.null_constant(context_.types.plain(type))};
}

Value Emitter::undefined(const Type* type) {
  if (type->kind == TypeKind::Void || type->kind == TypeKind::String) return {type};
  return {type, context_.module.undef(context_.types.plain(type))};
}

Value Emitter::branch(Value condition, const std::function<Value()>& if_true, const std::function<Value()>& if_false) {
  if (const std::optional<uint64_t> known = context_.module.scalar_bits(condition.id))
    return *known != 0 ? if_true() : if_false();
  const ir::Label label = builder().begin_if(condition.id);
  const Type* type = nullptr;
  const auto run_arm = [&](const std::function<Value()>& arm) {
    const Value result = arm();
    if (result.type) type = result.type;
    if (builder_->reachable()) builder().exit(label, ir::Values(&result.id, result.id ? 1 : 0));
  };
  run_arm(if_true);
  builder_->begin_else();
  run_arm(if_false);
  const ir::Inst like{.flags = type ? precision_of(type) : ir::Flags::None};
  const ir::Values results = builder().end({like});
  return {type, results.empty() ? ir::Value() : results[0]};
}

void Emitter::repeat(uint32_t count, const std::function<void(Value)>& body) {
  const Value first = uint(0);
  const ir::Label loop = builder().begin_loop({first.id});
  const Value index{first.type, builder_->loop_parameters()[0]};
  const ir::Label test = builder().begin_if(binary(Operator::Less, index, uint(count)).id);
  builder_->exit(test);
  builder_->begin_else();
  builder_->exit(loop);
  builder_->end();
  body(index);
  builder().repeat({binary(Operator::Add, index, uint(1)).id});
  builder_->end();
}

}  // namespace tepui::hlsl::lowering
