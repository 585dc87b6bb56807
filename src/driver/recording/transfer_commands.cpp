// The recording of copies, fills and clears. The first and second forms of a region have the same members, so one
// template serves both.
#include <bit>

#include "driver/execution/transfers.hpp"
#include "driver/objects/buffer.hpp"
#include "driver/objects/image.hpp"
#include "driver/recording/command_buffer.hpp"

namespace tepui::driver {
namespace {

/// The rows of one aspect of an image, from a corner on. Within a level, layers follow each other as slices do.
Rows rows_in(const Image& image, VkImageAspectFlags aspect, const VkImageSubresourceLayers& layers, VkOffset3D corner) {
  const Plane& plane = image.plane(aspect);
  const graphics::ImageLayout& layout = plane.layout;
  const size_t row_pitch = layout.row_bytes(layers.mipLevel), slice_pitch = layout.slice_bytes(layers.mipLevel);
  const size_t texel_bytes = graphics::layout_of(layout.format).bytes();
  const size_t offset = layout.offset_of(layers.mipLevel, layers.baseArrayLayer) + corner.z * slice_pitch +
                        corner.y * row_pitch + corner.x * texel_bytes;
  return {.first = image.bytes_of(plane).data() + offset, .row_pitch = row_pitch, .slice_pitch = slice_pitch};
}

/// A box with the size of a region of the image, and no places yet.
CopyBox box_for(const Image& image, VkImageAspectFlags aspect, const VkImageSubresourceLayers& layers,
                VkExtent3D extent) {
  const graphics::ImageLayout& layout = image.plane(aspect).layout;
  // Either the depth or the number of layers is 1, or one side of the copy has the first and the other the second.
  const uint32_t slices = std::max(extent.depth, image.layer_count(layers.baseArrayLayer, layers.layerCount));
  return {.row_bytes = size_t{extent.width} * graphics::layout_of(layout.format).bytes(),
          .rows = extent.height,
          .slices = slices * layout.samples};
}

template <class Region>
void copy_buffer(VkCommandBuffer buffer, VkBuffer source, VkBuffer destination, std::span<const Region> regions) {
  for (const Region& region : regions) {
    record(buffer, CopyBox{.source = {object_of(source).at(region.srcOffset)},
                           .destination = {object_of(destination).at(region.dstOffset)},
                           .row_bytes = region.size});
  }
}

template <class Region>
void copy_image(VkCommandBuffer buffer, VkImage source, VkImage destination, std::span<const Region> regions) {
  for (const Region& region : regions) {
    for (const auto aspect : {VK_IMAGE_ASPECT_COLOR_BIT, VK_IMAGE_ASPECT_DEPTH_BIT, VK_IMAGE_ASPECT_STENCIL_BIT}) {
      if ((region.srcSubresource.aspectMask & aspect) == 0) continue;
      CopyBox box = box_for(object_of(source), aspect, region.srcSubresource, region.extent);
      box.source = rows_in(object_of(source), aspect, region.srcSubresource, region.srcOffset);
      box.destination = rows_in(object_of(destination), aspect, region.dstSubresource, region.dstOffset);
      record(buffer, box);
    }
  }
}

enum class Direction : uint8_t { ToImage, ToBuffer };

template <class Region>
void copy_texels(VkCommandBuffer buffer, VkBuffer bytes, VkImage image, Direction direction,
                 std::span<const Region> regions) {
  for (const Region& region : regions) {
    const VkImageSubresourceLayers& layers = region.imageSubresource;
    CopyBox box = box_for(object_of(image), layers.aspectMask, layers, region.imageExtent);
    // A row length or an image height of 0 means that of the region.
    const size_t texel_bytes = graphics::layout_of(object_of(image).plane(layers.aspectMask).layout.format).bytes();
    const size_t row_pitch = std::max(region.bufferRowLength * texel_bytes, box.row_bytes);
    box.source = {.first = object_of(bytes).at(region.bufferOffset),
                  .row_pitch = row_pitch,
                  .slice_pitch = row_pitch * std::max(region.bufferImageHeight, box.rows)};
    box.destination = rows_in(object_of(image), layers.aspectMask, layers, region.imageOffset);
    if (direction == Direction::ToBuffer) std::swap(box.source, box.destination);
    record(buffer, box);
  }
}

}  // namespace

void vkCmdCopyBuffer(VkCommandBuffer buffer, VkBuffer source, VkBuffer destination, uint32_t count,
                     const VkBufferCopy* regions) {
  copy_buffer(buffer, source, destination, std::span(regions, count));
}

void vkCmdCopyBuffer2(VkCommandBuffer buffer, const VkCopyBufferInfo2* info) {
  copy_buffer(buffer, info->srcBuffer, info->dstBuffer, std::span(info->pRegions, info->regionCount));
}

void vkCmdCopyImage(VkCommandBuffer buffer, VkImage source, VkImageLayout, VkImage destination, VkImageLayout,
                    uint32_t count, const VkImageCopy* regions) {
  copy_image(buffer, source, destination, std::span(regions, count));
}

void vkCmdCopyImage2(VkCommandBuffer buffer, const VkCopyImageInfo2* info) {
  copy_image(buffer, info->srcImage, info->dstImage, std::span(info->pRegions, info->regionCount));
}

void vkCmdCopyBufferToImage(VkCommandBuffer buffer, VkBuffer source, VkImage destination, VkImageLayout, uint32_t count,
                            const VkBufferImageCopy* regions) {
  copy_texels(buffer, source, destination, Direction::ToImage, std::span(regions, count));
}

void vkCmdCopyBufferToImage2(VkCommandBuffer buffer, const VkCopyBufferToImageInfo2* info) {
  copy_texels(buffer, info->srcBuffer, info->dstImage, Direction::ToImage,
              std::span(info->pRegions, info->regionCount));
}

void vkCmdCopyImageToBuffer(VkCommandBuffer buffer, VkImage source, VkImageLayout, VkBuffer destination, uint32_t count,
                            const VkBufferImageCopy* regions) {
  copy_texels(buffer, destination, source, Direction::ToBuffer, std::span(regions, count));
}

void vkCmdCopyImageToBuffer2(VkCommandBuffer buffer, const VkCopyImageToBufferInfo2* info) {
  copy_texels(buffer, info->dstBuffer, info->srcImage, Direction::ToBuffer,
              std::span(info->pRegions, info->regionCount));
}

void vkCmdUpdateBuffer(VkCommandBuffer buffer, VkBuffer destination, VkDeviceSize offset, VkDeviceSize size,
                       const void* data) {
  const std::span<std::byte> kept =
      object_of(buffer).list().keep_array(std::span(static_cast<const std::byte*>(data), size));
  record(buffer,
         CopyBox{.source = {kept.data()}, .destination = {object_of(destination).at(offset)}, .row_bytes = size});
}

void vkCmdFillBuffer(VkCommandBuffer buffer, VkBuffer destination, VkDeviceSize offset, VkDeviceSize size,
                     uint32_t word) {
  const std::span<std::byte> range = object_of(destination).range(offset, size);
  FillBytes fill = {.destination = range.first(range.size() - range.size() % sizeof word),
                    .pattern_bytes = sizeof word};
  std::memcpy(fill.pattern.data(), &word, sizeof word);
  record(buffer, fill);
}

void vkCmdClearColorImage(VkCommandBuffer buffer, VkImage handle, VkImageLayout, const VkClearColorValue* colour,
                          uint32_t count, const VkImageSubresourceRange* ranges) {
  const Image& image = object_of(handle);
  const Plane& plane = image.plane(VK_IMAGE_ASPECT_COLOR_BIT);
  FillBytes fill = {.pattern_bytes = graphics::layout_of(plane.layout.format).bytes()};
  graphics::encode_texel(plane.layout.format, std::bit_cast<graphics::Texel>(*colour), fill.pattern.data());
  for (const VkImageSubresourceRange& range : std::span(ranges, count)) {
    const uint32_t end = range.baseMipLevel + image.level_count(range.baseMipLevel, range.levelCount);
    const uint32_t layers = image.layer_count(range.baseArrayLayer, range.layerCount);
    for (uint32_t level = range.baseMipLevel; level < end; ++level) {
      fill.destination = image.bytes_of(plane).subspan(plane.layout.offset_of(level, range.baseArrayLayer),
                                                       layers * plane.layout.layer_bytes(level));
      record(buffer, fill);
    }
  }
}

}  // namespace tepui::driver
