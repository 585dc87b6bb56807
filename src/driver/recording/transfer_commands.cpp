// The recording of copies and fills. The first and second forms of a region have the same members, so one
// template serves both.
#include "driver/objects/buffer.hpp"
#include "driver/objects/image_copies.hpp"
#include "driver/recording/command_buffer.hpp"

namespace tepui::driver {
namespace {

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
    for_each_box(object_of(source), object_of(destination), region, [&](const CopyBox& box) { record(buffer, box); });
  }
}

template <class Region>
CopyBox box_from_buffer(VkBuffer buffer, VkImage image, const Region& region) {
  const PackedTexels texels = {.first = object_of(buffer).at(region.bufferOffset),
                               .row_length = region.bufferRowLength,
                               .image_height = region.bufferImageHeight};
  return box_into_image(texels, object_of(image), region.imageSubresource, region.imageOffset, region.imageExtent);
}

template <class Region>
void copy_to_image(VkCommandBuffer buffer, VkBuffer source, VkImage destination, std::span<const Region> regions) {
  for (const Region& region : regions) record(buffer, box_from_buffer(source, destination, region));
}

template <class Region>
void copy_to_buffer(VkCommandBuffer buffer, VkImage source, VkBuffer destination, std::span<const Region> regions) {
  for (const Region& region : regions) record(buffer, box_from_buffer(destination, source, region).reversed());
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
  copy_to_image(buffer, source, destination, std::span(regions, count));
}

void vkCmdCopyBufferToImage2(VkCommandBuffer buffer, const VkCopyBufferToImageInfo2* info) {
  copy_to_image(buffer, info->srcBuffer, info->dstImage, std::span(info->pRegions, info->regionCount));
}

void vkCmdCopyImageToBuffer(VkCommandBuffer buffer, VkImage source, VkImageLayout, VkBuffer destination, uint32_t count,
                            const VkBufferImageCopy* regions) {
  copy_to_buffer(buffer, source, destination, std::span(regions, count));
}

void vkCmdCopyImageToBuffer2(VkCommandBuffer buffer, const VkCopyImageToBufferInfo2* info) {
  copy_to_buffer(buffer, info->srcImage, info->dstBuffer, std::span(info->pRegions, info->regionCount));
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

}  // namespace tepui::driver
