#include "driver/device.hpp"

#include <algorithm>

#include "frontend/frontend.hpp"

namespace tepui::test {
namespace {

constexpr uint32_t kQueueCount = 2;
/// Each set has a pool of its own, with this many descriptors or bytes of every type.
constexpr uint32_t kPoolSize = 64;
constexpr VkDescriptorType kPooledTypes[] = {VK_DESCRIPTOR_TYPE_SAMPLER,
                                             VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
                                             VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE,
                                             VK_DESCRIPTOR_TYPE_STORAGE_IMAGE,
                                             VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT,
                                             VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER,
                                             VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER,
                                             VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
                                             VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                             VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC,
                                             VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC,
                                             VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK};

template <class Container>
uint32_t count_of(const Container& container) {
  return static_cast<uint32_t>(std::size(container));
}

VkDevice open_device(VkPhysicalDevice physical_device, const DriverOptions& options) {
  VkPhysicalDeviceExtendedDynamicState3FeaturesEXT dynamic = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTENDED_DYNAMIC_STATE_3_FEATURES_EXT};
  VkPhysicalDeviceLineRasterizationFeatures lines = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_LINE_RASTERIZATION_FEATURES, .pNext = &dynamic};
  VkPhysicalDeviceConditionalRenderingFeaturesEXT conditions = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_CONDITIONAL_RENDERING_FEATURES_EXT, .pNext = &lines};
  VkPhysicalDeviceTransformFeedbackFeaturesEXT feedback = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TRANSFORM_FEEDBACK_FEATURES_EXT, .pNext = &conditions};
  VkPhysicalDeviceRobustness2FeaturesEXT robustness = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT, .pNext = &feedback};
  VkPhysicalDeviceVulkan13Features core13 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                                             .pNext = &robustness};
  VkPhysicalDeviceVulkan12Features core12 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                             .pNext = &core13};
  VkPhysicalDeviceVulkan11Features core11 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
                                             .pNext = &core12};
  VkPhysicalDeviceFeatures2 features = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, .pNext = &core11};
  vkGetPhysicalDeviceFeatures2(physical_device, &features);

  VkQueueFamilyProperties family = {};
  uint32_t families = 1;
  vkGetPhysicalDeviceQueueFamilyProperties(physical_device, &families, &family);
  const float priorities[kQueueCount] = {};
  const VkDeviceQueueCreateInfo queues = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                          .queueCount = std::min(kQueueCount, family.queueCount),
                                          .pQueuePriorities = priorities};
  std::vector<const char*> extensions = {
      VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME,       VK_EXT_ROBUSTNESS_2_EXTENSION_NAME,
      VK_EXT_HOST_IMAGE_COPY_EXTENSION_NAME,       VK_EXT_TRANSFORM_FEEDBACK_EXTENSION_NAME,
      VK_EXT_CONDITIONAL_RENDERING_EXTENSION_NAME, VK_EXT_SAMPLE_LOCATIONS_EXTENSION_NAME,
      VK_KHR_LINE_RASTERIZATION_EXTENSION_NAME,    VK_EXT_EXTENDED_DYNAMIC_STATE_3_EXTENSION_NAME};
  if (options.presents) extensions.push_back(VK_KHR_SWAPCHAIN_EXTENSION_NAME);
  const VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                   .pNext = &features,
                                   .queueCreateInfoCount = 1,
                                   .pQueueCreateInfos = &queues,
                                   .enabledExtensionCount = count_of(extensions),
                                   .ppEnabledExtensionNames = extensions.data()};
  VkDevice device = VK_NULL_HANDLE;
  require_success(vkCreateDevice(physical_device, &info, options.allocator, &device));
  return device;
}

VkImageSubresourceRange whole_image() {
  return {.aspectMask = VK_IMAGE_ASPECT_COLOR_BIT, .levelCount = VK_REMAINING_MIP_LEVELS, .layerCount = 1};
}

}  // namespace

VkWriteDescriptorSet TestDescriptor::write(VkDescriptorSet set) const {
  return {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
          .dstSet = set,
          .dstBinding = binding,
          .dstArrayElement = element,
          .descriptorCount = 1,
          .descriptorType = type,
          .pImageInfo = &image,
          .pBufferInfo = &buffer,
          .pTexelBufferView = &texels};
}

WordList compile_for_driver(const std::string& glsl) {
  return frontend::compile_source("#version 460\n" + glsl, "test.comp", {.debug_info = true}).words;
}

void barrier(VkCommandBuffer commands) {
  const VkMemoryBarrier2 memory = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER_2,
                                   .srcStageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT,
                                   .srcAccessMask = VK_ACCESS_2_MEMORY_WRITE_BIT,
                                   .dstStageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_2_HOST_BIT,
                                   .dstAccessMask = VK_ACCESS_2_MEMORY_READ_BIT | VK_ACCESS_2_MEMORY_WRITE_BIT};
  const VkDependencyInfo dependency = {
      .sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO, .memoryBarrierCount = 1, .pMemoryBarriers = &memory};
  vkCmdPipelineBarrier2(commands, &dependency);
}

void bind(VkCommandBuffer commands, const TestPipeline& pipeline, VkDescriptorSet set,
          const WordList& dynamic_offsets) {
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.handle);
  vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.layout, 0, 1, &set,
                          count_of(dynamic_offsets), dynamic_offsets.data());
}

TestDevice::TestDevice(const DriverOptions& options)
    : instance_(options), allocator_(options.allocator), handle_(open_device(instance_.physical_device(), options)) {
  command_pool_ =
      create(vkCreateCommandPool, vkDestroyCommandPool, {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO});
}

TestDevice::~TestDevice() {
  vkDeviceWaitIdle(handle_);
  for (; !deleters_.empty(); deleters_.pop_back()) deleters_.back()();
  vkDestroyDevice(handle_, allocator_);
  EXPECT_EQ(instance_.take_violations(), "");
}

VkQueue TestDevice::queue(uint32_t index) const {
  VkQueue found = VK_NULL_HANDLE;
  vkGetDeviceQueue(handle_, 0, index, &found);
  return found;
}

// Resources

VkDeviceMemory TestDevice::allocate(const VkMemoryRequirements& requirements) {
  const VkMemoryAllocateFlagsInfo flags = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                           .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  return create(
      vkAllocateMemory, vkFreeMemory,
      {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .pNext = &flags, .allocationSize = requirements.size});
}

TestBuffer TestDevice::buffer(const WordList& contents) {
  constexpr VkBufferUsageFlags kUsage =
      VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT | VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT |
      VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
      VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT |
      VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT | VK_BUFFER_USAGE_VERTEX_BUFFER_BIT | VK_BUFFER_USAGE_INDEX_BUFFER_BIT |
      VK_BUFFER_USAGE_TRANSFORM_FEEDBACK_BUFFER_BIT_EXT | VK_BUFFER_USAGE_TRANSFORM_FEEDBACK_COUNTER_BUFFER_BIT_EXT |
      VK_BUFFER_USAGE_CONDITIONAL_RENDERING_BIT_EXT;
  VkBuffer made = create(
      vkCreateBuffer, vkDestroyBuffer,
      {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = std::span(contents).size_bytes(), .usage = kUsage});
  VkMemoryRequirements requirements = {};
  vkGetBufferMemoryRequirements(handle_, made, &requirements);
  VkDeviceMemory memory = allocate(requirements);
  require_success(vkBindBufferMemory(handle_, made, memory, 0));

  void* mapped = nullptr;
  require_success(vkMapMemory(handle_, memory, 0, VK_WHOLE_SIZE, 0, &mapped));
  const std::span words(static_cast<uint32_t*>(mapped), contents.size());
  std::ranges::copy(contents, words.begin());
  const VkBufferDeviceAddressInfo query = {.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, .buffer = made};
  return {.handle = made, .words = words, .address = vkGetBufferDeviceAddress(handle_, &query)};
}

TestImage TestDevice::image(VkFormat format, uint32_t width, uint32_t height, uint32_t levels) {
  const VkExtent3D extent = {width, height, 1};
  VkImage made = create(vkCreateImage, vkDestroyImage,
                        {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                         .imageType = VK_IMAGE_TYPE_2D,
                         .format = format,
                         .extent = extent,
                         .mipLevels = levels,
                         .arrayLayers = 1,
                         .samples = VK_SAMPLE_COUNT_1_BIT,
                         .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT |
                                  VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_STORAGE_BIT});
  VkMemoryRequirements requirements = {};
  vkGetImageMemoryRequirements(handle_, made, &requirements);
  require_success(vkBindImageMemory(handle_, made, allocate(requirements), 0));

  const VkImageMemoryBarrier2 transition = {.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER_2,
                                            .dstStageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT,
                                            .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                            .image = made,
                                            .subresourceRange = whole_image()};
  const VkDependencyInfo dependency = {
      .sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO, .imageMemoryBarrierCount = 1, .pImageMemoryBarriers = &transition};
  run([&](VkCommandBuffer commands) { vkCmdPipelineBarrier2(commands, &dependency); });
  return {.handle = made, .format = format, .extent = extent};
}

VkImageView TestDevice::view(const TestImage& image, VkComponentMapping swizzle) {
  return create(vkCreateImageView, vkDestroyImageView,
                {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                 .image = image.handle,
                 .viewType = VK_IMAGE_VIEW_TYPE_2D,
                 .format = image.format,
                 .components = swizzle,
                 .subresourceRange = whole_image()});
}

// Pipelines and descriptors

TestPipeline TestDevice::layouts(const std::vector<TestBinding>& bindings, VkDescriptorSetLayoutCreateFlags flags) {
  std::vector<VkDescriptorSetLayoutBinding> declared;
  std::vector<VkDescriptorBindingFlags> binding_flags;
  for (const TestBinding& binding : bindings) {
    declared.push_back(
        {.binding = count_of(declared),
         .descriptorType = binding.type,
         .descriptorCount = binding.count,
         .stageFlags = VK_SHADER_STAGE_COMPUTE_BIT,
         .pImmutableSamplers = binding.immutable_sampler != VK_NULL_HANDLE ? &binding.immutable_sampler : nullptr});
    binding_flags.push_back(binding.flags);
  }
  const VkDescriptorSetLayoutBindingFlagsCreateInfo flags_info = {
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO,
      .bindingCount = count_of(binding_flags),
      .pBindingFlags = binding_flags.data()};
  TestPipeline result;
  result.set_layout = create(vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
                             {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                              .pNext = &flags_info,
                              .flags = flags,
                              .bindingCount = count_of(declared),
                              .pBindings = declared.data()});
  const VkPushConstantRange push_constants = {.stageFlags = VK_SHADER_STAGE_COMPUTE_BIT, .size = kPushConstantBytes};
  result.layout = create(vkCreatePipelineLayout, vkDestroyPipelineLayout,
                         {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                          .setLayoutCount = 1,
                          .pSetLayouts = &result.set_layout,
                          .pushConstantRangeCount = 1,
                          .pPushConstantRanges = &push_constants});
  return result;
}

VkResult TestDevice::compile(const WordList& spirv, TestPipeline& pipeline, const VkSpecializationInfo* constants,
                             VkPipelineCache cache) {
  VkShaderModule module = create(vkCreateShaderModule, vkDestroyShaderModule,
                                 {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                  .codeSize = std::span(spirv).size_bytes(),
                                  .pCode = spirv.data()});
  const VkComputePipelineCreateInfo info = {.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                            .flags = VK_PIPELINE_CREATE_DISPATCH_BASE_BIT,
                                            .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                      .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                                      .module = module,
                                                      .pName = "main",
                                                      .pSpecializationInfo = constants},
                                            .layout = pipeline.layout};
  const VkResult result = vkCreateComputePipelines(handle_, cache, 1, &info, allocator_, &pipeline.handle);
  own(pipeline.handle, vkDestroyPipeline);
  return result;
}

TestPipeline TestDevice::pipeline(const std::string& glsl, const std::vector<TestBinding>& bindings) {
  TestPipeline result = layouts(bindings);
  require_success(compile(compile_for_driver(glsl), result));
  return result;
}

VkDescriptorSet TestDevice::set(const TestPipeline& pipeline, const std::vector<TestDescriptor>& descriptors) {
  std::vector<VkDescriptorPoolSize> sizes;
  for (const VkDescriptorType type : kPooledTypes) sizes.push_back({type, kPoolSize});
  const VkDescriptorPoolInlineUniformBlockCreateInfo blocks = {
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_INLINE_UNIFORM_BLOCK_CREATE_INFO, .maxInlineUniformBlockBindings = 1};
  VkDescriptorPool pool = create(vkCreateDescriptorPool, vkDestroyDescriptorPool,
                                 {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                  .pNext = &blocks,
                                  .flags = VK_DESCRIPTOR_POOL_CREATE_UPDATE_AFTER_BIND_BIT,
                                  .maxSets = 1,
                                  .poolSizeCount = count_of(sizes),
                                  .pPoolSizes = sizes.data()});
  const VkDescriptorSetAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                            .descriptorPool = pool,
                                            .descriptorSetCount = 1,
                                            .pSetLayouts = &pipeline.set_layout};
  VkDescriptorSet made = VK_NULL_HANDLE;
  require_success(vkAllocateDescriptorSets(handle_, &info, &made));
  update(made, descriptors);
  return made;
}

void TestDevice::update(VkDescriptorSet set, const std::vector<TestDescriptor>& descriptors) const {
  for (const TestDescriptor& descriptor : descriptors) {
    const VkWriteDescriptorSet write = descriptor.write(set);
    vkUpdateDescriptorSets(handle_, 1, &write, 0, nullptr);
  }
}

// Commands

VkCommandBuffer TestDevice::record(const Recorder& recorder, VkCommandBufferLevel level) {
  const VkCommandBufferAllocateInfo allocation = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                                  .commandPool = command_pool_,
                                                  .level = level,
                                                  .commandBufferCount = 1};
  VkCommandBuffer commands = VK_NULL_HANDLE;
  require_success(vkAllocateCommandBuffers(handle_, &allocation, &commands));
  const VkCommandBufferInheritanceInfo inheritance = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
  const VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                          .pInheritanceInfo = &inheritance};
  require_success(vkBeginCommandBuffer(commands, &begin));
  recorder(commands);
  if (level == VK_COMMAND_BUFFER_LEVEL_PRIMARY) barrier(commands);
  require_success(vkEndCommandBuffer(commands));
  return commands;
}

VkResult TestDevice::submit_and_wait(VkCommandBuffer commands) {
  VkFence fence = create(vkCreateFence, vkDestroyFence, {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO});
  const VkSubmitInfo submit = {
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
  const VkResult result = vkQueueSubmit(queue(), 1, &submit, fence);
  return result != VK_SUCCESS ? result : vkWaitForFences(handle_, 1, &fence, VK_TRUE, UINT64_MAX);
}

VkResult TestDevice::dispatch(const TestPipeline& pipeline, const std::vector<TestDescriptor>& descriptors) {
  VkDescriptorSet bound = set(pipeline, descriptors);
  return submit_and_wait(record([&](VkCommandBuffer commands) {
    bind(commands, pipeline, bound);
    vkCmdDispatch(commands, 1, 1, 1);
  }));
}

}  // namespace tepui::test
