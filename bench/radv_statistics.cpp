// Has RADV compile one compute or fragment shader, and prints its statistics as JSON, for beside_aco.py:
//
//   radv_statistics FILE.spv WAVE_SIZE ROUNDS
//
// The process ends with the one shader, so nothing is destroyed.
#include <vulkan/vulkan.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>

#include "support/limits.hpp"
#include "support/system/files.hpp"
#include "tepui/tepui.hpp"

namespace {

constexpr int kFailed = 1, kNoRadv = 3;
constexpr size_t kMostFileBytes = 64 << 20;

void require(bool holds, const std::string& otherwise, int status = kFailed) {
  if (holds) return;
  std::cerr << "radv_statistics: " << otherwise << '\n';
  std::exit(status);
}

/// Calls one of Vulkan's functions that first count and then list.
template <class Element, class List>
std::vector<Element> enumerate(const Element& blank, List list) {
  uint32_t count = 0;
  list(&count, nullptr);
  std::vector<Element> elements(count, blank);
  list(&count, elements.data());
  return elements;
}

VkPhysicalDevice find_radv() {
  const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
  const VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
  VkInstance instance = VK_NULL_HANDLE;
  require(vkCreateInstance(&info, nullptr, &instance) == VK_SUCCESS, "there is no Vulkan driver", kNoRadv);
  const std::vector<VkPhysicalDevice> devices =
      enumerate(VkPhysicalDevice(),
                [&](uint32_t* count, VkPhysicalDevice* to) { vkEnumeratePhysicalDevices(instance, count, to); });
  const auto radv = std::find_if(devices.begin(), devices.end(), [](VkPhysicalDevice device) {
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(device, &properties);
    return std::strstr(properties.deviceName, "NAVI21") != nullptr;
  });
  require(radv != devices.end(), "no device is RADV's Navi 21", kNoRadv);
  return *radv;
}

/// Without robust access, as applications have it. RADV compiles for features that were not asked for too.
VkDevice open_device(VkPhysicalDevice physical) {
  constexpr const char* kExtensions[] = {VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME,
                                         VK_KHR_PIPELINE_LIBRARY_EXTENSION_NAME,
                                         VK_EXT_GRAPHICS_PIPELINE_LIBRARY_EXTENSION_NAME};
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue = {
      .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority};
  const VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                   .queueCreateInfoCount = 1,
                                   .pQueueCreateInfos = &queue,
                                   .enabledExtensionCount = std::size(kExtensions),
                                   .ppEnabledExtensionNames = kExtensions};
  VkDevice device = VK_NULL_HANDLE;
  require(vkCreateDevice(physical, &info, nullptr, &device) == VK_SUCCESS, "RADV's device does not open", kNoRadv);
  return device;
}

class Compiler {
 public:
  Compiler(VkDevice device, const std::string& path, uint32_t wave_size) : device_(device), wave_size_(wave_size) {
    const std::string bytes = tepui::read_file(path, kMostFileBytes);
    const tepui::Result<tepui::Shader> shader = tepui::Shader::from_memory(bytes, path);
    require(bool(shader), "Tepui cannot read " + path);
    const tepui::Result<tepui::Interface> reflected = shader->reflect();
    require(reflected && !reflected->entry_points.empty(), "Tepui cannot reflect " + path);
    entry_ = reflected->entry_points.front();
    make_layout(*reflected);

    std::vector<uint32_t> words(bytes.size() / sizeof(uint32_t));
    const VkShaderModuleCreateInfo info = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                           .codeSize = words.size() * sizeof(uint32_t),
                                           .pCode = words.data()};
    std::memcpy(words.data(), bytes.data(), info.codeSize);
    require(vkCreateShaderModule(device_, &info, nullptr, &module_) == VK_SUCCESS, "RADV refuses the module");
  }

  VkPipeline compile(VkPipelineCreateFlags flags) const {
    const VkPipelineShaderStageCreateInfo stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                   .stage = VkShaderStageFlagBits(entry_.stage),
                                                   .module = module_,
                                                   .pName = entry_.name.c_str()};
    VkPipeline pipeline = VK_NULL_HANDLE;
    if (entry_.stage == tepui::Interface::Stage::Compute) pipeline = compile_compute(stage, flags);
    if (entry_.stage == tepui::Interface::Stage::Fragment) pipeline = compile_fragment(stage, flags);
    require(pipeline != VK_NULL_HANDLE, "RADV made no pipeline");
    return pipeline;
  }

 private:
  void make_layout(const tepui::Interface& interface) {
    std::vector<std::vector<VkDescriptorSetLayoutBinding>> sets;
    for (const tepui::Interface::Resource& resource : interface.resources) {
      sets.resize(std::max<size_t>(sets.size(), resource.set + 1));
      std::vector<VkDescriptorSetLayoutBinding>& set = sets[resource.set];
      const bool is_alias = !set.empty() && set.back().binding == resource.binding;
      if (is_alias) continue;
      set.push_back({.binding = resource.binding,
                     .descriptorType = VkDescriptorType(resource.kind),
                     .descriptorCount = resource.count != 0 ? resource.count : tepui::limits::kUnsizedDescriptors,
                     .stageFlags = VK_SHADER_STAGE_ALL});
    }
    std::vector<VkDescriptorSetLayout> layouts;
    for (const std::vector<VkDescriptorSetLayoutBinding>& set : sets) {
      const VkDescriptorSetLayoutCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                                    .bindingCount = static_cast<uint32_t>(set.size()),
                                                    .pBindings = set.data()};
      vkCreateDescriptorSetLayout(device_, &info, nullptr, &layouts.emplace_back());
    }
    VkPushConstantRange range = {.stageFlags = VK_SHADER_STAGE_ALL};
    for (const tepui::Interface::PushConstants& block : interface.push_constants)
      range.size = std::max(range.size, block.offset + block.size);
    const VkPipelineLayoutCreateInfo info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                             .setLayoutCount = static_cast<uint32_t>(layouts.size()),
                                             .pSetLayouts = layouts.data(),
                                             .pushConstantRangeCount = range.size != 0,
                                             .pPushConstantRanges = &range};
    require(vkCreatePipelineLayout(device_, &info, nullptr, &layout_) == VK_SUCCESS, "RADV refuses the layout");
  }

  VkPipeline compile_compute(const VkPipelineShaderStageCreateInfo& stage, VkPipelineCreateFlags flags) const {
    const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo wave = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
        .requiredSubgroupSize = wave_size_};
    VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, .flags = flags, .stage = stage, .layout = layout_};
    info.stage.pNext = &wave;
    VkPipeline pipeline = VK_NULL_HANDLE;
    vkCreateComputePipelines(device_, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline);
    return pipeline;
  }

  /// Like Tepui's, the code knows no vertex shader, and exports every output as 32-bit components.
  VkPipeline compile_fragment(const VkPipelineShaderStageCreateInfo& stage, VkPipelineCreateFlags flags) const {
    constexpr uint32_t kColours = 8;
    std::array<VkFormat, kColours> formats = {};
    formats.fill(VK_FORMAT_R32G32B32A32_SFLOAT);
    std::array<VkPipelineColorBlendAttachmentState, kColours> unblended = {};
    unblended.fill({.colorWriteMask = 0b1111});

    const VkGraphicsPipelineLibraryCreateInfoEXT parts = {
        .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT,
        .flags = VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT |
                 VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT};
    const VkPipelineRenderingCreateInfo attachments = {.sType = VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                                       .pNext = &parts,
                                                       .colorAttachmentCount = kColours,
                                                       .pColorAttachmentFormats = formats.data(),
                                                       .depthAttachmentFormat = VK_FORMAT_D32_SFLOAT_S8_UINT,
                                                       .stencilAttachmentFormat = VK_FORMAT_D32_SFLOAT_S8_UINT};
    // With one sample, the code for per-sample inputs would go.
    const VkPipelineMultisampleStateCreateInfo samples = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
        .rasterizationSamples = VK_SAMPLE_COUNT_4_BIT};
    const VkPipelineDepthStencilStateCreateInfo tests = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO};
    const VkPipelineColorBlendStateCreateInfo blending = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
        .attachmentCount = kColours,
        .pAttachments = unblended.data()};
    const VkGraphicsPipelineCreateInfo info = {.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                               .pNext = &attachments,
                                               .flags = flags | VK_PIPELINE_CREATE_LIBRARY_BIT_KHR,
                                               .stageCount = 1,
                                               .pStages = &stage,
                                               .pMultisampleState = &samples,
                                               .pDepthStencilState = &tests,
                                               .pColorBlendState = &blending,
                                               .layout = layout_};
    VkPipeline pipeline = VK_NULL_HANDLE;
    vkCreateGraphicsPipelines(device_, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline);
    return pipeline;
  }

  VkDevice device_;
  uint32_t wave_size_;
  tepui::Interface::EntryPoint entry_;
  VkPipelineLayout layout_ = VK_NULL_HANDLE;
  VkShaderModule module_ = VK_NULL_HANDLE;
};

#define TEPUI_CALL(device, name, ...) \
  reinterpret_cast<PFN_##name>(vkGetDeviceProcAddr(device, #name))(device, __VA_ARGS__)

/// The listing of ACO's IR names the kind of each block.
size_t count_loops(VkDevice device, const VkPipelineExecutableInfoKHR& executable) {
  using Listing = VkPipelineExecutableInternalRepresentationKHR;
  const auto list = [&](uint32_t* count, Listing* to) {
    TEPUI_CALL(device, vkGetPipelineExecutableInternalRepresentationsKHR, &executable, count, to);
  };
  std::vector<Listing> listings =
      enumerate(Listing{VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INTERNAL_REPRESENTATION_KHR}, list);
  std::map<std::string, std::string> texts;
  for (Listing& listing : listings) listing.pData = texts[listing.name].assign(listing.dataSize, '\0').data();
  auto count = static_cast<uint32_t>(listings.size());
  list(&count, listings.data());

  require(texts.contains("ACO IR"), "RADV gives no listing of ACO's IR");
  constexpr std::string_view kHeader = "loop-header";
  const std::string& text = texts["ACO IR"];
  size_t loops = 0;
  for (size_t at = text.find(kHeader); at != std::string::npos; at = text.find(kHeader, at + 1)) ++loops;
  return loops;
}

nlohmann::json figures_of(VkDevice device, VkPipeline pipeline) {
  using Properties = VkPipelineExecutablePropertiesKHR;
  using Statistic = VkPipelineExecutableStatisticKHR;
  const VkPipelineInfoKHR whole = {.sType = VK_STRUCTURE_TYPE_PIPELINE_INFO_KHR, .pipeline = pipeline};
  const std::vector<Properties> executables =
      enumerate(Properties{VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_PROPERTIES_KHR}, [&](uint32_t* count, Properties* to) {
        TEPUI_CALL(device, vkGetPipelineExecutablePropertiesKHR, &whole, count, to);
      });
  require(!executables.empty(), "the pipeline has no code");

  const VkPipelineExecutableInfoKHR first = {.sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR,
                                             .pipeline = pipeline};
  nlohmann::json figures = {{"wave_size", executables.front().subgroupSize}, {"loops", count_loops(device, first)}};
  const auto list = [&](uint32_t* count, Statistic* to) {
    TEPUI_CALL(device, vkGetPipelineExecutableStatisticsKHR, &first, count, to);
  };
  for (const Statistic& statistic : enumerate(Statistic{VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR}, list))
    figures[statistic.name] = statistic.value.u64;
  return figures;
}

}  // namespace

int main(int argc, char** argv) {
  require(argc == 4, "usage: radv_statistics FILE.spv WAVE_SIZE ROUNDS");
  VkDevice device = open_device(find_radv());
  const Compiler compiler(device, argv[1], static_cast<uint32_t>(std::atoi(argv[2])));
  // Keeping statistics slows a compile, so this one only warms the process for those that are timed.
  nlohmann::json figures =
      figures_of(device, compiler.compile(VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR |
                                          VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR));
  std::vector<double> milliseconds;
  for (int round = 0; round < std::max(std::atoi(argv[3]), 1); ++round) {
    const std::clock_t start = std::clock();
    compiler.compile(0);
    milliseconds.push_back(1000 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
  }
  figures["compile_ms"] = *std::min_element(milliseconds.begin(), milliseconds.end());
  std::cout << figures << '\n';
}
