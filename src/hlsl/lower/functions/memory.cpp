// Atomic operations, barriers, and access by device address.
#include <bit>

#include "hlsl/lower/functions/groups.hpp"
#include "hlsl/lower/functions/shared.hpp"

namespace tepui::hlsl::lowering {
namespace {

using builtins::Operation;
using ir::Op;
using Semantics = spv::MemorySemanticsMask;

template <class Enum>
ir::Value operand_for(Context& context, Enum value) {
  return context.module.uint_constant(static_cast<uint32_t>(value));
}

/// Vulkan's memory model has the scope of the device only as a feature, and that of the queue family means the same.
spv::Scope device_scope(const Context& context) {
  return context.options.uses_vulkan_memory_model ? spv::Scope::QueueFamily : spv::Scope::Device;
}

bool is_shared_memory(const Context& context, ir::Value pointer) {
  const spv::StorageClass storage = context.module.storage_class(context.code.type_of(pointer));
  return storage != spv::StorageClass::Function && storage != spv::StorageClass::Private &&
         storage != spv::StorageClass::Output && storage != spv::StorageClass::Input;
}

void interlocked(const BuiltinCall& call) {
  Context& context = call.context;
  const ir::Value pointer = address(context, call.call.arguments[0].place);
  if (!pointer || !is_shared_memory(context, pointer))
    context.reporter.abandon("'{}' works only on groupshared memory, writable buffers and texels of one component",
                             call.function.name);
  FixedVector<Value, 2> operands;
  operands.push_back(call[1]);
  if (call.opcode() == Op::AtomicCompareExchange) operands.push_back(call[2]);
  const Value original = emit_atomic(context, call.opcode(), call[1].type, pointer, operands);
  if (call.size() > 1 + operands.size()) call.give(call.size() - 1, original);
}

struct Barrier {
  bool orders_resources = false;
  bool orders_group_memory = false;
  bool reaches_device = false;
  bool synchronizes = false;
};

void emit_barrier(const BuiltinCall& call, Barrier barrier) {
  Context& context = call.context;
  if (barrier.synchronizes || !barrier.orders_resources) call.require_stages(kWorkgroupStages);
  if (!is_in(context, kWorkgroupStages)) {
    barrier.orders_group_memory = false;
    barrier.reaches_device = true;
  }
  Semantics semantics = Semantics::MaskNone;
  if (barrier.orders_resources) semantics = semantics | Semantics::UniformMemory | Semantics::ImageMemory;
  if (barrier.orders_group_memory) semantics = semantics | Semantics::WorkgroupMemory;
  if (semantics != Semantics::MaskNone) {
    semantics = semantics | Semantics::AcquireRelease;
    if (context.options.uses_vulkan_memory_model)
      semantics = semantics | Semantics::MakeAvailable | Semantics::MakeVisible;
  }
  const ir::Value scope = operand_for(context, barrier.reaches_device ? device_scope(context) : spv::Scope::Workgroup);
  if (barrier.synchronizes) {
    const ir::Value group = operand_for(context, spv::Scope::Workgroup);
    call.code.emit_raw(Op::ControlBarrier, {}, {group, scope, operand_for(context, semantics)});
  } else {
    call.code.emit_raw(Op::MemoryBarrier, {}, {scope, operand_for(context, semantics)});
  }
}

void fixed_barrier(const BuiltinCall& call) {
  const uint32_t flags = call.function.detail;
  emit_barrier(call, {.orders_resources = (flags & builtins::kOrdersDevice) != 0,
                      .orders_group_memory = (flags & builtins::kOrdersGroup) != 0,
                      .reaches_device = (flags & builtins::kOrdersDevice) != 0,
                      .synchronizes = (flags & builtins::kSynchronizes) != 0});
}

/// Barrier(), whose arguments are a MEMORY_TYPE_FLAG or a resource, and a BARRIER_SEMANTIC_FLAG.
void flagged_barrier(const BuiltinCall& call) {
  constexpr uint64_t kUavMemory = 1, kGroupSharedMemory = 2;
  constexpr uint64_t kGroupSync = 1, kGroupScope = 2, kDeviceScope = 4;
  const uint64_t memory = call[0].type->kind == TypeKind::Object ? kUavMemory : call.constant(0, "kinds of memory");
  const uint64_t semantics = call.constant(1, "flags");
  const bool has_scope = (semantics & (kGroupScope | kDeviceScope)) != 0;
  const Barrier barrier = {.orders_resources = has_scope && (memory & kUavMemory) != 0,
                           .orders_group_memory = has_scope && (memory & kGroupSharedMemory) != 0,
                           .reaches_device = (semantics & kDeviceScope) != 0,
                           .synchronizes = (semantics & kGroupSync) != 0};
  if (barrier.orders_resources || barrier.orders_group_memory || barrier.synchronizes) emit_barrier(call, barrier);
}

/// The `type` at the address in the first argument. The argument at `alignment_index` is optional.
Place addressed_place(const BuiltinCall& call, const Type* type, size_t alignment_index) {
  constexpr uint64_t kDefaultAlignment = 4;
  Context& context = call.context;
  const uint64_t alignment =
      alignment_index < call.size() ? call.constant(alignment_index, "alignment") : kDefaultAlignment;
  if (!std::has_single_bit(alignment))
    context.reporter.abandon("the alignment of '{}' must be a power of two", call.function.name);
  context.features.require(spv::Capability::PhysicalStorageBufferAddresses, "SPV_KHR_physical_storage_buffer");

  // Only a member of a struct can say how a matrix is stored.
  Field data;
  data.name = "data";
  data.type = type;
  data.order = MatrixOrder::RowMajor;
  const Layout layout = storage_layout(context);
  const bool is_wrapped = innermost(type)->kind == TypeKind::Matrix;
  const ir::Type pointee =
      is_wrapped ? context.types.add_struct("type.RawBuffer", {data}, layout) : context.types.stored(type, layout);
  const ir::Type pointer_type = context.module.pointer_type(spv::StorageClass::PhysicalStorageBuffer, pointee);
  ir::Value pointer = call.code.emit_raw(Op::ConvertUToPtr, pointer_type, {call[0].id});
  if (is_wrapped) pointer = call.code.access_chain({pointer, call.code.uint(0).id});
  return {.type = type,
          .pointer = pointer,
          .layout = layout,
          .order = data.order,
          .alignment = static_cast<uint32_t>(alignment)};
}

}  // namespace

Value emit_atomic(Context& context, ir::Op op, const Type* type, ir::Value pointer, Values operands) {
  if (info(type->basic).bits == 64) context.features.require(spv::Capability::Int64Atomics);
  const spv::StorageClass storage = context.module.storage_class(context.code.type_of(pointer));
  const bool is_in_group =
      storage == spv::StorageClass::Workgroup || storage == spv::StorageClass::TaskPayloadWorkgroupEXT;
  const ir::Value scope = operand_for(context, is_in_group ? spv::Scope::Workgroup : device_scope(context));
  const ir::Value relaxed = operand_for(context, Semantics::MaskNone);
  if (op != Op::AtomicCompareExchange) return context.code.emit(op, type, {pointer, scope, relaxed, operands[0].id});
  return context.code.emit(op, type, {pointer, scope, relaxed, relaxed, operands[1].id, operands[0].id});
}

Value lower_memory(const BuiltinCall& call) {
  Context& context = call.context;
  switch (call.function.operation) {
    case Operation::NonUniform: return call.code.non_uniform(call[0]);
    case Operation::PointerCast: return {.type = call.result, .id = call.any_value(0).id};
    case Operation::RawLoad: return load(context, addressed_place(call, call.result, 1));
    case Operation::RawStore: store(context, addressed_place(call, call[1].type, 2), call.any_value(1)); break;
    case Operation::Barrier: flagged_barrier(call); break;
    case Operation::FixedBarrier: fixed_barrier(call); break;
    default: interlocked(call); break;
  }
  return {.type = call.result};
}

}  // namespace tepui::hlsl::lowering
