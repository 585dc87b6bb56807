// The regions of copies to and from images, as boxes of bytes. Commands and the host's own copies share them.
#pragma once

#include <functional>

#include "driver/execution/transfers.hpp"
#include "driver/objects/image.hpp"

namespace tepui::driver {

/// Texels in a buffer or in the application's memory. A row length or an image height of 0 means that of the region.
struct PackedTexels {
  std::byte* first;
  uint32_t row_length, image_height;
};

/// Where a copy starts in one aspect of an image.
struct ImagePlace {
  const Image& image;
  VkImageSubresourceLayers layers;
  VkOffset3D corner;
};

/// Takes the steps of a copy in order.
struct CopySteps {
  std::function<void(const CopyBox&)> copy;
  std::function<void(const DecodeBox&)> decode;
};

void copy_into_image(const PackedTexels& from, const ImagePlace& to, VkExtent3D extent, const CopySteps& steps);
void copy_out_of_image(const ImagePlace& from, const PackedTexels& to, VkExtent3D extent, const CopySteps& steps);
/// The places may have both depth and stencil.
void copy_between_images(ImagePlace from, ImagePlace to, VkExtent3D extent, const CopySteps& steps);

}  // namespace tepui::driver
