// Holds a shader and its dispatch to the device's features and limits. A driver need not check, and past them it may
// crash or compute anything. resources.hpp and image.hpp check what is bound.
#pragma once

#include "runtime/vulkan/device.hpp"
#include "runtime/vulkan/vulkan.hpp"

namespace tepui::runtime::vulkan {

/// Fails with what the device lacks. Linear in the module.
void check_shader(const Device& device, std::span<const uint32_t> spirv, const Specializations& specializations,
                  const analyses::Reflection& reflection, const Job& job);

}  // namespace tepui::runtime::vulkan
