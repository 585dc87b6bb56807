// An instance of the real loader that has Tepui's driver and no other, under Khronos' validation layer.
#pragma once

#include <vulkan/vulkan_core.h>

#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace tepui::test {

struct DriverOptions {
  /// Environment variables, such as TEPUI_CHECKED, or VK_DRIVER_FILES for another driver. They are set only while the
  /// instance is made.
  std::map<std::string, std::string> variables;
  /// A test turns this off if it breaks Vulkan's rules on purpose, or measures the driver alone.
  bool validates = true;
  const VkAllocationCallbacks* allocator = nullptr;
  /// It has headless surfaces, and its device swapchains.
  bool presents = false;
};

/// Throws unless the result is a success.
void require_success(VkResult result);

class DriverInstance {
 public:
  explicit DriverInstance(const DriverOptions& options = {});
  DriverInstance(const DriverInstance&) = delete;
  DriverInstance& operator=(const DriverInstance&) = delete;
  ~DriverInstance();

  VkInstance handle() const { return handle_; }
  VkPhysicalDevice physical_device() const { return physical_device_; }

  template <class Function>
  Function function(const char* name) const {
    return reinterpret_cast<Function>(vkGetInstanceProcAddr(handle_, name));
  }

  /// These give the errors since the last call, one to a line: the layer's, and the driver's own.
  std::string take_violations();
  std::string take_driver_errors();

 private:
  static VkBool32 receive(VkDebugUtilsMessageSeverityFlagBitsEXT severity, VkDebugUtilsMessageTypeFlagsEXT types,
                          const VkDebugUtilsMessengerCallbackDataEXT* data, void* instance);

  const VkAllocationCallbacks* allocator_;
  VkInstance handle_ = VK_NULL_HANDLE;
  VkPhysicalDevice physical_device_ = VK_NULL_HANDLE;
  VkDebugUtilsMessengerEXT messenger_ = VK_NULL_HANDLE;
  std::mutex mutex_;
  std::string violations_, driver_errors_;
};

}  // namespace tepui::test
