// Numbers in a shader's memory: as text, as other types, and where a layout puts them.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "analyses/reflection.hpp"
#include "data/number.hpp"

namespace tepui::data {

using analyses::Layout;
using analyses::LayoutId;
using analyses::ScalarKind;
using analyses::ScalarType;
using Layouts = Table<LayoutId, Layout>;

Number load_number(ScalarType type, const std::byte* source);
/// Rounds to a float type. Fails unless an integer type holds the value exactly.
void store_number(ScalarType type, Number value, std::byte* destination);
/// With as many digits as tell it from its neighbours.
std::string text_of(ScalarType type, Number value);

/// Calls `visit` with the offset and type of each scalar, in the order of declaration, while it returns true. Scalars
/// that do not end by `limit` are left out, which also ends a runtime array.
using ScalarVisitor = std::function<bool(uint64_t offset, ScalarType)>;
bool for_each_scalar(const Layouts& layouts, LayoutId layout, uint64_t offset, uint64_t limit,
                     const ScalarVisitor& visit);

struct Member {
  uint64_t offset = 0;
  LayoutId layout;  ///< A scalar's; none for padding.
};
/// The scalar that covers a byte. `path` gets its name within the whole.
Member scalar_at(const Layouts& layouts, LayoutId layout, uint64_t offset, std::string* path = nullptr);

/// The type of all of a layout's scalars, if they have just one.
std::optional<ScalarType> common_scalar(const Layouts& layouts, LayoutId layout);

/// The runtime array that a layout is or ends in, and its offset.
std::optional<std::pair<LayoutId, uint64_t>> runtime_array_of(const Layouts& layouts, LayoutId layout);

/// `size`, rounded up to a whole number of a runtime array's elements: one without its padding would not be counted.
uint64_t padded_size(const Layouts& layouts, LayoutId layout, uint64_t size);

/// Lines such as `name.member[2] = [1, 0.5]`, for the part of the value that `bytes` holds.
std::string print_value(const Layouts& layouts, LayoutId layout, const std::string& name,
                        std::span<const std::byte> bytes);

}  // namespace tepui::data
