// Where the parts of a value lie in a buffer, in bytes, by each of DXC's layout rules.
//
// Std140 and Std430 are GLSL's. In their relaxed forms, a vector needs only the alignment of its components, if it then
// crosses no row of 16 bytes. DirectXUniform is RelaxedStd140 with no padding after an array, a matrix or a struct.
// DirectXStorage and Scalar are as in C. A resource inside a struct takes no room.
#pragma once

#include <map>
#include <vector>

#include "hlsl/lower/parts.hpp"

namespace tepui::hlsl::lowering {

/// Remembers the structs that it has laid out.
class Layouts {
 public:
  explicit Layouts(source::Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

  /// A size of 4 GiB or more is UINT32_MAX.
  Extent extent(const Type* type, Layout layout, MatrixOrder order);

  struct Placement {
    Extent extent;
    std::vector<uint32_t> offsets;
  };
  /// Honours `vk::offset` and `packoffset`, so the offsets need not rise. Abandons fields that Vulkan would refuse.
  Placement place(List<Field> fields, Layout layout);

 private:
  struct Span {
    const Field* field = nullptr;
    uint32_t offset = 0, end = 0;
  };

  Extent array_extent(const Type* array, Layout layout, MatrixOrder order);
  void check_alignment(const Field& field, uint32_t offset, const Extent& extent, Layout layout);
  void check_overlaps(std::vector<Span> spans) const;

  source::Diagnostics& diagnostics_;
  std::map<std::pair<uint32_t, Layout>, Extent> structs_;  // by Type::index
};

}  // namespace tepui::hlsl::lowering
