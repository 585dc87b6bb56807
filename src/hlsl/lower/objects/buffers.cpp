// Structured buffers with their counters, and the memory that a vk::BufferPointer points to.
#include "hlsl/lower/functions/shared.hpp"
#include "hlsl/lower/objects/method_call.hpp"

namespace tepui::hlsl::lowering {

Place buffer_element(Context& context, const Place& buffer, Value index) {
  begin_access(context, buffer.type);
  return {.type = buffer.type->element,
          .pointer = context.code.access_chain({descriptor(context, buffer), context.code.uint(0).id, index.id}),
          .layout = storage_layout(context),
          .order = buffer.type->order};
}

Value step_counter(Context& context, const Place& buffer, bool increments) {
  Emitter& code = context.code;
  begin_access(context, buffer.type);
  const Value one = code.constant(context.unit.types.single(Basic::Int), 1);
  const ir::Value pointer = code.access_chain({counter(context, buffer), code.uint(0).id});
  const ir::Op op = increments ? ir::Op::AtomicIAdd : ir::Op::AtomicISub;
  const Value old = emit_atomic(context, op, one.type, pointer, {one});
  return code.convert(increments ? old : code.binary(Operator::Subtract, old, one), Basic::Uint);
}

void query_buffer_dimensions(Context& context, const MethodCall& call) {
  Emitter& code = context.code;
  Types& types = context.unit.types;
  const Type* const buffer = call.object().type;
  const Value length =
      code.emit(ir::Op::ArrayLength, types.single(Basic::Uint), {descriptor(context, call.object())}, {0U});
  if (buffer->object->family == Family::ByteAddressBuffer) {
    call.give(Role::Count, code.binary(Operator::Multiply, length, code.uint(sizeof(uint32_t))));
    return;
  }
  const Extent elements = measure(context, types.array(buffer->element, 1), storage_layout(context), buffer->order);
  call.give(Role::Count, length);
  call.give(Role::Stride, code.uint(elements.stride));
}

Place pointer_target(Context& context, Value pointer) {
  context.features.require(spv::Capability::PhysicalStorageBufferAddresses, "SPV_KHR_physical_storage_buffer");
  const Type* const type = pointer.type->element;
  Place target = {.type = type, .layout = storage_layout(context), .order = pointer.type->order};
  target.alignment = pointer.type->count;
  if (target.alignment == 0) target.alignment = measure(context, type, Layout::Scalar, target.order).alignment;
  const auto point_to = [&](ir::Type pointee) {
    const ir::Type pointer_type = context.module.pointer_type(spv::StorageClass::PhysicalStorageBuffer, pointee);
    return context.code.emit_raw(ir::Op::Bitcast, pointer_type, {pointer.id});
  };
  if (!has_rows(innermost(type))) {
    target.pointer = point_to(context.types.stored(type, target.layout, target.order));
    return target;
  }
  // Only a member of a struct can have a matrix's stride and order.
  Field member;
  member.type = type;
  member.order = target.order;
  const ir::Value wrapper = point_to(context.types.add_struct({}, {member}, target.layout));
  target.pointer = context.code.access_chain({wrapper, context.code.uint(0).id});
  return target;
}

Value convert_pointer(Context& context, Value value, const Type* to) {
  Emitter& code = context.code;
  if (value.type->kind != TypeKind::Object)
    return code.emit(ir::Op::Bitcast, to, {code.convert(value, Basic::Uint64).id});
  if (to->kind == TypeKind::Object) return {.type = to, .id = value.id};
  if (to->basic != Basic::Bool) return code.emit(ir::Op::Bitcast, to, {value.id});
  const Value words = {.type = context.unit.types.vector(Basic::Uint, 2), .id = value.id};
  return code.convert(code.binary(Operator::BitOr, code.component(words, 0), code.component(words, 1)), Basic::Bool);
}

}  // namespace tepui::hlsl::lowering
