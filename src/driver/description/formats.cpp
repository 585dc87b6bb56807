#include "driver/description/formats.hpp"

#include <bit>

#include "driver/description/coded_formats.hpp"
#include "driver/description/properties.hpp"
#include "driver/description/vertex_formats.hpp"
#include "support/error.hpp"

namespace tepui::driver {
namespace {

using graphics::TexelFormat;

constexpr std::pair<VkFormat, Planes> kStencilFormats[] = {
    {VK_FORMAT_S8_UINT, {std::nullopt, TexelFormat::R8Uint}},
    {VK_FORMAT_D16_UNORM_S8_UINT, {TexelFormat::D16Unorm, TexelFormat::R8Uint}},
    {VK_FORMAT_D24_UNORM_S8_UINT, {TexelFormat::X8D24Unorm, TexelFormat::R8Uint}},
    {VK_FORMAT_D32_SFLOAT_S8_UINT, {TexelFormat::D32Float, TexelFormat::R8Uint}},
};

constexpr VkFormatFeatureFlags2 kAttachmentFeatures =
    VK_FORMAT_FEATURE_2_COLOR_ATTACHMENT_BIT | VK_FORMAT_FEATURE_2_DEPTH_STENCIL_ATTACHMENT_BIT;

/// The uses that an image can have, and what each needs of its format.
constexpr std::pair<VkImageUsageFlags, VkFormatFeatureFlags2> kUses[] = {
    {VK_IMAGE_USAGE_TRANSFER_SRC_BIT, VK_FORMAT_FEATURE_2_TRANSFER_SRC_BIT},
    {VK_IMAGE_USAGE_TRANSFER_DST_BIT, VK_FORMAT_FEATURE_2_TRANSFER_DST_BIT},
    {VK_IMAGE_USAGE_HOST_TRANSFER_BIT, VK_FORMAT_FEATURE_2_HOST_IMAGE_TRANSFER_BIT},
    {VK_IMAGE_USAGE_SAMPLED_BIT, VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_BIT},
    {VK_IMAGE_USAGE_STORAGE_BIT, VK_FORMAT_FEATURE_2_STORAGE_IMAGE_BIT},
    {VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, VK_FORMAT_FEATURE_2_COLOR_ATTACHMENT_BIT},
    {VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT, VK_FORMAT_FEATURE_2_DEPTH_STENCIL_ATTACHMENT_BIT},
    {VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSIENT_ATTACHMENT_BIT, kAttachmentFeatures},
};

constexpr VkImageCreateFlags kSupportedImageFlags =
    VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT | VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT | VK_IMAGE_CREATE_ALIAS_BIT |
    VK_IMAGE_CREATE_2D_ARRAY_COMPATIBLE_BIT | VK_IMAGE_CREATE_2D_VIEW_COMPATIBLE_BIT_EXT |
    VK_IMAGE_CREATE_EXTENDED_USAGE_BIT | VK_IMAGE_CREATE_SAMPLE_LOCATIONS_COMPATIBLE_DEPTH_BIT_EXT;

bool has_atomics(TexelFormat format) {
  return format == TexelFormat::R32Uint || format == TexelFormat::R32Sint || format == TexelFormat::R32Float;
}

bool is_colour(const Planes& planes) { return planes.main && !graphics::layout_of(*planes.main).is_depth(); }

/// The uses that the image can have, in its own format or, if it asks for that, in another of the same size.
VkImageUsageFlags supported_usage(const VkPhysicalDeviceImageFormatInfo2& info) {
  VkFormatFeatureFlags2 features = format_properties(info.format).optimalTilingFeatures;
  if ((info.flags & VK_IMAGE_CREATE_EXTENDED_USAGE_BIT) != 0 && is_colour(planes_of(info.format))) {
    features |= VK_FORMAT_FEATURE_2_STORAGE_IMAGE_BIT | VK_FORMAT_FEATURE_2_COLOR_ATTACHMENT_BIT;
  }
  VkImageUsageFlags usage = 0;
  for (const auto& [use, feature] : kUses) {
    if ((features & feature) != 0) usage |= use;
  }
  return usage;
}

/// What draws and blits can do with the format.
VkFormatFeatureFlags2 drawing_features(const Planes& planes) {
  constexpr VkFormatFeatureFlags2 kBlits = VK_FORMAT_FEATURE_2_BLIT_SRC_BIT | VK_FORMAT_FEATURE_2_BLIT_DST_BIT;
  if (!is_colour(planes)) return kBlits | VK_FORMAT_FEATURE_2_DEPTH_STENCIL_ATTACHMENT_BIT;
  const graphics::TexelLayout& layout = graphics::layout_of(*planes.main);
  if (layout.encoding == graphics::Encoding::SharedExponent) return VK_FORMAT_FEATURE_2_BLIT_SRC_BIT;
  return kBlits | VK_FORMAT_FEATURE_2_COLOR_ATTACHMENT_BIT |
         (layout.is_integer() ? 0 : VK_FORMAT_FEATURE_2_COLOR_ATTACHMENT_BLEND_BIT);
}

/// Only copies write such an image, since they decode what they write.
VkFormatFeatureFlags2 coded_features(const CodedFormat& coded) {
  constexpr VkFormatFeatureFlags2 kCommon =
      VK_FORMAT_FEATURE_2_TRANSFER_SRC_BIT | VK_FORMAT_FEATURE_2_TRANSFER_DST_BIT |
      VK_FORMAT_FEATURE_2_HOST_IMAGE_TRANSFER_BIT | VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_BIT;
  // Each texel takes the chroma of its square, which is explicit reconstruction with the nearest filter.
  constexpr VkFormatFeatureFlags2 kChroma =
      VK_FORMAT_FEATURE_2_MIDPOINT_CHROMA_SAMPLES_BIT | VK_FORMAT_FEATURE_2_COSITED_CHROMA_SAMPLES_BIT |
      VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_YCBCR_CONVERSION_CHROMA_RECONSTRUCTION_EXPLICIT_BIT |
      VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_YCBCR_CONVERSION_CHROMA_RECONSTRUCTION_EXPLICIT_FORCEABLE_BIT;
  if (coded.is_ycbcr()) return kCommon | kChroma;
  return kCommon | VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_FILTER_LINEAR_BIT | VK_FORMAT_FEATURE_2_BLIT_SRC_BIT;
}

/// The host could write a linear image, and a shader a view of one plane, with no copy.
bool allows_coded_image(const CodedFormat& coded, const VkPhysicalDeviceImageFormatInfo2& info) {
  if (info.tiling != VK_IMAGE_TILING_OPTIMAL) return false;
  return !coded.is_ycbcr() || (info.type == VK_IMAGE_TYPE_2D && (info.flags & ~VK_IMAGE_CREATE_ALIAS_BIT) == 0);
}

VkSampleCountFlags sample_counts(const VkPhysicalDeviceImageFormatInfo2& info) {
  const bool can_draw = (format_properties(info.format).optimalTilingFeatures & kAttachmentFeatures) != 0;
  const bool is_plain = info.type == VK_IMAGE_TYPE_2D && info.tiling == VK_IMAGE_TILING_OPTIMAL &&
                        (info.flags & VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT) == 0;
  return VK_SAMPLE_COUNT_1_BIT | (can_draw && is_plain ? VK_SAMPLE_COUNT_4_BIT : 0);
}

VkExtent3D largest_extent(VkImageType type) {
  const VkPhysicalDeviceLimits& limits = device_properties().limits;
  switch (type) {
    case VK_IMAGE_TYPE_1D: return {limits.maxImageDimension1D, 1, 1};
    case VK_IMAGE_TYPE_2D: return {limits.maxImageDimension2D, limits.maxImageDimension2D, 1};
    default: return {limits.maxImageDimension3D, limits.maxImageDimension3D, limits.maxImageDimension3D};
  }
}

}  // namespace

Planes planes_of(VkFormat format) {
  for (const auto& [stencil_format, planes] : kStencilFormats) {
    if (stencil_format == format) return planes;
  }
  return {.main = graphics::texel_format_from_vulkan(format)};
}

TexelFormat texel_format_of(VkFormat format, VkImageAspectFlags aspect) {
  const Planes planes = planes_of(format);
  const std::optional<TexelFormat> plane = aspect == VK_IMAGE_ASPECT_STENCIL_BIT ? planes.stencil : planes.main;
  if (!plane) fail("VkFormat {} is not supported", static_cast<uint32_t>(format));
  return *plane;
}

VkFormatProperties3 format_properties(VkFormat format) {
  if (const CodedFormat* coded = coded_format(format)) return {.optimalTilingFeatures = coded_features(*coded)};
  const Planes planes = planes_of(format);
  const VkFormatFeatureFlags2 vertex = vertex_format_of(format) ? VK_FORMAT_FEATURE_2_VERTEX_BUFFER_BIT : 0;
  if (!planes.main && !planes.stencil) return {.bufferFeatures = vertex};
  VkFormatFeatureFlags2 image = VK_FORMAT_FEATURE_2_TRANSFER_SRC_BIT | VK_FORMAT_FEATURE_2_TRANSFER_DST_BIT |
                                VK_FORMAT_FEATURE_2_HOST_IMAGE_TRANSFER_BIT | VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_BIT |
                                drawing_features(planes);
  VkFormatFeatureFlags2 buffer = is_colour(planes) ? VK_FORMAT_FEATURE_2_UNIFORM_TEXEL_BUFFER_BIT : 0;
  if (planes.main) {
    const graphics::TexelLayout& layout = graphics::layout_of(*planes.main);
    if (!layout.is_integer()) image |= VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_FILTER_LINEAR_BIT;
    if (layout.is_depth()) image |= VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_DEPTH_COMPARISON_BIT;
    if (layout.is_storable()) {
      constexpr VkFormatFeatureFlags2 kWithoutFormat =
          VK_FORMAT_FEATURE_2_STORAGE_READ_WITHOUT_FORMAT_BIT | VK_FORMAT_FEATURE_2_STORAGE_WRITE_WITHOUT_FORMAT_BIT;
      image |= VK_FORMAT_FEATURE_2_STORAGE_IMAGE_BIT | kWithoutFormat;
      buffer |= VK_FORMAT_FEATURE_2_STORAGE_TEXEL_BUFFER_BIT | kWithoutFormat;
    }
    if (has_atomics(*planes.main)) {
      image |= VK_FORMAT_FEATURE_2_STORAGE_IMAGE_ATOMIC_BIT;
      buffer |= VK_FORMAT_FEATURE_2_STORAGE_TEXEL_BUFFER_ATOMIC_BIT;
    }
  }
  return {.linearTilingFeatures = image, .optimalTilingFeatures = image, .bufferFeatures = buffer | vertex};
}

std::optional<VkImageFormatProperties> image_format_properties(const VkPhysicalDeviceImageFormatInfo2& info) {
  VkImageUsageFlags usage = info.usage;
  if (const auto* stencil = find_in_chain<VkImageStencilUsageCreateInfo>(info.pNext)) usage |= stencil->stencilUsage;
  const auto* external = find_in_chain<VkPhysicalDeviceExternalImageFormatInfo>(info.pNext);
  const bool is_external = external != nullptr && external->handleType != 0;
  const VkImageUsageFlags supported = supported_usage(info);
  if (supported == 0 || (usage & ~supported) != 0 || (info.flags & ~kSupportedImageFlags) != 0 || is_external) {
    return std::nullopt;
  }
  const CodedFormat* coded = coded_format(info.format);
  if (coded != nullptr && !allows_coded_image(*coded, info)) return std::nullopt;
  const bool has_levels = coded == nullptr || !coded->is_ycbcr();
  const VkExtent3D extent = largest_extent(info.type);
  return VkImageFormatProperties{.maxExtent = extent,
                                 .maxMipLevels = has_levels ? static_cast<uint32_t>(std::bit_width(extent.width)) : 1,
                                 .maxArrayLayers = info.type == VK_IMAGE_TYPE_3D || !has_levels
                                                       ? 1
                                                       : device_properties().limits.maxImageArrayLayers,
                                 .sampleCounts = sample_counts(info),
                                 .maxResourceSize = device_properties().maxMemoryAllocationSize};
}

}  // namespace tepui::driver
