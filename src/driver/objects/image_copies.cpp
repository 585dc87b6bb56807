#include "driver/objects/image_copies.hpp"

#include "driver/objects/device.hpp"

namespace tepui::driver {
namespace {

template <class Region>
CopyBox box_from_memory(VkImage image, const Region& region) {
  const PackedTexels texels = {.first = static_cast<std::byte*>(const_cast<void*>(region.pHostPointer)),
                               .row_length = region.memoryRowLength,
                               .image_height = region.memoryImageHeight};
  return box_into_image(texels, object_of(image), region.imageSubresource, region.imageOffset, region.imageExtent);
}

void copy_on_host(VkDevice device, const CopyBox& box) { box.copy(object_of(device).instance().settings()); }

}  // namespace

Rows rows_in(const Image& image, VkImageAspectFlags aspect, const VkImageSubresourceLayers& layers, VkOffset3D corner) {
  const Plane& plane = image.plane(aspect);
  const graphics::ImageLayout& layout = plane.layout;
  const size_t row_pitch = layout.row_bytes(layers.mipLevel), slice_pitch = layout.slice_bytes(layers.mipLevel);
  const size_t texel_bytes = graphics::layout_of(layout.format).bytes();
  const size_t offset = layout.offset_of(layers.mipLevel, layers.baseArrayLayer) + corner.z * slice_pitch +
                        corner.y * row_pitch + corner.x * texel_bytes;
  return {.first = image.bytes_of(plane).data() + offset, .row_pitch = row_pitch, .slice_pitch = slice_pitch};
}

CopyBox box_for(const Image& image, VkImageAspectFlags aspect, const VkImageSubresourceLayers& layers,
                VkExtent3D extent) {
  const graphics::ImageLayout& layout = image.plane(aspect).layout;
  // Either the depth or the number of layers is 1, or one side of the copy has the first and the other the second.
  const uint32_t slices = std::max(extent.depth, image.layer_count(layers.baseArrayLayer, layers.layerCount));
  return {.row_bytes = size_t{extent.width} * graphics::layout_of(layout.format).bytes(),
          .rows = extent.height,
          .slices = slices * layout.samples};
}

CopyBox box_into_image(const PackedTexels& texels, const Image& image, const VkImageSubresourceLayers& layers,
                       VkOffset3D corner, VkExtent3D extent) {
  CopyBox box = box_for(image, layers.aspectMask, layers, extent);
  const size_t texel_bytes = graphics::layout_of(image.plane(layers.aspectMask).layout.format).bytes();
  const size_t row_pitch = std::max(texels.row_length * texel_bytes, box.row_bytes);
  box.source = {.first = texels.first,
                .row_pitch = row_pitch,
                .slice_pitch = row_pitch * std::max(texels.image_height, box.rows)};
  box.destination = rows_in(image, layers.aspectMask, layers, corner);
  return box;
}

// An image's own layout is the packed one, so VK_HOST_IMAGE_COPY_MEMCPY_BIT changes nothing in these.

VkResult vkCopyMemoryToImage(VkDevice device, const VkCopyMemoryToImageInfo* info) {
  for (const VkMemoryToImageCopy& region : std::span(info->pRegions, info->regionCount)) {
    copy_on_host(device, box_from_memory(info->dstImage, region));
  }
  return VK_SUCCESS;
}

VkResult vkCopyImageToMemory(VkDevice device, const VkCopyImageToMemoryInfo* info) {
  for (const VkImageToMemoryCopy& region : std::span(info->pRegions, info->regionCount)) {
    copy_on_host(device, box_from_memory(info->srcImage, region).reversed());
  }
  return VK_SUCCESS;
}

VkResult vkCopyImageToImage(VkDevice device, const VkCopyImageToImageInfo* info) {
  for (const VkImageCopy2& region : std::span(info->pRegions, info->regionCount)) {
    for_each_box(object_of(info->srcImage), object_of(info->dstImage), region,
                 [&](const CopyBox& box) { copy_on_host(device, box); });
  }
  return VK_SUCCESS;
}

VkResult vkTransitionImageLayout(VkDevice, uint32_t, const VkHostImageLayoutTransitionInfo*) { return VK_SUCCESS; }

}  // namespace tepui::driver
