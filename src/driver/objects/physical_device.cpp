// The questions that an application asks of the physical device. The folder `description` has the answers.
#include "driver/description/formats.hpp"
#include "driver/description/offer.hpp"
#include "driver/description/properties.hpp"
#include "driver/objects/memory.hpp"

namespace tepui::driver {
namespace {

/// All layouts are the same to this device. These are the ones that an image can have without graphics.
constexpr VkImageLayout kHostCopyLayouts[] = {
    VK_IMAGE_LAYOUT_GENERAL, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL,
    VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL, VK_IMAGE_LAYOUT_READ_ONLY_OPTIMAL};

/// The features that have a bit in Vulkan 1.0's flags.
VkFormatFeatureFlags first_features(VkFormatFeatureFlags2 features) {
  return static_cast<VkFormatFeatureFlags>(features & VK_FORMAT_FEATURE_FLAG_BITS_MAX_ENUM);
}

/// Empties an answer, but for its place in the chain.
template <class Structure>
void answer_with_zeros(Structure& answer) {
  answer = {.sType = answer.sType, .pNext = answer.pNext};
}

}  // namespace

VkResult vkEnumerateDeviceExtensionProperties(VkPhysicalDevice, const char* layer, uint32_t* count,
                                              VkExtensionProperties* results) {
  if (layer != nullptr) return VK_ERROR_LAYER_NOT_PRESENT;
  return enumerate(offered_extensions(ExtensionOwner::Device), count, results);
}

VkResult vkEnumerateDeviceLayerProperties(VkPhysicalDevice, uint32_t* count, VkLayerProperties*) {
  *count = 0;
  return VK_SUCCESS;
}

void vkGetPhysicalDeviceFeatures2(VkPhysicalDevice, VkPhysicalDeviceFeatures2* features) { write_features(*features); }

void vkGetPhysicalDeviceFeatures(VkPhysicalDevice, VkPhysicalDeviceFeatures* features) {
  VkPhysicalDeviceFeatures2 chain = {.sType = kStructureType<VkPhysicalDeviceFeatures2>};
  write_features(chain);
  *features = chain.features;
}

void vkGetPhysicalDeviceProperties2(VkPhysicalDevice, VkPhysicalDeviceProperties2* properties) {
  write_properties(device_properties(), *properties);
  if (auto* host_copy = find_in_chain<VkPhysicalDeviceHostImageCopyProperties>(properties->pNext)) {
    enumerate(kHostCopyLayouts, &host_copy->copySrcLayoutCount, host_copy->pCopySrcLayouts);
    enumerate(kHostCopyLayouts, &host_copy->copyDstLayoutCount, host_copy->pCopyDstLayouts);
  }
}

void vkGetPhysicalDeviceProperties(VkPhysicalDevice, VkPhysicalDeviceProperties* properties) {
  VkPhysicalDeviceProperties2 chain = {.sType = kStructureType<VkPhysicalDeviceProperties2>};
  write_properties(device_properties(), chain);
  *properties = chain.properties;
}

void vkGetPhysicalDeviceMemoryProperties(VkPhysicalDevice, VkPhysicalDeviceMemoryProperties* properties) {
  *properties = memory_properties();
}

void vkGetPhysicalDeviceMemoryProperties2(VkPhysicalDevice, VkPhysicalDeviceMemoryProperties2* properties) {
  properties->memoryProperties = memory_properties();
  if (auto* budget = find_in_chain<VkPhysicalDeviceMemoryBudgetPropertiesEXT>(properties->pNext)) {
    answer_with_zeros(*budget);
    budget->heapBudget[0] = properties->memoryProperties.memoryHeaps[0].size;
    budget->heapUsage[0] = HeapShare::total();
  }
}

void vkGetPhysicalDeviceQueueFamilyProperties(VkPhysicalDevice, uint32_t* count, VkQueueFamilyProperties* results) {
  enumerate(std::array{queue_family_properties()}, count, results);
}

void vkGetPhysicalDeviceQueueFamilyProperties2(VkPhysicalDevice, uint32_t* count, VkQueueFamilyProperties2* results) {
  enumerate(std::array{queue_family_properties()}, count, results,
            [](const auto& family, VkQueueFamilyProperties2& result) { result.queueFamilyProperties = family; });
}

void vkGetPhysicalDeviceFormatProperties(VkPhysicalDevice, VkFormat format, VkFormatProperties* properties) {
  const VkFormatProperties3 all = format_properties(format);
  *properties = {.linearTilingFeatures = first_features(all.linearTilingFeatures),
                 .optimalTilingFeatures = first_features(all.optimalTilingFeatures),
                 .bufferFeatures = first_features(all.bufferFeatures)};
}

void vkGetPhysicalDeviceFormatProperties2(VkPhysicalDevice device, VkFormat format, VkFormatProperties2* properties) {
  vkGetPhysicalDeviceFormatProperties(device, format, &properties->formatProperties);
  if (auto* extended = find_in_chain<VkFormatProperties3>(properties->pNext)) {
    const VkFormatProperties3 all = format_properties(format);
    extended->linearTilingFeatures = all.linearTilingFeatures;
    extended->optimalTilingFeatures = all.optimalTilingFeatures;
    extended->bufferFeatures = all.bufferFeatures;
  }
}

VkResult vkGetPhysicalDeviceImageFormatProperties2(VkPhysicalDevice, const VkPhysicalDeviceImageFormatInfo2* info,
                                                   VkImageFormatProperties2* properties) {
  const std::optional<VkImageFormatProperties> found = image_format_properties(*info);
  properties->imageFormatProperties = found.value_or(VkImageFormatProperties());
  if (auto* external = find_in_chain<VkExternalImageFormatProperties>(properties->pNext)) answer_with_zeros(*external);
  if (auto* ycbcr = find_in_chain<VkSamplerYcbcrConversionImageFormatProperties>(properties->pNext)) {
    ycbcr->combinedImageSamplerDescriptorCount = 1;
  }
  if (auto* host_copy = find_in_chain<VkHostImageCopyDevicePerformanceQuery>(properties->pNext)) {
    host_copy->optimalDeviceAccess = VK_TRUE;
    host_copy->identicalMemoryLayout = VK_TRUE;
  }
  return found ? VK_SUCCESS : VK_ERROR_FORMAT_NOT_SUPPORTED;
}

VkResult vkGetPhysicalDeviceImageFormatProperties(VkPhysicalDevice device, VkFormat format, VkImageType type,
                                                  VkImageTiling tiling, VkImageUsageFlags usage,
                                                  VkImageCreateFlags flags, VkImageFormatProperties* properties) {
  const VkPhysicalDeviceImageFormatInfo2 info = {
      .format = format, .type = type, .tiling = tiling, .usage = usage, .flags = flags};
  VkImageFormatProperties2 chain = {};
  const VkResult result = vkGetPhysicalDeviceImageFormatProperties2(device, &info, &chain);
  *properties = chain.imageFormatProperties;
  return result;
}

void vkGetPhysicalDeviceMultisamplePropertiesEXT(VkPhysicalDevice, VkSampleCountFlagBits samples,
                                                 VkMultisamplePropertiesEXT* properties) {
  const Properties& device = device_properties();
  properties->maxSampleLocationGridSize =
      (device.sampleLocationSampleCounts & samples) != 0 ? device.maxSampleLocationGridSize : VkExtent2D();
}

VkResult vkGetPhysicalDeviceCalibrateableTimeDomainsKHR(VkPhysicalDevice, uint32_t* count, VkTimeDomainKHR* results) {
  return enumerate(std::array{VK_TIME_DOMAIN_DEVICE_KHR, VK_TIME_DOMAIN_CLOCK_MONOTONIC_KHR}, count, results);
}

// The device has no sparse images, no external handles and no tools.

void vkGetPhysicalDeviceSparseImageFormatProperties(VkPhysicalDevice, VkFormat, VkImageType, VkSampleCountFlagBits,
                                                    VkImageUsageFlags, VkImageTiling, uint32_t* count,
                                                    VkSparseImageFormatProperties*) {
  *count = 0;
}

void vkGetPhysicalDeviceSparseImageFormatProperties2(VkPhysicalDevice, const VkPhysicalDeviceSparseImageFormatInfo2*,
                                                     uint32_t* count, VkSparseImageFormatProperties2*) {
  *count = 0;
}

void vkGetPhysicalDeviceExternalBufferProperties(VkPhysicalDevice, const VkPhysicalDeviceExternalBufferInfo* info,
                                                 VkExternalBufferProperties* properties) {
  properties->externalMemoryProperties = {.compatibleHandleTypes = info->handleType};
}

void vkGetPhysicalDeviceExternalFenceProperties(VkPhysicalDevice, const VkPhysicalDeviceExternalFenceInfo*,
                                                VkExternalFenceProperties* properties) {
  answer_with_zeros(*properties);
}

void vkGetPhysicalDeviceExternalSemaphoreProperties(VkPhysicalDevice, const VkPhysicalDeviceExternalSemaphoreInfo*,
                                                    VkExternalSemaphoreProperties* properties) {
  answer_with_zeros(*properties);
}

VkResult vkGetPhysicalDeviceToolProperties(VkPhysicalDevice, uint32_t* count, VkPhysicalDeviceToolProperties*) {
  *count = 0;
  return VK_SUCCESS;
}

}  // namespace tepui::driver
