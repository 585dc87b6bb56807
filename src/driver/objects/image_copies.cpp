#include "driver/objects/image_copies.hpp"

#include "driver/objects/device.hpp"

namespace tepui::driver {
namespace {

/// The rows of a plane from an element on. Within a level, layers follow each other as slices do.
Rows rows_in(const ImagePlace& place, const Plane& plane, size_t x, size_t y) {
  const graphics::ImageLayout& layout = plane.layout;
  const uint32_t level = place.layers.mipLevel;
  const size_t row_pitch = layout.row_bytes(level), slice_pitch = layout.slice_bytes(level);
  const size_t offset = layout.offset_of(level, place.layers.baseArrayLayer) + place.corner.z * slice_pitch +
                        y * row_pitch + x * graphics::layout_of(layout.format).bytes();
  return {.first = place.image.bytes_of(plane).data() + offset, .row_pitch = row_pitch, .slice_pitch = slice_pitch};
}

Rows stored_rows(const ImagePlace& place) {
  const Plane& plane = place.image.plane(place.layers.aspectMask);
  return rows_in(place, plane, place.corner.x / plane.block_side, place.corner.y / plane.block_side);
}

uint32_t elements_for(const Plane& plane, uint32_t texels) {
  return (texels + plane.block_side - 1) / plane.block_side;
}

size_t row_bytes_for(const Plane& plane, uint32_t texels) {
  return size_t{elements_for(plane, texels)} * graphics::layout_of(plane.layout.format).bytes();
}

/// A box with the size of a region, which goes from the place to nowhere yet.
CopyBox box_at(const ImagePlace& place, VkExtent3D extent) {
  const Plane& plane = place.image.plane(place.layers.aspectMask);
  // Either the depth or the number of layers is 1, or one side of the copy has the first and the other the second.
  const uint32_t layers = place.image.layer_count(place.layers.baseArrayLayer, place.layers.layerCount);
  return {.source = stored_rows(place),
          .row_bytes = row_bytes_for(plane, extent.width),
          .rows = elements_for(plane, extent.height),
          .slices = std::max(extent.depth, layers) * plane.layout.samples};
}

CopyBox box_to_memory(const ImagePlace& place, const PackedTexels& texels, VkExtent3D extent) {
  const Plane& plane = place.image.plane(place.layers.aspectMask);
  CopyBox box = box_at(place, extent);
  const size_t row_pitch = std::max(row_bytes_for(plane, texels.row_length), box.row_bytes);
  box.destination = {.first = texels.first,
                     .row_pitch = row_pitch,
                     .slice_pitch = row_pitch * std::max(elements_for(plane, texels.image_height), box.rows)};
  return box;
}

/// `box` ends at the place.
void copy_and_decode(const CopyBox& box, const ImagePlace& place, const CopySteps& steps) {
  steps.copy(box);
  const size_t number = place.image.plane_number(place.layers.aspectMask);
  const uint32_t block_side = place.image.plane(place.layers.aspectMask).block_side;
  for (const Decoding& decoding : place.image.decodings()) {
    const CodedPlane& coded = decoding.format->planes[number];
    const uint32_t x = place.corner.x / block_side * coded.side, y = place.corner.y / block_side * coded.side;
    const auto columns = static_cast<uint32_t>(box.row_bytes / graphics::layout_of(coded.element).bytes());
    const std::array<uint32_t, 3> level = decoding.texels.layout.extent_of(place.layers.mipLevel);
    steps.decode({.elements = box.destination,
                  .texels = rows_in(place, decoding.texels, x, y),
                  .plane = coded,
                  .texel_bytes = graphics::layout_of(decoding.format->decoded).bytes(),
                  .width = std::min(columns * coded.side, level[0] - x),
                  .height = std::min(box.rows * coded.side, level[1] - y),
                  .slices = box.slices});
  }
}

template <class Region>
PackedTexels host_texels(const Region& region) {
  return {.first = static_cast<std::byte*>(const_cast<void*>(region.pHostPointer)),
          .row_length = region.memoryRowLength,
          .image_height = region.memoryImageHeight};
}

CopySteps steps_on_host(VkDevice device) {
  const auto do_now = [device](const auto& box) { box.copy(object_of(device).instance().settings()); };
  return {.copy = do_now, .decode = do_now};
}

}  // namespace

void copy_into_image(const PackedTexels& from, const ImagePlace& to, VkExtent3D extent, const CopySteps& steps) {
  copy_and_decode(box_to_memory(to, from, extent).reversed(), to, steps);
}

void copy_out_of_image(const ImagePlace& from, const PackedTexels& to, VkExtent3D extent, const CopySteps& steps) {
  steps.copy(box_to_memory(from, to, extent));
}

void copy_between_images(ImagePlace from, ImagePlace to, VkExtent3D extent, const CopySteps& steps) {
  if (from.layers.aspectMask == (VK_IMAGE_ASPECT_DEPTH_BIT | VK_IMAGE_ASPECT_STENCIL_BIT)) {
    from.layers.aspectMask = to.layers.aspectMask = VK_IMAGE_ASPECT_DEPTH_BIT;
    copy_between_images(from, to, extent, steps);
    from.layers.aspectMask = to.layers.aspectMask = VK_IMAGE_ASPECT_STENCIL_BIT;
  }
  CopyBox box = box_at(from, extent);
  box.destination = stored_rows(to);
  copy_and_decode(box, to, steps);
}

// Packed texels serve as the opaque data of VK_HOST_IMAGE_COPY_MEMCPY_BIT, so that flag changes nothing in these.

VkResult vkCopyMemoryToImage(VkDevice device, const VkCopyMemoryToImageInfo* info) {
  for (const VkMemoryToImageCopy& region : std::span(info->pRegions, info->regionCount)) {
    copy_into_image(host_texels(region), {object_of(info->dstImage), region.imageSubresource, region.imageOffset},
                    region.imageExtent, steps_on_host(device));
  }
  return VK_SUCCESS;
}

VkResult vkCopyImageToMemory(VkDevice device, const VkCopyImageToMemoryInfo* info) {
  for (const VkImageToMemoryCopy& region : std::span(info->pRegions, info->regionCount)) {
    copy_out_of_image({object_of(info->srcImage), region.imageSubresource, region.imageOffset}, host_texels(region),
                      region.imageExtent, steps_on_host(device));
  }
  return VK_SUCCESS;
}

VkResult vkCopyImageToImage(VkDevice device, const VkCopyImageToImageInfo* info) {
  for (const VkImageCopy2& region : std::span(info->pRegions, info->regionCount)) {
    copy_between_images({object_of(info->srcImage), region.srcSubresource, region.srcOffset},
                        {object_of(info->dstImage), region.dstSubresource, region.dstOffset}, region.extent,
                        steps_on_host(device));
  }
  return VK_SUCCESS;
}

VkResult vkTransitionImageLayout(VkDevice, uint32_t, const VkHostImageLayoutTransitionInfo*) { return VK_SUCCESS; }

}  // namespace tepui::driver
