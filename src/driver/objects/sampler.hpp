// A sampler is the words that a descriptor holds of it.
#pragma once

#include "driver/base/handles.hpp"
#include "graphics/descriptor.hpp"

namespace tepui::driver {

class Sampler : public VkSampler_T {
 public:
  explicit Sampler(const VkSamplerCreateInfo& info);

  graphics::SamplerWords words;
};

/// A view applies it. Chroma is never filtered, so only these count.
class SamplerYcbcrConversion : public VkSamplerYcbcrConversion_T {
 public:
  explicit SamplerYcbcrConversion(const VkSamplerYcbcrConversionCreateInfo& info)
      : components(info.components),
        model(static_cast<graphics::YcbcrModel>(info.ycbcrModel)),
        has_narrow_range(model != graphics::YcbcrModel::Rgb && info.ycbcrRange == VK_SAMPLER_YCBCR_RANGE_ITU_NARROW) {}

  VkComponentMapping components;
  graphics::YcbcrModel model;
  bool has_narrow_range;
};

}  // namespace tepui::driver
