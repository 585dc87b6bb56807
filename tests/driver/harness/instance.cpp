#include "driver/harness/instance.hpp"

#include <cstdlib>
#include <optional>
#include <utility>

#include "support/error.hpp"

namespace tepui::test {
namespace {

/// Sets environment variables, and later gives them their old values.
class ScopedVariables {
 public:
  explicit ScopedVariables(const std::map<std::string, std::string>& variables) {
    for (const auto& [name, value] : variables) {
      const char* old = std::getenv(name.c_str());
      old_values_[name] = old != nullptr ? std::optional<std::string>(old) : std::nullopt;
      setenv(name.c_str(), value.c_str(), 1);
    }
  }
  ScopedVariables(const ScopedVariables&) = delete;
  ScopedVariables& operator=(const ScopedVariables&) = delete;

  ~ScopedVariables() {
    for (const auto& [name, value] : old_values_) {
      if (value)
        setenv(name.c_str(), value->c_str(), 1);
      else
        unsetenv(name.c_str());
    }
  }

 private:
  std::map<std::string, std::optional<std::string>> old_values_;
};

}  // namespace

void require_success(VkResult result) {
  if (result != VK_SUCCESS) fail("Vulkan gave the result {}", static_cast<int>(result));
}

DriverInstance::DriverInstance(const DriverOptions& options) : allocator_(options.allocator) {
  const ScopedVariables of_the_loader(
      {{"VK_DRIVER_FILES", TEPUI_DRIVER_MANIFEST},
       {"VK_ADD_LAYER_PATH", TEPUI_VALIDATION_LAYER_FOLDER "/../share/vulkan/explicit_layer.d"},
       {"VK_LOADER_LAYERS_DISABLE", "~implicit~"},
       {"VK_LAYER_VALIDATE_SYNC", "1"},
       {"VK_LAYER_CHECK_SHADERS_CACHING", "0"}});
  const ScopedVariables of_the_test(options.variables);

  const char* layer = "VK_LAYER_KHRONOS_validation";
  std::vector<const char*> extensions = {VK_EXT_DEBUG_UTILS_EXTENSION_NAME};
  if (options.presents)
    extensions.insert(extensions.end(), {VK_KHR_SURFACE_EXTENSION_NAME, VK_EXT_HEADLESS_SURFACE_EXTENSION_NAME});
  const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
  const VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                     .pApplicationInfo = &application,
                                     .enabledLayerCount = options.validates ? 1U : 0U,
                                     .ppEnabledLayerNames = &layer,
                                     .enabledExtensionCount = static_cast<uint32_t>(extensions.size()),
                                     .ppEnabledExtensionNames = extensions.data()};
  require_success(vkCreateInstance(&info, allocator_, &handle_));

  const VkDebugUtilsMessengerCreateInfoEXT messenger = {
      .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
      .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
      .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_GENERAL_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
      .pfnUserCallback = receive,
      .pUserData = this};
  const auto create_messenger = function<PFN_vkCreateDebugUtilsMessengerEXT>("vkCreateDebugUtilsMessengerEXT");
  require_success(create_messenger(handle_, &messenger, nullptr, &messenger_));
  uint32_t count = 1;
  require_success(vkEnumeratePhysicalDevices(handle_, &count, &physical_device_));
}

DriverInstance::~DriverInstance() {
  function<PFN_vkDestroyDebugUtilsMessengerEXT>("vkDestroyDebugUtilsMessengerEXT")(handle_, messenger_, nullptr);
  vkDestroyInstance(handle_, allocator_);
}

std::string DriverInstance::take_violations() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(violations_, "");
}

std::string DriverInstance::take_driver_errors() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(driver_errors_, "");
}

VkBool32 DriverInstance::receive(VkDebugUtilsMessageSeverityFlagBitsEXT /*severity*/,
                                 VkDebugUtilsMessageTypeFlagsEXT types,
                                 const VkDebugUtilsMessengerCallbackDataEXT* data, void* instance) {
  DriverInstance& self = *static_cast<DriverInstance*>(instance);
  const std::scoped_lock lock(self.mutex_);
  const bool is_violation = (types & VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT) != 0;
  (is_violation ? self.violations_ : self.driver_errors_) += format("{}\n", data->pMessage);
  return VK_FALSE;
}

}  // namespace tepui::test
