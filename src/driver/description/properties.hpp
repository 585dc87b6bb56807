// The device's limits and other properties.
#pragma once

#include "driver/base/vulkan.hpp"

namespace tepui::driver {

/// Each has a thread once it is used. They share the process's pool of workers.
inline constexpr uint32_t kQueueCount = 4;
inline constexpr uint32_t kMemoryTypeBits = 1;      ///< There is one type, which is all that memory can be.
inline constexpr uint32_t kResourceAlignment = 64;  ///< A cache line.

const Properties& device_properties();
VkPhysicalDeviceMemoryProperties memory_properties();
VkQueueFamilyProperties queue_family_properties();

}  // namespace tepui::driver
