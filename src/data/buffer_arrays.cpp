#include "data/buffer_arrays.hpp"

#include <cstring>

#include "support/error.hpp"
#include "support/system/files.hpp"

namespace tepui::data {
namespace {

/// Steps into structs that only wrap one member.
LayoutId unwrapped(const Layouts& layouts, LayoutId id) {
  while (layouts[id].members.size() == 1 && layouts[id].members[0].offset == 0) id = layouts[id].members[0].layout;
  return id;
}

}  // namespace

bool converts_to(const Array& array, const Layouts& layouts, LayoutId layout) {
  return array.type && common_scalar(layouts, layout);
}

std::string lay_out_array(const Array& array, const Layouts& layouts, LayoutId layout) {
  const ScalarType from = array.type.value();
  const ScalarType to = common_scalar(layouts, layout).value();
  const size_t count = array.bytes.size() / from.bytes;
  // Integers of one width differ only in how they are read.
  const bool same_bits = from.bytes == to.bytes && (from.kind == ScalarKind::Float) == (to.kind == ScalarKind::Float);

  std::string result;
  size_t index = 0;
  const auto store_next = [&](uint64_t offset, ScalarType) {
    if (index == count) return false;
    if (result.size() < offset + to.bytes) result.resize(offset + to.bytes);
    const auto* source = reinterpret_cast<const std::byte*>(&array.bytes[index++ * from.bytes]);
    auto* destination = reinterpret_cast<std::byte*>(&result[offset]);
    if (same_bits)
      std::memcpy(destination, source, to.bytes);
    else
      store_number(to, load_number(from, source), destination);
    return true;
  };

  const Layout& outer = layouts[unwrapped(layouts, layout)];
  const bool padded = outer.shape == Layout::Shape::Sequence && array.shape.size() > 1 && count != 0 &&
                      count / array.shape[0] * to.bytes == outer.stride && layouts[outer.element].size < outer.stride;
  if (padded) {
    while (store_next(index * to.bytes, to)) continue;
    return result;
  }
  for_each_scalar(layouts, layout, 0, kMaxResourceBytes, store_next);
  if (index != count) fail("the array has {} numbers, and {} holds {}", count, layouts[layout].name, index);
  result.resize(padded_size(layouts, layout, result.size()));
  return result;
}

Array gather_array(std::span<const std::byte> bytes, const Layouts& layouts, LayoutId layout) {
  const std::optional<ScalarType> type = layout ? common_scalar(layouts, layout) : std::nullopt;
  if (!type) return {ScalarType{ScalarKind::Uint, 1}, {bytes.size()}, std::string(bytes_of(bytes))};

  Array array = {type};
  for_each_scalar(layouts, layout, 0, bytes.size(), [&](uint64_t offset, ScalarType) {
    array.bytes += bytes_of(bytes.subspan(offset, type->bytes));
    return true;
  });
  const uint64_t count = array.bytes.size() / type->bytes;

  // The outermost extent is whatever the inner ones leave.
  std::vector<uint64_t> inner;
  uint64_t row = 1;
  LayoutId id = unwrapped(layouts, layout);
  if (layouts[id].shape == Layout::Shape::Sequence) {
    for (id = layouts[id].element; layouts[id].count != 0 && row <= count; id = layouts[id].element)
      row *= inner.emplace_back(layouts[id].count);
  }
  array.shape = {count};
  if (layouts[id].shape == Layout::Shape::Scalar && count % row == 0) {
    array.shape = {count / row};
    array.shape.insert(array.shape.end(), inner.begin(), inner.end());
  }
  return array;
}

}  // namespace tepui::data
