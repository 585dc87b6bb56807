// Both forms of vkQueueSubmit, as the Submissions that a queue's thread takes.
#include "driver/objects/device.hpp"
#include "driver/objects/synchronization.hpp"
#include "driver/recording/command_buffer.hpp"
#include "support/error.hpp"

namespace tepui::driver {
namespace {

std::vector<CounterValue> operations_on(std::span<const VkSemaphore> semaphores, std::span<const uint64_t> values) {
  std::vector<CounterValue> operations;
  for (size_t i = 0; i < semaphores.size(); ++i) {
    const bool has_value = object_of(semaphores[i]).is_timeline && i < values.size();
    operations.push_back(object_of(semaphores[i]).operation(has_value ? values[i] : 0));
  }
  return operations;
}

std::vector<CounterValue> operations_on(std::span<const VkSemaphoreSubmitInfo> infos) {
  std::vector<CounterValue> operations;
  for (const VkSemaphoreSubmitInfo& info : infos) operations.push_back(object_of(info.semaphore).operation(info.value));
  return operations;
}

Submission submission_of(const VkSubmitInfo& info) {
  const auto* found = find_in_chain<VkTimelineSemaphoreSubmitInfo>(info.pNext);
  const VkTimelineSemaphoreSubmitInfo values = found != nullptr ? *found : VkTimelineSemaphoreSubmitInfo();
  Submission submission = {.waits = operations_on({info.pWaitSemaphores, info.waitSemaphoreCount},
                                                  {values.pWaitSemaphoreValues, values.waitSemaphoreValueCount}),
                           .signals = operations_on({info.pSignalSemaphores, info.signalSemaphoreCount},
                                                    {values.pSignalSemaphoreValues, values.signalSemaphoreValueCount})};
  for (VkCommandBuffer buffer : std::span(info.pCommandBuffers, info.commandBufferCount)) {
    submission.lists.push_back(&object_of(buffer).list());
  }
  return submission;
}

Submission submission_of(const VkSubmitInfo2& info) {
  Submission submission = {.waits = operations_on({info.pWaitSemaphoreInfos, info.waitSemaphoreInfoCount}),
                           .signals = operations_on({info.pSignalSemaphoreInfos, info.signalSemaphoreInfoCount})};
  for (const VkCommandBufferSubmitInfo& each : std::span(info.pCommandBufferInfos, info.commandBufferInfoCount)) {
    submission.lists.push_back(&object_of(each.commandBuffer).list());
  }
  return submission;
}

template <class Info>
VkResult submit(VkQueue queue, std::span<const Info> infos, VkFence fence) {
  std::list<Submission> submissions;
  for (const Info& info : infos) submissions.push_back(submission_of(info));
  if (fence != VK_NULL_HANDLE) {
    if (submissions.empty()) submissions.emplace_back();
    submissions.back().signals.push_back({.counter = &object_of(fence).counter, .value = 1});
  }
  object_of(queue).thread().submit(std::move(submissions));
  return VK_SUCCESS;
}

}  // namespace

VkResult vkQueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo* infos, VkFence fence) {
  return submit(queue, std::span(infos, count), fence);
}

VkResult vkQueueSubmit2(VkQueue queue, uint32_t count, const VkSubmitInfo2* infos, VkFence fence) {
  return submit(queue, std::span(infos, count), fence);
}

VkResult vkQueueBindSparse(VkQueue, uint32_t, const VkBindSparseInfo*, VkFence) {
  fail("the feature sparseBinding is not supported");
}

}  // namespace tepui::driver
