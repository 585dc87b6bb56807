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

}  // namespace tepui::driver
