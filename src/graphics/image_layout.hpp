// Where each texel of an image lies in its memory: ordered by level, layer, sample, z, y and x.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "graphics/texel_format.hpp"

namespace tepui::graphics {

/// An image with depth and stencil is two of these: one of a depth format, and one of TexelFormat::R8Uint.
struct ImageLayout {
  TexelFormat format = TexelFormat::Rgba8Unorm;
  std::array<uint32_t, 3> extent = {1, 1, 1};
  uint32_t layers = 1;     ///< Six for each cube, in the order +X, -X, +Y, -Y, +Z, -Z.
  uint32_t levels = 1;     ///< Each halves the extent, rounding down to no less than 1.
  uint32_t samples = 1;    ///< A power of two.
  uint32_t row_pitch = 0;  ///< The texels from one row to the next, in every level that is narrower than this.

  std::array<uint32_t, 3> extent_of(uint32_t level) const {
    return {std::max(extent[0] >> level, 1U), std::max(extent[1] >> level, 1U), std::max(extent[2] >> level, 1U)};
  }

  // The bytes from one row, slice or layer of a level to the next.
  uint64_t row_bytes(uint32_t level) const {
    return uint64_t{std::max(extent_of(level)[0], row_pitch)} * layout_of(format).bytes();
  }
  uint64_t slice_bytes(uint32_t level) const { return row_bytes(level) * extent_of(level)[1]; }
  uint64_t layer_bytes(uint32_t level) const { return slice_bytes(level) * extent_of(level)[2] * samples; }

  uint64_t offset_of(uint32_t level, uint32_t layer = 0) const {
    uint64_t offset = layer * layer_bytes(level);
    for (uint32_t before = 0; before < level; ++before) offset += layers * layer_bytes(before);
    return offset;
  }
  uint64_t size() const { return offset_of(levels); }
};

}  // namespace tepui::graphics
