#include "runtime/vulkan/device.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <deque>
#include <string_view>

#include "support/error.hpp"
#include "support/shared_library.hpp"

namespace tepui::runtime::vulkan {
namespace {

struct Extension {
  const char* name;
  int features;  ///< The VkStructureType of its features, as a number because older headers lack some; or 0.
};

// The extensions that add to what a compute or fragment shader can do.
constexpr Extension kExtensions[] = {
    {"VK_EXT_fragment_shader_interlock", 1000251000},
    {"VK_EXT_shader_atomic_float", 1000260000},
    {"VK_EXT_shader_atomic_float2", 1000273000},
    {"VK_EXT_shader_image_atomic_int64", 1000234000},
    {"VK_EXT_shader_replicated_composites", 1000564000},
    {"VK_EXT_shader_subgroup_ballot", 0},
    {"VK_EXT_shader_subgroup_vote", 0},
    {"VK_KHR_compute_shader_derivatives", 1000201000},
    {"VK_KHR_cooperative_matrix", 1000506000},
    {"VK_KHR_shader_clock", 1000181000},
    {"VK_KHR_shader_expect_assume", 1000544000},
    {"VK_KHR_shader_float_controls2", 1000528000},
    {"VK_KHR_shader_maximal_reconvergence", 1000434000},
    {"VK_KHR_shader_quad_control", 1000235000},
    {"VK_KHR_shader_subgroup_rotate", 1000416000},
    {"VK_KHR_shader_subgroup_uniform_control_flow", 1000323000},
    {"VK_KHR_workgroup_memory_explicit_layout", 1000336000},
};

/// Has room for any feature structure, since each is this header followed by flags.
struct AnyFeatures {
  int type;
  void* next;
  std::array<VkBool32, 64> flags;
};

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

VkInstance create_instance(Device& device) {
  static const SharedLibrary kLoader("the Vulkan loader", "tepui-vulkan.so", "libvulkan.so.1");
  const auto find = kLoader.function<std::remove_pointer_t<PFN_vkGetInstanceProcAddr>>("vkGetInstanceProcAddr");
  const VkApplicationInfo application = {
      .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .pApplicationName = "tepui", .apiVersion = VK_API_VERSION_1_3};
  const VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
  VkInstance instance = VK_NULL_HANDLE;
  check(reinterpret_cast<PFN_vkCreateInstance>(find(nullptr, "vkCreateInstance"))(&info, nullptr, &instance),
        "find a driver");
#define TEPUI_LOAD(name) device.vk##name = reinterpret_cast<PFN_vk##name>(find(instance, "vk" #name));
  TEPUI_VULKAN_FUNCTIONS(TEPUI_LOAD)
#undef TEPUI_LOAD
  return instance;
}

/// Takes the first device that will do, since the loader lists the user's preference first.
bool choose_physical_device(Device& device, VkInstance instance) {
  for (VkPhysicalDevice physical :
       enumerate<VkPhysicalDevice>([&](auto... list) { device.vkEnumeratePhysicalDevices(instance, list...); })) {
    device.vkGetPhysicalDeviceProperties(physical, &device.properties);
    if (device.properties.apiVersion < VK_API_VERSION_1_3) continue;
    const auto families = enumerate<VkQueueFamilyProperties>(
        [&](auto... list) { device.vkGetPhysicalDeviceQueueFamilyProperties(physical, list...); });
    constexpr VkQueueFlags kNeeded = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT;
    const auto family =
        std::ranges::find_if(families, [](const auto& each) { return (each.queueFlags & kNeeded) == kNeeded; });
    if (family == families.end()) continue;
    device.physical = physical;
    device.queue_family = static_cast<uint32_t>(family - families.begin());
    return true;
  }
  return false;
}

void create_logical_device(Device& device) {
  VkPhysicalDeviceFeatures2 features = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  std::deque<AnyFeatures> chain;
  const auto add_features = [&](int type) { features.pNext = &chain.emplace_back(AnyFeatures{type, features.pNext}); };
  add_features(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES);
  add_features(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
  add_features(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES);

  const auto present = enumerate<VkExtensionProperties>(
      [&](auto... list) { device.vkEnumerateDeviceExtensionProperties(device.physical, nullptr, list...); });
  std::vector<const char*> extensions;
  for (const Extension& extension : kExtensions) {
    const auto matches = [&](const auto& each) { return std::strcmp(each.extensionName, extension.name) == 0; };
    if (std::ranges::none_of(present, matches)) continue;
    extensions.push_back(extension.name);
    if (extension.features != 0) add_features(extension.features);
  }
  device.vkGetPhysicalDeviceFeatures2(device.physical, &features);

  const float priority = 1;
  const VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                         .queueFamilyIndex = device.queue_family,
                                         .queueCount = 1,
                                         .pQueuePriorities = &priority};
  const VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                   .pNext = &features,
                                   .queueCreateInfoCount = 1,
                                   .pQueueCreateInfos = &queue,
                                   .enabledExtensionCount = static_cast<uint32_t>(extensions.size()),
                                   .ppEnabledExtensionNames = extensions.data()};
  check(device.vkCreateDevice(device.physical, &info, nullptr, &device.handle), "open the device");
  device.vkGetDeviceQueue(device.handle, device.queue_family, 0, &device.queue);
}

Device open_device() {
  Device device;
  VkInstance instance = create_instance(device);
  if (!choose_physical_device(device, instance)) {
    device.vkDestroyInstance(instance, nullptr);
    fail("there is no Vulkan 1.3 device");
  }
  create_logical_device(device);
  return device;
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

Device& system_device() {
  static Device device = open_device();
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
