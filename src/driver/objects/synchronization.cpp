#include "driver/objects/synchronization.hpp"

#include "driver/objects/device.hpp"
#include "support/error.hpp"

namespace tepui::driver {
namespace {

/// Waits until `is_reached(i)` holds for one of the numbers below `count`, or for all of them.
template <class Condition>
VkResult wait_for_several(VkDevice device, uint32_t count, bool wants_all, uint64_t timeout, Condition is_reached) {
  const auto is_met = [&] {
    uint32_t reached = 0;
    for (uint32_t i = 0; i < count; ++i) reached += is_reached(i);
    return wants_all ? reached == count : reached != 0;
  };
  return object_of(device).progress().wait(is_met, timeout) ? VK_SUCCESS : VK_TIMEOUT;
}

bool is_set(VkDevice device, const Counter& counter) {
  return object_of(device).progress().poll([&] { return counter.value != 0; }, &counter);
}

VkResult set_counter(VkDevice device, Counter& counter, uint64_t value) {
  object_of(device).progress().set(counter, value);
  return VK_SUCCESS;
}

}  // namespace

VkResult vkCreateFence(VkDevice device, const VkFenceCreateInfo* info, const VkAllocationCallbacks* callbacks,
                       VkFence* fence) {
  return create(device, callbacks, fence, (info->flags & VK_FENCE_CREATE_SIGNALED_BIT) != 0);
}

void vkDestroyFence(VkDevice device, VkFence fence, const VkAllocationCallbacks* callbacks) {
  destroy(device, callbacks, fence);
}

VkResult vkResetFences(VkDevice device, uint32_t count, const VkFence* fences) {
  for (VkFence fence : std::span(fences, count)) set_counter(device, object_of(fence).counter, 0);
  return VK_SUCCESS;
}

VkResult vkGetFenceStatus(VkDevice device, VkFence fence) {
  return is_set(device, object_of(fence).counter) ? VK_SUCCESS : VK_NOT_READY;
}

VkResult vkWaitForFences(VkDevice device, uint32_t count, const VkFence* fences, VkBool32 wants_all, uint64_t timeout) {
  return wait_for_several(device, count, wants_all != VK_FALSE, timeout,
                          [&](uint32_t i) { return object_of(fences[i]).counter.value != 0; });
}

Semaphore::Semaphore(const VkSemaphoreCreateInfo& info) {
  const auto* type = find_in_chain<VkSemaphoreTypeCreateInfo>(info.pNext);
  is_timeline = type != nullptr && type->semaphoreType == VK_SEMAPHORE_TYPE_TIMELINE;
  if (is_timeline) counter.value = type->initialValue;
}

VkResult vkCreateSemaphore(VkDevice device, const VkSemaphoreCreateInfo* info, const VkAllocationCallbacks* callbacks,
                           VkSemaphore* semaphore) {
  return create(device, callbacks, semaphore, *info);
}

void vkDestroySemaphore(VkDevice device, VkSemaphore semaphore, const VkAllocationCallbacks* callbacks) {
  destroy(device, callbacks, semaphore);
}

VkResult vkGetSemaphoreCounterValue(VkDevice device, VkSemaphore semaphore, uint64_t* value) {
  Progress& progress = object_of(device).progress();
  progress.refuse_if_lost();
  *value = progress.read([&] { return object_of(semaphore).counter.value; });
  return VK_SUCCESS;
}

VkResult vkSignalSemaphore(VkDevice device, const VkSemaphoreSignalInfo* info) {
  return set_counter(device, object_of(info->semaphore).counter, info->value);
}

VkResult vkWaitSemaphores(VkDevice device, const VkSemaphoreWaitInfo* info, uint64_t timeout) {
  const bool wants_all = (info->flags & VK_SEMAPHORE_WAIT_ANY_BIT) == 0;
  return wait_for_several(device, info->semaphoreCount, wants_all, timeout, [&](uint32_t i) {
    return object_of(info->pSemaphores[i]).counter.value >= info->pValues[i];
  });
}

// No type of external handle is supported, so there is no right way to call these two.
VkResult vkImportSemaphoreFdKHR(VkDevice, const VkImportSemaphoreFdInfoKHR*) {
  return VK_ERROR_INVALID_EXTERNAL_HANDLE;
}
VkResult vkGetSemaphoreFdKHR(VkDevice, const VkSemaphoreGetFdInfoKHR*, int*) { fail("no semaphore can be exported"); }

VkResult vkCreateEvent(VkDevice device, const VkEventCreateInfo*, const VkAllocationCallbacks* callbacks,
                       VkEvent* event) {
  return create(device, callbacks, event);
}

void vkDestroyEvent(VkDevice device, VkEvent event, const VkAllocationCallbacks* callbacks) {
  destroy(device, callbacks, event);
}

VkResult vkGetEventStatus(VkDevice device, VkEvent event) {
  return is_set(device, object_of(event).counter) ? VK_EVENT_SET : VK_EVENT_RESET;
}

VkResult vkSetEvent(VkDevice device, VkEvent event) { return set_counter(device, object_of(event).counter, 1); }
VkResult vkResetEvent(VkDevice device, VkEvent event) { return set_counter(device, object_of(event).counter, 0); }

}  // namespace tepui::driver
