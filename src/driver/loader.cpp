// What the Vulkan loader sees: three exported functions, through which it finds all the others. Each of those is
// wrapped here, so that no exception leaves the library.
#include <string_view>

#include "driver/base/messages.hpp"
#include "driver/objects/device.hpp"
#include "driver/recording/command_buffer.hpp"

namespace tepui::driver {
namespace {

/// Only for a `catch` block. What Vulkan has no code for is explained on standard error.
VkResult result_of_exception() noexcept {
  try {
    throw;
  } catch (const Refusal& refusal) {
    return refusal.result;
  } catch (const std::bad_alloc&) {
    return VK_ERROR_OUT_OF_HOST_MEMORY;
  } catch (const std::exception& error) {
    print_error(error.what());
    return VK_ERROR_UNKNOWN;
  }
}

template <auto kFunction>
struct Guard;

template <class Result, class First, class... Rest, Result (*kFunction)(First, Rest...)>
struct Guard<kFunction> {
  static Result call(First first, Rest... rest) noexcept {
    try {
      return kFunction(first, rest...);
    } catch (...) {
      const VkResult result = result_of_exception();
      if constexpr (std::is_same_v<First, VkCommandBuffer>) object_of(first).set_error(result);
      if constexpr (std::is_same_v<First, VkDevice> || std::is_same_v<First, VkQueue>) {
        if (result == VK_ERROR_DEVICE_LOST) object_of(first).progress().wait_until_queues_stop();
      }
      if constexpr (std::is_same_v<Result, VkResult>) {
        return result;
      } else {
        return Result();
      }
    }
  }
};

template <auto kFunction>
PFN_vkVoidFunction guarded() {
  return reinterpret_cast<PFN_vkVoidFunction>(&Guard<kFunction>::call);
}

/// What a function is called on.
enum class Level : uint8_t { Global, Instance, PhysicalDevice, Device };

/// A function has a row for each version or extension that brings it.
struct EntryPoint {
  std::string_view name;
  Level level;
  uint32_t version;
  std::optional<Extension> extension;
  PFN_vkVoidFunction (*function)();
};

// kEntryPoints, in the order of their names.
#include "driver/entry_points.inc"

template <class Condition>
PFN_vkVoidFunction find_function(const char* name, Condition is_available) {
  if (name == nullptr) return nullptr;
  const EntryPoint* row = std::ranges::lower_bound(kEntryPoints, std::string_view(name), {}, &EntryPoint::name);
  for (; row != std::end(kEntryPoints) && row->name == name; ++row) {
    if (is_available(*row)) return row->function();
  }
  return nullptr;
}

}  // namespace

// The loader hides from the application the functions of instance extensions that it has not enabled.
PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char* name) {
  return find_function(name, [&](const EntryPoint& row) {
    return instance != VK_NULL_HANDLE || row.level == Level::Global || row.name == "vkGetInstanceProcAddr";
  });
}

PFN_vkVoidFunction vkGetDeviceProcAddr(VkDevice handle, const char* name) {
  const Device& device = object_of(handle);
  // With maintenance5, an application gets no function of a later version than it says that it is written for.
  const uint32_t version = device.features().has(Feature::maintenance5) ? device.instance().api_version() : kApiVersion;
  return find_function(name, [&](const EntryPoint& row) {
    return row.level == Level::Device &&
           (row.extension ? device.extensions().has(*row.extension) : row.version <= version);
  });
}

}  // namespace tepui::driver

#define TEPUI_EXPORTED extern "C" [[gnu::visibility("default")]]

TEPUI_EXPORTED VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t* version) {
  constexpr uint32_t kLatestInterface = 7;
  *version = std::min(*version, kLatestInterface);
  return VK_SUCCESS;
}

TEPUI_EXPORTED PFN_vkVoidFunction vk_icdGetPhysicalDeviceProcAddr(VkInstance, const char* name) {
  using namespace tepui::driver;
  return find_function(name, [](const EntryPoint& row) { return row.level == Level::PhysicalDevice; });
}

TEPUI_EXPORTED PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char* name) {
  // From interface 7 on, the loader may ask for the other two in this way.
  const std::string_view wanted = name != nullptr ? name : "";
  if (wanted == "vk_icdNegotiateLoaderICDInterfaceVersion") {
    return reinterpret_cast<PFN_vkVoidFunction>(vk_icdNegotiateLoaderICDInterfaceVersion);
  }
  if (wanted == "vk_icdGetPhysicalDeviceProcAddr") {
    return reinterpret_cast<PFN_vkVoidFunction>(vk_icdGetPhysicalDeviceProcAddr);
  }
  return tepui::driver::vkGetInstanceProcAddr(instance, name);
}
