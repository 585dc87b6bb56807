#include "wave/lowering.hpp"

#include <algorithm>

#include "ir/effects.hpp"
#include "support/limits.hpp"
#include "wave/built_ins.hpp"
#include "wave/operations.hpp"
#include "wave/subgroups.hpp"

namespace tepui::wave {
using ir::Op;
using ir::Value;

Lowering::Lowering(Context& context, const Hooks& hooks)
    : context_(context),
      visitor_(hooks.visitor),
      scanner_(hooks.scanner),
      control_flow_(context, hooks.phis),
      regions_(context),
      memory_(context, regions_, hooks.addressing, hooks.accesses) {}

Interface Lowering::run() {
  ir::Builder& builder = context_.builder;
  control_flow_.begin_body();
  visitor_.enter();
  for (Value at = Value::local(0); at.index() < context_.source.size();) {
    const ir::Inst& inst = context_.source[at];
    builder.location = inst.location;
    const bool ends_region = inst.op == Op::Else || inst.op == Op::End;
    if (!builder.reachable() && !ends_region) {
      at = ir::opens_construct(inst.op) ? inst.link.next() : at.next();
      continue;
    }
    try {
      if (is(inst.op, ir::Trait::Control | ir::Trait::Terminator)) {
        at = visitor_.control(at);
      } else {
        visit_instruction(at);
        at = at.next();
      }
    } catch (const InputError& error) {
      fail("{}Op{}: {}", context_.module.prefix(inst.location), name_of(inst.op), error.what());
    }
  }
  control_flow_.end_body();
  if (builder.reachable()) visitor_.leave();
  if (builder.reachable()) builder.emit(Op::Return, {}, {});
  context_.module.functions.front().code = builder.finish();
  return std::move(context_.interface);
}

void Lowering::visit_instruction(Value at) {
  const ir::Module& module = context_.module;
  const ir::Inst& inst = context_.source[at];
  // Wave code has only one flag for floats, so anything stricter than the module's own mode becomes exact.
  const ir::FloatMode mode = ir::float_mode_of(module, inst);
  context_.scalars.precise = mode >= ir::FloatMode::Exact || mode != module.float_mode;

  // A phi was bound with the marker before it.
  if (inst.op != Op::Phi) context_.values.bind(at, visitor_.instruction(at));
  if (is_ordered_read(inst)) emit_fence(context_.scalars);
  if (module.is_traced && context_.values.is_bound(at))
    for (const Scalar part : context_.values.parts(at)) context_.builder.name_like(part.value(), inst);
  if (context_.builder.code().size() > limits::kScalarOperations)
    fail("the shader has more than the limit of {} scalar operations", limits::kScalarOperations);
}

/// Whether it became plain loads, although it must keep its place among the others, or its loop may be waiting for it.
bool Lowering::is_ordered_read(const ir::Inst& inst) const {
  if (inst.op != Op::AtomicLoad && inst.op != Op::Load) return false;
  const ir::Sharing sharing = ir::sharing_of(context_.module, context_.source, inst);
  if (sharing == ir::Sharing::Coherent) return control_flow_.is_in_loop();
  return sharing == ir::Sharing::Volatile;
}

void Lowering::declare_globals() {
  std::vector<uint8_t> is_used(context_.module.globals.size());
  for (const ir::Inst& inst : context_.source) {
    if (inst.op == Op::DebugInfo) continue;
    for (const Value operand : inst.operands())
      if (operand.is_global()) is_used[operand.index()] = true;
  }
  for (size_t index = 0; index < is_used.size(); ++index) {
    const Value global = Value::global(index);
    if (is_used[index] && context_.module[global].op == Op::Variable)
      context_.values.bind_pointer(global, visitor_.declare(global));
  }
}

Pointer Lowering::declare(Value variable) {
  const ir::Inst& inst = context_.definition(variable);
  if (context_.module.storage_class(inst.type) == spv::StorageClass::Input)
    return built_in_pointer(context_, inst, lower_built_in(context_, inst));
  const Pointer pointer = regions_.place(variable);
  if (inst.operand_count != 0 && context_.interface.regions[pointer.region].space == Space::Private)
    memory_.store(pointer, context_.values.operand(inst, 0));
  return pointer;
}

Parts Lowering::instruction(Value at) {
  const ir::Inst& inst = context_.source[at];
  if (inst.op == Op::Nop || inst.op == Op::DebugInfo || inst.op == Op::AssumeTrueKHR) return {};
  if (inst.op == Op::Variable) {
    context_.values.bind_pointer(at, visitor_.declare(at));
    return {};
  }
  if (!is(inst.op, ir::Trait::Elementwise))
    if (const std::optional<Parts> accessed = memory_.lower(at)) return *accessed;

  const Op kind = inst.type ? context_.module[inst.type].op : Op::Nop;
  const bool is_aggregate = kind == Op::TypeStruct || kind == Op::TypeArray;
  if (is_aggregate && context_.types.size_of(inst.type).scalars == 0) return {};  // It has only empty structs.
  const Parts result = compute(inst);
  if (result.empty() || !result[0]) fail("this target does not support it");
  const auto fits = [&](Scalar part, Format format) { return part.type() == context_.types.carrier(format); };
  if (!std::ranges::equal(result, context_.types.formats(inst.type), fits)) fail("its operands do not fit its type");
  return result;
}

/// The result is empty, or its scalars are none, for an instruction that no part knows.
Parts Lowering::compute(const ir::Inst& inst) {
  ValueMap& values = context_.values;
  if (is(inst.op, ir::Trait::Elementwise)) return lower_elementwise(values, inst);
  if (inst.op == Op::Modf || inst.op == Op::Frexp) {
    const ReturnedAndStored results = lower_storing_function(values, inst);
    memory_.store(memory_.pointer(inst.operand(1)), results.stored);
    return results.returned;
  }
  if (const Parts result = lower_composite(values, inst); !result.empty()) return result;
  if (const Parts result = lower_function(values, inst); !result.empty()) return result;
  return lower_subgroup_operation(context_, inst, scanner_);
}

}  // namespace tepui::wave
