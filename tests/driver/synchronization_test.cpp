// Fences, semaphores, events and queries. Work is held back by the host, so no test depends on how long anything takes.
#include <thread>

#include "driver/device.hpp"

namespace tepui::test {
namespace {

VkSemaphore make_semaphore(TestDevice& device, VkSemaphoreType type) {
  const VkSemaphoreTypeCreateInfo kind = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, .semaphoreType = type};
  return device.create(vkCreateSemaphore, vkDestroySemaphore,
                       {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, .pNext = &kind});
}

VkSemaphoreSubmitInfo at_value(VkSemaphore semaphore, uint64_t value = 0) {
  return {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO,
          .semaphore = semaphore,
          .value = value,
          .stageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT};
}

struct Submission {
  std::vector<VkSemaphoreSubmitInfo> waits;
  VkCommandBuffer commands = VK_NULL_HANDLE;
  std::vector<VkSemaphoreSubmitInfo> signals;
  VkFence fence = VK_NULL_HANDLE;
};

void submit(VkQueue queue, const Submission& submission) {
  const VkCommandBufferSubmitInfo commands = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO,
                                              .commandBuffer = submission.commands};
  const VkSubmitInfo2 info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO_2,
                              .waitSemaphoreInfoCount = static_cast<uint32_t>(submission.waits.size()),
                              .pWaitSemaphoreInfos = submission.waits.data(),
                              .commandBufferInfoCount = 1,
                              .pCommandBufferInfos = &commands,
                              .signalSemaphoreInfoCount = static_cast<uint32_t>(submission.signals.size()),
                              .pSignalSemaphoreInfos = submission.signals.data()};
  require_success(vkQueueSubmit2(queue, 1, &info, submission.fence));
}

void signal_from_host(const TestDevice& device, VkSemaphore timeline, uint64_t value) {
  const VkSemaphoreSignalInfo info = {
      .sType = VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, .semaphore = timeline, .value = value};
  require_success(vkSignalSemaphore(device.handle(), &info));
}

VkResult wait_on_host(const TestDevice& device, VkSemaphore timeline, uint64_t value, uint64_t nanoseconds) {
  const VkSemaphoreWaitInfo info = {
      .sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, .semaphoreCount = 1, .pSemaphores = &timeline, .pValues = &value};
  return vkWaitSemaphores(device.handle(), &info, nanoseconds);
}

VkCommandBuffer copy_of_word(TestDevice& device, const TestBuffer& from, const TestBuffer& to) {
  const VkBufferCopy region = {.size = sizeof(uint32_t)};
  return device.record(
      [&](VkCommandBuffer commands) { vkCmdCopyBuffer(commands, from.handle, to.handle, 1, &region); });
}

TEST(Synchronization, OrdersTheHostAndTwoQueues) {
  TestDevice device;
  const TestBuffer first = device.buffer({0}), second = device.buffer({0}), third = device.buffer({0});
  VkSemaphore timeline = make_semaphore(device, VK_SEMAPHORE_TYPE_TIMELINE);
  VkSemaphore binary = make_semaphore(device, VK_SEMAPHORE_TYPE_BINARY);
  VkFence fence = device.create(vkCreateFence, vkDestroyFence, {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO});
  submit(device.queue(0), {.waits = {at_value(timeline, 5)},
                           .commands = copy_of_word(device, first, second),
                           .signals = {at_value(binary)},
                           .fence = fence});
  signal_from_host(device, timeline, 4);
  EXPECT_EQ(vkGetFenceStatus(device.handle(), fence), VK_NOT_READY);
  EXPECT_EQ(vkWaitForFences(device.handle(), 1, &fence, VK_TRUE, 1000), VK_TIMEOUT);
  EXPECT_EQ(wait_on_host(device, timeline, 9, 0), VK_TIMEOUT);

  first.words[0] = 42;
  signal_from_host(device, timeline, 6);
  submit(device.queue(1), {.waits = {at_value(binary)},
                           .commands = copy_of_word(device, second, third),
                           .signals = {at_value(timeline, 9)}});
  ASSERT_EQ(wait_on_host(device, timeline, 9, UINT64_MAX), VK_SUCCESS);
  EXPECT_EQ(third.words[0], 42);
  ASSERT_EQ(vkWaitForFences(device.handle(), 1, &fence, VK_TRUE, UINT64_MAX), VK_SUCCESS);
  require_success(vkResetFences(device.handle(), 1, &fence));
  EXPECT_EQ(vkGetFenceStatus(device.handle(), fence), VK_NOT_READY);
}

/// The second queue is at its wait long before the first, and must leave the earlier signal to that one.
TEST(Synchronization, GivesEachSignalOfABinarySemaphoreToItsOwnWait) {
  TestDevice device({.validates = false});  // The layer cannot follow waits that are submitted this early.
  const TestBuffer first = device.buffer({42}), second = device.buffer({0}), third = device.buffer({0});
  VkSemaphore gate = make_semaphore(device, VK_SEMAPHORE_TYPE_TIMELINE);
  VkSemaphore done = make_semaphore(device, VK_SEMAPHORE_TYPE_TIMELINE);
  VkSemaphore binary = make_semaphore(device, VK_SEMAPHORE_TYPE_BINARY);
  submit(device.queue(0), {.commands = device.record(barrier), .signals = {at_value(binary)}});
  submit(device.queue(0), {.waits = {at_value(gate, 1), at_value(binary)},
                           .commands = copy_of_word(device, first, second),
                           .signals = {at_value(binary)}});
  submit(
      device.queue(1),
      {.waits = {at_value(binary)}, .commands = copy_of_word(device, second, third), .signals = {at_value(done, 1)}});
  constexpr uint64_t kChanceToGoWrong = 50'000'000;
  EXPECT_EQ(wait_on_host(device, done, 1, kChanceToGoWrong), VK_TIMEOUT);
  signal_from_host(device, gate, 1);
  ASSERT_EQ(wait_on_host(device, done, 1, UINT64_MAX), VK_SUCCESS);
  EXPECT_EQ(third.words[0], 42);
}

TEST(Synchronization, SetsAndWaitsForEvents) {
  TestDevice device;
  const auto make_event = [&] {
    return device.create(vkCreateEvent, vkDestroyEvent, {.sType = VK_STRUCTURE_TYPE_EVENT_CREATE_INFO});
  };
  VkEvent from_host = make_event(), from_queue = make_event();
  EXPECT_EQ(vkGetEventStatus(device.handle(), from_queue), VK_EVENT_RESET);
  require_success(vkSetEvent(device.handle(), from_host));
  device.run([&](VkCommandBuffer commands) {
    vkCmdWaitEvents(commands, 1, &from_host, VK_PIPELINE_STAGE_HOST_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, nullptr,
                    0, nullptr, 0, nullptr);
    vkCmdSetEvent(commands, from_queue, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
  });
  EXPECT_EQ(vkGetEventStatus(device.handle(), from_queue), VK_EVENT_SET);
  device.run(
      [&](VkCommandBuffer commands) { vkCmdResetEvent2(commands, from_queue, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT); });
  EXPECT_EQ(vkGetEventStatus(device.handle(), from_queue), VK_EVENT_RESET);
}

TEST(Queries, CountTheInvocationsBetweenTheirBeginningAndTheirEnd) {
  TestDevice device;
  const TestPipeline pipeline = device.pipeline("layout(local_size_x = 5) in; void main() {}");
  VkQueryPool pool = device.create(vkCreateQueryPool, vkDestroyQueryPool,
                                   {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                    .queryType = VK_QUERY_TYPE_PIPELINE_STATISTICS,
                                    .queryCount = 1,
                                    .pipelineStatistics = VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT});
  device.run([&](VkCommandBuffer commands) {
    vkCmdResetQueryPool(commands, pool, 0, 1);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.handle);
    vkCmdDispatch(commands, 7, 1, 1);
    vkCmdBeginQuery(commands, pool, 0, 0);
    vkCmdDispatch(commands, 3, 2, 1);
    vkCmdEndQuery(commands, pool, 0);
  });
  uint32_t invocations = 0;
  require_success(
      vkGetQueryPoolResults(device.handle(), pool, 0, 1, sizeof invocations, &invocations, sizeof invocations, 0));
  EXPECT_EQ(invocations, 5U * 3 * 2);
}

TEST(Queries, GiveTimestampsInOrderToTheHostAndToABuffer) {
  TestDevice device;
  VkQueryPool pool = device.create(
      vkCreateQueryPool, vkDestroyQueryPool,
      {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = 3});
  vkResetQueryPool(device.handle(), pool, 0, 3);
  const TestBuffer copied = device.buffer({0, 0});
  device.run([&](VkCommandBuffer commands) {
    for (const uint32_t query : {0, 1})
      vkCmdWriteTimestamp2(commands, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT, pool, query);
    vkCmdCopyQueryPoolResults(commands, pool, 1, 1, copied.handle, 0, 0,
                              VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
  });

  struct Result {
    uint64_t time, is_available;
  };
  Result results[3] = {};
  EXPECT_EQ(vkGetQueryPoolResults(device.handle(), pool, 0, 3, sizeof results, results, sizeof(Result),
                                  VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WITH_AVAILABILITY_BIT),
            VK_NOT_READY);
  EXPECT_TRUE(results[0].is_available != 0 && results[1].is_available != 0 && results[2].is_available == 0);
  EXPECT_GT(results[0].time, 0);
  EXPECT_LE(results[0].time, results[1].time);
  EXPECT_EQ(copied.words[0] | uint64_t{copied.words[1]} << 32, results[1].time);
}

TEST(Synchronization, LetsTwoThreadsRunOnePipelineOnTwoQueues) {
  constexpr uint32_t kGroups = 64, kRounds = 20;
  TestDevice device;
  const TestPipeline pipeline = device.pipeline(R"(
    layout(local_size_x = 8) in;
    layout(binding = 0) buffer Counter { uint counter; };
    void main() { atomicAdd(counter, 1); })");
  const TestBuffer counters[] = {device.buffer({0}), device.buffer({0})};
  std::vector<std::jthread> threads;
  for (const uint32_t index : {0, 1}) {
    VkDescriptorSet set = device.set(pipeline, {{.buffer = all_of(counters[index])}});
    VkCommandBuffer recorded = device.record([&](VkCommandBuffer commands) {
      bind(commands, pipeline, set);
      vkCmdDispatch(commands, kGroups, 1, 1);
    });
    threads.emplace_back([recorded, queue = device.queue(index)] {
      for (uint32_t round = 0; round < kRounds; ++round) {
        submit(queue, {.commands = recorded});
        require_success(vkQueueWaitIdle(queue));
      }
    });
  }
  threads.clear();
  for (const TestBuffer& counter : counters) EXPECT_EQ(counter.words[0], 8 * kGroups * kRounds);
}

}  // namespace
}  // namespace tepui::test
