// Variables, pointers and accesses. A pointer is a displacement in bytes and a list of terms, which are summed only at
// an access. Constants and inputs with a fixed address need no instruction: they are operands.
#include <algorithm>
#include <numeric>

#include "ir/block_layout.hpp"
#include "ir/memory.hpp"
#include "targets/tgsi/selector.hpp"

namespace tepui::tgsi {
namespace {

using ir::Op;
using spv::Decoration;
using spv::StorageClass;

constexpr uint32_t kWordBytes = 4;

constexpr std::pair<Op, Opcode> kAtomics[] = {
    {Op::AtomicIAdd, ATOMUADD},       {Op::AtomicISub, ATOMUADD},     {Op::AtomicIIncrement, ATOMUADD},
    {Op::AtomicIDecrement, ATOMUADD}, {Op::AtomicExchange, ATOMXCHG}, {Op::AtomicCompareExchange, ATOMCAS},
    {Op::AtomicAnd, ATOMAND},         {Op::AtomicOr, ATOMOR},         {Op::AtomicXor, ATOMXOR},
    {Op::AtomicUMin, ATOMUMIN},       {Op::AtomicUMax, ATOMUMAX},     {Op::AtomicSMin, ATOMIMIN},
    {Op::AtomicSMax, ATOMIMAX},       {Op::AtomicLoad, ATOMOR},       {Op::AtomicStore, ATOMXCHG}};

/// MEMBAR's operand.
constexpr uint32_t kBufferBarrier = 1, kImageBarrier = 4, kSharedBarrier = 8, kGroupBarrier = 16;

uint32_t channel_at(uint32_t displacement) { return displacement % kRowBytes / kWordBytes; }

}  // namespace

void Selector::declare(Value variable) {
  const Inst& inst = variable.is_local() ? code_[variable] : module_[variable];
  Pointer whole = {.pointee = module_.pointee(inst.type), .descriptor = {variable}};
  const Op shape = module_[whole.pointee].op;
  const StorageClass storage = module_.storage_class(inst.type);
  switch (storage) {
    case StorageClass::Function:
    case StorageClass::Private: break;
    case StorageClass::Input: whole.space = Space::Input; break;
    case StorageClass::Output: whole.space = Space::Output; break;
    case StorageClass::Workgroup:
      whole.space = Space::Shared;
      if (module_.decoration(module_[whole.pointee], Decoration::Block)) {
        whole.layout = Layout::Decorated;
        break;
      }
      whole.layout = Layout::Words;
      whole.displacement = static_cast<uint32_t>(shared_bytes_);
      shared_bytes_ += size_of(whole.pointee).components * kWordBytes;
      if (shared_bytes_ > INT32_MAX) fail("the shared variables are too large");
      break;
    case StorageClass::Uniform:
    case StorageClass::StorageBuffer:
    case StorageClass::PushConstant:
      whole.space = bindings_.is_storage_buffer(variable) ? Space::Buffer : Space::Constant;
      whole.layout = Layout::Decorated;
      whole.picks_descriptor = shape != Op::TypeStruct;
      break;
    case StorageClass::UniformConstant:
      whole.space = Space::Descriptor;
      whole.picks_descriptor = shape == Op::TypeArray || shape == Op::TypeRuntimeArray;
      break;
    default: fail("TGSI has no storage class {}", name_of(ir::OperandKind::StorageClass, uint32_t(storage)));
  }

  const bool is_varying = whole.space == Space::Input || whole.space == Space::Output;
  if (whole.space == Space::Array || (is_varying && needs_array_[variable.index()])) {
    const Components contents = whole.space == Space::Input ? load(whole) : Components();
    whole.array = function_.arrays.size();
    function_.arrays.emplace_back();
    forget(whole);
    if (whole.space == Space::Input) whole.space = Space::Array;
    if (!contents.empty()) store(whole, contents);
  }
  selected(variable).pointer = pointers_.add(whole);
  if (inst.operand_count == 0) return;
  store(whole, operand(inst, 0));
  if (whole.space == Space::Shared) emit(BARRIER);
}

Selector::Pointer Selector::pointer(Value value) {
  if (!selected(value).pointer) fail("TGSI cannot choose a pointer at run time");
  return pointers_[selected(value).pointer];
}

/// False if the instruction makes no pointer.
bool Selector::address(Value at) {
  const Inst& inst = code_[at];
  if (inst.op == Op::Variable) {
    declare(at);
    return true;
  }
  if (inst.op == Op::CopyObject && selected(inst.operand(0)).components.empty() && module_.shape(inst.type).is_handle) {
    locals_[at.index()] = selected(inst.operand(0));
    return true;
  }
  if (inst.op != Op::ImageTexelPointer && !ir::is_access_chain(inst.op)) return false;

  Pointer result = pointer(inst.operand(0));
  if (inst.op == Op::ImageTexelPointer) result.texel = builder_.join(operand(inst, 1), operand(inst, 2));
  for (size_t i = 1; i < inst.operand_count && result.texel.empty(); ++i) {
    const Inst& index = ir::definition(module_, code_, inst.operand(i));
    // In memory, `a[i + 1]` is the displacement's business.
    const bool has_addend = (result.space == Space::Buffer || result.space == Space::Shared) &&
                            !result.picks_descriptor && index.op == Op::IAdd && module_.scalar_bits(index.operand(1));
    if (module_[result.pointee].op == Op::TypeStruct)
      result = member(result, constant_operand(inst, i));
    else if (has_addend)
      result = step(result, operand(index, 0)[0], constant_operand(index, 1));
    else
      result = step(result, operand(inst, i)[0]);
  }
  locals_[at.index()].pointer = pointers_.add(result);
  return true;
}

/// Into an array, a matrix or a vector.
Selector::Pointer Selector::step(Pointer pointer, Component index, uint32_t addend) {
  const Type outer = pointer.pointee, element = module_.element_type(outer, 0);
  if (!element) fail("it has too many indices");
  if (index.file == File::Undefined) index = Component::immediate(0);
  const bool is_constant = index.file == File::Immediate, is_vector = module_[outer].op == Op::TypeVector;
  const uint32_t last = std::max(module_.element_count(outer), 1U) - 1;
  if (pointer.layout == Layout::Rows && is_vector && !is_constant) {
    pointer.component = index;
    return pointer;
  }
  pointer.pointee = element;
  if (pointer.picks_descriptor) {
    if (!is_constant) fail("the TGSI target needs a size for an array of descriptors that is indexed at run time");
    pointer.descriptor.element = pointer.descriptor.element * (last + 1) + index.index;
    pointer.picks_descriptor = module_[element].op == Op::TypeArray;
    return pointer;
  }

  uint32_t stride = 0;
  if (pointer.layout != Layout::Decorated) {
    const Size size = size_of(element);
    stride =
        uint32_t(pointer.layout == Layout::Words || is_vector ? size.components * kWordBytes : size.rows * kRowBytes);
  } else if (is_vector || module_[outer].op == Op::TypeMatrix) {
    stride = std::max(is_vector ? pointer.row_stride : pointer.column_stride, kWordBytes);
  } else {
    stride = ir::array_stride(module_, outer);
  }
  // Registers past the end may not even be named.
  const bool is_memory = pointer.space == Space::Buffer || pointer.space == Space::Shared;
  pointer.displacement += (addend + (!is_constant ? 0
                                     : is_memory  ? index.index
                                                  : std::min(index.index, last))) *
                          stride;
  if (is_constant) return pointer;
  pointer.terms = terms_.add({index, stride, pointer.terms});
  pointer.reach += uint64_t{last} * stride;
  return pointer;
}

Selector::Pointer Selector::member(Pointer pointer, uint32_t index) {
  const Type structure = pointer.pointee;
  pointer.pointee = module_.element_type(structure, index);
  if (!pointer.pointee) fail("member {} is out of range", index);
  if (pointer.layout != Layout::Decorated) {
    const Size start = start_of(structure, index);
    pointer.displacement +=
        uint32_t(pointer.layout == Layout::Words ? start.components * kWordBytes : start.rows * kRowBytes);
    return pointer;
  }
  const ir::MemberLayout layout = ir::member_layout(module_, structure, index);
  pointer.displacement += layout.offset;
  pointer.column_stride = layout.column_stride;
  pointer.row_stride = layout.row_stride;
  return pointer;
}

/// Visits runs of consecutive words, none of which leaves its row of constants.
void Selector::for_each_vector(const Pointer& pointer, const std::function<void(const Pointer&, uint32_t)>& visit) {
  if (pointer.picks_descriptor) fail("TGSI cannot access a whole array of descriptors");
  const uint32_t length = module_.shape(pointer.pointee).length;
  const bool straddles = pointer.space == Space::Constant && channel_at(pointer.displacement) + length > kChannels;
  if (length == 1 || (length != 0 && pointer.row_stride == 0 && !straddles)) return visit(pointer, length);
  const bool is_struct = module_[pointer.pointee].op == Op::TypeStruct;
  for (uint32_t i = 0; i < module_.element_count(pointer.pointee); ++i)
    for_each_vector(is_struct ? member(pointer, i) : step(pointer, Component::immediate(i)), visit);
}

/// `start` plus the terms, in units of so many bytes. None if there is neither.
Component Selector::sum_terms(const Pointer& pointer, uint32_t unit, Component start) {
  const auto key = [](Component of) {
    return uint64_t{of.index} << 32 | uint32_t(of.file) << 24 | uint32_t(of.slot << 16 | of.channel << 8);
  };
  for (Handle<Term> at = pointer.terms; at; at = terms_[at].next) {
    const Component index = builder_.without_modifiers(terms_[at].index);
    const uint32_t factor = terms_[at].stride / unit;
    if (!start && factor == 1) {
      start = index;
      continue;
    }
    if (!start) start = Component::immediate(0);
    Component& sum = sums_[{key(index), factor, key(start)}];
    if (!sum) sum = builder_.op(UMAD, builder_.one(index), builder_.word(factor), builder_.one(start))[0];
    start = sum;
  }
  return start;
}

Component Selector::byte_address(const Pointer& pointer) {
  return sum_terms(pointer, 1, Component::immediate(pointer.displacement));
}

ResourceId Selector::resource_of(const Pointer& pointer) {
  if (pointer.space == Space::Shared) return bindings_.shared_memory();
  if (pointer.space != Space::Buffer) fail("the pointer is not into a storage buffer or shared memory");
  return bindings_.buffer(pointer.descriptor);
}

/// An array has only as many rows as accesses can reach.
Instruction Selector::array_move(const Pointer& pointer) {
  const uint64_t rows = (pointer.displacement + pointer.reach) / kRowBytes + 1;
  if (rows > kMostRegisters) fail("a local array needs more than the {} temporaries that TGSI has", kMostRegisters);
  Array& array = function_.arrays[*pointer.array];
  array.rows = std::max(array.rows, static_cast<uint32_t>(rows));
  return {.row = pointer.displacement / kRowBytes, .address = sum_terms(pointer, kRowBytes, {})};
}

Lanes Selector::columns(const Pointer& pointer, uint32_t length) {
  Lanes lanes;
  for (uint32_t i = 0; i < length; ++i)
    lanes[i] = {.file = File::Array, .channel = uint8_t(channel_at(pointer.displacement) + i), .index = *pointer.array};
  return lanes;
}

void Selector::forget(const Pointer& whole) { builder_.emit({.opcode = FORGET, .results = columns(whole, kChannels)}); }

Components Selector::load(const Pointer& from) {
  std::vector<Component> all;
  all.reserve(size_of(from.pointee).components);
  for_each_vector(from, [&](const Pointer& part, uint32_t length) {
    std::ranges::copy(load_vector(part, length), std::back_inserter(all));
  });
  return from.component ? builder_.pick(builder_.keep(all), from.component) : builder_.keep(all);
}

Components Selector::load_vector(const Pointer& from, uint32_t length) {
  if (from.array) {
    Instruction move = array_move(from);
    move.sources[0] = columns(from, length);
    return builder_.emit(move, length);
  }
  if (from.space == Space::Input)
    return varyings_.read(from.descriptor.variable, from.displacement / kRowBytes)
        .slice(channel_at(from.displacement), length);
  if (from.space == Space::Constant) return load_constants(from, length);
  return builder_.emit({.opcode = LOAD, .resource = resource_of(from), .sources = {Lanes{byte_address(from)}}}, length);
}

Components Selector::load_constants(const Pointer& from, uint32_t length) {
  Builder& b = builder_;
  const uint64_t rows = (from.displacement + from.reach + (length - 1) * kWordBytes) / kRowBytes + 1;
  const uint8_t slot =
      bindings_.constant_slot(from.descriptor, static_cast<uint32_t>(std::min<uint64_t>(rows, INT32_MAX)));
  const auto read = [&](uint32_t displacement, uint32_t count, Component address) {
    const Components words = b.generate(count, [&](size_t i) {
      return Component{.file = File::Constant,
                       .channel = static_cast<uint8_t>(channel_at(displacement) + i),
                       .slot = slot,
                       .index = displacement / kRowBytes};
    });
    return address ? b.emit({.address = address, .sources = {words.lanes()}}, count) : words;
  };
  bool moves_by_rows = true;
  for (Handle<Term> at = from.terms; at; at = terms_[at].next) moves_by_rows &= terms_[at].stride % kRowBytes == 0;
  if (moves_by_rows) return read(from.displacement, length, sum_terms(from, kRowBytes, {}));

  // Only rows can be addressed, so each word is picked from its row.
  const Components words = b.op(UADD, b.one(sum_terms(from, kWordBytes, {})), b.generate(length, [&](size_t i) {
    return Component::immediate(from.displacement / kWordBytes + static_cast<uint32_t>(i));
  }));
  const Components addresses = b.op(USHR, words, b.word(2)), channels = b.op(AND, words, b.word(3));
  return b.generate(length, [&](size_t i) { return b.pick(read(0, kChannels, addresses[i]), channels[i])[0]; });
}

void Selector::store(const Pointer& to, Components value) {
  if (to.component) {
    Pointer vector = to;
    vector.component = {};
    return store(vector, builder_.replace(load(vector), to.component, value));
  }
  if (value.size() != size_of(to.pointee).components) fail("the value does not fit the pointer's type");
  if (to.array && to.pointee == module_.pointee(type_of(to.descriptor.variable))) forget(to);
  size_t next = 0;
  for_each_vector(to, [&](const Pointer& part, uint32_t length) {
    store_vector(part, value.slice(std::exchange(next, next + length), length));
  });
}

void Selector::store_vector(const Pointer& to, Components value) {
  if (to.array) {
    Instruction move = array_move(to);
    move.results = columns(to, static_cast<uint32_t>(value.size()));
    move.sources[0] = value.lanes();
    for (uint32_t lane = 0; lane < value.size(); ++lane)
      if (value[lane].file == File::Undefined) move.drop_lane(lane);
    if (move.has_results()) builder_.emit(move);
  }
  if (to.space == Space::Output) return store_output(to, value);
  if (to.space != Space::Array)
    builder_.emit({.opcode = STORE, .resource = resource_of(to), .sources = {Lanes{byte_address(to)}, value.lanes()}});
}

/// Outputs cannot be indexed, so all the rows that an index may have reached are copied from the output's array.
void Selector::store_output(const Pointer& to, Components value) {
  const auto write = [&](uint32_t displacement, Components words) {
    varyings_.write(to.descriptor.variable, displacement / kRowBytes, channel_at(displacement), words);
  };
  if (!to.terms) return write(to.displacement, value);
  uint32_t stride = 0;
  for (Handle<Term> at = to.terms; at; at = terms_[at].next) stride = std::gcd(stride, terms_[at].stride);
  Pointer row = to;
  row.terms = {};
  for (row.reach = 0; row.displacement <= to.displacement + to.reach; row.displacement += stride)
    write(row.displacement, load_vector(row, static_cast<uint32_t>(value.size())));
}

Components Selector::atomic(const Inst& inst, Opcode opcode) {
  const Pointer target = pointer(inst.operand(0));
  Instruction instruction = {.opcode = opcode};
  if (target.texel.empty()) {
    instruction.resource = resource_of(target);
    instruction.sources[0] = {byte_address(target)};
  } else {
    instruction.resource = image_resource({.image = target.descriptor, .type = target.pointee}, true);
    instruction.sources[0] = target.texel.slice(0, target.texel.size() - 1).lanes();
    const bool has_sample = graphics::ImageType(module_, target.pointee).is_multisampled;
    instruction.sources[0].back() = has_sample ? target.texel[target.texel.size() - 1] : Component();
  }
  const uint32_t implied = inst.op == Op::AtomicIIncrement ? 1 : inst.op == Op::AtomicIDecrement ? ~0U : 0;
  Components value = inst.operand_count > 3 ? operand(inst, inst.operand_count - 1U) : builder_.word(implied);
  if (inst.op == Op::AtomicISub) value = builder_.negate_integer(value);
  instruction.sources[1] = {value[0]};
  if (opcode == ATOMCAS) instruction.sources[2] = {operand(inst, 4)[0]};

  // Only the ordering of what the semantics name needs a barrier: the atomic itself is coherent.
  const uint32_t semantics = constant_operand(inst, 2), scope = constant_operand(inst, 1);
  memory_barrier(semantics, scope);
  const Components old = builder_.emit(instruction, 1);
  memory_barrier(semantics, scope);
  return old;
}

void Selector::memory_barrier(uint32_t semantics, uint32_t scope) {
  using Mask = spv::MemorySemanticsMask;
  const auto has_any = [&](Mask wanted) { return (semantics & static_cast<uint32_t>(wanted)) != 0; };
  if (!has_any(Mask::Acquire | Mask::Release | Mask::AcquireRelease | Mask::SequentiallyConsistent)) return;
  const bool is_compute = varyings_.stage() == spv::ExecutionModel::GLCompute;
  uint32_t kinds =
      (has_any(Mask::UniformMemory) ? kBufferBarrier : 0) | (has_any(Mask::ImageMemory) ? kImageBarrier : 0);
  if (is_compute && kinds != 0 && spv::Scope(scope) == spv::Scope::Workgroup) kinds |= kGroupBarrier;
  if (is_compute && has_any(Mask::WorkgroupMemory)) kinds |= kSharedBarrier;
  if (kinds != 0) emit(MEMBAR, Component::immediate(kinds));
}

std::optional<Components> Selector::memory(const Inst& inst) {
  for (const auto& [op, opcode] : kAtomics)
    if (inst.op == op) return atomic(inst, opcode);
  const auto interpolate = [&](Opcode opcode) {
    const Pointer from = pointer(inst.operand(0));
    const Components input = from.space == Space::Input ? load(from) : Components();
    if (input.empty() || input[0].file != File::Input) fail("TGSI cannot interpolate an input that is indexed");
    return builder_.emit(
        {.opcode = opcode, .sources = {input.lanes(), inst.operand_count > 1 ? operand(inst, 1).lanes() : Lanes()}},
        input.size());
  };
  switch (inst.op) {
    case Op::Load: return load(pointer(inst.operand(0)));
    case Op::Store: store(pointer(inst.operand(0)), operand(inst, 1)); return Components();
    case Op::CopyMemory: store(pointer(inst.operand(0)), load(pointer(inst.operand(1)))); return Components();
    case Op::ArrayLength: {
      Builder& b = builder_;
      const Pointer array = member(pointer(inst.operand(0)), inst.literal(0));
      const Components size = b.emit({.opcode = RESQ, .resource = resource_of(array)}, 1);
      const Components rest = b.op(UADD, b.op(UMAX, size, b.word(array.displacement)), b.word(0U - array.displacement));
      return b.op(UDIV, rest, b.word(step(array, Component::immediate(1)).displacement - array.displacement));
    }
    case Op::MemoryBarrier: memory_barrier(constant_operand(inst, 1), constant_operand(inst, 0)); return Components();
    case Op::ControlBarrier:
      if (spv::Scope(constant_operand(inst, 0)) != spv::Scope::Workgroup) fail("TGSI has barriers for workgroups only");
      // BARRIER orders shared memory by itself.
      memory_barrier(constant_operand(inst, 2) & ~uint32_t(spv::MemorySemanticsMask::WorkgroupMemory),
                     constant_operand(inst, 1));
      emit(BARRIER);
      return Components();
    case Op::InterpolateAtCentroid: return interpolate(INTERP_CENTROID);
    case Op::InterpolateAtSample: return interpolate(INTERP_SAMPLE);
    case Op::InterpolateAtOffset: return interpolate(INTERP_OFFSET);
    default: return std::nullopt;
  }
}

}  // namespace tepui::tgsi
