#include "cpu/stages/stage_shader.hpp"

#include <bit>

#include "cpu/faults.hpp"
#include "cpu/stages/bindings.hpp"

namespace tepui::cpu::stages {

using ir::Op;
using ir::Value;
using spv::StorageClass;

std::vector<Value> stage_variables(const ir::Module& module, StorageClass storage) {
  std::vector<bool> is_used(module.globals.size());
  for (const ir::Inst& inst : module.functions.front().code)
    for (const Value operand : inst.operands())
      if (operand.is_global() && inst.op != Op::DebugInfo) is_used[operand.index()] = true;
  std::vector<Value> variables;
  for (const Value global : module.global_values()) {
    const ir::Inst& inst = module[global];
    if (inst.op == Op::Variable && module.storage_class(inst.type) == storage &&
        (is_used[global.index()] || inst.operand_count != 0))
      variables.push_back(global);
  }
  return variables;
}

std::optional<ir::Words> execution_mode(const ir::Module& module, spv::ExecutionMode mode) {
  for (const ir::Inst& inst : module.preamble)
    if (inst.op == Op::ExecutionMode && spv::ExecutionMode(inst.literal(0)) == mode) return inst.literals().subspan(1);
  return std::nullopt;
}

bool has_side_effects(const ir::Module& module) {
  const ir::Code& code = module.functions.front().code;
  const auto is_lasting = [&](Value operand) {
    const ir::Type type = ir::definition(module, code, operand).type;
    if (!type || !module.is_pointer(type)) return false;
    const StorageClass storage = module.storage_class(type);
    return !ir::is_private(storage) && storage != StorageClass::Output && storage != StorageClass::Input;
  };
  return std::ranges::any_of(code, [&](const ir::Inst& inst) {
    return inst.op == Op::ImageWrite ||
           (is(inst.op, ir::Trait::Writes) && std::ranges::any_of(inst.operands(), is_lasting));
  });
}

void for_each_wave(Scalar count, const std::function<void(Scalar)>& body) {
  repeat((count + (kLanes - 1)) >> std::countr_zero(kLanes), false, {}, [&](Scalar wave, const Vector&) {
    body(wave);
    return Vector();
  });
}

StageShader::StageShader(Context& context, bool is_checked)
    : context_(context),
      is_checked_(is_checked),
      inputs_(stage_variables(context.module, StorageClass::Input)),
      outputs_(stage_variables(context.module, StorageClass::Output)) {}

Value StageShader::add_local(Value initial) {
  const ir::Type type = context_.module.pointer_type(StorageClass::Function, context_.builder.type_of(initial));
  const Value variable = context_.builder.emit(Op::Variable, type, {}, {static_cast<uint32_t>(StorageClass::Function)});
  context_.store(variable, initial);
  return variable;
}

void StageShader::identify(const Vector& id, Scalar is_helper) {
  const ir::Module& module = context_.module;
  // It is the lowering of printing that reads this built-in.
  for (const Value input : inputs_) {
    const std::optional<ir::Words> built_in = module.decoration(module[input], spv::Decoration::BuiltIn);
    if (built_in && spv::BuiltIn(built_in->front()) == spv::BuiltIn::GlobalInvocationId)
      give_input(input, context_.join(module.pointee(module[input].type), id));
  }
  if (!is_checked_) return;
  static_assert(StageInvocations::kCount == kLanes);
  const Scalar lane = context_.built_in(spv::BuiltIn::LocalInvocationIndex, 1)[0];
  const auto note = [&](size_t offset, Scalar word) {
    const Scalar index = lane + static_cast<uint32_t>(offset / sizeof(uint32_t));
    context_.store(pointer(graphics::kInvocationsBinding, index), word.value());
  };
  note(offsetof(StageInvocations, is_helper), is_helper ? count(is_helper) : context_.word(0));
  for (size_t axis = 0; axis < id.size(); ++axis)
    note(offsetof(StageInvocations, id) + axis * sizeof(StageInvocations::Words), id[axis]);
}

void StageShader::open_outputs() {
  ir::Module& module = context_.module;
  for (const Value variable : outputs_) {
    const ir::Inst& inst = module[variable];
    replace(variable,
            add_local(inst.operand_count > 0 ? inst.operand(0) : module.null_constant(module.pointee(inst.type))));
  }
}

Value StageShader::map(Value old) const {
  const auto replaced = old.is_global() ? locals_.find(old) : locals_.end();
  return replaced != locals_.end() ? replaced->second : context_.rewriter.map(old);
}

/// Copies an instruction that may use a replaced variable, or a pointer into one.
Value StageShader::copy(const ir::Inst& inst) {
  ir::Module& module = context_.module;
  operands_.clear();
  for (const Value operand : inst.operands()) operands_.push_back(map(operand));
  ir::Type type = inst.type;
  const bool derives_pointer =
      type && module.is_pointer(type) && (ir::is_access_chain(inst.op) || inst.op == Op::CopyObject);
  if (derives_pointer && module.storage_class(context_.builder.type_of(operands_[0])) == StorageClass::Function)
    type = module.pointer_type(StorageClass::Function, module.pointee(type));
  return context_.builder.emit({inst.op, type, operands_, inst.literals(), inst.flags}, inst.notes);
}

void StageShader::copy_body_if(Scalar condition, const Special& special) {
  ir::Builder& builder = context_.builder;
  // An If on a constant is kept, until the optimizer finds what follows from it.
  body_ = builder.begin_if(condition.value());
  while (const Value at = context_.rewriter.next()) {
    const ir::Inst& inst = context_.source[at];
    if (is(inst.op, ir::Trait::Control))
      context_.rewriter.copy(at);
    else if (inst.op == Op::Return)
      leave();
    else if (inst.op != Op::DebugInfo && !(special && special(at, inst)))
      context_.rewriter.bind(at, copy(inst));
  }
  builder.begin_else();
  leave();
  builder.end();
}

void StageShader::finish(uint32_t invocations) {
  context_.finish();
  ir::Module& module = context_.module;
  ir::Code preamble;
  for (const ir::Inst& inst : module.preamble) {
    // Of the execution modes, only those about floats still mean anything.
    if (inst.op == Op::ExecutionMode) {
      const auto mode = spv::ExecutionMode(inst.literal(0));
      if (mode < spv::ExecutionMode::DenormPreserve || mode > spv::ExecutionMode::RoundingModeRTZ) continue;
    }
    const Value added = preamble.add(inst, inst.operands(), inst.literals());
    if (inst.op == Op::EntryPoint)
      preamble[added].literals()[0] = static_cast<uint32_t>(spv::ExecutionModel::GLCompute);
  }
  module.preamble = std::move(preamble);
  module.declare(Op::ExecutionMode, {module.functions.front().id},
                 {static_cast<uint32_t>(spv::ExecutionMode::LocalSize), invocations, 1, 1});
}

Scalar StageShader::read(uint32_t binding, Scalar index) {
  return context_.scalar(
      context_.load(context_.pointer({.binding = binding, .element = context_.scalars.word_type}, index)));
}

Scalar StageShader::parameter(size_t offset) {
  return read(kParametersBinding, context_.word(static_cast<uint32_t>(offset / sizeof(uint32_t))));
}

Value StageShader::pointer(uint32_t binding, Scalar index) {
  return context_.pointer({.binding = binding, .element = context_.scalars.word_type, .read_only = false}, index);
}

}  // namespace tepui::cpu::stages
