#include "driver/objects/device.hpp"

#include "driver/description/properties.hpp"
#include "driver/execution/dispatch.hpp"
#include "driver/execution/queries.hpp"
#include "driver/objects/pipeline.hpp"
#include "support/format.hpp"

namespace tepui::driver {
namespace {

void report_loss(Device& device, const std::exception& error) {
  const Messengers& messengers = device.instance().messengers();
  const auto* failure = dynamic_cast<const DispatchFailure*>(&error);
  if (failure == nullptr) return messengers.report_error(format("the device is lost: {}", error.what()));

  const Pipeline& pipeline = object_of(failure->pipeline());
  const std::string name = device.annotator().name_of(pipeline);
  const VkDebugUtilsObjectNameInfoEXT object = {.sType = kStructureType<VkDebugUtilsObjectNameInfoEXT>,
                                                .objectType = VK_OBJECT_TYPE_PIPELINE,
                                                .objectHandle = reinterpret_cast<uint64_t>(failure->pipeline()),
                                                .pObjectName = name.empty() ? nullptr : name.c_str()};
  const std::string subject =
      name.empty() ? "the pipeline of " + pipeline.shader_name() : format("pipeline '{}'", name);
  messengers.report_error(format("the device is lost in {}: {}", subject, error.what()), {&object, 1});
}

}  // namespace

Queue::Queue(Device& device)
    : drawing_(device.instance().settings(), device.addressed_buffers()),
      thread_({.progress = device.progress(),
               .settings = device.instance().settings(),
               .addressed_buffers = device.addressed_buffers(),
               .drawing = drawing_,
               .watchdog = watchdog_},
              [&device](const std::exception& error) { report_loss(device, error); }) {}

Device::Device(Instance& instance, const VkDeviceCreateInfo& info, Allocator allocator)
    : instance_(instance),
      allocator_(std::move(allocator)),
      extensions_(instance.extensions()),
      features_(enabled_features(info)) {
  enable_extensions(ExtensionOwner::Device, {info.ppEnabledExtensionNames, info.enabledExtensionCount}, extensions_);
  for (const VkDeviceQueueCreateInfo& family : std::span(info.pQueueCreateInfos, info.queueCreateInfoCount)) {
    const bool is_offered = family.queueFamilyIndex == 0 && family.flags == 0 && family.queueCount <= kQueueCount;
    if (!is_offered) throw Refusal{VK_ERROR_INITIALIZATION_FAILED};
    for (uint32_t i = 0; i < family.queueCount; ++i) queues_.emplace_back(*this);
  }
}

// A queue that still waits for a signal would never end.
Device::~Device() { progress_.lose_device(); }

VkResult vkCreateDevice(VkPhysicalDevice physical_device, const VkDeviceCreateInfo* info,
                        const VkAllocationCallbacks* callbacks, VkDevice* device) {
  Instance& instance = object_of(physical_device).instance();
  Allocator allocator = instance.allocator().with(callbacks, VK_SYSTEM_ALLOCATION_SCOPE_DEVICE);
  *device = allocator.create<Device>(instance, *info, allocator);
  return VK_SUCCESS;
}

void vkDestroyDevice(VkDevice device, const VkAllocationCallbacks* callbacks) {
  if (device != VK_NULL_HANDLE) destroy(device, callbacks, device);
}

void vkGetDeviceQueue(VkDevice device, uint32_t family, uint32_t index, VkQueue* queue) {
  auto& queues = object_of(device).queues();
  *queue = family == 0 && index < queues.size() ? &queues[index] : nullptr;
}

void vkGetDeviceQueue2(VkDevice device, const VkDeviceQueueInfo2* info, VkQueue* queue) {
  *queue = VK_NULL_HANDLE;
  if (info->flags == 0) vkGetDeviceQueue(device, info->queueFamilyIndex, info->queueIndex, queue);
}

VkResult vkQueueWaitIdle(VkQueue queue) {
  object_of(queue).thread().wait_until_idle();
  return VK_SUCCESS;
}

VkResult vkDeviceWaitIdle(VkDevice device) {
  for (Queue& queue : object_of(device).queues()) queue.thread().wait_until_idle();
  return VK_SUCCESS;
}

VkResult vkGetCalibratedTimestampsKHR(VkDevice, uint32_t count, const VkCalibratedTimestampInfoKHR*,
                                      uint64_t* timestamps, uint64_t* deviation) {
  // Both domains are one clock.
  std::fill_n(timestamps, count, timestamp_now());
  *deviation = 1;
  return VK_SUCCESS;
}

}  // namespace tepui::driver
