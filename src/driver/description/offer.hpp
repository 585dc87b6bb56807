// The extensions and features of offer.txt, as the API lists them and as an application enables them.
#pragma once

#include <bitset>
#include <vector>

#include "driver/base/vulkan.hpp"

namespace tepui::driver {

template <class Enumeration>
class EnumSet {
 public:
  bool has(Enumeration each) const { return bits_[static_cast<size_t>(each)]; }
  void add(Enumeration each) { bits_.set(static_cast<size_t>(each)); }

 private:
  std::bitset<static_cast<size_t>(Enumeration::Count)> bits_;
};

using Extensions = EnumSet<Extension>;
using Features = EnumSet<Feature>;

enum class ExtensionOwner : uint8_t { Instance, Device };

std::vector<VkExtensionProperties> offered_extensions(ExtensionOwner owner);
/// Adds the named extensions. Refuses one that is not offered.
void enable_extensions(ExtensionOwner owner, std::span<const char* const> names, Extensions& enabled);

// These fill each structure of the chain that they know, and leave the others as they are.
void write_features(VkPhysicalDeviceFeatures2& chain);
void write_properties(const Properties& properties, VkPhysicalDeviceProperties2& chain);

/// Refuses a feature that is not offered, and names it on standard error.
Features enabled_features(const VkDeviceCreateInfo& info);

}  // namespace tepui::driver
