// Gives each variable its region of memory, or computes it if it is a built-in.
#include <algorithm>

#include "ir/memory.hpp"
#include "support/limits.hpp"
#include "wave/lowering.hpp"

namespace tepui::wave {
namespace {

using ir::Op;
using spv::Decoration;
using spv::StorageClass;

constexpr uint32_t kMaxBuffers = 1 << 16;
constexpr uint64_t kMaxPlanes = 16;

bool is_wide_shared_atomic(const ir::Module& module, const ir::Code& code, const ir::Inst& inst) {
  if (!ir::is_atomic(inst.op)) return false;
  const ir::Type pointer = ir::definition(module, code, inst.operand(0)).type;
  return pointer && module.pointee(pointer) && module.storage_class(pointer) == StorageClass::Workgroup &&
         module.shape(module.pointee(pointer)).bits == 64;
}

}  // namespace

void Lowering::declare_variables() {
  std::vector<bool> is_used(globals_.size());
  for (const Inst& inst : source_) {
    for (const Value operand : inst.operands())
      if (operand.is_global() && inst.op != Op::DebugInfo) is_used[operand.index()] = true;
    has_wide_shared_atomics_ |= is_wide_shared_atomic(module_, source_, inst);
  }

  bool zeroes_shared = false;
  for (size_t index = 0; index < globals_.size(); ++index) {
    const Value global = Value::global(index);
    const Inst& variable = module_[global];
    if (variable.op != Op::Variable || !is_used[index]) continue;
    bind_pointer(global, declare(variable, global));
    zeroes_shared |= module_.storage_class(variable.type) == StorageClass::Workgroup && variable.operand_count != 0;
  }
  if (zeroes_shared) initialize_shared();
}

/// The only initializer that shared memory can have is zero.
void Lowering::initialize_shared() {
  interface_.regions.push_back({Space::Shared, 0, interface_.shared_size - layout_.shared_spare_bytes});
  Pointer word = {.region = static_cast<uint32_t>(interface_.regions.size() - 1), .buffer = scalars_.word(0)};
  const ir::Label loop = builder_.begin_loop({(local_index() * 4).value()});
  word.offset = {scalars_, builder_.loop_parameters()[0]};
  guarded(~(word.offset < interface_.shared_size), [&] { builder_.exit(loop); });
  access(Op::WaveStore, {}, word, 4, {scalars_.word(0)});
  builder_.repeat({(word.offset + 4 * interface_.invocations()).value()});
  builder_.end();
  interface_.has_barriers = true;
  scalars_.emit(Op::WaveBarrier, {}, {});
}

void Lowering::bind_pointer(Value source, const Pointer& pointer) {
  lowered(source).pointer = &(allocate<Pointer>(1)[0] = pointer);
}

uint32_t Lowering::add_region(Space space, uint32_t& used, uint64_t size, uint32_t spare) {
  const uint32_t start = (used + 31) / 32 * 32;
  if (start + size > limits::kMemoryBytes)
    fail("{} variables need more than the limit of {} MiB", space == Space::Shared ? "shared" : "local",
         limits::kMemoryBytes >> 20);
  used = static_cast<uint32_t>(start + size + spare);
  interface_.regions.push_back({space, start, static_cast<uint32_t>(size)});
  return static_cast<uint32_t>(interface_.regions.size() - 1);
}

Pointer Lowering::declare(const Inst& variable, Value source) {
  Pointer pointer = {.pointee = module_.pointee(variable.type), .buffer = scalars_.word(0), .offset = scalars_.word(0)};
  pointer.is_constant = source.is_global() && module_.is_read_only(source);
  switch (const StorageClass storage = module_.storage_class(variable.type)) {
    case StorageClass::Uniform:
    case StorageClass::StorageBuffer: return declare_buffer(variable, pointer);
    case StorageClass::Workgroup: return declare_shared(variable, pointer);
    case StorageClass::Input:
      pointer.input = built_in(variable);
      pointer.word_stride = 1;
      return pointer;
    case StorageClass::PushConstant: {
      uint32_t size = 0;
      pointer.region = add_region(Space::PushConstant, size, explicit_size(pointer.pointee), 0);
      interface_.push_constant_size = std::max(interface_.push_constant_size, size);
      return pointer;
    }
    case StorageClass::Private:
    case StorageClass::Function: break;
    case StorageClass::UniformConstant:
      while (const Type element = module_.element_type(pointer.pointee, 0)) pointer.pointee = element;
      fail("this target does not support Op{}, which '{}' is", name_of(module_[pointer.pointee].op),
           module_.name(variable));
    default:
      fail("this target does not support the storage class {}",
           name_of(ir::OperandKind::StorageClass, uint32_t(storage)));
  }

  const uint64_t words = measure(pointer.pointee).words;
  if (pointer.is_constant && variable.operand_count != 0) {
    auto used = static_cast<uint32_t>(4 * interface_.tables.size());
    pointer.region = add_region(Space::Table, used, 4 * words, 0);
    pointer.word_stride = 4;
    interface_.tables.resize(interface_.regions.back().offset / 4);
    const Parts contents = operand(variable, 0);
    const std::span<const Format> all = formats(pointer.pointee);
    for (size_t i = 0; i < all.size(); ++i) {
      const uint64_t bits = to_bits(contents[i], all[i]).constant().value_or(0);
      interface_.tables.push_back(static_cast<uint32_t>(bits));
      if (all[i].bits == 64) interface_.tables.push_back(static_cast<uint32_t>(bits >> 32));
    }
    return pointer;
  }
  pointer.is_constant = false;
  pointer.word_stride = layout_.private_word_stride;
  pointer.region =
      add_region(Space::Private, interface_.private_size, words * pointer.word_stride, pointer.word_stride);
  if (variable.operand_count != 0) store(pointer, operand(variable, 0));
  return pointer;
}

Pointer Lowering::declare_buffer(const Inst& variable, Pointer pointer) {
  const auto number = [&](Decoration which) {
    const std::optional<ir::Words> literals = module_.decoration(variable, which);
    return literals ? literals->front() : 0;
  };
  Type block = pointer.pointee;
  if (module_[block].op != Op::TypeStruct) {
    const bool is_sized = module_[block].op == Op::TypeArray;
    pointer.buffer_count = is_sized ? std::max(module_.element_count(block), 1U) : limits::kUnsizedDescriptors;
    block = module_.element_type(block, 0);
  }
  const uint32_t count = std::max(pointer.buffer_count, 1U);
  if (!block || module_[block].op != Op::TypeStruct) fail("the buffer '{}' is not a block", module_.name(variable));
  if (count > kMaxBuffers - interface_.bound_buffer_count) fail("the shader has more than {} buffers", kMaxBuffers);

  const uint32_t set = number(Decoration::DescriptorSet), binding = number(Decoration::Binding);
  auto alias = std::ranges::find_if(interface_.buffers, [&](const BufferBinding& other) {
    return other.set == set && other.binding == binding && other.count >= count;
  });
  if (alias == interface_.buffers.end()) {
    std::string name = module_.name(variable);
    if (name.empty()) name = module_.name(module_[block]);
    alias = interface_.buffers.insert(alias, {std::move(name), set, binding, interface_.bound_buffer_count, count});
    interface_.bound_buffer_count += count;
  }
  pointer.buffer = scalars_.word(alias->first);
  return pointer;
}

Pointer Lowering::declare_shared(const Inst& variable, Pointer pointer) {
  const bool is_block = module_.decoration(module_[pointer.pointee], Decoration::Block).has_value();
  const bool has_variable_pointers = module_.has_capability(spv::Capability::VariablePointers);
  pointer.is_padded = has_wide_shared_atomics_;
  const uint64_t size = is_block ? (explicit_size(pointer.pointee) + 3) / 4 * 4 : 4 * words_of_pointee(pointer);
  pointer.word_stride = is_block ? 0 : 4;

  if (is_block || has_variable_pointers) {
    // Blocks all start at the same place.
    if (!shared_region_) shared_region_ = add_region(Space::Shared, interface_.shared_size, 0, 0);
    Region& all = interface_.regions[pointer.region = shared_region_];
    pointer.displacement = is_block ? 0 : all.size;
    if (pointer.is_padded) pointer.displacement += pointer.displacement % 8;
    if (pointer.displacement + size > limits::kMemoryBytes)
      fail("the shared variable '{}' is past the limit of {} MiB", module_.name(variable), limits::kMemoryBytes >> 20);
    all.size = std::max(all.size, static_cast<uint32_t>(pointer.displacement + size));
    interface_.shared_size = std::max(interface_.shared_size, all.offset + all.size + layout_.shared_spare_bytes);
    return pointer;
  }
  pointer.region = add_region(Space::Shared, interface_.shared_size, size, layout_.shared_spare_bytes);
  Type element = pointer.pointee;
  while (module_[element].op == Op::TypeArray) element = module_.element_type(element, 0);
  if (const uint64_t planes = measure(element).words;
      layout_.shared_in_planes && planes <= kMaxPlanes && !has_wide_shared_atomics_) {
    pointer.plane_count = element == pointer.pointee ? 0 : static_cast<uint32_t>(planes);
    pointer.word_stride = static_cast<uint32_t>(size / planes);
  }
  return pointer;
}

/// Up to the end of the last scalar.
uint64_t Lowering::explicit_size(Type type) {
  Pointer last = {.pointee = type, .buffer = scalars_.word(0), .offset = scalars_.word(0)};
  if (measure(type).words > limits::kMemoryBytes) return limits::kMemoryBytes + 1;
  while (const uint32_t count = module_.element_count(last.pointee)) {
    if (module_[last.pointee].op != Op::TypeStruct) {
      last = step(last, scalars_.word(count - 1));
      continue;
    }
    Pointer furthest = member(last, 0);
    for (uint32_t i = 1; i < count; ++i)
      if (const Pointer next = member(last, i); next.displacement > furthest.displacement) furthest = next;
    last = furthest;
  }
  return uint64_t{last.displacement} + std::max(format_of(last.pointee).bits / 8, 1);
}

Scalar Lowering::system_value(SystemValue which, uint32_t largest) {
  if (largest == 0) return scalars_.word(0);
  return scalars_.emit(Op::WaveSystemValue, scalars_.word_type, {}, {largest, static_cast<uint32_t>(which)});
}

Scalar Lowering::lane() { return scalars_.emit(Op::WaveLane, scalars_.word_type, {}, {layout_.lanes - 1}); }

Scalar Lowering::local_index() {
  if (interface_.invocations() == 1) return scalars_.word(0);
  return system_value(SystemValue::Subgroup, interface_.subgroups() - 1) * layout_.lanes + lane();
}

Parts Lowering::built_in(const Inst& variable) {
  const std::array<uint32_t, 3>& size = interface_.workgroup_size;
  const uint32_t lanes = layout_.lanes;
  const auto subgroup = [&] { return system_value(SystemValue::Subgroup, interface_.subgroups() - 1); };
  // Where subgroups do not straddle rows or planes, this is written so that the divergence analysis can see it.
  const auto local_id = [&](size_t axis) {
    const uint32_t below = axis == 0 ? 1 : axis == 1 ? size[0] : size[0] * size[1];
    const auto digit = [&](Scalar index, uint32_t unit, uint32_t radix) {
      const Scalar quotient = integer(Op::UDiv, 32, index, index.like(unit));
      const Scalar rest =
          quotient.upper_bound() < radix ? quotient : integer(Op::UMod, 32, quotient, index.like(radix));
      return rest.upper_bound() < radix ? rest : min(rest, radix - 1);  // Only to make the bound known.
    };
    if (size[axis] == 1) return scalars_.word(0);
    if (size[axis] == interface_.invocations()) return local_index();
    if (axis == 0 && size[0] % lanes == 0) return digit(subgroup(), 1, size[0] / lanes) * lanes + lane();
    return below % lanes == 0 ? digit(subgroup(), below / lanes, size[axis]) : digit(local_index(), below, size[axis]);
  };
  const auto three = [&](SystemValue first) {
    return generate(3, [&](size_t axis) { return system_value(SystemValue(size_t(first) + axis)); });
  };
  const auto mask = [&](uint64_t in_lane_zero, bool is_inverted) {
    const uint32_t bits = ballot_bits();
    const Scalar shifted = integer(Op::ShiftLeftLogical, bits, integer_constant(scalars_, bits, in_lane_zero), lane());
    return ballot_vector(within_subgroup(is_inverted ? integer(Op::Not, bits, shifted) : shifted));
  };

  const std::optional<ir::Words> which = module_.decoration(variable, Decoration::BuiltIn);
  if (!which) fail("the input '{}' is not a built-in", module_.name(variable));
  switch (spv::BuiltIn(which->front())) {
    case spv::BuiltIn::WorkgroupId: return three(SystemValue::WorkgroupX);
    case spv::BuiltIn::NumWorkgroups: return three(SystemValue::WorkgroupCountX);
    case spv::BuiltIn::WorkgroupSize: return generate(3, [&](size_t axis) { return scalars_.word(size[axis]); });
    case spv::BuiltIn::LocalInvocationId: return generate(3, local_id);
    case spv::BuiltIn::LocalInvocationIndex: return list({local_index()});
    case spv::BuiltIn::GlobalInvocationId: {
      const Parts group = three(SystemValue::WorkgroupX);
      return generate(3, [&](size_t axis) { return group[axis] * size[axis] + local_id(axis); });
    }
    case spv::BuiltIn::DeviceIndex: return list({scalars_.word(0)});
    case spv::BuiltIn::SubgroupSize: return list({scalars_.word(lanes)});
    case spv::BuiltIn::NumSubgroups: return list({scalars_.word(interface_.subgroups())});
    case spv::BuiltIn::SubgroupId: return list({subgroup()});
    case spv::BuiltIn::SubgroupLocalInvocationId: return list({lane()});
    case spv::BuiltIn::SubgroupEqMask: return mask(1, false);
    case spv::BuiltIn::SubgroupGeMask: return mask(UINT64_MAX, false);
    case spv::BuiltIn::SubgroupGtMask: return mask(UINT64_MAX << 1, false);
    case spv::BuiltIn::SubgroupLeMask: return mask(UINT64_MAX << 1, true);
    case spv::BuiltIn::SubgroupLtMask: return mask(UINT64_MAX, true);
    default: fail("this target does not support the built-in {}", name_of(ir::OperandKind::BuiltIn, which->front()));
  }
}

}  // namespace tepui::wave
