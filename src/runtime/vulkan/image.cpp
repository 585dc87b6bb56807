#include "runtime/vulkan/image.hpp"

#include <algorithm>

#include "support/error.hpp"

namespace tepui::runtime::vulkan {
namespace {

VkFormat format_of(const Image& image) { return static_cast<VkFormat>(layout_of(image.format).vulkan_format); }

VkImageViewType view_type_of(const analyses::ImageShape& shape) {
  if (shape.cube) return shape.arrayed ? VK_IMAGE_VIEW_TYPE_CUBE_ARRAY : VK_IMAGE_VIEW_TYPE_CUBE;
  if (shape.dimensions == 1) return shape.arrayed ? VK_IMAGE_VIEW_TYPE_1D_ARRAY : VK_IMAGE_VIEW_TYPE_1D;
  if (shape.dimensions == 2) return shape.arrayed ? VK_IMAGE_VIEW_TYPE_2D_ARRAY : VK_IMAGE_VIEW_TYPE_2D;
  return VK_IMAGE_VIEW_TYPE_3D;
}

VkFormatProperties3 support_for(const Device& device, const Image& image) {
  VkFormatProperties3 support = {.sType = VK_STRUCTURE_TYPE_FORMAT_PROPERTIES_3};
  VkFormatProperties2 properties = {.sType = VK_STRUCTURE_TYPE_FORMAT_PROPERTIES_2, .pNext = &support};
  device.vkGetPhysicalDeviceFormatProperties2(device.physical, format_of(image), &properties);
  return support;
}

void check_support(const Device& device, const VkImageCreateInfo& info, const Image& image) {
  VkImageFormatProperties most = {};
  if (device.vkGetPhysicalDeviceImageFormatProperties(device.physical, info.format, info.imageType, info.tiling,
                                                      info.usage, info.flags, &most) != VK_SUCCESS ||
      image.width > most.maxExtent.width || image.height > most.maxExtent.height ||
      image.depth > most.maxExtent.depth || image.layers > most.maxArrayLayers || image.levels > most.maxMipLevels ||
      image.size_in_bytes() > most.maxResourceSize)
    fail("{} does not support an {} image of {}x{}x{} in this use", device.name(), layout_of(image.format).name,
         image.width, image.height, image.depth * image.layers);
}

}  // namespace

DeviceImage::DeviceImage(Session& session, const Image& image, const analyses::Resource& resource, VkFlags usage)
    : device_(&session.device) {
  if (resource.is_texel_buffer())
    make_texel_buffer(session, image, usage);
  else
    make_image(session, image, resource.image, usage);
}

void DeviceImage::make_texel_buffer(Session& session, const Image& image, VkBufferUsageFlags usage) {
  const VkFormatProperties3 support = support_for(*device_, image);
  const VkFormatFeatureFlags needed = usage == VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT
                                          ? VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_BIT
                                          : VK_FORMAT_FEATURE_UNIFORM_TEXEL_BUFFER_BIT;
  if ((support.bufferFeatures & needed) == 0 || image.width > device_->limits().maxTexelBufferElements)
    fail("{} does not support a buffer of {} {} texels", device_->name(), image.width, layout_of(image.format).name);
  staging_ = session.make_buffer(image.size_in_bytes(), usage);
  buffer_view = session.create(device_->vkCreateBufferView, device_->vkDestroyBufferView,
                               {.sType = VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO,
                                .buffer = staging_.handle,
                                .format = format_of(image),
                                .range = image.size_in_bytes()},
                               "create a texel buffer");
}

void DeviceImage::make_image(Session& session, const Image& image, const analyses::ImageShape& shape,
                             VkImageUsageFlags usage) {
  const VkImageCreateInfo info = {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                  .flags = shape.cube ? VkFlags{VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT} : 0,
                                  .imageType = static_cast<VkImageType>(shape.dimensions - 1),
                                  .format = format_of(image),
                                  .extent = {image.width, image.height, image.depth},
                                  .mipLevels = image.levels,
                                  .arrayLayers = image.layers,
                                  .samples = VK_SAMPLE_COUNT_1_BIT,
                                  .usage = usage | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
  check_support(*device_, info, image);
  handle_ = session.create(device_->vkCreateImage, device_->vkDestroyImage, info, "create an image");
  VkMemoryRequirements requirements;
  device_->vkGetImageMemoryRequirements(device_->handle, handle_, &requirements);
  check(device_->vkBindImageMemory(device_->handle, handle_, session.allocate(requirements, 0), 0),
        "bind an image's memory");

  const bool depth = layout_of(image.format).is_depth();
  whole_ = {depth ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT, 0, image.levels, 0, image.layers};
  view = session.create(device_->vkCreateImageView, device_->vkDestroyImageView,
                        {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                         .image = handle_,
                         .viewType = view_type_of(shape),
                         .format = info.format,
                         .subresourceRange = whole_},
                        "create an image view");

  staging_ =
      session.make_buffer(image.size_in_bytes(), VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT);
  for (uint32_t level = 0; level < image.levels; ++level) {
    const std::array<uint32_t, 3> extent = image.extent_of(level);
    levels_.push_back({.bufferOffset = image.offset_of(level),
                       .imageSubresource = {whole_.aspectMask, level, 0, image.layers},
                       .imageExtent = {extent[0], extent[1], extent[2]}});
  }
}

void DeviceImage::upload(VkCommandBuffer commands) const {
  if (handle_ == VK_NULL_HANDLE) return;
  const VkImageMemoryBarrier discard = {.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                        .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                                        .oldLayout = VK_IMAGE_LAYOUT_UNDEFINED,
                                        .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                        .image = handle_,
                                        .subresourceRange = whole_};
  device_->vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0,
                                nullptr, 0, nullptr, 1, &discard);
  device_->vkCmdCopyBufferToImage(commands, staging_.handle, handle_, VK_IMAGE_LAYOUT_GENERAL, whole_.levelCount,
                                  levels_.data());
}

void DeviceImage::download(VkCommandBuffer commands) const {
  if (handle_ == VK_NULL_HANDLE) return;
  device_->vkCmdCopyImageToBuffer(commands, handle_, VK_IMAGE_LAYOUT_GENERAL, staging_.handle, whole_.levelCount,
                                  levels_.data());
}

void check_sampling(const Device& device, const Image& image, const Sampler& sampler) {
  const VkFormatFeatureFlags2 support = support_for(device, image).optimalTilingFeatures;
  if (sampler.compare && (support & VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_DEPTH_COMPARISON_BIT) == 0)
    fail("{} cannot compare depths in an image of the format {}", device.name(), layout_of(image.format).name);
  const bool is_filtered = sampler.filter == Filter::Linear || sampler.mip_filter == Filter::Linear;
  if (!sampler.compare && is_filtered && (support & VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_FILTER_LINEAR_BIT) == 0)
    fail("{} cannot filter an image of the format {}: make its sampler nearest", device.name(),
         layout_of(image.format).name);
}

VkSampler make_sampler(Session& session, const Sampler& sampler, bool for_integers) {
  if (sampler.wrap == Wrap::MirrorClampToEdge && session.device.features.core12.samplerMirrorClampToEdge == VK_FALSE)
    fail("{} lacks the wrap mode mirror-clamp", session.device.name());
  const auto filter = static_cast<VkFilter>(sampler.filter);
  const auto wrap = static_cast<VkSamplerAddressMode>(sampler.wrap);
  return session.create(
      session.device.vkCreateSampler, session.device.vkDestroySampler,
      {.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
       .magFilter = filter,
       .minFilter = filter,
       .mipmapMode = static_cast<VkSamplerMipmapMode>(sampler.mip_filter),
       .addressModeU = wrap,
       .addressModeV = wrap,
       .addressModeW = wrap,
       .compareEnable = sampler.compare ? VK_TRUE : VK_FALSE,
       .compareOp = static_cast<VkCompareOp>(sampler.compare.value_or(Compare::Never)),
       .maxLod = VK_LOD_CLAMP_NONE,
       // Each integer border colour follows its float twin.
       .borderColor = static_cast<VkBorderColor>(static_cast<int>(sampler.border) + (for_integers ? 1 : 0))},
      "create a sampler");
}

}  // namespace tepui::runtime::vulkan
