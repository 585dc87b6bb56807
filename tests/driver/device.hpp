// A device of Tepui's driver, with short ways to make what most tests need. It destroys all that it made, and then
// fails the test if the validation layer has reported an error.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "driver/harness/instance.hpp"

namespace tepui::test {

using WordList = std::vector<uint32_t>;

struct TestBuffer {
  VkBuffer handle = VK_NULL_HANDLE;
  std::span<uint32_t> words;  ///< They are mapped.
  VkDeviceAddress address = 0;

  WordList contents() const { return {words.begin(), words.end()}; }
};

/// It has two dimensions, and is in the general layout.
struct TestImage {
  VkImage handle = VK_NULL_HANDLE;
  VkFormat format = VK_FORMAT_UNDEFINED;
  VkExtent3D extent = {};
};

struct TestPipeline {
  VkPipeline handle = VK_NULL_HANDLE;
  VkPipelineLayout layout = VK_NULL_HANDLE;
  VkDescriptorSetLayout set_layout = VK_NULL_HANDLE;
};

/// One binding of a pipeline's only set. They are numbered from 0.
struct TestBinding {
  VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
  uint32_t count = 1;
  VkDescriptorBindingFlags flags = 0;
  VkSampler immutable_sampler = VK_NULL_HANDLE;
};

/// What goes into one descriptor. Only the member that suits its type is read.
struct TestDescriptor {
  uint32_t binding = 0;
  uint32_t element = 0;
  VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
  VkDescriptorBufferInfo buffer = {};
  VkDescriptorImageInfo image = {};
  VkBufferView texels = VK_NULL_HANDLE;

  /// It points into this object.
  VkWriteDescriptorSet write(VkDescriptorSet set) const;
};

inline VkDescriptorBufferInfo all_of(const TestBuffer& buffer) { return {buffer.handle, 0, VK_WHOLE_SIZE}; }

/// `glsl` follows a #version line. The file is named test.comp, and the code keeps its lines.
WordList compile_for_driver(const std::string& glsl);

/// Makes all earlier writes visible to later commands and to the host.
void barrier(VkCommandBuffer commands);

class TestDevice {
 public:
  static constexpr uint32_t kPushConstantBytes = 128;

  /// It has two queues, all the features of Vulkan 1.3 that are offered, push descriptors, robustness2 and transform
  /// feedback.
  explicit TestDevice(const DriverOptions& options = {});
  TestDevice(const TestDevice&) = delete;
  TestDevice& operator=(const TestDevice&) = delete;
  ~TestDevice();

  DriverInstance& instance() { return instance_; }
  VkDevice handle() const { return handle_; }
  VkQueue queue(uint32_t index = 0) const;

  template <class Object>
  using Destroy = void (*)(VkDevice, Object, const VkAllocationCallbacks*);

  template <class Info, class Object>
  Object create(VkResult (*make)(VkDevice, const Info*, const VkAllocationCallbacks*, Object*), Destroy<Object> destroy,
                const Info& info) {
    Object object = VK_NULL_HANDLE;
    require_success(make(handle_, &info, allocator_, &object));
    return own(object, destroy);
  }

  TestBuffer buffer(const WordList& contents);
  TestImage image(VkFormat format, uint32_t width, uint32_t height, uint32_t levels = 1);
  VkImageView view(const TestImage& image, VkComponentMapping swizzle = {});

  /// Gives only the layouts, which have a range of push constants too.
  TestPipeline layouts(const std::vector<TestBinding>& bindings, VkDescriptorSetLayoutCreateFlags flags = 0);
  /// Sets the handle of `pipeline`, if it can be made.
  VkResult compile(const WordList& spirv, TestPipeline& pipeline, const VkSpecializationInfo* constants = nullptr,
                   VkPipelineCache cache = VK_NULL_HANDLE);
  TestPipeline pipeline(const std::string& glsl, const std::vector<TestBinding>& bindings = {{}});
  VkDescriptorSet set(const TestPipeline& pipeline, const std::vector<TestDescriptor>& descriptors);
  void update(VkDescriptorSet set, const std::vector<TestDescriptor>& descriptors) const;

  using Recorder = std::function<void(VkCommandBuffer)>;
  /// Primary commands end in a barrier.
  VkCommandBuffer record(const Recorder& recorder, VkCommandBufferLevel level = VK_COMMAND_BUFFER_LEVEL_PRIMARY);
  /// Submits to the first queue, and gives the result of waiting for a fence.
  VkResult submit_and_wait(VkCommandBuffer commands);
  void run(const Recorder& recorder) { require_success(submit_and_wait(record(recorder))); }
  /// Runs one workgroup.
  VkResult dispatch(const TestPipeline& pipeline, const std::vector<TestDescriptor>& descriptors);

 private:
  template <class Object>
  Object own(Object object, Destroy<Object> destroy) {
    deleters_.emplace_back([this, object, destroy] { destroy(handle_, object, allocator_); });
    return object;
  }

  VkDeviceMemory allocate(const VkMemoryRequirements& requirements);

  DriverInstance instance_;
  const VkAllocationCallbacks* allocator_;
  VkDevice handle_ = VK_NULL_HANDLE;
  VkCommandPool command_pool_ = VK_NULL_HANDLE;
  std::vector<std::function<void()>> deleters_;
};

void bind(VkCommandBuffer commands, const TestPipeline& pipeline, VkDescriptorSet set,
          const WordList& dynamic_offsets = {});

}  // namespace tepui::test
