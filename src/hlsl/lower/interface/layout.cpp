#include "hlsl/lower/interface/layout.hpp"

#include <algorithm>
#include <numeric>

#include "hlsl/builtins/objects.hpp"

namespace tepui::hlsl {
namespace {

/// The bytes of a DirectX constant register, which is also the least alignment of std140's aggregates.
constexpr uint32_t kRowBytes = 16;
constexpr uint32_t kWordBytes = 4, kAddressBytes = 8;

uint32_t saturated(uint64_t bytes) { return static_cast<uint32_t>(std::min<uint64_t>(bytes, UINT32_MAX)); }
uint32_t aligned(uint64_t bytes, uint32_t alignment) {
  return saturated((bytes + alignment - 1) / alignment * alignment);
}

bool aligns_to_rows(Packing packing) {
  return packing == Packing::Std140 || packing == Packing::RelaxedStd140 || packing == Packing::Registers;
}
bool is_relaxed(Packing packing) {
  return packing == Packing::RelaxedStd140 || packing == Packing::RelaxedStd430 || packing == Packing::Registers;
}

uint32_t scalar_bytes(Basic basic) { return basic == Basic::Bool ? kWordBytes : info(basic).bits / 8; }

/// A vector of three is aligned like one of four.
uint32_t glsl_alignment(uint32_t scalar, uint32_t length) { return scalar * (length == 3 ? 4 : length); }

bool is_held_as_vector(const Type* type) {
  return type->is_numeric() && type->components() > 1 && (type->rows == 1 || type->columns == 1);
}

Extent vector_extent(uint32_t scalar, uint32_t length, Packing packing) {
  const bool aligns_to_components = packing == Packing::Registers || packing == Packing::Scalar;
  return {.alignment = aligns_to_components ? scalar : glsl_alignment(scalar, length), .size = scalar * length};
}

Extent numeric_extent(const Type* type, MatrixOrder order, Packing packing) {
  const uint32_t scalar = scalar_bytes(type->basic);
  const bool is_full_matrix = type->rows > 1 && type->columns > 1;
  if (!is_full_matrix && !is_spread_vector(type, order, packing))
    return vector_extent(scalar, type->components(), packing);

  const uint32_t length = order == MatrixOrder::ColumnMajor ? type->rows : type->columns;
  const uint32_t count = type->components() / length;
  if (packing == Packing::Scalar)
    return {.alignment = scalar, .size = scalar * length * count, .stride = scalar * length};
  const uint32_t stride = std::max(glsl_alignment(scalar, length), aligns_to_rows(packing) ? kRowBytes : 1);
  const uint32_t last = packing == Packing::Registers ? scalar * length : stride;
  return {.alignment = stride, .size = stride * (count - 1) + last, .stride = stride};
}

/// The first offset from `free` on at which a member may lie.
uint32_t next_offset(uint32_t free, const Type* type, const Extent& extent, Packing packing) {
  if (!is_relaxed(packing) || !is_held_as_vector(type)) return aligned(free, extent.alignment);
  const uint32_t scalar = scalar_bytes(type->basic);
  const uint32_t offset = aligned(free, scalar <= kWordBytes ? scalar : extent.alignment);
  const bool crosses_row = offset % kRowBytes + extent.size > kRowBytes;
  return crosses_row ? aligned(offset, kRowBytes) : offset;
}

std::optional<uint32_t> constant_register(const Declared& member) {
  if (!member.bound_register || member.bound_register->register_class != 'c') return std::nullopt;
  return member.bound_register->number;
}

}  // namespace

Packing constant_packing(LayoutRules rules) {
  switch (rules) {
    case LayoutRules::Relaxed: return Packing::RelaxedStd140;
    case LayoutRules::OpenGl: return Packing::Std140;
    case LayoutRules::DirectX: return Packing::Registers;
    case LayoutRules::Scalar: break;
  }
  return Packing::Scalar;
}

Packing storage_packing(LayoutRules rules) {
  if (rules == LayoutRules::Relaxed) return Packing::RelaxedStd430;
  return rules == LayoutRules::OpenGl ? Packing::Std430 : Packing::Scalar;
}

Packing texture_buffer_packing(LayoutRules rules) {
  return rules == LayoutRules::DirectX ? Packing::Registers : storage_packing(rules);
}

bool is_spread_vector(const Type* type, MatrixOrder order, Packing packing) {
  if (packing != Packing::Registers || type->kind != TypeKind::Matrix || type->components() == 1) return false;
  return (order == MatrixOrder::ColumnMajor ? type->rows : type->columns) == 1;
}

std::optional<uint32_t> stated_offset(const Declared& member, bool is_globals) {
  if (const Attribute* offset = find_attribute(member.attributes, AttributeKind::VkOffset))
    return static_cast<uint32_t>(offset->arguments[0].number);
  if (!is_globals) return member.pack_offset;
  if (const std::optional<uint32_t> row = constant_register(member)) return saturated(uint64_t{*row} * kRowBytes);
  return std::nullopt;
}

Extent Layouts::extent(const Type* type, MatrixOrder order, Packing packing) {
  switch (type->kind) {
    case TypeKind::Single:
    case TypeKind::Vector:
    case TypeKind::Matrix:
    case TypeKind::Enum: return numeric_extent(type, order, packing);
    case TypeKind::Array: return array_extent(type->element, type->count, order, packing);
    case TypeKind::Struct: return struct_layout(type, packing).extent;
    case TypeKind::Object:
      if (type->object->name == "vk::BufferPointer") return {.alignment = kAddressBytes, .size = kAddressBytes};
      break;
    case TypeKind::Void:
    case TypeKind::String: break;
  }
  return {};
}

Extent Layouts::array_extent(const Type* element, uint32_t count, MatrixOrder order, Packing packing) {
  const Extent each = extent(element, order, packing);
  if (each.size == 0 && innermost(element)->kind == TypeKind::Object) return {};
  const uint32_t alignment = aligns_to_rows(packing) ? aligned(each.alignment, kRowBytes) : each.alignment;
  // SPIR-V has no stride of 0, which an empty struct would give.
  const uint32_t size = each.size == 0 ? alignment : each.size;
  const uint32_t stride = aligned(size, alignment);
  const uint32_t last = packing == Packing::Registers ? size : stride;
  const uint64_t total = count == 0 ? 0 : uint64_t{stride} * (count - 1) + last;
  return {.alignment = alignment, .size = saturated(total), .stride = stride};
}

uint32_t Layouts::array_stride(const Type* element, MatrixOrder order, Packing packing) {
  return array_extent(element, 1, order, packing).stride;
}

const std::vector<uint32_t>& Layouts::offsets(const Type* structure, Packing packing) {
  return struct_layout(structure, packing).offsets;
}

const Layouts::StructLayout& Layouts::struct_layout(const Type* structure, Packing packing) {
  const std::pair key(structure->index, packing);
  if (const auto known = structs_.find(key); known != structs_.end()) return known->second;

  StructLayout layout;
  uint32_t alignment = aligns_to_rows(packing) ? kRowBytes : 1;
  uint32_t free = 0, end = 0;
  for (const Field& field : structure->structure->fields) {
    if (field.bit_offset != 0) {
      layout.offsets.push_back(layout.offsets.back());
      continue;
    }
    const Extent member = extent(field.type, field.order, packing);
    const uint32_t offset = stated_offset(field, false).value_or(next_offset(free, field.type, member, packing));
    layout.offsets.push_back(offset);
    alignment = std::max(alignment, member.alignment);
    free = saturated(uint64_t{offset} + member.size);
    end = std::max(end, free);
  }
  layout.extent = {.alignment = alignment, .size = packing == Packing::Registers ? end : aligned(end, alignment)};
  return structs_.emplace(key, std::move(layout)).first->second;
}

std::vector<uint32_t> Layouts::block_offsets(List<const Declared*> members, Packing packing, bool is_globals) {
  // In $Globals, the members with a register come first, in its order, and the others follow the last of them.
  std::vector<size_t> order(members.size());
  std::iota(order.begin(), order.end(), 0);
  if (is_globals) {
    const auto rank = [&](size_t index) { return constant_register(*members[index]).value_or(UINT32_MAX); };
    std::stable_sort(order.begin(), order.end(), [&](size_t a, size_t b) { return rank(a) < rank(b); });
  }

  std::vector<uint32_t> result(members.size());
  uint32_t free = 0;
  for (const size_t index : order) {
    const Declared& member = *members[index];
    const Extent room = extent(member.type, member.order, packing);
    result[index] = stated_offset(member, is_globals).value_or(next_offset(free, member.type, room, packing));
    free = saturated(uint64_t{result[index]} + room.size);
  }
  return result;
}

}  // namespace tepui::hlsl
