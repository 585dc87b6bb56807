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

CopySteps steps_recorded_in(VkCommandBuffer buffer) {
  const auto record_step = [buffer](const auto& box) { record(buffer, box); };
  return {.copy = record_step, .decode = record_step};
}

template <class Region>
void copy_image(VkCommandBuffer buffer, VkImage source, VkImage destination, std::span<const Region> regions) {
  for (const Region& region : regions) {
    copy_between_images({object_of(source), region.srcSubresource, region.srcOffset},
                        {object_of(destination), region.dstSubresource, region.dstOffset}, region.extent,
                        steps_recorded_in(buffer));
  }
}

template <class Region>
PackedTexels texels_in(VkBuffer buffer, const Region& region) {
  return {.first = object_of(buffer).at(region.bufferOffset),
          .row_length = region.bufferRowLength,
          .image_height = region.bufferImageHeight};
}

template <class Region>
void copy_to_image(VkCommandBuffer buffer, VkBuffer source, VkImage destination, std::span<const Region> regions) {
  for (const Region& region : regions) {
    copy_into_image(texels_in(source, region), {object_of(destination), region.imageSubresource, region.imageOffset},
                    region.imageExtent, steps_recorded_in(buffer));
  }
}

template <class Region>
void copy_to_buffer(VkCommandBuffer buffer, VkImage source, VkBuffer destination, std::span<const Region> regions) {
  for (const Region& region : regions) {
    copy_out_of_image({object_of(source), region.imageSubresource, region.imageOffset}, texels_in(destination, region),
                      region.imageExtent, steps_recorded_in(buffer));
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
