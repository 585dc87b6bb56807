// Images and their views. Both tilings are linear, and an image's layout in Vulkan's sense changes nothing.
#pragma once

#include "driver/base/handles.hpp"
#include "driver/objects/attachment.hpp"
#include "graphics/descriptor.hpp"

namespace tepui::driver {

/// The colours, the depths or the stencil values of an image.
struct Plane {
  graphics::ImageLayout layout;
  VkDeviceSize offset = 0;  ///< From the start of the image.
};

class Image : public VkImage_T {
 public:
  explicit Image(const VkImageCreateInfo& info);

  VkDeviceSize size() const { return stencil_.offset + stencil_.layout.size(); }
  void bind(std::byte* memory) { data_ = memory; }

  const Plane& plane(VkImageAspectFlags aspect) const {
    return aspect == VK_IMAGE_ASPECT_STENCIL_BIT ? stencil_ : main_;
  }
  const Plane& readable_plane(VkImageAspectFlags aspect) const { return plane(aspect); }
  std::span<std::byte> bytes_of(const Plane& plane) const { return {data_ + plane.offset, plane.layout.size()}; }
  VkSubresourceLayout layout_of(const VkImageSubresource& subresource) const;

  // These two put a number in the place of VK_REMAINING_MIP_LEVELS or VK_REMAINING_ARRAY_LAYERS.
  uint32_t level_count(uint32_t first, uint32_t count) const { return std::min(count, main_.layout.levels - first); }
  uint32_t layer_count(uint32_t first, uint32_t count) const { return std::min(count, main_.layout.layers - first); }

 private:
  Plane main_, stencil_;  ///< They are the same unless the format has both depth and stencil.
  std::byte* data_ = nullptr;
};

class ImageView : public VkImageView_T {
 public:
  explicit ImageView(const VkImageViewCreateInfo& info);

  std::span<std::byte> texels;
  graphics::ImageWords words;
  Attachment attachment;
};

}  // namespace tepui::driver
