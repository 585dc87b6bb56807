// The recording of the commands that give images new values: clears, blits and resolves.
#include <bit>

#include "driver/execution/conversion.hpp"
#include "driver/execution/resolve.hpp"
#include "driver/execution/transfers.hpp"
#include "driver/objects/image.hpp"
#include "driver/recording/command_buffer.hpp"

namespace tepui::driver {
namespace {

void clear_aspect(VkCommandBuffer buffer, const Image& image, const VkImageSubresourceRange& range,
                  VkImageAspectFlags aspect, const graphics::Texel& value) {
  if ((range.aspectMask & aspect) == 0) return;
  const Plane& plane = image.plane(aspect);
  FillBytes fill = {.pattern_bytes = graphics::layout_of(plane.layout.format).bytes()};
  graphics::encode_texel(plane.layout.format, value, fill.pattern.data());
  const uint32_t end = range.baseMipLevel + image.level_count(range.baseMipLevel, range.levelCount);
  const uint32_t layers = image.layer_count(range.baseArrayLayer, range.layerCount);
  for (uint32_t level = range.baseMipLevel; level < end; ++level) {
    fill.destination = image.bytes_of(plane).subspan(plane.layout.offset_of(level, range.baseArrayLayer),
                                                     layers * plane.layout.layer_bytes(level));
    record(buffer, fill);
  }
}

/// One side of a blit.
struct BlitBox {
  TexelGrid grid;
  std::array<std::array<int32_t, 3>, 2> corners;  ///< Along z they count layers, unless the image has a depth.
};

BlitBox blit_box(const Image& image, VkImageAspectFlags aspect, const VkImageSubresourceLayers& layers,
                 const VkOffset3D (&offsets)[2]) {
  const Plane& plane = image.readable_plane(aspect);
  const uint32_t count = image.layer_count(layers.baseArrayLayer, layers.layerCount);
  const auto& [first, second] = offsets;
  BlitBox box = {
      .grid = {.texels = &image.bytes_of(plane)[plane.layout.offset_of(layers.mipLevel, layers.baseArrayLayer)],
               .format = plane.layout.format,
               .extent = plane.layout.extent_of(layers.mipLevel)},
      .corners = {{{first.x, first.y, first.z}, {second.x, second.y, second.z}}}};
  if (count > 1) {
    box.grid.extent[2] = count;
    box.corners[1][2] = static_cast<int32_t>(count);
  }
  return box;
}

ConvertTexels blit_between(const BlitBox& from, const BlitBox& to, VkFilter filter) {
  ConvertTexels blit = {.source = from.grid, .destination = to.grid, .way = ConvertTexels::Source::Nearest};
  std::array<bool, 3> is_scaled = {};
  for (size_t axis = 0; axis < is_scaled.size(); ++axis) {
    const size_t low = to.corners[0][axis] <= to.corners[1][axis] ? 0 : 1, high = 1 - low;
    const int32_t written = to.corners[high][axis] - to.corners[low][axis];
    const int32_t read = from.corners[high][axis] - from.corners[low][axis];
    blit.mapping.corner[axis] = static_cast<uint32_t>(to.corners[low][axis]);
    blit.mapping.extent[axis] = static_cast<uint32_t>(written);
    blit.mapping.start[axis] = static_cast<float>(from.corners[low][axis]);
    blit.mapping.step[axis] = static_cast<float>(read) / static_cast<float>(std::max(written, 1));
    is_scaled[axis] = std::abs(read) != written;
  }
  if (filter == VK_FILTER_LINEAR && (is_scaled[0] || is_scaled[1])) blit.way = ConvertTexels::Source::WithinSlice;
  if (filter == VK_FILTER_LINEAR && is_scaled[2]) blit.way = ConvertTexels::Source::AcrossSlices;
  return blit;
}

template <class Region>
void blit_image(VkCommandBuffer buffer, VkImage source, VkImage destination, std::span<const Region> regions,
                VkFilter filter) {
  for (const Region& region : regions) {
    for (const auto aspect : {VK_IMAGE_ASPECT_COLOR_BIT, VK_IMAGE_ASPECT_DEPTH_BIT, VK_IMAGE_ASPECT_STENCIL_BIT}) {
      if ((region.srcSubresource.aspectMask & aspect) == 0) continue;
      record(buffer,
             blit_between(blit_box(object_of(source), aspect, region.srcSubresource, region.srcOffsets),
                          blit_box(object_of(destination), aspect, region.dstSubresource, region.dstOffsets), filter));
    }
  }
}

/// It starts at a layer, or at a slice of a 3D image.
runtime::render::Surface resolved_surface(const Image& image, const VkImageSubresourceLayers& layers, int32_t slice) {
  const Plane& plane = image.plane(VK_IMAGE_ASPECT_COLOR_BIT);
  const graphics::ImageLayout& layout = plane.layout;
  const uint64_t slice_bytes = layout.slice_bytes(layers.mipLevel);
  return {
      .texels = &image.bytes_of(plane)[layout.offset_of(layers.mipLevel, layers.baseArrayLayer) + slice * slice_bytes],
      .format = layout.format,
      .row_bytes = layout.row_bytes(layers.mipLevel),
      .sample_bytes = slice_bytes,
      .layer_bytes = slice_bytes * layout.samples};
}

template <class Region>
void resolve_image(VkCommandBuffer buffer, VkImage source, VkImage destination, std::span<const Region> regions) {
  for (const Region& region : regions) {
    const VkImageSubresourceLayers& layers = region.srcSubresource;
    const VkOffset3D from = region.srcOffset, to = region.dstOffset;
    record(buffer, Resolve{.source = resolved_surface(object_of(source), layers, 0),
                           .destination = resolved_surface(object_of(destination), region.dstSubresource, to.z),
                           .area = {.left = from.x,
                                    .top = from.y,
                                    .right = from.x + static_cast<int32_t>(region.extent.width),
                                    .bottom = from.y + static_cast<int32_t>(region.extent.height)},
                           .layers = object_of(source).layer_count(layers.baseArrayLayer, layers.layerCount),
                           .mode = VK_RESOLVE_MODE_AVERAGE_BIT,
                           .shift = {to.x - from.x, to.y - from.y}});
  }
}

}  // namespace

void vkCmdClearColorImage(VkCommandBuffer buffer, VkImage image, VkImageLayout, const VkClearColorValue* colour,
                          uint32_t count, const VkImageSubresourceRange* ranges) {
  for (const VkImageSubresourceRange& range : std::span(ranges, count)) {
    clear_aspect(buffer, object_of(image), range, VK_IMAGE_ASPECT_COLOR_BIT, std::bit_cast<graphics::Texel>(*colour));
  }
}

void vkCmdClearDepthStencilImage(VkCommandBuffer buffer, VkImage image, VkImageLayout,
                                 const VkClearDepthStencilValue* value, uint32_t count,
                                 const VkImageSubresourceRange* ranges) {
  for (const VkImageSubresourceRange& range : std::span(ranges, count)) {
    clear_aspect(buffer, object_of(image), range, VK_IMAGE_ASPECT_DEPTH_BIT, {std::bit_cast<uint32_t>(value->depth)});
    clear_aspect(buffer, object_of(image), range, VK_IMAGE_ASPECT_STENCIL_BIT, {value->stencil & UINT8_MAX});
  }
}

void vkCmdBlitImage(VkCommandBuffer buffer, VkImage source, VkImageLayout, VkImage destination, VkImageLayout,
                    uint32_t count, const VkImageBlit* regions, VkFilter filter) {
  blit_image(buffer, source, destination, std::span(regions, count), filter);
}

void vkCmdBlitImage2(VkCommandBuffer buffer, const VkBlitImageInfo2* info) {
  blit_image(buffer, info->srcImage, info->dstImage, std::span(info->pRegions, info->regionCount), info->filter);
}

void vkCmdResolveImage(VkCommandBuffer buffer, VkImage source, VkImageLayout, VkImage destination, VkImageLayout,
                       uint32_t count, const VkImageResolve* regions) {
  resolve_image(buffer, source, destination, std::span(regions, count));
}

void vkCmdResolveImage2(VkCommandBuffer buffer, const VkResolveImageInfo2* info) {
  resolve_image(buffer, info->srcImage, info->dstImage, std::span(info->pRegions, info->regionCount));
}

}  // namespace tepui::driver
