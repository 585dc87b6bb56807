#include "driver/objects/sampler.hpp"

#include <bit>

#include "driver/objects/device.hpp"

namespace tepui::driver {
namespace {

graphics::Border border_of(VkBorderColor colour) {
  switch (colour) {
    case VK_BORDER_COLOR_FLOAT_OPAQUE_BLACK:
    case VK_BORDER_COLOR_INT_OPAQUE_BLACK: return graphics::Border::OpaqueBlack;
    case VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE:
    case VK_BORDER_COLOR_INT_OPAQUE_WHITE: return graphics::Border::OpaqueWhite;
    default: return graphics::Border::TransparentBlack;
  }
}

graphics::Texel custom_border_of(const VkSamplerCreateInfo& info) {
  const auto* custom = find_in_chain<VkSamplerCustomBorderColorCreateInfoEXT>(info.pNext);
  const bool is_custom =
      info.borderColor == VK_BORDER_COLOR_FLOAT_CUSTOM_EXT || info.borderColor == VK_BORDER_COLOR_INT_CUSTOM_EXT;
  if (!is_custom || custom == nullptr) return {};
  return std::bit_cast<graphics::Texel>(custom->customBorderColor);
}

}  // namespace

Sampler::Sampler(const VkSamplerCreateInfo& info) {
  using graphics::Compare, graphics::Filter, graphics::Wrap;
  words = graphics::sampler_words({
      .mag_filter = static_cast<Filter>(info.magFilter),
      .min_filter = static_cast<Filter>(info.minFilter),
      .mip_filter = static_cast<Filter>(info.mipmapMode),
      .wrap = {static_cast<Wrap>(info.addressModeU), static_cast<Wrap>(info.addressModeV),
               static_cast<Wrap>(info.addressModeW)},
      .border = border_of(info.borderColor),
      .custom_border = custom_border_of(info),
      .compare = info.compareEnable != VK_FALSE ? static_cast<Compare>(info.compareOp) : Compare::Never,
      .lod_bias = info.mipLodBias,
      .min_lod = info.minLod,
      .max_lod = info.maxLod,
      .is_unnormalized = info.unnormalizedCoordinates != VK_FALSE,
      .max_anisotropy = info.anisotropyEnable != VK_FALSE ? info.maxAnisotropy : 1,
  });
}

VkResult vkCreateSampler(VkDevice device, const VkSamplerCreateInfo* info, const VkAllocationCallbacks* callbacks,
                         VkSampler* sampler) {
  return create(device, callbacks, sampler, *info);
}

void vkDestroySampler(VkDevice device, VkSampler sampler, const VkAllocationCallbacks* callbacks) {
  destroy(device, callbacks, sampler);
}

VkResult vkCreateSamplerYcbcrConversion(VkDevice device, const VkSamplerYcbcrConversionCreateInfo* info,
                                        const VkAllocationCallbacks* callbacks, VkSamplerYcbcrConversion* conversion) {
  return create(device, callbacks, conversion, *info);
}

void vkDestroySamplerYcbcrConversion(VkDevice device, VkSamplerYcbcrConversion conversion,
                                     const VkAllocationCallbacks* callbacks) {
  destroy(device, callbacks, conversion);
}

}  // namespace tepui::driver
