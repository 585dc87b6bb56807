// The commands that move bytes. Vulkan copies only between formats of one size, and conversion.hpp does the rest.
#pragma once

#include <array>

#include "driver/description/coded_formats.hpp"
#include "driver/execution/command_list.hpp"

namespace tepui::driver {

/// Where the rows of a box lie. Its slices are those of a 3D image, or the layers of another.
struct Rows {
  std::byte* first;
  size_t row_pitch = 0, slice_pitch = 0;
};

/// Any copy between buffers and images. The two boxes do not overlap.
struct CopyBox {
  Rows source, destination;
  size_t row_bytes;
  uint32_t rows = 1, slices = 1;

  CopyBox reversed() const {
    CopyBox box = *this;
    std::swap(box.source, box.destination);
    return box;
  }

  void copy(const Settings& settings) const;
  void run(Context& context) const { copy(context.settings); }
};

/// Decodes a box of compressed blocks, or of one plane's samples. See description/coded_formats.hpp.
struct DecodeBox {
  Rows elements, texels;
  CodedPlane plane;
  uint32_t texel_bytes;
  uint32_t width, height, slices;  ///< In texels. The last square of a row or a column may be cut short.

  void copy(const Settings& settings) const;
  void run(Context& context) const { copy(context.settings); }
};

/// Repeats a word or a texel.
struct FillBytes {
  static constexpr size_t kLargestPattern = 32;

  std::span<std::byte> destination;  ///< It holds a whole number of patterns.
  std::array<std::byte, kLargestPattern> pattern;
  size_t pattern_bytes;

  void run(Context& context) const;
};

}  // namespace tepui::driver
