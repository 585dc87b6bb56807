#include "driver/objects/image.hpp"

#include "driver/description/formats.hpp"
#include "driver/description/properties.hpp"
#include "driver/objects/device.hpp"
#include "driver/objects/memory.hpp"

namespace tepui::driver {
namespace {

void write_layout(const Image& image, const VkImageSubresource2& subresource, VkSubresourceLayout2& chain) {
  chain.subresourceLayout = image.layout_of(subresource.imageSubresource);
  if (auto* packed = find_in_chain<VkSubresourceHostMemcpySize>(chain.pNext))
    packed->size = chain.subresourceLayout.size;
}

}  // namespace

Image::Image(const VkImageCreateInfo& info) {
  const Planes planes = planes_of(info.format);
  const VkImageAspectFlags first_aspect = planes.main ? VK_IMAGE_ASPECT_COLOR_BIT : VK_IMAGE_ASPECT_STENCIL_BIT;
  main_.layout = {.format = texel_format_of(info.format, first_aspect),
                  .extent = {info.extent.width, info.extent.height, info.extent.depth},
                  .layers = info.arrayLayers,
                  .levels = info.mipLevels,
                  .samples = static_cast<uint32_t>(info.samples)};
  stencil_ = main_;
  if (planes.main && planes.stencil) {
    stencil_.layout.format = *planes.stencil;
    stencil_.offset = round_up(main_.layout.size(), kResourceAlignment);
  }
}

VkSubresourceLayout Image::layout_of(const VkImageSubresource& subresource) const {
  const auto& [layout, offset] = plane(subresource.aspectMask);
  const uint32_t level = subresource.mipLevel;
  return {.offset = offset + layout.offset_of(level, subresource.arrayLayer),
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
    vkBindImageMemory(device, info.image, info.memory, info.memoryOffset);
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
  const Plane& plane = image.plane(range.aspectMask);
  const auto swizzle = [](VkComponentSwizzle each) { return static_cast<graphics::Swizzle>(each); };
  const auto& [red, green, blue, alpha] = info.components;
  texels = image.bytes_of(plane);
  words =
      graphics::image_words(plane.layout, {.format = texel_format_of(info.format, range.aspectMask),
                                           .first_level = range.baseMipLevel,
                                           .levels = image.level_count(range.baseMipLevel, range.levelCount),
                                           .first_layer = range.baseArrayLayer,
                                           .layers = image.layer_count(range.baseArrayLayer, range.layerCount),
                                           .swizzle = {swizzle(red), swizzle(green), swizzle(blue), swizzle(alpha)}});
}

VkResult vkCreateImageView(VkDevice device, const VkImageViewCreateInfo* info, const VkAllocationCallbacks* callbacks,
                           VkImageView* view) {
  return create(device, callbacks, view, *info);
}

void vkDestroyImageView(VkDevice device, VkImageView view, const VkAllocationCallbacks* callbacks) {
  destroy(device, callbacks, view);
}

}  // namespace tepui::driver
