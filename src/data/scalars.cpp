#include "data/scalars.hpp"

#include <algorithm>
#include <cstring>
#include <set>

#include "ir/numbers.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace tepui::data {
namespace {

class Printer {
 public:
  Printer(const Layouts& layouts, std::span<const std::byte> bytes) : layouts_(layouts), bytes_(bytes) {}

  /// Blocks and arrays of aggregates take a line for each part, and long arrays of scalars one for each row.
  std::string lines(LayoutId id, const std::string& name, uint64_t offset) const {
    constexpr uint64_t kRow = 8;
    const Layout& layout = layouts_[id];
    std::string text;
    if (layout.shape == Layout::Shape::Struct) {
      for (const Layout::Member& member : layout.members)
        text += lines(member.layout, name + "." + member.name, offset + member.offset);
    } else if (layout.shape == Layout::Shape::Sequence && layouts_[layout.element].shape != Layout::Shape::Scalar) {
      for (uint64_t index = 0, count = count_of(layout, offset); index < count; ++index)
        text += format("{}[{}] = {}\n", name, index, value(layout.element, offset + index * layout.stride));
    } else if (layout.shape == Layout::Shape::Sequence && count_of(layout, offset) > 2 * kRow) {
      for (uint64_t first = 0, count = count_of(layout, offset); first < count; first += kRow) {
        const uint64_t end = std::min(first + kRow, count);
        text += format("{}[{}..{}] = {}\n", name, first, end - 1, elements(layout, offset, first, end));
      }
    } else {
      text = format("{} = {}\n", name, value(id, offset));
    }
    return text;
  }

 private:
  /// How many of a sequence's elements begin within the bytes.
  uint64_t count_of(const Layout& sequence, uint64_t offset) const {
    const uint64_t present = offset < bytes_.size() ? (bytes_.size() - offset - 1) / sequence.stride + 1 : 0;
    return sequence.count == 0 ? present : std::min<uint64_t>(sequence.count, present);
  }

  std::string elements(const Layout& sequence, uint64_t offset, uint64_t first, uint64_t end) const {
    std::string list;
    for (uint64_t index = first; index < end; ++index)
      append_to_list(list, value(sequence.element, offset + index * sequence.stride));
    return "[" + list + "]";
  }

  std::string value(LayoutId id, uint64_t offset) const {
    const Layout& layout = layouts_[id];
    if (layout.shape == Layout::Shape::Sequence) return elements(layout, offset, 0, count_of(layout, offset));
    if (layout.shape == Layout::Shape::Scalar)
      return offset + layout.size <= bytes_.size() ? text_of(layout.scalar, load_number(layout.scalar, &bytes_[offset]))
                                                   : "?";
    if (offset >= bytes_.size()) return "?";
    std::string list;
    for (const Layout::Member& member : layout.members)
      append_to_list(list, member.name + ": " + value(member.layout, offset + member.offset));
    return "{" + list + "}";
  }

  const Layouts& layouts_;
  std::span<const std::byte> bytes_;
};

}  // namespace

Number load_number(ScalarType type, const std::byte* source) {
  uint64_t bits = 0;
  std::memcpy(&bits, source, type.bytes);
  if (type.kind == ScalarKind::Float) return ir::to_double(bits, type.bytes * 8);
  if (type.kind == ScalarKind::Sint) return Number::of_signed(ir::sign_extend(bits, type.bytes * 8));
  return Number::of_unsigned(bits);
}

void store_number(ScalarType type, Number value, std::byte* destination) {
  uint64_t bits = 0;
  if (type.kind == ScalarKind::Float) {
    bits = ir::from_double(static_cast<double>(value), type.bytes * 8);
  } else {
    const std::optional<uint64_t> integer = value.as_integer(type.kind == ScalarKind::Sint, type.bytes * 8);
    if (!integer) fail("{} is not a value of type {}", static_cast<double>(value), name_of(type));
    bits = *integer;
  }
  std::memcpy(destination, &bits, type.bytes);
}

std::string text_of(ScalarType type, Number value) {
  switch (type.kind) {
    case ScalarKind::Sint: return format("{}", static_cast<int64_t>(value.as_integer(true, 64).value()));
    case ScalarKind::Address: return format("{:#x}", value.as_integer(false, 64).value());
    case ScalarKind::Float:
      return type.bytes == 8 ? format("{}", static_cast<double>(value)) : format("{}", static_cast<float>(value));
    default: return format("{}", value.as_integer(false, 64).value());
  }
}

bool for_each_scalar(const Layouts& layouts, LayoutId id, uint64_t offset, uint64_t limit, const ScalarVisitor& visit) {
  const Layout& layout = layouts[id];
  if (offset >= limit) return true;
  if (layout.shape == Layout::Shape::Scalar) return offset + layout.size > limit || visit(offset, layout.scalar);
  for (const Layout::Member& member : layout.members)
    if (!for_each_scalar(layouts, member.layout, offset + member.offset, limit, visit)) return false;
  if (layout.shape == Layout::Shape::Struct || layouts[layout.element].size == 0) return true;
  for (uint64_t index = 0; (layout.count == 0 || index < layout.count) && offset < limit;
       ++index, offset += layout.stride)
    if (!for_each_scalar(layouts, layout.element, offset, limit, visit)) return false;
  return true;
}

Member scalar_at(const Layouts& layouts, LayoutId id, uint64_t offset, std::string* path) {
  for (uint64_t start = 0; id;) {
    const Layout& layout = layouts[id];
    if (layout.shape == Layout::Shape::Scalar) return offset - start < layout.size ? Member{start, id} : Member{offset};
    if (layout.shape == Layout::Shape::Struct) {
      const Layout::Member* last = nullptr;
      for (const Layout::Member& member : layout.members)
        if (member.offset <= offset - start && (last == nullptr || member.offset > last->offset)) last = &member;
      if (last == nullptr) break;
      if (path != nullptr) *path += "." + last->name;
      start += last->offset;
      id = last->layout;
      continue;
    }
    // The columns of a row-major matrix are interleaved.
    const uint32_t outer = layouts[layout.element].stride > layout.stride ? layouts[layout.element].stride : 0;
    const uint64_t index = (outer != 0 ? (offset - start) % outer : offset - start) / std::max(layout.stride, 1U);
    if (layout.count != 0 && index >= layout.count) break;
    if (path != nullptr) *path += format("[{}]", index);
    start += index * layout.stride;
    id = layout.element;
  }
  return {offset};
}

std::optional<ScalarType> common_scalar(const Layouts& layouts, LayoutId id) {
  std::optional<ScalarType> common;
  std::set<LayoutId> seen;
  for (std::vector<LayoutId> pending = {id}; !pending.empty();) {
    const LayoutId next = pending.back();
    pending.pop_back();
    if (!seen.insert(next).second) continue;
    const Layout& layout = layouts[next];
    for (const Layout::Member& member : layout.members) pending.push_back(member.layout);
    if (layout.shape == Layout::Shape::Sequence) pending.push_back(layout.element);
    if (layout.shape != Layout::Shape::Scalar) continue;
    if (common && *common != layout.scalar) return std::nullopt;
    common = layout.scalar;
  }
  return common;
}

std::optional<std::pair<LayoutId, uint64_t>> runtime_array_of(const Layouts& layouts, LayoutId id) {
  uint64_t offset = 0;
  for (; !layouts[id].members.empty(); id = layouts[id].members.back().layout)
    offset += layouts[id].members.back().offset;
  if (layouts[id].shape != Layout::Shape::Sequence || layouts[id].count != 0) return std::nullopt;
  return std::pair(id, offset);
}

uint64_t padded_size(const Layouts& layouts, LayoutId layout, uint64_t size) {
  const auto array = runtime_array_of(layouts, layout);
  if (!array || size <= array->second) return size;
  const uint64_t stride = layouts[array->first].stride;
  return array->second + (size - array->second + stride - 1) / stride * stride;
}

std::string print_value(const Layouts& layouts, LayoutId layout, const std::string& name,
                        std::span<const std::byte> bytes) {
  return Printer(layouts, bytes).lines(layout, name, 0);
}

}  // namespace tepui::data
