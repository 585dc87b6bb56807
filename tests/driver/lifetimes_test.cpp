// What the driver takes from the process, and that it gives all of it back.
#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <optional>
#include <thread>

#include "driver/device.hpp"
#include "support/error.hpp"

namespace tepui::test {
namespace {

constexpr const char* kIncrement = "layout(binding = 0) buffer B { uint word; }; void main() { ++word; }";

/// Allocation callbacks that keep count, and fail when told to.
class CountingHeap {
 public:
  const VkAllocationCallbacks* callbacks() const { return &callbacks_; }
  size_t live_blocks() const { return sizes_.size(); }
  /// That many more allocations succeed, or all if there is no number.
  void allow(std::optional<size_t> count) { allowed_ = count; }

 private:
  static void* allocate(void* self, size_t size, size_t alignment, VkSystemAllocationScope /*scope*/) {
    CountingHeap& heap = *static_cast<CountingHeap*>(self);
    EXPECT_EQ(std::this_thread::get_id(), heap.thread_);
    if (heap.allowed_ == 0U) return nullptr;
    if (heap.allowed_) --*heap.allowed_;
    void* block = std::aligned_alloc(alignment, (size + alignment - 1) / alignment * alignment);
    heap.sizes_[block] = size;
    return block;
  }

  static void* reallocate(void* self, void* old, size_t size, size_t alignment, VkSystemAllocationScope scope) {
    void* block = allocate(self, size, alignment, scope);
    if (block == nullptr || old == nullptr) return block;
    std::memcpy(block, old, std::min(size, static_cast<CountingHeap*>(self)->sizes_.at(old)));
    release(self, old);
    return block;
  }

  static void release(void* self, void* block) {
    if (block == nullptr) return;
    EXPECT_EQ(static_cast<CountingHeap*>(self)->sizes_.erase(block), 1U);
    std::free(block);
  }

  const VkAllocationCallbacks callbacks_ = {this, allocate, reallocate, release};
  const std::thread::id thread_ = std::this_thread::get_id();
  std::map<void*, size_t> sizes_;
  std::optional<size_t> allowed_;
};

/// Makes a buffer and a pipeline, and has the queue add one to 41.
uint32_t increment_on(TestDevice& device, const WordList& spirv, VkPipelineCache cache = VK_NULL_HANDLE) {
  const TestBuffer buffer = device.buffer({41});
  TestPipeline pipeline = device.layouts({{}});
  require_success(device.compile(spirv, pipeline, nullptr, cache));
  require_success(device.dispatch(pipeline, {{.buffer = all_of(buffer)}}));
  return buffer.words[0];
}

size_t count_mappings() {
  std::ifstream maps("/proc/self/maps");
  return std::count(std::istreambuf_iterator<char>(maps), {}, '\n');
}

/// The state and the counts of context switches of each other thread, or nothing if one of them is running.
std::optional<std::string> sleeping_threads() {
  std::string lines;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    if (task.path().filename() == std::to_string(gettid())) continue;
    std::ifstream status(task.path() / "status");
    for (std::string line; std::getline(status, line);) {
      if (line.starts_with("State:") && line.find("sleeping") == std::string::npos) return std::nullopt;
      if (line.find("ctxt_switches") != std::string::npos) lines += line;
    }
  }
  return lines;
}

TEST(AllocationCallbacks, MayFailAtAnyPointAndGetBackAllThatTheyGave) {
  const WordList spirv = compile_for_driver(kIncrement);
  CountingHeap heap;
  size_t failures = 0;
  for (bool has_succeeded = false; !has_succeeded;) {
    ASSERT_EQ(heap.live_blocks(), 0U);
    TestDevice device({.validates = false, .allocator = heap.callbacks()});
    heap.allow(failures);
    try {
      EXPECT_EQ(increment_on(device, spirv), 42U);
      has_succeeded = true;
    } catch (const InputError& error) {
      ASSERT_TRUE(std::string(error.what()).ends_with(std::to_string(VK_ERROR_OUT_OF_HOST_MEMORY))) << error.what();
      ++failures;
    }
    heap.allow(std::nullopt);
  }
  EXPECT_EQ(heap.live_blocks(), 0U);
  EXPECT_GE(failures, 10U);  // It makes at least as many objects.
}

TEST(AllocationCallbacks, MayFailWhileADeviceIsMade) {
  const DriverInstance instance({.validates = false});
  const float priority = 1;
  const VkDeviceQueueCreateInfo queues = {
      .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority};
  const VkDeviceCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .queueCreateInfoCount = 1, .pQueueCreateInfos = &queues};
  CountingHeap heap;
  VkDevice device = VK_NULL_HANDLE;
  for (size_t allowed = 0;; ++allowed) {
    heap.allow(allowed);
    const VkResult result = vkCreateDevice(instance.physical_device(), &info, heap.callbacks(), &device);
    if (result == VK_SUCCESS) break;
    ASSERT_EQ(result, VK_ERROR_OUT_OF_HOST_MEMORY);
    ASSERT_EQ(heap.live_blocks(), 0U);
  }
  vkDestroyDevice(device, heap.callbacks());
  EXPECT_EQ(heap.live_blocks(), 0U);
}

// LeakSanitizer watches the heap. A thread's stack, device memory and code are mappings.
TEST(Devices, LeaveNoMappingAfterAThousand) {
  constexpr size_t kDevices = 1000, kDevicesToACompile = 10;
  constexpr size_t kMappingsThatCachesMayKeep = 50;
  const WordList spirv = compile_for_driver(kIncrement);
  size_t mappings_at_first = 0;
  for (size_t i = 0; i < kDevices; ++i) {
    TestDevice device({.validates = false});
    const TestBuffer buffer = device.buffer({0});
    device.run([&](VkCommandBuffer commands) { vkCmdFillBuffer(commands, buffer.handle, 0, VK_WHOLE_SIZE, 7); });
    ASSERT_EQ(buffer.words[0], 7U);
    if (i % kDevicesToACompile == 0) {
      ASSERT_EQ(increment_on(device, spirv), 42U);
    }
    if (i == kDevicesToACompile) mappings_at_first = count_mappings();
  }
  EXPECT_LT(count_mappings(), mappings_at_first + kMappingsThatCachesMayKeep);
}

TEST(Devices, WakeNoThreadWhileTheyAreIdle) {
  TestDevice device({.variables = {{"TEPUI_THREADS", "3"}}, .validates = false});
  const TestBuffer buffer = device.buffer(WordList(1 << 20));
  device.run([&](VkCommandBuffer commands) { vkCmdFillBuffer(commands, buffer.handle, 0, VK_WHOLE_SIZE, 7); });
  ASSERT_EQ(increment_on(device, compile_for_driver(kIncrement)), 42U);

  // The threads take a moment to go to sleep, which may be long on a busy machine.
  constexpr int kTries = 200;
  bool have_slept = false;
  for (int i = 0; i < kTries && !have_slept; ++i) {
    const std::optional<std::string> before = sleeping_threads();
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    have_slept = before && !before->empty() && before == sleeping_threads();
  }
  EXPECT_TRUE(have_slept);
}

TEST(PipelineCaches, MayBeDamagedOrAnothers) {
  TestDevice device({.validates = false});
  const WordList spirv = compile_for_driver(kIncrement);
  const auto cache_from = [&](const std::string& data) {
    return device.create(vkCreatePipelineCache, vkDestroyPipelineCache,
                         {.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                          .initialDataSize = data.size(),
                          .pInitialData = data.data()});
  };
  VkPipelineCache first = cache_from("");
  ASSERT_EQ(increment_on(device, spirv, first), 42U);
  size_t size = 0;
  require_success(vkGetPipelineCacheData(device.handle(), first, &size, nullptr));
  ASSERT_GE(size, sizeof(VkPipelineCacheHeaderVersionOne));
  std::string saved(size, 0);
  require_success(vkGetPipelineCacheData(device.handle(), first, &size, saved.data()));

  std::string anothers = saved;
  anothers[offsetof(VkPipelineCacheHeaderVersionOne, pipelineCacheUUID)] ^= 1;
  for (const std::string& data : {saved, anothers, saved.substr(0, 9), saved + "junk", std::string(100, '\xff')}) {
    EXPECT_EQ(increment_on(device, spirv, cache_from(data)), 42U);
  }
}

TEST(PrivateData, IsGoneWithItsSlot) {
  TestDevice device;
  const VkPrivateDataSlotCreateInfo info = {.sType = VK_STRUCTURE_TYPE_PRIVATE_DATA_SLOT_CREATE_INFO};
  const auto buffer = reinterpret_cast<uint64_t>(device.buffer({0}).handle);
  for (const uint64_t value : {5, 6}) {
    VkPrivateDataSlot slot = VK_NULL_HANDLE;
    require_success(vkCreatePrivateDataSlot(device.handle(), &info, nullptr, &slot));
    uint64_t found = 1;
    vkGetPrivateData(device.handle(), VK_OBJECT_TYPE_BUFFER, buffer, slot, &found);
    EXPECT_EQ(found, 0U);
    require_success(vkSetPrivateData(device.handle(), VK_OBJECT_TYPE_BUFFER, buffer, slot, value));
    vkGetPrivateData(device.handle(), VK_OBJECT_TYPE_BUFFER, buffer, slot, &found);
    EXPECT_EQ(found, value);
    vkDestroyPrivateDataSlot(device.handle(), slot, nullptr);
  }
}

}  // namespace
}  // namespace tepui::test
