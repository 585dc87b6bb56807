// Pointers become a region, a buffer and a byte offset, and accesses become one for each word.
//
// A pointer that is chosen or stored at run time is 64 bits: the offset, and above it the buffer. That is what a device
// address is too, so every access is checked against the one buffer that it names.
#include <algorithm>

#include "ir/block_layout.hpp"
#include "ir/effects.hpp"
#include "wave/lowering.hpp"

namespace tepui::wave {
namespace {

using ir::Op;
using spv::Decoration;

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

/// Whether multiplying out the sums, differences and constant multiples down to `depth` would leave a constant.
bool has_constant_term(Scalar x, int depth) {
  if (x.constant()) return true;
  const ir::Inst& inst = x.definition();
  const auto operand = [&](size_t i) { return Scalar(x.scalars(), inst.operand(i)); };
  if (depth == 0 || (inst.op != Op::IAdd && inst.op != Op::ISub && inst.op != Op::IMul)) return false;
  if (inst.op == Op::IMul) return operand(1).constant() && has_constant_term(operand(0), depth - 1);
  return has_constant_term(operand(0), depth - 1) || has_constant_term(operand(1), depth - 1);
}

/// Constant terms go to the displacement, so that neighbouring accesses share an offset. Not from a 64-bit base, where
/// the sum does not wrap.
void add_terms(Pointer& pointer, Scalar index, uint32_t stride, int depth) {
  const ir::Inst& inst = index.definition();
  const auto operand = [&](size_t i) { return Scalar(index.scalars(), inst.operand(i)); };
  if (const auto constant = index.constant()) {
    pointer.displacement += static_cast<uint32_t>(*constant) * stride;
  } else if (!pointer.buffer.is_double() && has_constant_term(index, depth)) {
    add_terms(pointer, operand(0), inst.op == Op::IMul ? stride * uint32_t(*operand(1).constant()) : stride, depth - 1);
    if (inst.op != Op::IMul) add_terms(pointer, operand(1), inst.op == Op::ISub ? -stride : stride, depth - 1);
  } else {
    pointer.offset = pointer.offset + index * stride;
  }
}

Pointer displaced(Pointer pointer, uint32_t bytes) {
  pointer.displacement += bytes;
  return pointer;
}

uint32_t word_distance(const Pointer& pointer) { return pointer.word_stride ? pointer.word_stride : 4; }
uint32_t bytes_of(const Pointer& pointer, Format format) {
  return pointer.word_stride || format.kind == ir::Kind::Bool ? 4 : std::min(format.bits / 8, 4);
}

}  // namespace

/// None if the instruction has nothing to do with memory.
std::optional<Parts> Lowering::memory(Value at) {
  const Inst& inst = source_[at];
  switch (inst.op) {
    case Op::Variable: bind_pointer(at, declare(inst, at)); return Parts();
    case Op::AccessChain:
    case Op::InBoundsAccessChain:
    case Op::PtrAccessChain:
    case Op::InBoundsPtrAccessChain: bind_pointer(at, access_chain(inst)); return Parts();
    case Op::CopyObject:
      if (!lowered(inst.operand(0)).pointer) return std::nullopt;
      locals_[at.index()].pointer = lowered(inst.operand(0)).pointer;
      return Parts();
    case Op::PtrEqual:
    case Op::PtrNotEqual:
      return list({integer(inst.op == Op::PtrEqual ? Op::IEqual : Op::INotEqual, 64, operand(inst, 0)[0],
                           operand(inst, 1)[0])});
    case Op::PtrDiff: {
      const Scalar distance = low(operand(inst, 0)[0]) - low(operand(inst, 1)[0]);
      const Scalar elements = integer(Op::SDiv, 32, distance, distance.like(element_stride(inst.operand(0))));
      return list({resize(elements, 32, format_of(inst.type).bits, true)});
    }
    case Op::Load: return load(pointer(inst.operand(0)));
    case Op::Store: store(pointer(inst.operand(0)), operand(inst, 1)); return Parts();
    case Op::CopyMemory: store(pointer(inst.operand(0)), load(pointer(inst.operand(1)))); return Parts();
    case Op::ArrayLength: return array_length(inst);
    case Op::MemoryBarrier: fence_accesses(); return Parts();
    case Op::ControlBarrier:
      if (spv::Scope(constant_operand(inst, 0)) != spv::Scope::Subgroup && interface_.subgroups() > 1) {
        interface_.has_barriers = true;
        scalars_.emit(Op::WaveBarrier, {}, {});
      } else {
        fence_accesses();
      }
      return Parts();
    default:
      if (std::ranges::find(kAtomics, inst.op, &AtomicInfo::op) != std::end(kAtomics)) return atomic(inst);
      return std::nullopt;
  }
}

/// Whether it became plain loads, although it must keep its place among the others, or its loop may be waiting for it.
bool Lowering::is_ordered_read(const Inst& inst) const {
  if (inst.op != Op::AtomicLoad && inst.op != Op::Load) return false;
  const ir::Sharing sharing = ir::sharing_of(module_, source_, inst);
  if (sharing != ir::Sharing::Coherent) return sharing == ir::Sharing::Volatile;
  return std::ranges::any_of(open_, [&](const Open& open) { return source_[open.header].op == Op::Loop; });
}

Pointer Lowering::pointer(Value source) {
  if (const Pointer* known = lowered(source).pointer) return *known;
  const Scalar bits = parts(source)[0];
  const Type type = type_of(source);
  if (!module_.pointee(type)) fail("an operand is not a pointer");
  Pointer result = {.pointee = module_.pointee(type), .buffer = high(bits), .offset = low(bits)};
  const spv::StorageClass storage = module_.storage_class(type);
  result.is_address = storage == spv::StorageClass::PhysicalStorageBuffer;
  if (storage == spv::StorageClass::StorageBuffer) result.buffer = min(result.buffer, interface_.bound_buffer_count);
  if (storage == spv::StorageClass::StorageBuffer || result.is_address) return result;
  if (storage != spv::StorageClass::Workgroup || !shared_region_)
    fail("this target cannot choose a {} pointer at run time",
         name_of(ir::OperandKind::StorageClass, uint32_t(storage)));
  result.region = shared_region_;
  result.is_padded = has_wide_shared_atomics_;
  result.buffer = scalars_.word(0);
  result.word_stride = module_.has_capability(spv::Capability::WorkgroupMemoryExplicitLayoutKHR) ? 0 : 4;
  return result;
}

Scalar Lowering::pointer_bits(const Pointer& pointer) {
  return join(pointer.offset + pointer.displacement, pointer.buffer);
}

uint64_t Lowering::words_of_pointee(const Pointer& pointer) {
  const TypeFacts& facts = measure(pointer.pointee);
  return pointer.is_padded ? facts.padded_words : facts.words;
}

/// From what the pointer points to, to the next such thing.
uint32_t Lowering::element_stride(Value source) {
  if (const Pointer known = pointer(source); known.word_stride)
    return static_cast<uint32_t>(words_of_pointee(known)) * known.word_stride;
  const auto stride = module_.decoration(module_[type_of(source)], Decoration::ArrayStride);
  if (!stride) fail("the pointer's type has no ArrayStride");
  return stride->front();
}

Pointer Lowering::access_chain(const Inst& chain) {
  Pointer result = pointer(chain.operand(0));
  size_t next = 1;
  if (chain.op == Op::PtrAccessChain || chain.op == Op::InBoundsPtrAccessChain) {
    advance(result, word_operand(chain, next++, true), element_stride(chain.operand(0)));
    result.borrowed = result.displacement;  // This index may be negative, and take back all of it.
  }
  for (; next < chain.operand_count; ++next) {
    const bool is_struct = module_[result.pointee].op == Op::TypeStruct;
    result = is_struct ? member(result, constant_operand(chain, next)) : step(result, word_operand(chain, next, true));
  }
  return result;
}

void Lowering::advance(Pointer& pointer, Scalar index, uint32_t stride) {
  constexpr int kDeepestTerm = 3;
  const uint32_t before = pointer.displacement;
  add_terms(pointer, index, stride, kDeepestTerm);
  if (!index.constant()) pointer.borrowed += pointer.displacement - before;
}

/// Into an array, a matrix or a vector.
Pointer Lowering::step(Pointer pointer, Scalar index) {
  const Type outer = pointer.pointee;
  pointer.pointee = module_.element_type(outer, 0);
  if (!pointer.pointee) fail("it has too many indices");
  if (const uint32_t count = std::exchange(pointer.buffer_count, 0)) {
    pointer.buffer = pointer.buffer + min(index, count - 1);
    return pointer;
  }

  uint32_t stride = 0;
  if (pointer.word_stride) {
    const auto words = static_cast<uint32_t>(words_of_pointee(pointer));
    stride = pointer.plane_count ? words / pointer.plane_count * 4 : words * pointer.word_stride;
    if (module_[pointer.pointee].op != Op::TypeArray) pointer.plane_count = 0;
  } else if (module_[outer].op == Op::TypeMatrix || module_[outer].op == Op::TypeVector) {
    stride = module_[outer].op == Op::TypeMatrix ? pointer.column_stride : pointer.row_stride;
    if (stride == 0) stride = std::max(format_of(outer).bits / 8, 1);
  } else {
    stride = ir::array_stride(module_, outer);
  }
  advance(pointer, index, stride);
  return pointer;
}

Pointer Lowering::member(Pointer pointer, uint32_t index) {
  const Type structure = pointer.pointee;
  pointer.pointee = module_.element_type(structure, index);
  if (!pointer.pointee) fail("member {} is out of range", index);
  if (pointer.word_stride) {
    uint64_t words = 0;
    for (uint32_t i = 0; i < index; ++i) {
      const TypeFacts& earlier = measure(module_.element_type(structure, i));
      words = pointer.is_padded ? earlier.start_after(words) + earlier.padded_words : words + earlier.words;
    }
    if (pointer.is_padded) words = measure(pointer.pointee).start_after(words);
    pointer.displacement += static_cast<uint32_t>(words) * pointer.word_stride;
    return pointer;
  }
  const ir::MemberLayout layout = ir::member_layout(module_, structure, index);
  pointer.displacement += layout.offset;
  pointer.column_stride = layout.column_stride;
  pointer.row_stride = layout.row_stride;
  return pointer;
}

void Lowering::for_each_scalar(const Pointer& pointer, const std::function<void(const Pointer&, Format)>& visit) {
  const uint32_t count = module_.element_count(pointer.pointee);
  if (count == 0) return visit(pointer, format_of(pointer.pointee));
  const bool is_struct = module_[pointer.pointee].op == Op::TypeStruct;
  for (uint32_t i = 0; i < count; ++i)
    for_each_scalar(is_struct ? member(pointer, i) : step(pointer, scalars_.word(i)), visit);
}

/// An access needs one buffer for all its lanes, so it is repeated for each that they name. Where they turn out to name
/// the same, the loop costs one comparison. `result` is none for an access without one.
Parts Lowering::in_each_buffer(Pointer pointer, Type result, const std::function<Parts(const Pointer&)>& access) {
  if (pointer.buffer_count) fail("this target cannot access a whole array of buffers");
  const auto through = [&](Scalar buffer) {
    if (std::exchange(pointer.is_address, false)) {
      const Scalar is_bad = buffer > system_value(SystemValue::AddressCount);
      buffer = select(is_bad, buffer.like(0), buffer) + interface_.bound_buffer_count;
    }
    pointer.buffer = buffer;
    return access(pointer);
  };
  if (pointer.buffer.constant()) return through(pointer.buffer);

  const ir::Label loop = builder_.begin_loop({});
  const Scalar chosen = across_lanes(Op::WaveShuffle, pointer.buffer, first_lane());
  guarded(equal(chosen, pointer.buffer), [&] {
    std::vector<Value> words;
    append_words(through(chosen), words);
    builder_.exit(loop, words);
  });
  builder_.repeat({});
  ir::Values words = builder_.end();
  return result ? from_words(result, words) : Parts();
}

Scalar Lowering::access(Op op, Type type, const Pointer& pointer, uint32_t bytes, List<Scalar> values,
                        AtomicOperation operation) {
  const Space space = interface_.regions[pointer.region].space;
  if (op == Op::WaveLoad && pointer.is_constant) op = Op::WaveLoadConstant;
  if (op == Op::WaveLoad && space == Space::Private) op = Op::WaveLoadPrivate;
  if (!values.empty() && (space == Space::Table || space == Space::PushConstant || pointer.input.size() != 0))
    fail("the memory is read-only");
  if (op == Op::WaveAtomic && space == Space::Private) fail("the memory is private");
  FixedVector<Scalar, 4> operands(List<Scalar>{pointer.buffer, pointer.offset});
  for (const Scalar value : values) operands.push_back(value);
  FixedVector<uint32_t, 5> literals(ir::Words{pointer.region, pointer.displacement, bytes});
  if (op == Op::WaveAtomic) literals.push_back(static_cast<uint32_t>(operation));
  if (pointer.borrowed != 0) literals.push_back(pointer.borrowed);
  return scalars_.emit(op, type, operands, literals);
}

Parts Lowering::load(const Pointer& from) {
  const Parts result = allocate<Scalar>(formats(from.pointee).size());
  return in_each_buffer(from, from.pointee, [&](const Pointer& whole) {
    size_t next = 0;
    for_each_scalar(whole, [&](const Pointer& pointer, Format format) {
      const auto word = [&](uint32_t index, Type type) {
        return access(Op::WaveLoad, type, displaced(pointer, index * word_distance(pointer)),
                      bytes_of(pointer, format));
      };
      Scalar& part = result[next++];
      if (pointer.input.size() != 0) {
        part = pick(pointer.input, pointer.offset + pointer.displacement);
        if (part.type() != carrier(format)) fail("the built-in has the wrong type");
      } else if (format.bits == 64) {
        const Scalar first = word(0, scalars_.word_type);
        part = join(first, word(1, scalars_.word_type));
      } else {
        part = format.bits == 32 ? word(0, carrier(format)) : from_bits(word(0, scalars_.word_type), format);
      }
    });
    return result;
  });
}

void Lowering::store(const Pointer& to, Parts parts) {
  if (parts.size() != formats(to.pointee).size()) fail("the value does not fit the pointer's type");
  in_each_buffer(to, {}, [&](const Pointer& whole) {
    size_t next = 0;
    for_each_scalar(whole, [&](const Pointer& pointer, Format format) {
      const Scalar part = parts[next++];
      if (part.type() != carrier(format)) fail("the value does not fit the pointer's type");
      const Scalar first = format.bits == 64 ? low(part) : format.bits == 32 ? part : to_bits(part, format);
      access(Op::WaveStore, {}, pointer, bytes_of(pointer, format), {first});
      if (format.bits == 64) access(Op::WaveStore, {}, displaced(pointer, word_distance(pointer)), 4, {high(part)});
    });
    return Parts();
  });
}

Parts Lowering::atomic(const Inst& inst) {
  const Pointer target = pointer(inst.operand(0));
  const Format format = format_of(target.pointee);
  if (format.bits < 32 || measure(target.pointee).scalars != 1) fail("this target has atomics on 32 and 64 bits only");
  // An aligned word is loaded and stored in one piece anyway.
  if (format.bits == 32 && inst.op == Op::AtomicLoad) return load(target);
  const bool compares = inst.op == Op::AtomicCompareExchange;
  const int64_t implied = inst.op == Op::AtomicIIncrement ? 1 : inst.op == Op::AtomicIDecrement ? -1 : 0;
  Scalar value =
      inst.operand_count > 3 ? operand(inst, compares ? 4 : 3)[0] : integer_constant(scalars_, format.bits, implied);
  if (value.type() != carrier(format) && inst.op != Op::AtomicLoad) fail("the value does not fit the pointer's type");
  if (format.bits == 32 && inst.op == Op::AtomicStore) {
    fence_accesses();
    store(target, list({value}));
    return {};
  }
  if (inst.op == Op::AtomicISub) value = integer(Op::SNegate, format.bits, value);

  return in_each_buffer(target, target.pointee, [&](const Pointer& pointer) {
    const AtomicInfo* info = std::ranges::find(kAtomics, inst.op, &AtomicInfo::op);
    const std::array values = {value, compares ? operand(inst, 5)[0] : value};
    return list({access(Op::WaveAtomic, value.type(), pointer, format.bits / 8, {values.data(), compares ? 2U : 1U},
                        info->operation)});
  });
}

Parts Lowering::array_length(const Inst& inst) {
  const Pointer block = pointer(inst.operand(0));
  if (interface_.regions[block.region].space != Space::Buffer || block.input.size() != 0)
    fail("the array is not in a buffer");
  return in_each_buffer(member(block, inst.literal(0)), inst.type, [&](const Pointer& array) {
    const Scalar size = scalars_.emit(Op::WaveBufferSize, scalars_.word_type, {array.buffer});
    const Scalar start = array.offset + array.displacement;
    const uint32_t stride = step(array, size.like(1)).displacement - array.displacement;
    return list({resize(integer(Op::UDiv, 32, max(size, start) - start, size.like(stride)), 32,
                        format_of(inst.type).bits, false)});
  });
}

}  // namespace tepui::wave
