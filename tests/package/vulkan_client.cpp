// vulkan_client COLLATZ_SPV: a user's Vulkan program. Several threads share a device, a pipeline cache and a timeline
// semaphore, and each compiles, records and submits to a queue of its own.
#include <vulkan/vulkan.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr uint32_t kThreads = 4, kRounds = 8;
constexpr uint32_t kCount = 1 << 12, kGroupSize = 64;
constexpr VkDeviceSize kArrayBytes = kCount * sizeof(uint32_t);
constexpr uint32_t kNumber = 27, kSteps = 111;

void require(bool condition, const char* what) {
  if (condition) return;
  std::fprintf(stderr, "failed: %s\n", what);
  std::exit(1);
}

#define CHECK(call) require((call) == VK_SUCCESS, #call)

struct Shared {
  VkDevice device;
  VkShaderModule module;
  VkDescriptorSetLayout set_layout;
  VkPipelineLayout layout;
  VkPipelineCache cache;
  VkSemaphore turns;
};

VkDevice open_device(VkInstance instance) {
  VkPhysicalDevice physical = nullptr;
  uint32_t count = 1;
  CHECK(vkEnumeratePhysicalDevices(instance, &count, &physical));
  VkPhysicalDeviceProperties properties;
  vkGetPhysicalDeviceProperties(physical, &properties);
  std::printf("on %s, ", properties.deviceName);

  const float priorities[kThreads] = {};
  const VkDeviceQueueCreateInfo queues = {
      .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = kThreads, .pQueuePriorities = priorities};
  const VkPhysicalDeviceVulkan12Features features = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                                     .timelineSemaphore = VK_TRUE};
  const VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                   .pNext = &features,
                                   .queueCreateInfoCount = 1,
                                   .pQueueCreateInfos = &queues};
  VkDevice device = nullptr;
  CHECK(vkCreateDevice(physical, &info, nullptr, &device));
  return device;
}

Shared make_shared_objects(VkDevice device, const std::string& spirv) {
  Shared shared = {.device = device};
  const VkShaderModuleCreateInfo module = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                           .codeSize = spirv.size(),
                                           .pCode = reinterpret_cast<const uint32_t*>(spirv.data())};
  CHECK(vkCreateShaderModule(device, &module, nullptr, &shared.module));
  const VkDescriptorSetLayoutBinding bindings[] = {
      {0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT},
      {1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT}};
  const VkDescriptorSetLayoutCreateInfo set_layout = {
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = 2, .pBindings = bindings};
  CHECK(vkCreateDescriptorSetLayout(device, &set_layout, nullptr, &shared.set_layout));
  const VkPipelineLayoutCreateInfo layout = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1, .pSetLayouts = &shared.set_layout};
  CHECK(vkCreatePipelineLayout(device, &layout, nullptr, &shared.layout));
  const VkPipelineCacheCreateInfo cache = {.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO};
  CHECK(vkCreatePipelineCache(device, &cache, nullptr, &shared.cache));
  const VkSemaphoreTypeCreateInfo timeline = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                              .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
  const VkSemaphoreCreateInfo semaphore = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, .pNext = &timeline};
  CHECK(vkCreateSemaphore(device, &semaphore, nullptr, &shared.turns));
  return shared;
}

/// What one thread has to itself: a buffer with the numbers and then their steps, and the commands that fill it.
class Worker {
 public:
  Worker(const Shared& shared, uint32_t index) : shared_(shared), device_(shared.device), index_(index) {
    make_buffer();
    make_pipeline();
    record(make_set());
    const VkFenceCreateInfo fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    CHECK(vkCreateFence(device_, &fence, nullptr, &fence_));
  }

  ~Worker() {
    vkDestroyFence(device_, fence_, nullptr);
    vkDestroyCommandPool(device_, command_pool_, nullptr);
    vkDestroyDescriptorPool(device_, descriptor_pool_, nullptr);
    vkDestroyPipeline(device_, pipeline_, nullptr);
    vkDestroyBuffer(device_, buffer_, nullptr);
    vkFreeMemory(device_, memory_, nullptr);
  }

  /// The queues dispatch at once, and then signal in turn.
  void run(uint32_t round) {
    std::fill_n(words_ + kCount, kCount, 0);
    const uint64_t turn = round * kThreads + index_, next_turn = turn + 1;
    const VkTimelineSemaphoreSubmitInfo values = {.sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                                  .waitSemaphoreValueCount = 1,
                                                  .pWaitSemaphoreValues = &turn,
                                                  .signalSemaphoreValueCount = 1,
                                                  .pSignalSemaphoreValues = &next_turn};
    const VkPipelineStageFlags stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    const VkSubmitInfo submits[] = {
        {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands_},
        {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
         .pNext = &values,
         .waitSemaphoreCount = 1,
         .pWaitSemaphores = &shared_.turns,
         .pWaitDstStageMask = &stages,
         .signalSemaphoreCount = 1,
         .pSignalSemaphores = &shared_.turns}};
    VkQueue queue = nullptr;
    vkGetDeviceQueue(device_, 0, index_, &queue);
    CHECK(vkQueueSubmit(queue, 2, submits, fence_));
    while (round % 2 == 0 && vkGetFenceStatus(device_, fence_) == VK_NOT_READY) {
    }
    CHECK(vkWaitForFences(device_, 1, &fence_, VK_TRUE, UINT64_MAX));
    CHECK(vkResetFences(device_, 1, &fence_));
    require(std::count(words_ + kCount, words_ + 2 * kCount, kSteps) == kCount, "the steps are right");
  }

 private:
  void make_buffer() {
    const VkBufferCreateInfo buffer = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                       .size = 2 * kArrayBytes,
                                       .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    CHECK(vkCreateBuffer(device_, &buffer, nullptr, &buffer_));
    const VkMemoryAllocateInfo memory = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                         .allocationSize = buffer.size};
    CHECK(vkAllocateMemory(device_, &memory, nullptr, &memory_));
    CHECK(vkBindBufferMemory(device_, buffer_, memory_, 0));
    CHECK(vkMapMemory(device_, memory_, 0, VK_WHOLE_SIZE, 0, reinterpret_cast<void**>(&words_)));
  }

  void make_pipeline() {
    const VkComputePipelineCreateInfo info = {.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                              .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                        .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                                        .module = shared_.module,
                                                        .pName = "main"},
                                              .layout = shared_.layout};
    CHECK(vkCreateComputePipelines(device_, shared_.cache, 1, &info, nullptr, &pipeline_));
  }

  VkDescriptorSet make_set() {
    const VkDescriptorPoolSize size = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 2};
    const VkDescriptorPoolCreateInfo pool = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1, .poolSizeCount = 1, .pPoolSizes = &size};
    CHECK(vkCreateDescriptorPool(device_, &pool, nullptr, &descriptor_pool_));
    const VkDescriptorSetAllocateInfo allocation = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                                    .descriptorPool = descriptor_pool_,
                                                    .descriptorSetCount = 1,
                                                    .pSetLayouts = &shared_.set_layout};
    VkDescriptorSet set = nullptr;
    CHECK(vkAllocateDescriptorSets(device_, &allocation, &set));
    const VkDescriptorBufferInfo halves[] = {{buffer_, 0, kArrayBytes}, {buffer_, kArrayBytes, kArrayBytes}};
    const VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                        .dstSet = set,
                                        .descriptorCount = 2,
                                        .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                        .pBufferInfo = halves};
    vkUpdateDescriptorSets(device_, 1, &write, 0, nullptr);
    return set;
  }

  void record(VkDescriptorSet set) {
    const VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
    CHECK(vkCreateCommandPool(device_, &pool, nullptr, &command_pool_));
    const VkCommandBufferAllocateInfo allocation = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = command_pool_, .commandBufferCount = 1};
    CHECK(vkAllocateCommandBuffers(device_, &allocation, &commands_));
    const VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    CHECK(vkBeginCommandBuffer(commands_, &begin));
    vkCmdFillBuffer(commands_, buffer_, 0, kArrayBytes, kNumber);
    make_visible(VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT);
    vkCmdBindPipeline(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline_);
    vkCmdBindDescriptorSets(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, shared_.layout, 0, 1, &set, 0, nullptr);
    vkCmdDispatch(commands_, kCount / kGroupSize, 1, 1);
    make_visible(VK_PIPELINE_STAGE_HOST_BIT);
    CHECK(vkEndCommandBuffer(commands_));
  }

  void make_visible(VkPipelineStageFlags reader) {
    const VkMemoryBarrier barrier = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                     .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                     .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT};
    vkCmdPipelineBarrier(commands_, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, reader, 0, 1, &barrier, 0, nullptr, 0, nullptr);
  }

  const Shared& shared_;
  VkDevice device_;
  uint32_t index_;
  VkBuffer buffer_ = nullptr;
  VkDeviceMemory memory_ = nullptr;
  uint32_t* words_ = nullptr;
  VkPipeline pipeline_ = nullptr;
  VkDescriptorPool descriptor_pool_ = nullptr;
  VkCommandPool command_pool_ = nullptr;
  VkCommandBuffer commands_ = nullptr;
  VkFence fence_ = nullptr;
};

}  // namespace

int main(int argc, char** argv) {
  require(argc == 2, "one argument");
  std::ifstream file(argv[1], std::ios::binary);
  const std::string spirv(std::istreambuf_iterator<char>(file), {});

  const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
  const VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
  VkInstance instance = nullptr;
  CHECK(vkCreateInstance(&info, nullptr, &instance));
  const Shared shared = make_shared_objects(open_device(instance), spirv);

  std::vector<std::thread> threads;
  for (uint32_t index = 0; index < kThreads; ++index) {
    threads.emplace_back([&shared, index] {
      Worker worker(shared, index);
      for (uint32_t round = 0; round < kRounds; ++round) worker.run(round);
    });
  }
  for (std::thread& thread : threads) thread.join();

  CHECK(vkDeviceWaitIdle(shared.device));
  vkDestroySemaphore(shared.device, shared.turns, nullptr);
  vkDestroyPipelineCache(shared.device, shared.cache, nullptr);
  vkDestroyPipelineLayout(shared.device, shared.layout, nullptr);
  vkDestroyDescriptorSetLayout(shared.device, shared.set_layout, nullptr);
  vkDestroyShaderModule(shared.device, shared.module, nullptr);
  vkDestroyDevice(shared.device, nullptr);
  vkDestroyInstance(instance, nullptr);
  std::puts("the queues agree");
}
