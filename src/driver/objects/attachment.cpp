#include "driver/objects/attachment.hpp"

#include "driver/description/formats.hpp"
#include "driver/objects/image.hpp"

namespace tepui::driver {

Attachment attachment_of(const VkImageViewCreateInfo& info) {
  const Image& image = object_of(info.image);
  const VkImageSubresourceRange& range = info.subresourceRange;
  const uint32_t level = range.baseMipLevel;
  const auto surface_of = [&](VkImageAspectFlags aspect, graphics::TexelFormat format) {
    const Plane& plane = image.plane(aspect);
    const graphics::ImageLayout& layout = plane.layout;
    // The slices of a 3D image serve as layers, and such an image has one sample.
    const uint64_t layer_bytes = layout.slice_bytes(level) * layout.samples;
    return runtime::render::Surface{
        .texels = image.bytes_of(plane).data() + layout.offset_of(level) + range.baseArrayLayer * layer_bytes,
        .format = format,
        .row_bytes = layout.row_bytes(level),
        .sample_bytes = layout.slice_bytes(level),
        .layer_bytes = layer_bytes};
  };
  const graphics::ImageLayout& layout = image.plane(range.aspectMask).layout;
  const auto [width, height, depth] = layout.extent_of(level);
  Attachment attachment = {.area = {.right = static_cast<int32_t>(width), .bottom = static_cast<int32_t>(height)},
                           .layers = std::min(range.layerCount, layout.layers * depth - range.baseArrayLayer),
                           .samples = layout.samples};
  const Planes planes = planes_of(info.format);
  if (planes.main) attachment.main = surface_of(range.aspectMask & ~VK_IMAGE_ASPECT_STENCIL_BIT, *planes.main);
  if (planes.stencil) attachment.stencil = surface_of(VK_IMAGE_ASPECT_STENCIL_BIT, *planes.stencil);
  return attachment;
}

}  // namespace tepui::driver
