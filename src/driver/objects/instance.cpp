#include "driver/objects/instance.hpp"

#include "driver/base/messages.hpp"
#include "support/error.hpp"
#include "targets/x86/processor.hpp"

namespace tepui::driver {

Instance::Instance(const VkInstanceCreateInfo& info, Allocator allocator) : allocator_(std::move(allocator)) {
  if (info.pApplicationInfo != nullptr) api_version_ = std::max(api_version_, info.pApplicationInfo->apiVersion);
  enable_extensions(ExtensionOwner::Instance, {info.ppEnabledExtensionNames, info.enabledExtensionCount}, extensions_);
}

VkResult vkEnumerateInstanceVersion(uint32_t* version) {
  *version = kApiVersion;
  return VK_SUCCESS;
}

VkResult vkEnumerateInstanceExtensionProperties(const char* layer, uint32_t* count, VkExtensionProperties* results) {
  if (layer != nullptr) return VK_ERROR_LAYER_NOT_PRESENT;
  return enumerate(offered_extensions(ExtensionOwner::Instance), count, results);
}

VkResult vkEnumerateInstanceLayerProperties(uint32_t* count, VkLayerProperties*) {
  *count = 0;
  return VK_SUCCESS;
}

VkResult vkCreateInstance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks* callbacks,
                          VkInstance* instance) {
  Allocator allocator = Allocator().with(callbacks, VK_SYSTEM_ALLOCATION_SCOPE_INSTANCE);
  try {
    x86::check_processor();
    *instance = allocator.create<Instance>(*info, allocator);
  } catch (const InputError& error) {
    print_error(error.what());
    return VK_ERROR_INITIALIZATION_FAILED;
  }
  return VK_SUCCESS;
}

void vkDestroyInstance(VkInstance instance, const VkAllocationCallbacks* callbacks) {
  if (instance != VK_NULL_HANDLE) object_of(instance).allocator().with(callbacks).destroy(pointer_of(instance));
}

VkResult vkEnumeratePhysicalDevices(VkInstance instance, uint32_t* count, VkPhysicalDevice* results) {
  return enumerate(std::array{&object_of(instance).physical_device()}, count, results);
}

VkResult vkEnumeratePhysicalDeviceGroups(VkInstance instance, uint32_t* count,
                                         VkPhysicalDeviceGroupProperties* results) {
  return enumerate(
      std::array{&object_of(instance).physical_device()}, count, results,
      [](VkPhysicalDevice device, VkPhysicalDeviceGroupProperties& group) {
        group = {.sType = group.sType, .pNext = group.pNext, .physicalDeviceCount = 1, .physicalDevices = {device}};
      });
}

}  // namespace tepui::driver
