#include "driver/objects/image.hpp"

#include "driver/description/formats.hpp"
#include "driver/description/properties.hpp"
#include "driver/objects/device.hpp"
#include "driver/objects/memory.hpp"
#include "driver/objects/sampler.hpp"
#include "driver/objects/swapchain.hpp"

namespace tepui::driver {
namespace {

void write_layout(const Image& image, const VkImageSubresource2& subresource, VkSubresourceLayout2& chain) {
  chain.subresourceLayout = image.layout_of(subresource.imageSubresource);
  if (auto* packed = find_in_chain<VkSubresourceHostMemcpySize>(chain.pNext))
    packed->size = chain.subresourceLayout.size;
}

/// An extent in blocks that leaves each level enough of them, though halving it rounds down.
uint32_t extent_in_blocks(uint32_t texels, uint32_t side, uint32_t levels) {
  uint32_t extent = 1;
  for (uint32_t level = 0; level < levels && texels >> level > side; ++level) {
    extent = std::max(extent, ((texels >> level) + side - 1) / side << level);
  }
  return extent;
}

/// The level of a 3D image as an array of its slices.
graphics::ImageLayout slices_as_layers(const graphics::ImageLayout& volume, uint32_t level) {
  const auto [width, height, depth] = volume.extent_of(level);
  return {.format = volume.format, .extent = {width, height, 1}, .layers = depth};
}

}  // namespace

Image::Image(const VkImageCreateInfo& info) : is_3d_(info.imageType == VK_IMAGE_TYPE_3D) {
  graphics::ImageLayout layout = {.extent = {info.extent.width, info.extent.height, info.extent.depth},
                                  .layers = info.arrayLayers,
                                  .levels = info.mipLevels,
                                  .samples = static_cast<uint32_t>(info.samples)};
  if (const CodedFormat* coded = coded_format(info.format)) {
    add_coded_planes(*coded, layout);
    add_decoding(*coded, layout);
    const bool is_mutable = (info.flags & VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT) != 0;
    if (is_mutable && coded->twin != VK_FORMAT_UNDEFINED) add_decoding(*coded_format(coded->twin), layout);
    return;
  }
  const Planes planes = planes_of(info.format);
  layout.format = texel_format_of(info.format, planes.main ? VK_IMAGE_ASPECT_COLOR_BIT : VK_IMAGE_ASPECT_STENCIL_BIT);
  planes_[plane_count_++] = place(layout);
  if (planes.main && planes.stencil) {
    layout.format = *planes.stencil;
    planes_[plane_count_++] = place(layout);
  }
}

Plane Image::place(const graphics::ImageLayout& layout) {
  const VkDeviceSize offset = round_up(size_, kResourceAlignment);
  size_ = offset + layout.size();
  return {.layout = layout, .offset = offset};
}

void Image::add_coded_planes(const CodedFormat& format, const graphics::ImageLayout& texels) {
  for (const CodedPlane& coded : format.planes) {
    if (coded.side == 0) break;
    graphics::ImageLayout elements = texels;
    elements.format = coded.element;
    for (const size_t axis : {0, 1})
      elements.extent[axis] = extent_in_blocks(texels.extent[axis], coded.side, texels.levels);
    Plane& added = planes_[plane_count_++] = place(elements);
    if (!format.is_ycbcr()) added.block_side = coded.side;
  }
}

void Image::add_decoding(const CodedFormat& format, graphics::ImageLayout texels) {
  texels.format = format.decoded;
  decodings_[decoding_count_++] = {.format = &format, .texels = place(texels)};
}

size_t Image::plane_number(VkImageAspectFlags aspect) const {
  switch (aspect) {
    case VK_IMAGE_ASPECT_STENCIL_BIT: return plane_count_ - 1;
    case VK_IMAGE_ASPECT_PLANE_1_BIT: return 1;
    case VK_IMAGE_ASPECT_PLANE_2_BIT: return 2;
    default: return 0;
  }
}

const Plane& Image::readable_plane(VkImageAspectFlags aspect, VkFormat view_format) const {
  if (decoding_count_ == 0) return plane(aspect);
  const bool is_twin = decoding_count_ > 1 && decodings_[1].format->format == view_format;
  return decodings_[is_twin ? 1 : 0].texels;
}

VkSubresourceLayout Image::layout_of(const VkImageSubresource& subresource) const {
  const Plane& stored = plane(subresource.aspectMask);
  const graphics::ImageLayout& layout = stored.layout;
  const uint32_t level = subresource.mipLevel;
  return {.offset = stored.offset + layout.offset_of(level, subresource.arrayLayer),
          .size = layout.layer_bytes(level),
          .rowPitch = layout.row_bytes(level),
          .arrayPitch = layout.layer_bytes(level),
          .depthPitch = layout.slice_bytes(level)};
}

VkResult vkCreateImage(VkDevice device, const VkImageCreateInfo* info, const VkAllocationCallbacks* callbacks,
                       VkImage* image) {
  if (Image(*info).size() > device_properties().maxMemoryAllocationSize) return VK_ERROR_OUT_OF_DEVICE_MEMORY;
  return create(device, callbacks, image, *info);
}

void vkDestroyImage(VkDevice device, VkImage image, const VkAllocationCallbacks* callbacks) {
  destroy(device, callbacks, image);
}

void vkGetImageMemoryRequirements(VkDevice, VkImage image, VkMemoryRequirements* requirements) {
  *requirements = memory_requirements(object_of(image).size());
}

void vkGetImageMemoryRequirements2(VkDevice, const VkImageMemoryRequirementsInfo2* info,
                                   VkMemoryRequirements2* requirements) {
  write_memory_requirements(object_of(info->image).size(), *requirements);
}

void vkGetDeviceImageMemoryRequirements(VkDevice, const VkDeviceImageMemoryRequirements* info,
                                        VkMemoryRequirements2* requirements) {
  write_memory_requirements(Image(*info->pCreateInfo).size(), *requirements);
}

VkResult vkBindImageMemory(VkDevice, VkImage image, VkDeviceMemory memory, VkDeviceSize offset) {
  object_of(image).bind(object_of(memory).at(offset));
  return VK_SUCCESS;
}

VkResult vkBindImageMemory2(VkDevice device, uint32_t count, const VkBindImageMemoryInfo* infos) {
  for (const VkBindImageMemoryInfo& info : std::span(infos, count)) {
    const auto* alias = find_in_chain<VkBindImageMemorySwapchainInfoKHR>(info.pNext);
    if (alias != nullptr && alias->swapchain != VK_NULL_HANDLE) {
      vkBindImageMemory(device, info.image, &object_of(alias->swapchain).memory_of(alias->imageIndex), 0);
    } else {
      vkBindImageMemory(device, info.image, info.memory, info.memoryOffset);
    }
    write_bind_status(info.pNext);
  }
  return VK_SUCCESS;
}

void vkGetImageSubresourceLayout(VkDevice, VkImage image, const VkImageSubresource* subresource,
                                 VkSubresourceLayout* layout) {
  *layout = object_of(image).layout_of(*subresource);
}

void vkGetImageSubresourceLayout2(VkDevice, VkImage image, const VkImageSubresource2* subresource,
                                  VkSubresourceLayout2* layout) {
  write_layout(object_of(image), *subresource, *layout);
}

void vkGetDeviceImageSubresourceLayout(VkDevice, const VkDeviceImageSubresourceInfo* info,
                                       VkSubresourceLayout2* layout) {
  write_layout(Image(*info->pCreateInfo), *info->pSubresource, *layout);
}

// No image is sparse.

void vkGetImageSparseMemoryRequirements(VkDevice, VkImage, uint32_t* count, VkSparseImageMemoryRequirements*) {
  *count = 0;
}

void vkGetImageSparseMemoryRequirements2(VkDevice, const VkImageSparseMemoryRequirementsInfo2*, uint32_t* count,
                                         VkSparseImageMemoryRequirements2*) {
  *count = 0;
}

void vkGetDeviceImageSparseMemoryRequirements(VkDevice, const VkDeviceImageMemoryRequirements*, uint32_t* count,
                                              VkSparseImageMemoryRequirements2*) {
  *count = 0;
}

ImageView::ImageView(const VkImageViewCreateInfo& info) : attachment(attachment_of(info)) {
  const Image& image = object_of(info.image);
  const VkImageSubresourceRange& range = info.subresourceRange;
  const Plane& plane = image.readable_plane(range.aspectMask, info.format);
  const CodedFormat* coded = coded_format(info.format);
  const auto* chained = find_in_chain<VkSamplerYcbcrConversionInfo>(info.pNext);
  const SamplerYcbcrConversion* conversion = chained != nullptr ? pointer_of(chained->conversion) : nullptr;
  const auto swizzle = [](VkComponentSwizzle each) { return static_cast<graphics::Swizzle>(each); };
  const auto& [red, green, blue, alpha] = conversion != nullptr ? conversion->components : info.components;
  graphics::ImageView view = {
      .format = coded != nullptr ? coded->decoded : texel_format_of(info.format, range.aspectMask),
      .first_level = range.baseMipLevel,
      .levels = image.level_count(range.baseMipLevel, range.levelCount),
      .first_layer = range.baseArrayLayer,
      .swizzle = {swizzle(red), swizzle(green), swizzle(blue), swizzle(alpha)}};
  if (conversion != nullptr) {
    view.ycbcr_model = conversion->model;
    view.has_narrow_range = conversion->has_narrow_range;
  }
  graphics::ImageLayout layout = plane.layout;
  texels = image.bytes_of(plane);
  if (image.is_3d() && info.viewType != VK_IMAGE_VIEW_TYPE_3D) {
    texels = texels.subspan(layout.offset_of(view.first_level));
    layout = slices_as_layers(layout, std::exchange(view.first_level, 0));
    view.levels = 1;
  }
  view.layers = std::min(range.layerCount, layout.layers - view.first_layer);
  words = graphics::image_words(layout, view);
  if (coded != nullptr && coded->hides_alpha) {
    words.format.mask.back() = 0;
    words.format.missing_alpha = std::bit_cast<uint32_t>(1.0F);
  }
}

VkResult vkCreateImageView(VkDevice device, const VkImageViewCreateInfo* info, const VkAllocationCallbacks* callbacks,
                           VkImageView* view) {
  return create(device, callbacks, view, *info);
}

void vkDestroyImageView(VkDevice device, VkImageView view, const VkAllocationCallbacks* callbacks) {
  destroy(device, callbacks, view);
}

}  // namespace tepui::driver
