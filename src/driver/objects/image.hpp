// Images and their views. Both tilings are linear, and an image's layout in Vulkan's sense changes nothing.
#pragma once

#include "driver/base/handles.hpp"
#include "driver/description/coded_formats.hpp"
#include "driver/objects/attachment.hpp"
#include "graphics/descriptor.hpp"

namespace tepui::driver {

/// The colours, the depths or the stencil values of an image; or its compressed blocks, or one plane of Y'CbCr.
struct Plane {
  graphics::ImageLayout layout;
  VkDeviceSize offset = 0;  ///< From the start of the image.
  uint32_t block_side = 1;  ///< A copy counts this many texels along each side of an element.
};

/// The texels that shaders read in the place of those of a coded format.
struct Decoding {
  const CodedFormat* format = nullptr;
  Plane texels;
};

class Image : public VkImage_T {
 public:
  explicit Image(const VkImageCreateInfo& info);

  VkDeviceSize size() const { return size_; }
  void bind(std::byte* memory) { data_ = memory; }
  bool is_3d() const { return is_3d_; }

  size_t plane_number(VkImageAspectFlags aspect) const;
  /// What copies and attachments use.
  const Plane& plane(VkImageAspectFlags aspect) const { return planes_[plane_number(aspect)]; }
  /// What shaders read, through a view of that format or of the image's own.
  const Plane& readable_plane(VkImageAspectFlags aspect, VkFormat view_format = VK_FORMAT_UNDEFINED) const;
  std::span<const Decoding> decodings() const { return {decodings_.data(), decoding_count_}; }
  std::span<std::byte> bytes_of(const Plane& plane) const { return {data_ + plane.offset, plane.layout.size()}; }
  VkSubresourceLayout layout_of(const VkImageSubresource& subresource) const;

  // These two put a number in the place of VK_REMAINING_MIP_LEVELS or VK_REMAINING_ARRAY_LAYERS.
  uint32_t level_count(uint32_t first, uint32_t count) const {
    return std::min(count, planes_[0].layout.levels - first);
  }
  uint32_t layer_count(uint32_t first, uint32_t count) const {
    return std::min(count, planes_[0].layout.layers - first);
  }

 private:
  Plane place(const graphics::ImageLayout& layout);
  void add_coded_planes(const CodedFormat& format, const graphics::ImageLayout& texels);
  void add_decoding(const CodedFormat& format, graphics::ImageLayout texels);

  std::array<Plane, 3> planes_;
  std::array<Decoding, 2> decodings_;
  uint8_t plane_count_ = 0, decoding_count_ = 0;
  bool is_3d_;
  VkDeviceSize size_ = 0;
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
