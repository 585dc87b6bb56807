// Makes a Vulkan pipeline layout from the reflection of a pipeline's stages:
//
//   c++ -std=c++20 pipeline_layout.cpp $(pkg-config --cflags --libs tepui vulkan) -o pipeline_layout
//   ./pipeline_layout lighting.vert lighting.frag
#include <vulkan/vulkan.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <tepui/tepui.hpp>

namespace {

[[noreturn]] void stop(const std::string& message) {
  std::fprintf(stderr, "%s\n", message.c_str());
  std::exit(1);
}

void check(VkResult result) {
  if (result < VK_SUCCESS) stop("Vulkan failed with " + std::to_string(result));
}

/// What the stages ask for together. Tepui's kinds and stages have Vulkan's values.
struct Needs {
  std::vector<std::map<uint32_t, VkDescriptorSetLayoutBinding>> sets;
  std::vector<VkPushConstantRange> ranges;

  void add(const tepui::Interface& shader) {
    for (const tepui::Interface::Resource& resource : shader.resources) {
      if (resource.stages == 0) continue;  // It is unused.
      if (resource.count == 0) stop(resource.name + " has no size: an engine chooses one");
      sets.resize(std::max<size_t>(sets.size(), resource.set + size_t{1}));
      VkDescriptorSetLayoutBinding& binding = sets[resource.set][resource.binding];
      const auto type = static_cast<VkDescriptorType>(resource.kind);
      if (binding.stageFlags != 0 && binding.descriptorType != type) stop(resource.name + " shares its binding");
      binding.binding = resource.binding;
      binding.descriptorType = type;
      binding.descriptorCount = std::max(binding.descriptorCount, resource.count);
      binding.stageFlags |= resource.stages;
    }
    for (const tepui::Interface::PushConstants& block : shader.push_constants)
      if (block.stages != 0) ranges.push_back({block.stages, block.offset, block.size});
  }
};

void make_layout(VkDevice device, const Needs& needs) {
  // A set that no stage uses gets an empty layout.
  std::vector<VkDescriptorSetLayout> set_layouts(needs.sets.size());
  for (size_t set = 0; set < needs.sets.size(); ++set) {
    std::vector<VkDescriptorSetLayoutBinding> bindings;
    for (const auto& [number, binding] : needs.sets[set]) {
      std::printf("set %zu, binding %u: %u of type %d for stages %#x\n", set, number, binding.descriptorCount,
                  binding.descriptorType, binding.stageFlags);
      bindings.push_back(binding);
    }
    const VkDescriptorSetLayoutCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                                  .bindingCount = static_cast<uint32_t>(bindings.size()),
                                                  .pBindings = bindings.data()};
    check(vkCreateDescriptorSetLayout(device, &info, nullptr, &set_layouts[set]));
  }
  for (const VkPushConstantRange& range : needs.ranges)
    std::printf("push constants: %u bytes at %u for stages %#x\n", range.size, range.offset, range.stageFlags);

  const VkPipelineLayoutCreateInfo info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                           .setLayoutCount = static_cast<uint32_t>(set_layouts.size()),
                                           .pSetLayouts = set_layouts.data(),
                                           .pushConstantRangeCount = static_cast<uint32_t>(needs.ranges.size()),
                                           .pPushConstantRanges = needs.ranges.data()};
  VkPipelineLayout layout = VK_NULL_HANDLE;
  check(vkCreatePipelineLayout(device, &info, nullptr, &layout));
  std::puts("made the layout");

  vkDestroyPipelineLayout(device, layout, nullptr);
  for (VkDescriptorSetLayout set_layout : set_layouts) vkDestroyDescriptorSetLayout(device, set_layout, nullptr);
}

VkDevice first_device(VkInstance instance) {
  uint32_t count = 1;
  VkPhysicalDevice physical = VK_NULL_HANDLE;
  check(vkEnumeratePhysicalDevices(instance, &count, &physical));
  if (count == 0) stop("there is no Vulkan device");
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue = {
      .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority};
  const VkDeviceCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue};
  VkDevice device = VK_NULL_HANDLE;
  check(vkCreateDevice(physical, &info, nullptr, &device));
  return device;
}

}  // namespace

int main(int argc, char** argv) {
  Needs needs;
  for (int index = 1; index < argc; ++index) {
    const tepui::Result<tepui::Shader> shader = tepui::Shader::from_file(argv[index]);
    if (!shader) stop(shader.error().message);
    const tepui::Result<tepui::Interface> reflected = shader->reflect();
    if (!reflected) stop(reflected.error().message);
    needs.add(*reflected);
  }

  const VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO};
  VkInstance instance = VK_NULL_HANDLE;
  check(vkCreateInstance(&info, nullptr, &instance));
  VkDevice device = first_device(instance);
  make_layout(device, needs);
  vkDestroyDevice(device, nullptr);
  vkDestroyInstance(instance, nullptr);
}
