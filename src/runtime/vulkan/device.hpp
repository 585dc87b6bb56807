// The process's one Vulkan device, and the objects that a job makes on it.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "runtime/vulkan/features.hpp"

namespace tepui::runtime::vulkan {

// clang-format off
#define TEPUI_VULKAN_FUNCTIONS(X) \
  X(AllocateCommandBuffers) X(AllocateDescriptorSets) X(AllocateMemory) X(BeginCommandBuffer) X(BindBufferMemory) \
  X(BindImageMemory) X(CmdBeginRendering) X(CmdBindDescriptorSets) X(CmdBindPipeline) X(CmdCopyBufferToImage) \
  X(CmdCopyImageToBuffer) X(CmdDispatch) X(CmdDraw) X(CmdEndRendering) X(CmdPipelineBarrier) X(CmdPushConstants) \
  X(CreateBuffer) X(CreateBufferView) X(CreateCommandPool) X(CreateComputePipelines) X(CreateDescriptorPool) \
  X(CreateDescriptorSetLayout) X(CreateDevice) X(CreateFence) X(CreateGraphicsPipelines) X(CreateImage) \
  X(CreateImageView) X(CreatePipelineLayout) X(CreateSampler) X(CreateShaderModule) X(DestroyBuffer) \
  X(DestroyBufferView) X(DestroyCommandPool) X(DestroyDescriptorPool) X(DestroyDescriptorSetLayout) X(DestroyFence) \
  X(DestroyImage) X(DestroyImageView) X(DestroyInstance) X(DestroyPipeline) X(DestroyPipelineLayout) \
  X(DestroySampler) X(DestroyShaderModule) X(EndCommandBuffer) X(EnumerateDeviceExtensionProperties) \
  X(EnumeratePhysicalDevices) X(FreeMemory) X(GetBufferDeviceAddress) X(GetBufferMemoryRequirements) \
  X(GetDeviceQueue) X(GetImageMemoryRequirements) X(GetPhysicalDeviceFeatures2) \
  X(GetPhysicalDeviceFormatProperties2) X(GetPhysicalDeviceImageFormatProperties) \
  X(GetPhysicalDeviceMemoryProperties) X(GetPhysicalDeviceProperties) X(GetPhysicalDeviceQueueFamilyProperties) \
  X(GetPhysicalDeviceProperties2) X(MapMemory) X(QueueSubmit) X(ResetFences) X(UpdateDescriptorSets) X(WaitForFences)
// clang-format on

/// Open with every shader feature that it has, and with robust access.
struct Device {
  /// The first device of the system that can both draw and compute.
  Device();
  /// The first device of the caller's instance that can compute. It is for compute shaders only.
  Device(PFN_vkGetInstanceProcAddr find, VkInstance instance);

  std::string_view name() const { return features.properties.properties.deviceName; }
  const VkPhysicalDeviceLimits& limits() const { return features.properties.properties.limits; }
  /// `things` is a plural, such as "bytes of shared memory".
  void check_limit(std::string_view things, uint64_t needed, uint64_t allowed) const;

#define TEPUI_DECLARE(name) PFN_vk##name vk##name = nullptr;
  TEPUI_VULKAN_FUNCTIONS(TEPUI_DECLARE)
#undef TEPUI_DECLARE

  VkPhysicalDevice physical = VK_NULL_HANDLE;
  Features features;
  VkDevice handle = VK_NULL_HANDLE;
  uint32_t queue_family = 0;
  VkQueue queue = VK_NULL_HANDLE;
  bool busy = false;  ///< With a job that timed out. Vulkan cannot cancel one.
};

Device& system_device();

/// Fails with `what` and the result's name unless it is a success.
void check(VkResult result, const char* what);

/// A buffer that the host can read and write.
struct MappedBuffer {
  VkBuffer handle = VK_NULL_HANDLE;
  std::byte* bytes = nullptr;
};

/// Owns what one job makes on the device.
class Session {
 public:
  explicit Session(Device& owner);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  template <class Object>
  using Destroy = void (*)(VkDevice, Object, const VkAllocationCallbacks*);

  template <class Info, class Object>
  Object create(VkResult (*make)(VkDevice, const Info*, const VkAllocationCallbacks*, Object*), Destroy<Object> destroy,
                const Info& info, const char* what) {
    Object object = VK_NULL_HANDLE;
    check(make(device.handle, &info, nullptr, &object), what);
    return own(object, destroy);
  }

  template <class Object>
  Object own(Object object, Destroy<Object> destroy) {
    deleters_.emplace_back([=, handle = device.handle] { destroy(handle, object, nullptr); });
    return object;
  }

  VkDeviceMemory allocate(const VkMemoryRequirements& requirements, VkMemoryPropertyFlags needed);
  MappedBuffer make_buffer(size_t size, VkBufferUsageFlags usage);

  /// Commands that can be submitted many times. What they write is visible to the host and to later commands.
  VkCommandBuffer record(const std::function<void(VkCommandBuffer)>& write_commands);
  void submit_and_wait(VkCommandBuffer commands, std::optional<double> timeout_seconds = {});

  Device& device;

 private:
  std::vector<std::function<void()>> deleters_;
  uint32_t allocations_ = 0;
  VkCommandPool pool_ = VK_NULL_HANDLE;
  VkFence fence_ = VK_NULL_HANDLE;
};

}  // namespace tepui::runtime::vulkan
