#include "wave/regions.hpp"

#include <algorithm>

#include "ir/memory.hpp"
#include "support/limits.hpp"

namespace tepui::wave {
namespace {

using ir::Op;
using spv::Decoration;
using spv::StorageClass;

constexpr uint32_t kMaxBuffers = 1 << 16;
constexpr uint64_t kMaxPlanes = 16;
constexpr uint32_t kRegionAlignment = 32;
constexpr uint32_t kMemoryMebibytes = limits::kMemoryBytes >> 20;

constexpr uint64_t aligned_up(uint64_t size, uint32_t unit) { return (size + unit - 1) / unit * unit; }

bool has_wide_shared_atomics(const Context& context) {
  const ir::Module& module = context.module;
  return std::ranges::any_of(context.source, [&](const ir::Inst& inst) {
    if (!ir::is_atomic(inst.op)) return false;
    const ir::Type pointer = context.values.type_of(inst.operand(0));
    return pointer && module.pointee(pointer) && module.storage_class(pointer) == StorageClass::Workgroup &&
           module.shape(module.pointee(pointer)).bits == 64;
  });
}

}  // namespace

Regions::Regions(Context& context)
    : context_(context),
      module_(context.module),
      interface_(context.interface),
      has_wide_shared_atomics_(has_wide_shared_atomics(context)) {}

Pointer Regions::place(ir::Value variable) {
  const ir::Inst& inst = context_.definition(variable);
  const Scalar zero = context_.scalars.word(0);
  Pointer pointer = {.pointee = module_.pointee(inst.type), .buffer = zero, .offset = zero};
  pointer.is_constant = variable.is_global() && module_.is_read_only(variable);
  switch (const StorageClass storage = module_.storage_class(inst.type)) {
    case StorageClass::Uniform:
    case StorageClass::StorageBuffer: place_buffer(inst, pointer); break;
    case StorageClass::Workgroup: place_shared(inst, pointer); break;
    case StorageClass::PushConstant: place_push_constants(pointer); break;
    case StorageClass::Private:
    case StorageClass::Function:
      if (pointer.is_constant && inst.operand_count != 0)
        place_table(inst, pointer);
      else
        place_private(pointer);
      break;
    case StorageClass::UniformConstant: {
      ir::Type innermost = pointer.pointee;
      while (const ir::Type element = module_.element_type(innermost, 0)) innermost = element;
      fail("this target does not support Op{}, which '{}' is", name_of(module_[innermost].op), module_.name(inst));
    }
    default:
      fail("this target does not support the storage class {}",
           name_of(ir::OperandKind::StorageClass, uint32_t(storage)));
  }
  return pointer;
}

std::optional<Pointer> Regions::shared_pointer(ir::Type pointee, Scalar offset) const {
  if (!common_shared_region_) return std::nullopt;
  const bool is_decorated = module_.has_capability(spv::Capability::WorkgroupMemoryExplicitLayoutKHR);
  return Pointer{.pointee = pointee,
                 .region = *common_shared_region_,
                 .buffer = context_.scalars.word(0),
                 .offset = offset,
                 .word_stride = is_decorated ? 0 : kWordBytes,
                 .is_padded = has_wide_shared_atomics_};
}

/// Puts the region after the `used_bytes` of its space, and adds it to them.
uint32_t Regions::add_region(Space space, uint32_t& used_bytes, uint64_t size, uint32_t spare_bytes) {
  const uint64_t start = aligned_up(used_bytes, kRegionAlignment);
  if (start + size > limits::kMemoryBytes)
    fail("{} variables need more than the limit of {} MiB", space == Space::Shared ? "shared" : "local",
         kMemoryMebibytes);
  used_bytes = static_cast<uint32_t>(start + size + spare_bytes);
  interface_.regions.push_back(
      {.space = space, .offset = static_cast<uint32_t>(start), .size = static_cast<uint32_t>(size)});
  return static_cast<uint32_t>(interface_.regions.size() - 1);
}

/// Variables with the same set and binding share their entries of the buffer table.
void Regions::place_buffer(const ir::Inst& variable, Pointer& pointer) {
  const uint32_t set = context_.decoration(variable, Decoration::DescriptorSet);
  const uint32_t binding = context_.decoration(variable, Decoration::Binding);
  const bool is_array = module_[pointer.pointee].op != Op::TypeStruct;
  const ir::Type block = is_array ? module_.element_type(pointer.pointee, 0) : pointer.pointee;
  if (!block || module_[block].op != Op::TypeStruct) fail("the buffer '{}' is not a block", module_.name(variable));

  if (context_.layout.find_buffers) {
    const BoundBuffers bound = context_.layout.find_buffers(set, binding);
    if (bound.may_be_stale) pointer.is_constant = false;
    if (is_array) pointer.buffer_count = std::max(bound.count, 1U);
    if (is_array && bound.first_number) {
      pointer.buffer = context_.scalars.word(*bound.first_number);
      pointer.buffer_stride = bound.number_stride;
      interface_.has_outer_entries = true;
      return;
    }
  } else if (is_array) {
    const bool is_sized = module_[pointer.pointee].op == Op::TypeArray;
    pointer.buffer_count =
        is_sized ? std::max(module_.element_count(pointer.pointee), 1U) : limits::kUnsizedDescriptors;
  }
  const uint32_t count = std::max(pointer.buffer_count, 1U);
  if (count > kMaxBuffers - interface_.bound_buffer_count) fail("the shader has more than {} buffers", kMaxBuffers);

  const auto alias = std::ranges::find_if(interface_.buffers, [&](const BufferBinding& other) {
    return other.set == set && other.binding == binding && other.count >= count;
  });
  if (alias != interface_.buffers.end()) {
    pointer.buffer = context_.scalars.word(alias->first);
    return;
  }

  std::string name = module_.name(variable);
  if (name.empty()) name = module_.name(module_[block]);
  const uint32_t first = interface_.bound_buffer_count;
  interface_.buffers.push_back(
      {.name = std::move(name), .set = set, .binding = binding, .first = first, .count = count});
  interface_.bound_buffer_count += count;
  pointer.buffer = context_.scalars.word(first);
}

/// Every block of push constants starts at the first byte.
void Regions::place_push_constants(Pointer& pointer) {
  uint32_t size = 0;
  pointer.region = add_region(Space::PushConstant, size, explicit_size(pointer.pointee), 0);
  interface_.push_constant_size = std::max(interface_.push_constant_size, size);
}

void Regions::place_shared(const ir::Inst& variable, Pointer& pointer) {
  shared_starts_as_zero_ |= variable.operand_count != 0;
  const bool is_block = module_.decoration(module_[pointer.pointee], Decoration::Block).has_value();
  pointer.is_padded = has_wide_shared_atomics_;
  pointer.word_stride = is_block ? 0 : kWordBytes;
  const uint64_t size = is_block ? aligned_up(explicit_size(pointer.pointee), kWordBytes)
                                 : kWordBytes * words_of_pointee(context_.types, pointer);
  if (is_block || module_.has_capability(spv::Capability::VariablePointers)) {
    place_in_common_region(variable, size, is_block, pointer);
    return;
  }

  pointer.region = add_region(Space::Shared, interface_.shared_size, size, context_.layout.shared_spare_bytes);
  ir::Type element = pointer.pointee;
  while (module_[element].op == Op::TypeArray) element = module_.element_type(element, 0);
  const uint64_t planes = context_.types.size_of(element).words;
  if (context_.layout.shared_in_planes && planes != 0 && planes <= kMaxPlanes && !has_wide_shared_atomics_) {
    pointer.plane_count = element == pointer.pointee ? 0 : static_cast<uint32_t>(planes);
    pointer.word_stride = static_cast<uint32_t>(size / planes);
  }
}

/// Blocks all start at the region's first byte, and other variables follow one another.
void Regions::place_in_common_region(const ir::Inst& variable, uint64_t size, bool is_block, Pointer& pointer) {
  if (!common_shared_region_) common_shared_region_ = add_region(Space::Shared, interface_.shared_size, 0, 0);
  pointer.region = *common_shared_region_;
  Region& region = interface_.regions[pointer.region];
  const uint64_t start = is_block ? 0 : aligned_up(region.size, pointer.is_padded ? 2 * kWordBytes : kWordBytes);
  if (start + size > limits::kMemoryBytes)
    fail("the shared variable '{}' is past the limit of {} MiB", module_.name(variable), kMemoryMebibytes);
  pointer.displacement = static_cast<uint32_t>(start);
  region.size = std::max(region.size, static_cast<uint32_t>(start + size));
  const uint32_t end = region.offset + region.size + context_.layout.shared_spare_bytes;
  interface_.shared_size = std::max(interface_.shared_size, end);
}

/// A variable that only ever holds its initializer becomes constant data.
void Regions::place_table(const ir::Inst& variable, Pointer& pointer) {
  std::vector<uint32_t>& tables = interface_.tables;
  auto used_bytes = static_cast<uint32_t>(kWordBytes * tables.size());
  pointer.region = add_region(Space::Table, used_bytes, kWordBytes * context_.types.size_of(pointer.pointee).words, 0);
  pointer.word_stride = kWordBytes;
  tables.resize(interface_.regions.back().offset / kWordBytes);

  const Parts contents = context_.values.operand(variable, 0);
  const std::span<const Format> formats = context_.types.formats(pointer.pointee);
  for (size_t i = 0; i < formats.size(); ++i) {
    const uint64_t bits = to_bits(contents[i], formats[i]).constant().value_or(0);
    tables.push_back(static_cast<uint32_t>(bits));
    if (formats[i].is_wide()) tables.push_back(static_cast<uint32_t>(bits >> 32));
  }
}

void Regions::place_private(Pointer& pointer) {
  const uint32_t stride = context_.layout.private_word_stride;
  const uint64_t size = context_.types.size_of(pointer.pointee).words * stride;
  pointer.is_constant = false;
  pointer.word_stride = stride;
  pointer.region = add_region(Space::Private, interface_.private_size, size, stride);
}

/// The bytes that a decorated type takes, up to the end of its last scalar.
uint64_t Regions::explicit_size(ir::Type type) {
  Types& types = context_.types;
  Scalars& scalars = context_.scalars;
  if (types.size_of(type).words > limits::kMemoryBytes) return limits::kMemoryBytes + 1;
  Pointer last = {.pointee = type, .buffer = scalars.word(0), .offset = scalars.word(0)};
  while (const uint32_t count = module_.element_count(last.pointee)) {
    if (module_[last.pointee].op != Op::TypeStruct) {
      last = element_of(types, last, scalars.word(count - 1));
      continue;
    }
    // The members may be declared in any order.
    Pointer furthest = member_of(types, last, 0);
    for (uint32_t i = 1; i < count; ++i) {
      const Pointer member = member_of(types, last, i);
      if (member.displacement > furthest.displacement) furthest = member;
    }
    last = furthest;
  }
  return uint64_t{last.displacement} + types.format_of(last.pointee).bytes();
}

}  // namespace tepui::wave
