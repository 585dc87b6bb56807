// The formats that shaders do not read as they are stored: compressed blocks, and Y'CbCr in several planes. An image of
// one also holds its texels in a plain format, and each copy into it decodes what it has changed.
#pragma once

#include <array>

#include "driver/base/vulkan.hpp"
#include "graphics/texel_format.hpp"

namespace tepui::driver {

/// A plane whose elements each stand for a square of texels.
struct CodedPlane {
  graphics::TexelFormat element;  ///< Only its size matters.
  uint32_t side = 0;              ///< 0 if there is no such plane.
  /// Writes the square row by row. A plane of Y'CbCr leaves the channels that it does not have.
  void (*decode)(const std::byte* element, std::byte* texels) = nullptr;
};

struct CodedFormat {
  VkFormat format;
  graphics::TexelFormat decoded;
  std::array<CodedPlane, 3> planes;
  bool hides_alpha = false;  ///< `decoded` has an alpha, which the format itself lacks.
  /// A format that a view can have, and that reads the same bits with or without a sign.
  VkFormat twin = VK_FORMAT_UNDEFINED;

  bool is_ycbcr() const { return planes[1].side != 0; }
};

/// Null for any other format.
const CodedFormat* coded_format(VkFormat format);

}  // namespace tepui::driver
