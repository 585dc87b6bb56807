#include "generated/layout.hpp"

#include <algorithm>

namespace tepui::generated {
namespace {

constexpr uint32_t kStd140Alignment = 16;

uint32_t rounded_up(uint32_t bytes, uint32_t alignment) { return (bytes + alignment - 1) / alignment * alignment; }

Placement place_basic(const Type& type, Layout layout) {
  const uint32_t bytes = bits_of(type->scalar) / 8;
  Placement placement = {.bytes = bytes * type->size, .alignment = bytes};
  if (layout.rules != Layout::Packed) placement.alignment *= type->size == 3 ? 4 : type->size;
  for (uint32_t index = 0; index < type->size; ++index) placement.fields.push_back({type->scalar, index * bytes});
  return placement;
}

/// It lies as an array of its rows would.
Placement place_row_major(const Type& matrix, Layout layout) {
  const uint32_t columns = matrix->count();
  const uint32_t rows = matrix->parts[0]->size;
  const Placement by_rows = place_scalars(array_type(basic_type(matrix->scalar, columns), rows), layout);
  Placement placement = by_rows;
  for (uint32_t column = 0; column < columns; ++column)
    for (uint32_t row = 0; row < rows; ++row)
      placement.fields[column * rows + row] = by_rows.fields[row * columns + column];
  return placement;
}

}  // namespace

Placement place_scalars(const Type& type, Layout layout) {
  if (type->is_basic()) return place_basic(type, layout);
  if (type->shape == Shape::Matrix && layout.is_row_major) return place_row_major(type, layout);
  const bool is_struct = type->shape == Shape::Struct;
  Placement whole = {.alignment = layout.rules == Layout::Std140 ? kStd140Alignment : 1};
  Placement part;
  for (uint32_t index = 0; index < type->count(); ++index) {
    if (is_struct || index == 0) part = place_scalars(type->parts[index], layout);
    whole.alignment = std::max(whole.alignment, part.alignment);
    const uint32_t start = rounded_up(whole.bytes, is_struct ? part.alignment : whole.alignment);
    for (const Field& field : part.fields) whole.fields.push_back({field.scalar, start + field.offset});
    whole.bytes = start + part.bytes;
  }
  if (layout.rules != Layout::Packed) whole.bytes = rounded_up(whole.bytes, whole.alignment);
  return whole;
}

}  // namespace tepui::generated
