#include "hlsl/lower/interface/layout.hpp"

#include <algorithm>

#include "hlsl/builtins/objects.hpp"

namespace tepui::hlsl::lowering {
namespace {

/// The bytes of a DirectX constant register, which is also the least alignment of std140's aggregates.
constexpr uint32_t kRowBytes = 16;
constexpr uint32_t kBooleanBytes = 4, kAddressBytes = 8;

uint32_t saturated(uint64_t bytes) { return static_cast<uint32_t>(std::min<uint64_t>(bytes, UINT32_MAX)); }
uint32_t aligned(uint64_t bytes, uint32_t alignment) {
  return saturated((bytes + alignment - 1) / alignment * alignment);
}

bool aligns_to_rows(Layout layout) {
  return layout == Layout::Std140 || layout == Layout::RelaxedStd140 || layout == Layout::DirectXUniform;
}
bool is_relaxed(Layout layout) {
  return layout == Layout::RelaxedStd140 || layout == Layout::RelaxedStd430 || layout == Layout::DirectXUniform;
}
bool is_tight(Layout layout) { return layout == Layout::Scalar || layout == Layout::DirectXStorage; }

uint32_t scalar_bytes(Basic basic) { return basic == Basic::Bool ? kBooleanBytes : info(basic).bits / 8; }

/// A vector of three is aligned like one of four.
uint32_t glsl_alignment(uint32_t scalar, uint32_t length) { return scalar * (length == 3 ? 4 : length); }

bool is_held_as_vector(const Type* type) { return type->is_numeric() && type->components() > 1 && !has_rows(type); }
bool crosses_row(uint32_t offset, uint32_t size) {
  return offset % kRowBytes != 0 && offset % kRowBytes + size > kRowBytes;
}

Extent numeric_extent(const Type* type, Layout layout, MatrixOrder order) {
  const uint32_t scalar = scalar_bytes(type->basic);
  // A matrix is stored as `count` vectors of `length`.
  const uint32_t length = order == MatrixOrder::ColumnMajor ? type->rows : type->columns;
  const uint32_t count = type->components() / length;
  // DirectX gives each column of a column-major 1xC a register, and each row of a row-major Rx1.
  const bool is_spread = layout == Layout::DirectXUniform && type->kind == TypeKind::Matrix && count > 1;
  if (!has_rows(type) && !is_spread) {
    const bool aligns_to_components = is_tight(layout) || layout == Layout::DirectXUniform;
    return {.size = scalar * type->components(),
            .alignment = aligns_to_components ? scalar : glsl_alignment(scalar, type->components())};
  }
  if (is_tight(layout)) return {.size = scalar * length * count, .alignment = scalar, .stride = scalar * length};
  const uint32_t stride = std::max(glsl_alignment(scalar, length), aligns_to_rows(layout) ? kRowBytes : 1);
  const uint32_t last = layout == Layout::DirectXUniform ? scalar * length : stride;
  return {.size = stride * (count - 1) + last, .alignment = stride, .stride = stride};
}

/// The first offset from `free` on at which DXC puts a member.
uint32_t next_offset(uint32_t free, const Type* type, const Extent& extent, Layout layout) {
  if (!is_relaxed(layout) || !is_held_as_vector(type)) return aligned(free, extent.alignment);
  const uint32_t scalar = scalar_bytes(type->basic);
  const uint32_t offset = aligned(free, info(type->basic).bits == 64 ? extent.alignment : scalar);
  return crosses_row(offset, extent.size) ? aligned(offset, kRowBytes) : offset;
}

std::optional<uint32_t> stated_offset(const Field& field) {
  const Attribute* offset = find_attribute(field.attributes, AttributeKind::VkOffset);
  return offset == nullptr ? field.pack_offset : saturated(static_cast<uint64_t>(offset->arguments[0].number));
}

}  // namespace

Extent Layouts::extent(const Type* type, Layout layout, MatrixOrder order) {
  switch (type->kind) {
    case TypeKind::Array: return array_extent(type, layout, order);
    case TypeKind::Struct: {
      const std::pair key(type->index, layout);
      if (const auto known = structs_.find(key); known != structs_.end()) return known->second;
      const Extent placed = place(type->structure->fields, layout).extent;
      return structs_[key] = placed;
    }
    case TypeKind::Object:
      if (type->object->family != Family::BufferPointer) return {};
      return {.size = kAddressBytes, .alignment = kAddressBytes};
    case TypeKind::Void:
    case TypeKind::String: return {};
    default: return numeric_extent(type, layout, order);
  }
}

Extent Layouts::array_extent(const Type* array, Layout layout, MatrixOrder order) {
  const Extent each = extent(array->element, layout, order);
  if (each.size == 0 && innermost(array)->kind == TypeKind::Object) return {};
  const uint32_t alignment = aligns_to_rows(layout) ? aligned(each.alignment, kRowBytes) : each.alignment;
  // SPIR-V has no stride of 0, which an empty struct would give.
  const uint32_t size = each.size == 0 ? alignment : each.size;
  const uint32_t stride = aligned(size, alignment);
  const uint32_t last = layout == Layout::DirectXUniform ? size : stride;
  const uint64_t total = array->count == 0 ? 0 : uint64_t{stride} * (array->count - 1) + last;
  return {.size = saturated(total), .alignment = alignment, .stride = stride};
}

Layouts::Placement Layouts::place(List<Field> fields, Layout layout) {
  Placement placement;
  std::vector<Span> spans;
  uint32_t alignment = aligns_to_rows(layout) ? kRowBytes : 1;
  uint32_t free = 0, end = 0;
  bool has_stated_offset = false;
  for (const Field& field : fields) {
    if (field.bit_offset != 0) {
      placement.offsets.push_back(placement.offsets.back());
      continue;
    }
    const Extent member = extent(field.type, layout, field.order);
    const std::optional<uint32_t> stated = stated_offset(field);
    const uint32_t offset = stated.value_or(next_offset(free, field.type, member, layout));
    free = saturated(uint64_t{offset} + member.size);
    if (free == UINT32_MAX)
      diagnostics_.abandon(field.position, "'{}' would end past the 4 GiB of a buffer", field.name);
    if (stated) check_alignment(field, offset, member, layout);
    has_stated_offset |= stated.has_value();
    placement.offsets.push_back(offset);
    if (member.size != 0) spans.push_back({.field = &field, .offset = offset, .end = free});
    alignment = std::max(alignment, member.alignment);
    end = std::max(end, free);
  }
  if (has_stated_offset) check_overlaps(std::move(spans));
  placement.extent = {.size = layout == Layout::DirectXUniform ? end : aligned(end, alignment), .alignment = alignment};
  return placement;
}

/// Both of DirectX's layouts need a device with the scalar block layout, whose rules then hold.
void Layouts::check_alignment(const Field& field, uint32_t offset, const Extent& member, Layout layout) {
  const bool is_free = is_tight(layout) || layout == Layout::DirectXUniform;
  const bool is_relaxed_vector = is_relaxed(layout) && is_held_as_vector(field.type);
  const uint32_t alignment =
      is_free || is_relaxed_vector ? extent(field.type, Layout::Scalar, field.order).alignment : member.alignment;
  if (offset % alignment != 0)
    diagnostics_.abandon(field.position, "the offset of '{}' is {}, which is no multiple of {}", field.name, offset,
                         alignment);
  if (!is_free && is_relaxed_vector && crosses_row(offset, member.size))
    diagnostics_.abandon(field.position, "at offset {}, '{}' would cross a multiple of 16 bytes", offset, field.name);
}

void Layouts::check_overlaps(std::vector<Span> spans) const {
  std::ranges::stable_sort(spans, {}, &Span::offset);
  bool overlaps = false;
  for (size_t index = 1; index < spans.size(); ++index) {
    const Span &before = spans[index - 1], &span = spans[index];
    if (span.offset >= before.end) continue;
    diagnostics_.error(span.field->position, "'{}' at offset {} overlaps '{}', which takes the bytes from {} to {}",
                       span.field->name, span.offset, before.field->name, before.offset, before.end - 1);
    overlaps = true;
  }
  if (overlaps) throw source::Abandoned();
}

}  // namespace tepui::hlsl::lowering
