#include "runtime/vulkan/vulkan.hpp"

#include <algorithm>
#include <cstring>
#include <limits>
#include <mutex>
#include <set>

#include "frontend/frontend.hpp"
#include "runtime/device_steps.hpp"
#include "runtime/vulkan/device.hpp"
#include "runtime/vulkan/image.hpp"
#include "runtime/vulkan/resources.hpp"
#include "runtime/vulkan/shader_checks.hpp"
#include "support/error.hpp"
#include "support/stopwatch.hpp"
#include "support/text.hpp"

namespace tepui::runtime {
namespace vulkan {
namespace {

using analyses::ScalarKind;

/// The four words of an input's location at the vertex `uv`, as a vector in GLSL.
std::string location_at_vertex(const analyses::Varying& input, const graphics::GivenInputs& given) {
  const bool is_float = input.scalar.kind == ScalarKind::Float;
  const auto number = [](float value) { return format("uintBitsToFloat({}u)", std::bit_cast<uint32_t>(value)); };
  std::string words;
  for (uint32_t component = 0; component < 4; ++component) {
    const graphics::InputPlane plane = graphics::input_plane(given, 4 * input.location + component, is_float);
    append_to_list(words, is_float ? format("uintBitsToFloat({}u) + {} * uv.x + {} * uv.y", plane.top_left,
                                            number(plane.across), number(plane.down))
                                   : format("{}u", plane.top_left));
  }
  return format("{}vec4({})", is_float ? "" : "u", words);
}

/// A vertex shader for one triangle that covers the target, with the outputs that `Target` promises.
std::vector<uint32_t> covering_triangle(std::span<const analyses::Varying> inputs, const graphics::GivenInputs& given) {
  std::string declarations = "#extension GL_EXT_shader_explicit_arithmetic_types : require\n";
  std::string stores;
  std::set<uint32_t> locations;
  for (const analyses::Varying& input : inputs) {
    if (!locations.insert(input.location).second) continue;
    const ScalarKind kind = input.scalar.kind;
    const char letter = kind == ScalarKind::Float ? 'f' : kind == ScalarKind::Sint ? 'i' : 'u';
    // Two numbers of 64 bits fill a location.
    const std::string type =
        format("{}{}vec{}", letter, input.scalar.bytes * 8, input.scalar.bytes == 8 && input.components <= 2 ? 2 : 4);
    declarations += format("layout(location = {0}) out {1} output{0};\n", input.location, type);
    stores += format("output{} = {}({});\n", input.location, type, location_at_vertex(input, given));
  }
  const std::string source = format(
      "{}void main() {{\nvec2 uv = vec2(gl_VertexIndex & 2, (gl_VertexIndex & 1) * 2);\n"
      "gl_Position = vec4(uv * 2 - 1, 0, 1);\n{}}}",
      declarations, stores);
  return frontend::compile_source("#version 450\n" + source, "cover.vert").words;
}

VkColorComponentFlags written_components(const analyses::Reflection& reflection, uint32_t location,
                                         TexelFormat format) {
  VkColorComponentFlags components = 0;
  for (const analyses::Varying& output : reflection.outputs) {
    if (output.location != location) continue;
    if (target_format(output.scalar.kind) != format)
      fail("the output at location {} does not suit a target of {}", location, layout_of(format).name);
    for (uint32_t component = output.first_component; component < std::min(output.components, 4U); ++component)
      components |= 1U << component;
  }
  return components;
}

class Run {
 public:
  Run(Device& device, std::span<const uint32_t> spirv, const analyses::Reflection& reflection, Job& job,
      const Geometry& geometry, const Specializations& specializations)
      : spirv_(spirv),
        geometry_(geometry),
        reflection_(reflection),
        job_(job),
        device_(device),
        resources_(session_, reflection, job) {
    for (const auto& [id, bytes] : specializations) {
      constants_.push_back({id, static_cast<uint32_t>(constant_bytes_.size()), bytes.size()});
      constant_bytes_.insert(constant_bytes_.end(), bytes.begin(), bytes.end());
    }
    specialization_ = {static_cast<uint32_t>(constants_.size()), constants_.data(), constant_bytes_.size(),
                       constant_bytes_.data()};
  }

  Outcome execute() {
    Outcome outcome = {.run_ms = std::numeric_limits<double>::infinity()};
    VkCommandBuffer commands = job_.target ? prepare_draw(outcome) : prepare_dispatch(outcome);
    for (unsigned round = 0; round < job_.repeat; ++round) {
      resources_.upload();
      const Stopwatch stopwatch;
      session_.submit_and_wait(commands, job_.timeout_seconds);
      outcome.run_ms = std::min(outcome.run_ms, stopwatch.milliseconds());
    }
    resources_.download();
    if (job_.target) download_target(clear_target(job_));
    return outcome;
  }

 private:
  VkPipelineShaderStageCreateInfo stage(VkShaderStageFlagBits kind, std::span<const uint32_t> words, const char* name) {
    return {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
            .stage = kind,
            .module = session_.create(device_.vkCreateShaderModule, device_.vkDestroyShaderModule,
                                      {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                       .codeSize = words.size_bytes(),
                                       .pCode = words.data()},
                                      "take the shader"),
            .pName = name,
            .pSpecializationInfo = &specialization_};
  }

  VkCommandBuffer prepare_dispatch(Outcome& outcome) {
    const Stopwatch stopwatch;
    const VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = stage(VK_SHADER_STAGE_COMPUTE_BIT, spirv_, reflection_.entry_name.c_str()),
        .layout = resources_.layout()};
    VkPipeline pipeline = VK_NULL_HANDLE;
    check(device_.vkCreateComputePipelines(device_.handle, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline),
          "compile the shader");
    session_.own(pipeline, device_.vkDestroyPipeline);

    const auto dispatch = [&](std::array<uint32_t, 3> groups) {
      return session_.record([&](VkCommandBuffer commands) {
        device_.vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
        resources_.bind(commands, VK_PIPELINE_BIND_POINT_COMPUTE);
        device_.vkCmdDispatch(commands, groups[0], groups[1], groups[2]);
      });
    };
    // lavapipe generates code at the first dispatch. An empty one books that as compiling, not as running.
    session_.submit_and_wait(dispatch({0, 0, 0}));
    outcome.compile_ms = stopwatch.milliseconds();
    return dispatch(job_.groups);
  }

  VkPipeline make_graphics_pipeline(const VkRect2D& area, std::span<const uint32_t> vertex_shader) {
    const std::array stages = {stage(VK_SHADER_STAGE_VERTEX_BIT, vertex_shader, "main"),
                               stage(VK_SHADER_STAGE_FRAGMENT_BIT, spirv_, reflection_.entry_name.c_str())};
    std::vector<VkFormat> formats;
    std::vector<VkPipelineColorBlendAttachmentState> attachments;
    for (const TexelFormat format : job_.target->formats) {
      const auto location = static_cast<uint32_t>(formats.size());
      attachments.push_back({.colorWriteMask = written_components(reflection_, location, format)});
      formats.push_back(static_cast<VkFormat>(layout_of(format).vulkan_format));
    }
    const VkPipelineRenderingCreateInfo rendering = {.sType = VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                                     .colorAttachmentCount = static_cast<uint32_t>(formats.size()),
                                                     .pColorAttachmentFormats = formats.data()};
    const VkPipelineVertexInputStateCreateInfo vertices = {VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
    const VkPipelineInputAssemblyStateCreateInfo assembly = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
        .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
    const VkViewport viewport = {0, 0, static_cast<float>(area.extent.width), static_cast<float>(area.extent.height),
                                 0, 1};
    const VkPipelineViewportStateCreateInfo viewports = {.sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
                                                         .viewportCount = 1,
                                                         .pViewports = &viewport,
                                                         .scissorCount = 1,
                                                         .pScissors = &area};
    const VkPipelineRasterizationStateCreateInfo rasterization = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
        .frontFace = VK_FRONT_FACE_COUNTER_CLOCKWISE,
        .lineWidth = 1};
    const VkPipelineMultisampleStateCreateInfo samples = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
        .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
    const VkPipelineColorBlendStateCreateInfo blending = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
        .attachmentCount = static_cast<uint32_t>(attachments.size()),
        .pAttachments = attachments.data()};
    const VkGraphicsPipelineCreateInfo info = {.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                               .pNext = &rendering,
                                               .stageCount = stages.size(),
                                               .pStages = stages.data(),
                                               .pVertexInputState = &vertices,
                                               .pInputAssemblyState = &assembly,
                                               .pViewportState = &viewports,
                                               .pRasterizationState = &rasterization,
                                               .pMultisampleState = &samples,
                                               .pColorBlendState = &blending,
                                               .layout = resources_.layout()};
    VkPipeline pipeline = VK_NULL_HANDLE;
    check(device_.vkCreateGraphicsPipelines(device_.handle, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline),
          "compile the shader");
    return session_.own(pipeline, device_.vkDestroyPipeline);
  }

  VkCommandBuffer prepare_draw(Outcome& outcome) {
    const VkRect2D area = {{0, 0}, {job_.target->width, job_.target->height}};
    std::vector<VkRenderingAttachmentInfo> attachments;
    for (const TexelFormat format : job_.target->formats) {
      const Image image = {.format = format, .width = area.extent.width, .height = area.extent.height};
      const DeviceImage& target =
          targets_.emplace_back(session_, image, analyses::Resource{}, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT);
      session_.submit_and_wait(session_.record([&](VkCommandBuffer commands) { target.upload(commands); }));
      attachments.push_back({.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                             .imageView = target.view,
                             .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
                             .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
                             .storeOp = VK_ATTACHMENT_STORE_OP_STORE,
                             .clearValue = std::bit_cast<VkClearValue>(graphics::background_of(format))});
    }

    const std::vector<uint32_t> vertex_shader =
        geometry_.vertex_shader.empty() ? covering_triangle(reflection_.inputs, job_.target->inputs)
                                        : std::vector(geometry_.vertex_shader.begin(), geometry_.vertex_shader.end());
    const Stopwatch stopwatch;
    VkPipeline pipeline = make_graphics_pipeline(area, vertex_shader);
    outcome.compile_ms = stopwatch.milliseconds();

    const VkRenderingInfo rendering = {.sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
                                       .renderArea = area,
                                       .layerCount = 1,
                                       .colorAttachmentCount = static_cast<uint32_t>(attachments.size()),
                                       .pColorAttachments = attachments.data()};
    return session_.record([&](VkCommandBuffer commands) {
      device_.vkCmdBeginRendering(commands, &rendering);
      device_.vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
      resources_.bind(commands, VK_PIPELINE_BIND_POINT_GRAPHICS);
      device_.vkCmdDraw(commands, geometry_.vertex_count, 1, 0, 0);
      device_.vkCmdEndRendering(commands);
    });
  }

  void download_target(Target& target) {
    for (size_t location = 0; location < targets_.size(); ++location) {
      const DeviceImage& image = targets_[location];
      session_.submit_and_wait(session_.record([&](VkCommandBuffer commands) { image.download(commands); }));
      std::memcpy(target.picture(location).data(), image.staging(), target.picture(location).size_bytes());
    }
  }

  std::span<const uint32_t> spirv_;
  const Geometry& geometry_;
  const analyses::Reflection& reflection_;
  Job& job_;
  Device& device_;
  Session session_{device_};
  Resources resources_;
  std::vector<DeviceImage> targets_;
  std::vector<VkSpecializationMapEntry> constants_;
  Bytes constant_bytes_;
  VkSpecializationInfo specialization_;
};

}  // namespace

Outcome run(Device& device, std::span<const uint32_t> spirv, const analyses::Reflection& reflection, Job& job,
            const Geometry& geometry, const Specializations& specializations) {
  check_shader(device, spirv, specializations, reflection, job);
  return Run(device, spirv, reflection, job, geometry, specializations).execute();
}

}  // namespace vulkan

Outcome run_on_vulkan(std::span<const uint32_t> spirv, const analyses::Reflection& reflection, Job& job,
                      const Geometry& geometry, const Specializations& specializations) {
  static std::mutex turns;
  const std::scoped_lock lock(turns);
  return vulkan::run(vulkan::system_device(), spirv, reflection, job, geometry, specializations);
}

uint32_t vulkan_subgroup_size() { return vulkan::system_device().features.properties11.subgroupSize; }

}  // namespace tepui::runtime
