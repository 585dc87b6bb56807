// The regions of copies to and from images, as boxes of bytes. Commands and the host's own copies share them.
#pragma once

#include "driver/execution/transfers.hpp"
#include "driver/objects/image.hpp"

namespace tepui::driver {

/// Texels in a buffer or in the application's memory. A row length or an image height of 0 means that of the region.
struct PackedTexels {
  std::byte* first;
  uint32_t row_length, image_height;
};

/// The rows of one aspect of an image, from a corner on. Within a level, layers follow each other as slices do.
Rows rows_in(const Image& image, VkImageAspectFlags aspect, const VkImageSubresourceLayers& layers, VkOffset3D corner);
/// A box with the size of a region of the image, and no places yet.
CopyBox box_for(const Image& image, VkImageAspectFlags aspect, const VkImageSubresourceLayers& layers,
                VkExtent3D extent);

CopyBox box_into_image(const PackedTexels& texels, const Image& image, const VkImageSubresourceLayers& layers,
                       VkOffset3D corner, VkExtent3D extent);

/// Calls `take` with the box of each aspect of a VkImageCopy or a VkImageCopy2.
template <class Region, class Take>
void for_each_box(const Image& source, const Image& destination, const Region& region, Take take) {
  for (const auto aspect : {VK_IMAGE_ASPECT_COLOR_BIT, VK_IMAGE_ASPECT_DEPTH_BIT, VK_IMAGE_ASPECT_STENCIL_BIT}) {
    if ((region.srcSubresource.aspectMask & aspect) == 0) continue;
    CopyBox box = box_for(source, aspect, region.srcSubresource, region.extent);
    box.source = rows_in(source, aspect, region.srcSubresource, region.srcOffset);
    box.destination = rows_in(destination, aspect, region.dstSubresource, region.dstOffset);
    take(box);
  }
}

}  // namespace tepui::driver
