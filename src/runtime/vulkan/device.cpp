#include "runtime/vulkan/device.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "support/system/platform.hpp"
#include "support/system/shared_library.hpp"

namespace tepui::runtime::vulkan {
namespace {

/// Calls one of the functions that are asked first for a count and then for that many things.
template <class T, class Function>
std::vector<T> enumerate(Function function) {
  uint32_t count = 0;
  function(&count, static_cast<T*>(nullptr));
  std::vector<T> things(count);
  function(&count, things.data());
  things.resize(count);
  return things;
}

VkInstance create_instance(PFN_vkGetInstanceProcAddr find) {
  const VkApplicationInfo application = {
      .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .pApplicationName = "tepui", .apiVersion = VK_API_VERSION_1_3};
  const VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
  VkInstance instance = VK_NULL_HANDLE;
  check(reinterpret_cast<PFN_vkCreateInstance>(find(nullptr, "vkCreateInstance"))(&info, nullptr, &instance),
        "find a driver");
  return instance;
}

void load_functions(Device& device, PFN_vkGetInstanceProcAddr find, VkInstance instance) {
#define TEPUI_LOAD(name) device.vk##name = reinterpret_cast<PFN_vk##name>(find(instance, "vk" #name));
  TEPUI_VULKAN_FUNCTIONS(TEPUI_LOAD)
#undef TEPUI_LOAD
}

/// Takes the first device that will do, since the loader lists the user's preference first.
bool choose_physical_device(Device& device, VkInstance instance, VkQueueFlags needed) {
  for (VkPhysicalDevice physical :
       enumerate<VkPhysicalDevice>([&](auto... list) { device.vkEnumeratePhysicalDevices(instance, list...); })) {
    VkPhysicalDeviceProperties properties;
    device.vkGetPhysicalDeviceProperties(physical, &properties);
    if (properties.apiVersion < VK_API_VERSION_1_3) continue;
    const auto families = enumerate<VkQueueFamilyProperties>(
        [&](auto... list) { device.vkGetPhysicalDeviceQueueFamilyProperties(physical, list...); });
    const auto family =
        std::ranges::find_if(families, [&](const auto& each) { return (each.queueFlags & needed) == needed; });
    if (family == families.end()) continue;
    device.physical = physical;
    device.queue_family = static_cast<uint32_t>(family - families.begin());
    return true;
  }
  return false;
}

/// Not every device has these together with robust access, and no job updates a descriptor after binding it.
void turn_off_update_after_bind(VkPhysicalDeviceVulkan12Features& features) {
  features.descriptorBindingUniformBufferUpdateAfterBind = VK_FALSE;
  features.descriptorBindingStorageBufferUpdateAfterBind = VK_FALSE;
  features.descriptorBindingUniformTexelBufferUpdateAfterBind = VK_FALSE;
  features.descriptorBindingStorageTexelBufferUpdateAfterBind = VK_FALSE;
}

void create_logical_device(Device& device) {
  Features& features = device.features;
  features.choose_extensions(enumerate<VkExtensionProperties>(
      [&](auto... list) { device.vkEnumerateDeviceExtensionProperties(device.physical, nullptr, list...); }));
  device.vkGetPhysicalDeviceFeatures2(device.physical, &features.core);
  device.vkGetPhysicalDeviceProperties2(device.physical, &features.properties);
  turn_off_update_after_bind(features.core12);

  const float priority = 1;
  const VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                         .queueFamilyIndex = device.queue_family,
                                         .queueCount = 1,
                                         .pQueuePriorities = &priority};
  const VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                   .pNext = &features.core,
                                   .queueCreateInfoCount = 1,
                                   .pQueueCreateInfos = &queue,
                                   .enabledExtensionCount = static_cast<uint32_t>(features.extensions.size()),
                                   .ppEnabledExtensionNames = features.extensions.data()};
  check(device.vkCreateDevice(device.physical, &info, nullptr, &device.handle), "open the device");
  device.vkGetDeviceQueue(device.handle, device.queue_family, 0, &device.queue);
}

std::string name_of(VkResult result) {
  switch (result) {
    case VK_ERROR_OUT_OF_HOST_MEMORY:
    case VK_ERROR_OUT_OF_DEVICE_MEMORY: return "out of memory";
    case VK_ERROR_DEVICE_LOST: return "the device was lost";
    case VK_ERROR_INCOMPATIBLE_DRIVER: return "none is installed (VK_DRIVER_FILES can name one)";
    case VK_ERROR_FORMAT_NOT_SUPPORTED: return "the format is not supported";
    default: return format("VkResult {}", static_cast<int>(result));
  }
}

}  // namespace

Device::Device() {
  static const SharedLibrary kLoader("the Vulkan loader", "tepui-vulkan",
                                     kIsWindows ? "vulkan-1.dll" : "libvulkan.so.1");
  const auto find = kLoader.function<std::remove_pointer_t<PFN_vkGetInstanceProcAddr>>("vkGetInstanceProcAddr");
  VkInstance instance = create_instance(find);
  load_functions(*this, find, instance);
  if (!choose_physical_device(*this, instance, VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT)) {
    vkDestroyInstance(instance, nullptr);
    fail("there is no Vulkan 1.3 device");
  }
  create_logical_device(*this);
}

Device::Device(PFN_vkGetInstanceProcAddr find, VkInstance instance) {
  load_functions(*this, find, instance);
  if (!choose_physical_device(*this, instance, VK_QUEUE_COMPUTE_BIT)) fail("there is no Vulkan 1.3 device");
  create_logical_device(*this);
}

void Device::check_limit(std::string_view things, uint64_t needed, uint64_t allowed) const {
  if (needed > allowed) fail("the run needs {} {}, and {} allows {}", needed, things, name(), allowed);
}

Device& system_device() {
  static Device device;
  return device;
}

void check(VkResult result, const char* what) {
  if (result != VK_SUCCESS) fail("Vulkan cannot {}: {}", what, name_of(result));
}

Session::Session(Device& owner) : device(owner) {
  if (device.busy) fail("the Vulkan device is still running a shader that timed out");
  pool_ = create(device.vkCreateCommandPool, device.vkDestroyCommandPool,
                 {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, .queueFamilyIndex = device.queue_family},
                 "create a command pool");
  fence_ = create(device.vkCreateFence, device.vkDestroyFence, {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO},
                  "create a fence");
}

Session::~Session() {
  if (device.busy) return;  // The shader still uses it all.
  for (; !deleters_.empty(); deleters_.pop_back()) deleters_.back()();
}

VkDeviceMemory Session::allocate(const VkMemoryRequirements& requirements, VkMemoryPropertyFlags needed) {
  device.check_limit("bytes in one allocation", requirements.size,
                     device.features.properties11.maxMemoryAllocationSize);
  device.check_limit("allocations", ++allocations_, device.limits().maxMemoryAllocationCount);
  VkPhysicalDeviceMemoryProperties memory;
  device.vkGetPhysicalDeviceMemoryProperties(device.physical, &memory);
  const VkMemoryAllocateFlagsInfo flags = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                           .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  VkMemoryAllocateInfo info = {
      .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .pNext = &flags, .allocationSize = requirements.size};
  // The device's own memory is best, but the host may see little of it.
  for (const VkMemoryPropertyFlags wanted : {needed | VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, needed}) {
    for (uint32_t type = 0; type < memory.memoryTypeCount; ++type) {
      if ((requirements.memoryTypeBits >> type & 1) == 0) continue;
      if ((memory.memoryTypes[type].propertyFlags & wanted) != wanted) continue;
      if (memory.memoryHeaps[memory.memoryTypes[type].heapIndex].size < requirements.size) continue;
      info.memoryTypeIndex = type;
      VkDeviceMemory allocation = VK_NULL_HANDLE;
      if (device.vkAllocateMemory(device.handle, &info, nullptr, &allocation) == VK_SUCCESS)
        return own(allocation, device.vkFreeMemory);
    }
  }
  fail("Vulkan cannot allocate {} bytes", requirements.size);
}

MappedBuffer Session::make_buffer(size_t size, VkBufferUsageFlags usage) {
  constexpr size_t kSmallest = 16;  // Vulkan has no empty buffers.
  device.check_limit("bytes in one buffer", size, device.features.properties13.maxBufferSize);
  MappedBuffer buffer;
  buffer.handle =
      create(device.vkCreateBuffer, device.vkDestroyBuffer,
             {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = std::max(size, kSmallest), .usage = usage},
             "create a buffer");
  VkMemoryRequirements requirements;
  device.vkGetBufferMemoryRequirements(device.handle, buffer.handle, &requirements);
  VkDeviceMemory memory =
      allocate(requirements, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
  check(device.vkBindBufferMemory(device.handle, buffer.handle, memory, 0), "bind a buffer's memory");
  void* mapped = nullptr;
  check(device.vkMapMemory(device.handle, memory, 0, VK_WHOLE_SIZE, 0, &mapped), "map a buffer");
  buffer.bytes = static_cast<std::byte*>(mapped);
  std::fill_n(buffer.bytes, kSmallest, std::byte{0});
  return buffer;
}

VkCommandBuffer Session::record(const std::function<void(VkCommandBuffer)>& write_commands) {
  const VkCommandBufferAllocateInfo allocation = {
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool_, .commandBufferCount = 1};
  VkCommandBuffer commands = VK_NULL_HANDLE;
  check(device.vkAllocateCommandBuffers(device.handle, &allocation, &commands), "allocate commands");
  const VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  check(device.vkBeginCommandBuffer(commands, &begin), "record commands");
  write_commands(commands);
  const VkMemoryBarrier barrier = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                   .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                   .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
  device.vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                              VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0,
                              nullptr, 0, nullptr);
  check(device.vkEndCommandBuffer(commands), "record commands");
  return commands;
}

void Session::submit_and_wait(VkCommandBuffer commands, std::optional<double> timeout_seconds) {
  const VkSubmitInfo submit = {
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
  check(device.vkQueueSubmit(device.queue, 1, &submit, fence_), "submit commands");
  constexpr double kForever = 1e9;  // Seconds, and few enough to count in nanoseconds.
  const double seconds = std::min(timeout_seconds.value_or(kForever), kForever);
  const VkResult result =
      device.vkWaitForFences(device.handle, 1, &fence_, VK_TRUE, static_cast<uint64_t>(seconds * 1e9));
  device.busy = result == VK_TIMEOUT;
  if (device.busy) fail("the shader did not finish within the time-out of {} s", seconds);
  check(result, "run the shader");
  check(device.vkResetFences(device.handle, 1, &fence_), "reset a fence");
}

}  // namespace tepui::runtime::vulkan
