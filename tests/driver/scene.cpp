#include "driver/scene.hpp"

#include <cstring>

#include "frontend/frontend.hpp"
#include "tepui/tepui.hpp"

namespace tepui::test {
namespace {

constexpr VkFormat kSceneFormat = VK_FORMAT_R32_UINT;
constexpr const char* kSceneHeader = R"(#version 460
#extension GL_EXT_multiview : enable
#extension GL_EXT_debug_printf : enable
#extension GL_KHR_shader_subgroup_arithmetic : enable
#extension GL_KHR_shader_subgroup_ballot : enable
#extension GL_KHR_shader_subgroup_quad : enable
layout(push_constant) uniform Push { uint pushed; };
vec4 pixel(int x, float depth) { return vec4((x + 0.5) / 2 - 1, 0, depth, 1); }
)";

struct SceneSource {
  VkShaderStageFlagBits stage;
  std::string name, glsl;
};

std::vector<WordList> linked_words(std::span<const SceneSource> sources) {
  std::vector<Shader> shaders;
  for (const SceneSource& source : sources) shaders.push_back(*Shader::from_memory(source.glsl, source.name));
  const Result<std::vector<Compiled>> linked = Shader::link(shaders);
  if (!linked) fail("{}", linked.error().message);
  std::vector<WordList> modules;
  for (const Compiled& stage : *linked) {
    WordList& words = modules.emplace_back(stage.output.size() / sizeof(uint32_t));
    std::memcpy(words.data(), stage.output.data(), stage.output.size());
  }
  return modules;
}

std::vector<VkPipelineShaderStageCreateInfo> scene_stages(TestDevice& device, const DrawingRecipe& recipe) {
  const std::string header = kSceneHeader;
  std::vector<SceneSource> sources = {{VK_SHADER_STAGE_VERTEX_BIT, "test.vert", header + recipe.vertex},
                                      {VK_SHADER_STAGE_FRAGMENT_BIT, "test.frag",
                                       header + "layout(location = 0) out uint colour;\n" + recipe.fragment}};
  if (!recipe.geometry.empty())
    sources.push_back({VK_SHADER_STAGE_GEOMETRY_BIT, "test.geom", header + recipe.geometry});
  const std::vector<WordList> modules = recipe.is_linked ? linked_words(sources) : std::vector<WordList>();

  std::vector<VkPipelineShaderStageCreateInfo> stages;
  for (const SceneSource& source : sources) {
    const WordList spirv =
        recipe.is_linked ? modules[stages.size()] : frontend::compile_source(source.glsl, source.name).words;
    stages.push_back({.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                      .stage = source.stage,
                      .module = device.create(vkCreateShaderModule, vkDestroyShaderModule,
                                              {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                               .codeSize = std::span(spirv).size_bytes(),
                                               .pCode = spirv.data()}),
                      .pName = "main"});
  }
  return stages;
}

VkResult create_one_graphics_pipeline(VkDevice device, const VkGraphicsPipelineCreateInfo* info,
                                      const VkAllocationCallbacks* allocator, VkPipeline* pipeline) {
  return vkCreateGraphicsPipelines(device, VK_NULL_HANDLE, 1, info, allocator, pipeline);
}

}  // namespace

Scene::Scene(const DriverOptions& options) : device(options) {
  const VkDescriptorSetLayoutBinding input = {.descriptorType = VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT,
                                              .descriptorCount = 1,
                                              .stageFlags = VK_SHADER_STAGE_FRAGMENT_BIT};
  layouts.set_layout = device.create(
      vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
      {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = 1, .pBindings = &input});
  const VkPushConstantRange range = {.stageFlags = VK_SHADER_STAGE_ALL_GRAPHICS, .size = sizeof(uint32_t)};
  layouts.layout = device.create(vkCreatePipelineLayout, vkDestroyPipelineLayout,
                                 {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                  .setLayoutCount = 1,
                                  .pSetLayouts = &layouts.set_layout,
                                  .pushConstantRangeCount = 1,
                                  .pPushConstantRanges = &range});
}

Texture Scene::colour_target(uint32_t layers, VkSampleCountFlagBits samples) {
  return {device,
          {.format = kSceneFormat,
           .extent = {kRowPixels, 1, 1},
           .layers = layers,
           .samples = samples,
           .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT}};
}

VkPipeline Scene::pipeline(const DrawingRecipe& recipe) {
  const std::vector<VkPipelineShaderStageCreateInfo> stages = scene_stages(device, recipe);
  const VkPipelineVertexInputStateCreateInfo input = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
      .vertexBindingDescriptionCount = static_cast<uint32_t>(recipe.bindings.size()),
      .pVertexBindingDescriptions = recipe.bindings.data(),
      .vertexAttributeDescriptionCount = static_cast<uint32_t>(recipe.attributes.size()),
      .pVertexAttributeDescriptions = recipe.attributes.data()};
  const VkPipelineInputAssemblyStateCreateInfo assembly = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO, .topology = recipe.topology};
  const VkViewport viewport = {.width = kRowPixels, .height = 1, .maxDepth = 1};
  const VkPipelineViewportStateCreateInfo viewports = {.sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
                                                       .viewportCount = 1,
                                                       .pViewports = &viewport,
                                                       .scissorCount = 1,
                                                       .pScissors = &kWholeRow};
  const VkPipelineRasterizationStateCreateInfo raster = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
      .pNext = recipe.rasterization_chain,
      .lineWidth = 1};
  const VkPipelineMultisampleStateCreateInfo samples = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
      .pNext = recipe.multisample_chain,
      .rasterizationSamples = recipe.samples};
  const VkPipelineDepthStencilStateCreateInfo tests = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
      .depthTestEnable = VK_TRUE,
      .depthWriteEnable = VK_TRUE,
      .depthCompareOp = VK_COMPARE_OP_LESS};
  const VkPipelineColorBlendAttachmentState red = {.colorWriteMask = VK_COLOR_COMPONENT_R_BIT};
  const VkPipelineColorBlendStateCreateInfo blending = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO, .attachmentCount = 1, .pAttachments = &red};
  const VkPipelineDynamicStateCreateInfo dynamic = {.sType = VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO,
                                                    .dynamicStateCount = static_cast<uint32_t>(recipe.dynamic.size()),
                                                    .pDynamicStates = recipe.dynamic.data()};
  const VkPipelineRenderingCreateInfo rendering = {.sType = VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                                   .viewMask = recipe.view_mask,
                                                   .colorAttachmentCount = 1,
                                                   .pColorAttachmentFormats = &kSceneFormat,
                                                   .depthAttachmentFormat = recipe.depth_stencil_format,
                                                   .stencilAttachmentFormat = recipe.depth_stencil_format};
  return device.create(create_one_graphics_pipeline, vkDestroyPipeline,
                       {.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                        .pNext = &rendering,
                        .stageCount = static_cast<uint32_t>(stages.size()),
                        .pStages = stages.data(),
                        .pVertexInputState = &input,
                        .pInputAssemblyState = &assembly,
                        .pViewportState = &viewports,
                        .pRasterizationState = &raster,
                        .pMultisampleState = &samples,
                        .pDepthStencilState = &tests,
                        .pColorBlendState = &blending,
                        .pDynamicState = &dynamic,
                        .layout = layouts.layout,
                        .renderPass = recipe.pass,
                        .subpass = recipe.subpass});
}

void Scene::push(VkCommandBuffer commands, uint32_t word) const {
  vkCmdPushConstants(commands, layouts.layout, VK_SHADER_STAGE_ALL_GRAPHICS, 0, sizeof word, &word);
}

WordList Scene::draw(const Recorder& recorder, const VkRenderingAttachmentInfo* depth_stencil) {
  const Texture target = colour_target();
  const VkRenderingAttachmentInfo colour = cleared_attachment(target.view());
  VkRenderingInfo rendering = rendering_to(colour);
  rendering.pDepthAttachment = rendering.pStencilAttachment = depth_stencil;
  device.run([&](VkCommandBuffer commands) {
    push(commands, 1);
    vkCmdBeginRendering(commands, &rendering);
    recorder(commands);
    vkCmdEndRendering(commands);
  });
  return target.read(kRowPixels);
}

VkRenderingAttachmentInfo cleared_attachment(VkImageView view) {
  return {.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
          .imageView = view,
          .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
          .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR};
}

VkRenderingInfo rendering_to(const VkRenderingAttachmentInfo& colour) {
  return {.sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
          .renderArea = kWholeRow,
          .layerCount = 1,
          .colorAttachmentCount = 1,
          .pColorAttachments = &colour};
}

}  // namespace tepui::test
