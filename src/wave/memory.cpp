#include "wave/memory.hpp"

#include <algorithm>

namespace tepui::wave {
namespace {

using ir::Op;

struct AtomicInfo {
  Op op;
  AtomicOperation operation;
};
constexpr AtomicInfo kAtomics[] = {
    {Op::AtomicExchange, AtomicOperation::Exchange}, {Op::AtomicCompareExchange, AtomicOperation::CompareExchange},
    {Op::AtomicIIncrement, AtomicOperation::Add},    {Op::AtomicIDecrement, AtomicOperation::Add},
    {Op::AtomicIAdd, AtomicOperation::Add},          {Op::AtomicISub, AtomicOperation::Add},
    {Op::AtomicAnd, AtomicOperation::And},           {Op::AtomicOr, AtomicOperation::Or},
    {Op::AtomicXor, AtomicOperation::Xor},           {Op::AtomicSMin, AtomicOperation::SMin},
    {Op::AtomicSMax, AtomicOperation::SMax},         {Op::AtomicUMin, AtomicOperation::UMin},
    {Op::AtomicUMax, AtomicOperation::UMax},         {Op::AtomicLoad, AtomicOperation::Or},
    {Op::AtomicStore, AtomicOperation::Exchange}};

// The operands of an atomic start with its pointer, scope and semantics. A compare-exchange has two semantics.
constexpr size_t kAtomicValue = 3;
constexpr size_t kCompareExchangeValue = 4;
constexpr size_t kCompareExchangeComparator = 5;

/// What an atomic with no value among its operands works with.
int64_t implied_value(Op op) {
  if (op == Op::AtomicIIncrement) return 1;
  return op == Op::AtomicIDecrement ? -1 : 0;
}

/// Only descriptors are in an array that has blocks for elements, and no stride.
bool is_array_of_blocks(const ir::Module& module, ir::Type type) {
  const bool is_array = module[type].op == Op::TypeArray || module[type].op == Op::TypeRuntimeArray;
  return is_array && module.decoration(module[module.element_type(type, 0)], spv::Decoration::Block) &&
         !module.decoration(module[type], spv::Decoration::ArrayStride);
}

/// Where the high word of a 64-bit scalar is.
Pointer second_word(Pointer pointer) {
  pointer.displacement += pointer.word_stride ? pointer.word_stride : kWordBytes;
  return pointer;
}

/// Only a decorated layout has scalars that are narrower than a word.
uint32_t access_bytes(const Pointer& pointer, Format format) {
  if (pointer.word_stride || format.kind == ir::Kind::Bool) return kWordBytes;
  return std::min(format.bytes(), kWordBytes);
}

}  // namespace

Scalar emit_access(Context& context, const Pointer& pointer, const MemoryOperation& operation) {
  const Space space = context.interface.regions[pointer.region].space;
  const bool is_read_only = space == Space::Table || space == Space::PushConstant || !pointer.built_in.empty();
  if (operation.value && is_read_only) fail("the memory is read-only");
  Op op = operation.op;
  if (op == Op::WaveAtomic && space == Space::Private) fail("the memory is private");
  if (op == Op::WaveLoad && pointer.is_constant) op = Op::WaveLoadConstant;
  if (op == Op::WaveLoad && space == Space::Private) op = Op::WaveLoadPrivate;

  // ir::Access reads these back.
  FixedVector<Scalar, 4> operands(List<Scalar>{pointer.buffer, pointer.offset});
  if (operation.value) operands.push_back(operation.value);
  if (operation.comparator) operands.push_back(operation.comparator);
  FixedVector<uint32_t, 5> literals(ir::Words{pointer.region, pointer.displacement, operation.bytes});
  if (op == Op::WaveAtomic) literals.push_back(static_cast<uint32_t>(operation.atomic));
  if (pointer.borrowed != 0) literals.push_back(pointer.borrowed);
  return context.scalars.emit(op, operation.type, operands, literals);
}

void emit_fence(Scalars& scalars) { scalars.emit(Op::WaveFence, {}, {}); }

void emit_workgroup_barrier(Context& context) {
  context.interface.has_barriers = true;
  context.scalars.emit(Op::WaveBarrier, {}, {});
}

Memory::Memory(Context& context, const Regions& regions, Addressing& addressing, AccessEmitter* emitter)
    : context_(context),
      scalars_(context.scalars),
      types_(context.types),
      values_(context.values),
      regions_(regions),
      addressing_(addressing),
      emitter_(emitter) {}

std::optional<Parts> Memory::lower(ir::Value at) {
  const ir::Inst& inst = context_.source[at];
  switch (inst.op) {
    case Op::AccessChain:
    case Op::InBoundsAccessChain:
    case Op::PtrAccessChain:
    case Op::InBoundsPtrAccessChain: values_.bind_pointer(at, access_chain(inst)); return Parts();
    case Op::CopyObject: {
      const Pointer* original = values_.known_pointer(inst.operand(0));
      if (!original) return std::nullopt;
      values_.bind_pointer(at, *original);
      return Parts();
    }
    case Op::PtrEqual:
    case Op::PtrNotEqual: {
      const Op comparison = inst.op == Op::PtrEqual ? Op::IEqual : Op::INotEqual;
      return values_.list({integer(comparison, 64, values_.operand(inst, 0)[0], values_.operand(inst, 1)[0])});
    }
    case Op::PtrDiff: return pointer_difference(inst);
    case Op::Load: return load(pointer(inst.operand(0)));
    case Op::Store: store(pointer(inst.operand(0)), values_.operand(inst, 1)); return Parts();
    case Op::CopyMemory: store(pointer(inst.operand(0)), load(pointer(inst.operand(1)))); return Parts();
    case Op::ArrayLength: return array_length(inst);
    case Op::MemoryBarrier: emit_fence(scalars_); return Parts();
    case Op::ControlBarrier:
      if (spv::Scope(values_.constant_operand(inst, 0)) != spv::Scope::Subgroup && context_.interface.subgroups() > 1)
        emit_workgroup_barrier(context_);
      else
        emit_fence(scalars_);
      return Parts();
    default:
      if (std::ranges::find(kAtomics, inst.op, &AtomicInfo::op) != std::end(kAtomics)) return atomic(inst);
      return std::nullopt;
  }
}

Pointer Memory::pointer(ir::Value source) {
  if (const Pointer* known = values_.known_pointer(source)) return *known;

  // It was loaded or chosen at run time, so it has only its bits.
  const Scalar bits = values_.parts(source)[0];
  const ir::Type type = values_.type_of(source);
  const ir::Type pointee = context_.module.pointee(type);
  if (!pointee) fail("an operand is not a pointer");
  const spv::StorageClass storage = context_.module.storage_class(type);
  if (storage == spv::StorageClass::PhysicalStorageBuffer) {
    Pointer result = addressing_.pointer_at(bits, pointee);
    result.is_device_address = true;
    return result;
  }

  const Scalar buffer = high(bits);
  const Scalar offset = low(bits);
  if (storage == spv::StorageClass::StorageBuffer) {
    const Interface& interface = context_.interface;
    const Scalar number = interface.has_outer_entries ? buffer : min(buffer, interface.bound_buffer_count);
    return {.pointee = pointee, .buffer = number, .offset = offset};
  }
  if (storage == spv::StorageClass::Workgroup)
    if (const std::optional<Pointer> shared = regions_.shared_pointer(pointee, offset)) return *shared;
  fail("this target cannot choose a {} pointer at run time", name_of(ir::OperandKind::StorageClass, uint32_t(storage)));
}

/// The distance from what the pointer points to, to the next such thing.
uint32_t Memory::element_stride(ir::Value source) {
  const Pointer known = pointer(source);
  if (known.word_stride) return static_cast<uint32_t>(words_of_pointee(types_, known)) * known.word_stride;
  const uint32_t stride = context_.decoration(context_.module[values_.type_of(source)], spv::Decoration::ArrayStride);
  if (stride == 0 && known.array_stride == 0) fail("the pointer's type has no ArrayStride");
  return stride != 0 ? stride : known.array_stride;
}

Pointer Memory::access_chain(const ir::Inst& chain) {
  Pointer result = pointer(chain.operand(0));
  const bool has_element_index = chain.op == Op::PtrAccessChain || chain.op == Op::InBoundsPtrAccessChain;
  if (has_element_index) apply_element_index(chain, result);
  size_t first_index = has_element_index ? 2 : 1;
  const bool is_chosen = values_.known_pointer(chain.operand(0)) == nullptr;
  const bool is_bound = context_.module.storage_class(chain.type) == spv::StorageClass::StorageBuffer;
  if (is_chosen && is_bound && first_index < chain.operand_count &&
      is_array_of_blocks(context_.module, result.pointee)) {
    const Scalar buffer = descriptor_in(values_.operand(chain, 0)[0], values_.word_operand(chain, first_index++));
    result = {.pointee = context_.module.element_type(result.pointee, 0), .buffer = buffer, .offset = scalars_.word(0)};
  }
  for (size_t i = first_index; i < chain.operand_count; ++i) {
    if (context_.module[result.pointee].op == Op::TypeStruct)
      result = member_of(types_, result, values_.constant_operand(chain, i));
    else
      result = element_of(types_, result, values_.word_operand(chain, i, true));
  }
  return result;
}

/// The first index of a PtrAccessChain moves the base itself, and may be negative.
void Memory::apply_element_index(const ir::Inst& chain, Pointer& base) {
  const uint32_t stride = element_stride(chain.operand(0));
  if (base.buffer.is_double()) {
    const Scalar given = values_.operand(chain, 1)[0];
    const Scalar index = resize(given, values_.format_of(chain.operand(1)).bits, 64, true);
    const Scalar distance = integer(Op::IMul, 64, index, integer_constant(scalars_, 64, stride));
    base.buffer = integer(Op::IAdd, 64, base.buffer, distance);
    return;
  }
  advance(base, values_.word_operand(chain, 1, true), stride);
  base.borrowed = base.displacement;  // A negative index may take back all of it.
}

Parts Memory::pointer_difference(const ir::Inst& inst) {
  const Scalar distance = low(values_.operand(inst, 0)[0]) - low(values_.operand(inst, 1)[0]);
  const Scalar elements = integer(Op::SDiv, 32, distance, distance.like(element_stride(inst.operand(0))));
  return values_.list({resize(elements, 32, types_.format_of(inst.type).bits, true)});
}

Parts Memory::in_each_buffer(const Pointer& pointer, ir::Type result,
                             const std::function<Parts(const Pointer&)>& emit) {
  if (pointer.buffer_count) fail("this target cannot access a whole array of buffers");
  const auto emit_with = [&](Scalar buffer) {
    Pointer chosen = pointer;
    chosen.buffer = buffer;
    if (std::exchange(chosen.is_device_address, false)) chosen = addressing_.resolve(chosen);
    return emit(chosen);
  };
  // A 64-bit address needs no descriptor, so each lane may have its own.
  if (pointer.buffer.is_double() || pointer.buffer.constant() || !context_.layout.descriptors_may_diverge)
    return emit_with(pointer.buffer);

  ir::Builder& builder = context_.builder;
  const ir::Label loop = builder.begin_loop({});
  const Scalar first_buffer = across_lanes(Op::WaveShuffle, pointer.buffer, context_.lanes.first_active());
  emit_if(equal(first_buffer, pointer.buffer), [&] {
    std::vector<ir::Value> words;
    append_words(emit_with(first_buffer), words);
    builder.exit(loop, words);
  });
  builder.repeat({});
  ir::Values results = builder.end();
  return result ? values_.from_words(result, results) : Parts();
}

Scalar Memory::access(const Pointer& pointer, const MemoryOperation& operation) {
  if (pointer.target_variable) return pointer.target_variable->access(pointer, operation);
  return emitter_ ? emitter_->emit(pointer, operation) : emit_access(context_, pointer, operation);
}

Parts Memory::load(const Pointer& from) {
  return from.target_variable ? from.target_variable->load(from) : load_by_words(from);
}

Parts Memory::load_by_words(const Pointer& from) {
  const Parts result = values_.allocate(types_.formats(from.pointee).size());
  return in_each_buffer(from, from.pointee, [&](const Pointer& whole) {
    size_t next = 0;
    for_each_scalar(types_, whole,
                    [&](const Pointer& place, Format format) { result[next++] = load_scalar(place, format); });
    return result;
  });
}

Format Memory::stored_format(const Pointer& pointer, Format format) const {
  if (!context_.layout.halves_as_floats || !format.is_float() || format.bits != 16 || !pointer.word_stride)
    return format;
  const Space space = context_.interface.regions[pointer.region].space;
  if (space == Space::Shared || space == Space::Private) format.bits = 32;
  return format;
}

Scalar Memory::load_scalar(const Pointer& from, Format format) {
  if (is_empty_struct(context_.module[from.pointee])) return scalars_.word(0);
  if (!from.built_in.empty()) {
    const Scalar value = pick(from.built_in, from.offset + from.displacement);
    if (value.type() != types_.carrier(format)) fail("the built-in has the wrong type");
    return value;
  }
  format = stored_format(from, format);
  const ir::Type type = format.bits == 32 ? types_.carrier(format) : scalars_.word_type;
  const MemoryOperation operation = {.op = Op::WaveLoad, .type = type, .bytes = access_bytes(from, format)};
  const Scalar first = access(from, operation);
  if (format.is_wide()) return join(first, access(second_word(from), operation));
  return format.bits == 32 ? first : from_bits(first, format);
}

void Memory::store(const Pointer& to, Parts value) {
  if (to.target_variable)
    to.target_variable->store(to, value);
  else
    store_by_words(to, value);
}

void Memory::store_by_words(const Pointer& to, Parts value) {
  if (value.size() != types_.formats(to.pointee).size()) fail("the value does not fit the pointer's type");
  in_each_buffer(to, {}, [&](const Pointer& whole) {
    size_t next = 0;
    for_each_scalar(types_, whole,
                    [&](const Pointer& place, Format format) { store_scalar(place, format, value[next++]); });
    return Parts();
  });
}

void Memory::store_scalar(const Pointer& to, Format format, Scalar value) {
  if (is_empty_struct(context_.module[to.pointee])) return;
  if (value.type() != types_.carrier(format)) fail("the value does not fit the pointer's type");
  if (format.is_wide()) {
    access(to, {.op = Op::WaveStore, .value = low(value)});
    access(second_word(to), {.op = Op::WaveStore, .value = high(value)});
    return;
  }
  format = stored_format(to, format);
  const Scalar word = format.bits == 32 ? value : to_bits(value, format);
  access(to, {.op = Op::WaveStore, .bytes = access_bytes(to, format), .value = word});
}

Parts Memory::atomic(const ir::Inst& inst) {
  const Pointer target = pointer(inst.operand(0));
  const Format format = types_.format_of(target.pointee);
  if (format.bits < 32 || types_.size_of(target.pointee).scalars != 1)
    fail("this target has atomics on 32 and 64 bits only");
  // An aligned word is loaded and stored in one piece anyway.
  if (format.bits == 32 && inst.op == Op::AtomicLoad) return load(target);

  const bool compares = inst.op == Op::AtomicCompareExchange;
  Scalar value = inst.operand_count > kAtomicValue
                     ? values_.operand(inst, compares ? kCompareExchangeValue : kAtomicValue)[0]
                     : integer_constant(scalars_, format.bits, implied_value(inst.op));
  if (value.type() != types_.carrier(format) && inst.op != Op::AtomicLoad)
    fail("the value does not fit the pointer's type");
  if (format.bits == 32 && inst.op == Op::AtomicStore) {
    emit_fence(scalars_);
    store(target, values_.list({value}));
    return {};
  }
  if (inst.op == Op::AtomicISub) value = integer(Op::SNegate, format.bits, value);

  const AtomicInfo* info = std::ranges::find(kAtomics, inst.op, &AtomicInfo::op);
  return in_each_buffer(target, target.pointee, [&](const Pointer& place) {
    const MemoryOperation operation = {
        .op = Op::WaveAtomic,
        .type = value.type(),
        .bytes = format.bytes(),
        .value = value,
        .comparator = compares ? values_.operand(inst, kCompareExchangeComparator)[0] : Scalar(),
        .atomic = info->operation};
    return values_.list({access(place, operation)});
  });
}

Parts Memory::array_length(const ir::Inst& inst) {
  const Pointer block = pointer(inst.operand(0));
  if (context_.interface.regions[block.region].space != Space::Buffer || !block.built_in.empty())
    fail("the array is not in a buffer");
  return in_each_buffer(member_of(types_, block, inst.literal(0)), inst.type, [&](const Pointer& array) {
    const Scalar size = scalars_.emit(Op::WaveBufferSize, scalars_.word_type, {array.buffer});
    const Scalar start = array.offset + array.displacement;
    const uint32_t stride = element_of(types_, array, size.like(1)).displacement - array.displacement;
    const Scalar length = integer(Op::UDiv, 32, max(size, start) - start, size.like(stride));
    return values_.list({resize(length, 32, types_.format_of(inst.type).bits, false)});
  });
}

/// Each invocation clears every nth word, through a region that spans all the variables.
void Memory::zero_shared_memory(Scalar local_index) {
  Interface& interface = context_.interface;
  ir::Builder& builder = context_.builder;
  const auto region = static_cast<uint32_t>(interface.regions.size());
  interface.regions.push_back(
      {.space = Space::Shared, .size = interface.shared_size - context_.layout.shared_spare_bytes});

  const Scalar zero = scalars_.word(0);
  const ir::Label loop = builder.begin_loop({(local_index * kWordBytes).value()});
  const Scalar offset(scalars_, builder.loop_parameters()[0]);
  emit_if(~(offset < interface.shared_size), [&] { builder.exit(loop); });
  access({.region = region, .buffer = zero, .offset = offset}, {.op = Op::WaveStore, .value = zero});
  builder.repeat({(offset + kWordBytes * interface.invocations()).value()});
  builder.end();
  emit_workgroup_barrier(context_);
}

}  // namespace tepui::wave
