// What becomes of a dispatch that is still running when the device is lost, or when the program exits.
#include <unistd.h>

#include <atomic>
#include <thread>

#include "driver/device.hpp"

namespace tepui::test {
namespace {

/// Each workgroup says that it has come, and stays until the host opens the gate.
constexpr const char* kWaitAtGate = R"(
  layout(binding = 0) volatile buffer Gate { uint arrived, is_open, has_left; };
  void main() {
    atomicAdd(arrived, 1);
    while (is_open == 0) {}
    has_left = 1;
  })";
enum GateWord : uint8_t { kArrived, kIsOpen, kHasLeft };

/// Returns once all the workgroups are at the gate, on the second queue.
TestBuffer hold_at_gate(TestDevice& device, uint32_t groups) {
  const TestPipeline pipeline = device.pipeline(kWaitAtGate);
  const TestBuffer gate = device.buffer({0, 0, 0});
  VkDescriptorSet set = device.set(pipeline, {{.buffer = all_of(gate)}});
  VkCommandBuffer recorded = device.record([&](VkCommandBuffer commands) {
    bind(commands, pipeline, set);
    vkCmdDispatch(commands, groups, 1, 1);
  });
  const VkSubmitInfo info = {
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &recorded};
  require_success(vkQueueSubmit(device.queue(1), 1, &info, VK_NULL_HANDLE));
  while (std::atomic_ref(gate.words[kArrived]) != groups) std::this_thread::yield();
  return gate;
}

TEST(UnfinishedWork, EndsBeforeTheLossOfTheDeviceIsReported) {
  TestDevice device({.variables = {{"TEPUI_CHECKED", "1"}}, .validates = false});
  const TestPipeline faulty = device.pipeline(R"(
    layout(binding = 0) buffer Words { uint words[]; };
    void main() { words[9] = 1; })");
  const TestBuffer gate = hold_at_gate(device, 1);
  const std::jthread opener([&] {
    while (device.instance().take_driver_errors().empty()) std::this_thread::yield();
    constexpr std::chrono::milliseconds kChanceToGoWrong(50);
    std::this_thread::sleep_for(kChanceToGoWrong);
    std::atomic_ref(gate.words[kIsOpen]).store(1);
  });
  EXPECT_EQ(device.dispatch(faulty, {{.buffer = all_of(device.buffer({0}))}}), VK_ERROR_DEVICE_LOST);
  EXPECT_EQ(gate.words[kHasLeft], 1);
}

void exit_during_a_dispatch() {
  constexpr unsigned kSecondsOfAHang = 120;
  alarm(kSecondsOfAHang);
  TestDevice device({.variables = {{"TEPUI_THREADS", "2"}}, .validates = false});
  hold_at_gate(device, 2);
  std::exit(0);
}

TEST(UnfinishedWork, DoesNotKeepAProgramFromExiting) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_during_a_dispatch(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace tepui::test
