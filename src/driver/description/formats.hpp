// What can be done with each VkFormat. The formats themselves are those of graphics/texel_format.hpp.
#pragma once

#include <optional>

#include "driver/base/vulkan.hpp"
#include "graphics/texel_format.hpp"

namespace tepui::driver {

/// An image keeps its stencil values apart from its depths. Neither plane is there if the format is not supported.
struct Planes {
  std::optional<graphics::TexelFormat> main;  ///< Colour or depth.
  std::optional<graphics::TexelFormat> stencil;
};

Planes planes_of(VkFormat format);
/// The format of one aspect, which must be supported.
graphics::TexelFormat texel_format_of(VkFormat format, VkImageAspectFlags aspect = VK_IMAGE_ASPECT_COLOR_BIT);

VkFormatProperties3 format_properties(VkFormat format);
/// Nothing if there can be no such image.
std::optional<VkImageFormatProperties> image_format_properties(const VkPhysicalDeviceImageFormatInfo2& info);

}  // namespace tepui::driver
