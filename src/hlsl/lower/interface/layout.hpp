// Where the parts of a value lie in a buffer, in bytes, by each of DXC's layout rules.
#pragma once

#include <map>
#include <vector>

#include "hlsl/tree/options.hpp"
#include "hlsl/tree/types.hpp"

namespace tepui::hlsl {

enum class Packing : uint8_t {
  None,           ///< Outside buffers. Nothing below takes it.
  Std140,         ///< GLSL's rules for uniform blocks.
  Std430,         ///< GLSL's rules for storage blocks.
  RelaxedStd140,  ///< The same two, but a vector needs only its component's alignment, if it crosses no row of 16
                  ///< bytes.
  RelaxedStd430,
  Registers,  ///< DirectX's constant buffers: RelaxedStd140 with no padding after an array, a matrix or a struct.
  Scalar,     ///< As in C. DirectX's structured buffers are this too.
};

/// Of a `cbuffer`, a ConstantBuffer and $Globals.
Packing constant_packing(LayoutRules rules);
/// Of a `tbuffer` and a TextureBuffer.
Packing texture_buffer_packing(LayoutRules rules);
/// Of structured buffers, push constants, shader records and what a vk::BufferPointer points to.
Packing storage_packing(LayoutRules rules);

struct Extent {
  uint32_t alignment = 1;
  uint32_t size = 0;  ///< UINT32_MAX if it is more.
  /// Between the elements of an array. For a matrix, between its columns if it is `column_major` and else its rows;
  /// 0 if it is held as a vector or a scalar.
  uint32_t stride = 0;
};

/// Whether a buffer holds this 1xN or Nx1 matrix as an array of scalars with Extent::stride, and not as a vector.
bool is_spread_vector(const Type* type, MatrixOrder order, Packing packing);

/// Remembers the structs that it has laid out. A resource inside a struct takes no room.
class Layouts {
 public:
  /// `order` is that of the matrix, or of the matrices in the array.
  Extent extent(const Type* type, MatrixOrder order, Packing packing);
  /// The stride of an array of `element`, such as a structured buffer's.
  uint32_t array_stride(const Type* element, MatrixOrder order, Packing packing);
  /// One for each of Struct::fields. Bit-fields that share a word have the same.
  const std::vector<uint32_t>& offsets(const Type* structure, Packing packing);
  /// The same for the members of a block, which may have `packoffset`, and in $Globals `register(c#)`. They need not
  /// rise.
  std::vector<uint32_t> block_offsets(List<const Declared*> members, Packing packing, bool is_globals);

 private:
  struct StructLayout {
    Extent extent;
    std::vector<uint32_t> offsets;
  };

  const StructLayout& struct_layout(const Type* structure, Packing packing);
  Extent array_extent(const Type* element, uint32_t count, MatrixOrder order, Packing packing);

  std::map<std::pair<uint32_t, Packing>, StructLayout> structs_;  // by Type::index
};

/// The offset that `vk::offset`, `packoffset` or, in $Globals, `register(c#)` gives a member.
std::optional<uint32_t> stated_offset(const Declared& member, bool is_globals);

}  // namespace tepui::hlsl
