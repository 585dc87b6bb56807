#include "driver/objects/pipeline_state.hpp"

#include <cmath>

#include "driver/description/vertex_formats.hpp"
#include "driver/objects/render_pass.hpp"
#include "support/error.hpp"

namespace tepui::driver {
namespace {

/// The members of PipelineState that one kind of dynamic state stands for.
struct DynamicPart {
  VkDynamicState name;
  void (*copy)(const PipelineState& from, PipelineState& to);
};

#define TEPUI_PART(name, ...)                                                   \
  {                                                                             \
    VK_DYNAMIC_STATE_##name, [](const PipelineState& from, PipelineState& to) { \
      const auto members = [](auto& state) { return std::tie(__VA_ARGS__); };   \
      members(to) = members(from);                                              \
    }                                                                           \
  }

constexpr DynamicPart kDynamicParts[] = {
    TEPUI_PART(VIEWPORT, state.raster.viewports),
    TEPUI_PART(VIEWPORT_WITH_COUNT, state.raster.viewports, state.raster.viewport_count),
    TEPUI_PART(SCISSOR, state.raster.scissors),
    TEPUI_PART(SCISSOR_WITH_COUNT, state.raster.scissors),
    TEPUI_PART(LINE_WIDTH, state.raster.line_width),
    TEPUI_PART(LINE_STIPPLE, state.values.stipple),
    TEPUI_PART(LINE_STIPPLE_ENABLE_EXT, state.stipples_lines),
    TEPUI_PART(LINE_RASTERIZATION_MODE_EXT, state.raster.line_mode),
    TEPUI_PART(POLYGON_MODE_EXT, state.raster.polygon_mode),
    TEPUI_PART(PROVOKING_VERTEX_MODE_EXT, state.raster.last_vertex_provokes),
    TEPUI_PART(DEPTH_CLAMP_ENABLE_EXT, state.raster.clamps_depth),
    TEPUI_PART(DEPTH_CLIP_ENABLE_EXT, state.clips_depth),
    TEPUI_PART(DEPTH_CLIP_NEGATIVE_ONE_TO_ONE_EXT, state.raster.depth_starts_at_minus_one),
    TEPUI_PART(CULL_MODE, state.raster.culls_front, state.raster.culls_back),
    TEPUI_PART(FRONT_FACE, state.raster.front_is_clockwise),
    TEPUI_PART(RASTERIZER_DISCARD_ENABLE, state.raster.discards_all),
    TEPUI_PART(DEPTH_BIAS, state.depth_bias),
    TEPUI_PART(DEPTH_BIAS_ENABLE, state.biases_depth),
    TEPUI_PART(PRIMITIVE_TOPOLOGY, state.topology),
    TEPUI_PART(PRIMITIVE_RESTART_ENABLE, state.restarts_primitives),
    TEPUI_PART(VERTEX_INPUT_BINDING_STRIDE, state.input.strides),
    TEPUI_PART(VERTEX_INPUT_EXT, state.input, state.fixed.fetch),
    TEPUI_PART(DEPTH_TEST_ENABLE, state.fixed.pixels.tests_depth),
    TEPUI_PART(DEPTH_WRITE_ENABLE, state.fixed.pixels.writes_depth),
    TEPUI_PART(DEPTH_COMPARE_OP, state.fixed.pixels.depth_compare),
    TEPUI_PART(DEPTH_BOUNDS_TEST_ENABLE, state.fixed.pixels.tests_depth_bounds),
    TEPUI_PART(DEPTH_BOUNDS, state.values.min_depth_bound, state.values.max_depth_bound),
    TEPUI_PART(STENCIL_TEST_ENABLE, state.fixed.pixels.tests_stencil),
    TEPUI_PART(STENCIL_OP, state.fixed.pixels.front, state.fixed.pixels.back),
    TEPUI_PART(STENCIL_COMPARE_MASK, state.values.front.compare_mask, state.values.back.compare_mask),
    TEPUI_PART(STENCIL_WRITE_MASK, state.values.front.write_mask, state.values.back.write_mask),
    TEPUI_PART(STENCIL_REFERENCE, state.values.front.reference, state.values.back.reference),
    TEPUI_PART(SAMPLE_LOCATIONS_EXT, state.sample_places),
    TEPUI_PART(BLEND_CONSTANTS, state.values.blend_constants),
    TEPUI_PART(COLOR_WRITE_ENABLE_EXT, state.disabled_colors),
};

#undef TEPUI_PART

DynamicStates bit_of(VkDynamicState name) {
  const DynamicPart* part = std::ranges::find(kDynamicParts, name, &DynamicPart::name);
  return part != std::end(kDynamicParts) ? DynamicStates{1} << (part - kDynamicParts) : 0;
}

void read_vertex_input(const VkPipelineVertexInputStateCreateInfo& info, PipelineState& state) {
  for (const auto& binding : std::span(info.pVertexBindingDescriptions, info.vertexBindingDescriptionCount)) {
    state.input.strides.at(binding.binding) = binding.stride;
    state.input.rates.at(binding.binding).is_per_instance = binding.inputRate == VK_VERTEX_INPUT_RATE_INSTANCE;
  }
  for (const auto& each : std::span(info.pVertexAttributeDescriptions, info.vertexAttributeDescriptionCount))
    state.set_attribute(each.location, each.format, {.binding = each.binding, .offset = each.offset});
  if (const auto* divisors = find_in_chain<VkPipelineVertexInputDivisorStateCreateInfo>(info.pNext)) {
    for (const auto& each : std::span(divisors->pVertexBindingDivisors, divisors->vertexBindingDivisorCount))
      state.input.rates.at(each.binding).divisor = each.divisor;
  }
}

void read_lines(const VkPipelineRasterizationLineStateCreateInfo& info, PipelineState& state) {
  state.set_line_mode(info.lineRasterizationMode);
  state.stipples_lines = info.stippledLineEnable != VK_FALSE;
  state.set_stipple(info.lineStippleFactor, info.lineStipplePattern);
}

void read_rasterization(const VkPipelineRasterizationStateCreateInfo& info, PipelineState& state) {
  graphics::RasterState& raster = state.raster;
  raster.discards_all = info.rasterizerDiscardEnable != VK_FALSE;
  raster.polygon_mode = static_cast<graphics::PolygonMode>(info.polygonMode);
  state.set_cull_mode(info.cullMode);
  raster.front_is_clockwise = info.frontFace == VK_FRONT_FACE_CLOCKWISE;
  raster.line_width = info.lineWidth;
  state.biases_depth = info.depthBiasEnable != VK_FALSE;
  state.depth_bias = {
      .constant = info.depthBiasConstantFactor, .slope = info.depthBiasSlopeFactor, .clamp = info.depthBiasClamp};
  raster.clamps_depth = info.depthClampEnable != VK_FALSE;
  if (const auto* clip = find_in_chain<VkPipelineRasterizationDepthClipStateCreateInfoEXT>(info.pNext))
    state.clips_depth = clip->depthClipEnable != VK_FALSE;
  if (const auto* provoking = find_in_chain<VkPipelineRasterizationProvokingVertexStateCreateInfoEXT>(info.pNext))
    raster.last_vertex_provokes = provoking->provokingVertexMode == VK_PROVOKING_VERTEX_MODE_LAST_VERTEX_EXT;
  if (const auto* lines = find_in_chain<VkPipelineRasterizationLineStateCreateInfo>(info.pNext))
    read_lines(*lines, state);
  if (const auto* stream = find_in_chain<VkPipelineRasterizationStateStreamCreateInfoEXT>(info.pNext))
    raster.stream = stream->rasterizationStream;
}

void read_viewports(const VkPipelineViewportStateCreateInfo& info, DynamicStates dynamic, PipelineState& state) {
  state.raster.viewport_count = info.viewportCount;
  if ((dynamic & (bit_of(VK_DYNAMIC_STATE_VIEWPORT) | bit_of(VK_DYNAMIC_STATE_VIEWPORT_WITH_COUNT))) == 0)
    state.set_viewports(0, {info.pViewports, info.viewportCount});
  if ((dynamic & (bit_of(VK_DYNAMIC_STATE_SCISSOR) | bit_of(VK_DYNAMIC_STATE_SCISSOR_WITH_COUNT))) == 0)
    state.set_scissors(0, {info.pScissors, info.scissorCount});
  if (const auto* control = find_in_chain<VkPipelineViewportDepthClipControlCreateInfoEXT>(info.pNext))
    state.raster.depth_starts_at_minus_one = control->negativeOneToOne != VK_FALSE;
}

void read_multisampling(const VkPipelineMultisampleStateCreateInfo& info, DynamicStates dynamic, PipelineState& state) {
  graphics::PixelState& pixels = state.fixed.pixels;
  if (info.rasterizationSamples != VK_SAMPLE_COUNT_1_BIT && info.rasterizationSamples != graphics::kMaxSamples)
    fail("{} samples are not supported", static_cast<uint32_t>(info.rasterizationSamples));
  pixels.samples = static_cast<uint8_t>(info.rasterizationSamples);
  pixels.shades_samples =
      info.sampleShadingEnable != VK_FALSE && info.minSampleShading * static_cast<float>(pixels.samples) > 1;
  pixels.alpha_to_coverage = info.alphaToCoverageEnable != VK_FALSE;
  pixels.alpha_to_one = info.alphaToOneEnable != VK_FALSE;
  if (info.pSampleMask != nullptr) state.raster.sample_mask = *info.pSampleMask;
  const auto* places = find_in_chain<VkPipelineSampleLocationsStateCreateInfoEXT>(info.pNext);
  if (places == nullptr || places->sampleLocationsEnable == VK_FALSE) return;
  state.moves_samples = true;
  if ((dynamic & bit_of(VK_DYNAMIC_STATE_SAMPLE_LOCATIONS_EXT)) == 0)
    state.set_sample_places(places->sampleLocationsInfo);
}

void read_depth_stencil(const VkPipelineDepthStencilStateCreateInfo& info, PipelineState& state) {
  graphics::PixelState& pixels = state.fixed.pixels;
  pixels.tests_depth = info.depthTestEnable != VK_FALSE;
  pixels.writes_depth = info.depthWriteEnable != VK_FALSE;
  pixels.depth_compare = static_cast<graphics::Compare>(info.depthCompareOp);
  pixels.tests_depth_bounds = info.depthBoundsTestEnable != VK_FALSE;
  state.values.min_depth_bound = info.minDepthBounds;
  state.values.max_depth_bound = info.maxDepthBounds;
  pixels.tests_stencil = info.stencilTestEnable != VK_FALSE;
  const auto read_face = [](const VkStencilOpState& given, graphics::StencilFace& face,
                            graphics::StencilValues& values) {
    face = stencil_face_of(given.failOp, given.passOp, given.depthFailOp, given.compareOp);
    values = {.reference = given.reference, .compare_mask = given.compareMask, .write_mask = given.writeMask};
  };
  read_face(info.front, pixels.front, state.values.front);
  read_face(info.back, pixels.back, state.values.back);
}

graphics::BlendEquation equation_of(VkBlendFactor source, VkBlendFactor destination, VkBlendOp op) {
  return {.source = static_cast<graphics::BlendFactor>(source),
          .destination = static_cast<graphics::BlendFactor>(destination),
          .op = static_cast<graphics::BlendOp>(op)};
}

void read_blending(const VkPipelineColorBlendStateCreateInfo& info, DynamicStates dynamic, PipelineState& state) {
  if (info.logicOpEnable != VK_FALSE) state.fixed.pixels.logic_op = static_cast<uint8_t>(info.logicOp);
  std::ranges::copy(info.blendConstants, state.values.blend_constants.begin());
  for (uint32_t color = 0; color < info.attachmentCount; ++color) {
    const VkPipelineColorBlendAttachmentState& given = info.pAttachments[color];
    state.fixed.pixels.colors.at(color) = {
        .write_mask = static_cast<uint8_t>(given.colorWriteMask),
        .blends = given.blendEnable != VK_FALSE,
        .color = equation_of(given.srcColorBlendFactor, given.dstColorBlendFactor, given.colorBlendOp),
        .alpha = equation_of(given.srcAlphaBlendFactor, given.dstAlphaBlendFactor, given.alphaBlendOp)};
  }
  const auto* writes = find_in_chain<VkPipelineColorWriteCreateInfoEXT>(info.pNext);
  if (writes != nullptr && (dynamic & bit_of(VK_DYNAMIC_STATE_COLOR_WRITE_ENABLE_EXT)) == 0)
    state.set_color_writes({writes->pColorWriteEnables, writes->attachmentCount});
}

struct AttachedKinds {
  bool has_colors = false, has_depth_or_stencil = false;
};

AttachedKinds attached_kinds_of(const VkGraphicsPipelineCreateInfo& info) {
  if (info.renderPass != VK_NULL_HANDLE) {
    const auto& slots = object_of(info.renderPass).subpass(info.subpass).slots;
    const auto is_used = [](const Subpass::Slot& slot) { return slot.attachment != VK_ATTACHMENT_UNUSED; };
    return {.has_colors = std::ranges::any_of(std::span(slots).first(graphics::kMaxColorTargets), is_used),
            .has_depth_or_stencil = is_used(slots[cpu::stages::kDepthAttachment])};
  }
  const auto* rendering = find_in_chain<VkPipelineRenderingCreateInfo>(info.pNext);
  if (rendering == nullptr) return {};
  return {.has_colors = rendering->colorAttachmentCount != 0,
          .has_depth_or_stencil = rendering->depthAttachmentFormat != VK_FORMAT_UNDEFINED ||
                                  rendering->stencilAttachmentFormat != VK_FORMAT_UNDEFINED};
}

}  // namespace

void PipelineState::set_attribute(uint32_t location, VkFormat format, VertexInput::Attribute place) {
  const std::optional<graphics::VertexFormat> found = vertex_format_of(format);
  if (!found) fail("VkFormat {} is not supported for vertex attributes", static_cast<uint32_t>(format));
  fixed.fetch.formats.at(location) = *found;
  input.attributes.at(location) = place;
  input.locations = std::max(input.locations, location + 1);
}

void PipelineState::set_viewports(uint32_t first, std::span<const VkViewport> viewports) {
  for (const VkViewport& each : viewports) {
    raster.viewports.at(first++) = {.x = each.x,
                                    .y = each.y,
                                    .width = each.width,
                                    .height = each.height,
                                    .min_depth = each.minDepth,
                                    .max_depth = each.maxDepth};
  }
}

void PipelineState::set_scissors(uint32_t first, std::span<const VkRect2D> scissors) {
  for (const VkRect2D& each : scissors) raster.scissors.at(first++) = rectangle_of(each);
}

void PipelineState::set_sample_places(const VkSampleLocationsInfoEXT& info) {
  const auto in_sixteenths = [](float coordinate) {
    constexpr float kSixteenths = 16;
    return static_cast<uint8_t>(std::lround(std::fmin(std::fmax(coordinate * kSixteenths, 0.0F), kSixteenths - 1)));
  };
  for (size_t sample = 0; sample < std::min<size_t>(info.sampleLocationsCount, sample_places.size()); ++sample)
    sample_places[sample] = {in_sixteenths(info.pSampleLocations[sample].x),
                             in_sixteenths(info.pSampleLocations[sample].y)};
}

void PipelineState::set_line_mode(VkLineRasterizationMode mode) {
  raster.line_mode = graphics::LineMode::Rectangular;
  if (mode == VK_LINE_RASTERIZATION_MODE_BRESENHAM) raster.line_mode = graphics::LineMode::Bresenham;
  if (mode == VK_LINE_RASTERIZATION_MODE_RECTANGULAR_SMOOTH) raster.line_mode = graphics::LineMode::Smooth;
}

void PipelineState::set_stipple(uint32_t factor, uint16_t pattern) {
  constexpr uint32_t kLargestFactor = 256;
  values.stipple = {.factor = std::clamp(factor, 1U, kLargestFactor), .pattern = pattern};
}

void PipelineState::set_cull_mode(VkCullModeFlags mode) {
  raster.culls_front = (mode & VK_CULL_MODE_FRONT_BIT) != 0;
  raster.culls_back = (mode & VK_CULL_MODE_BACK_BIT) != 0;
}

void PipelineState::set_color_writes(std::span<const VkBool32> are_enabled) {
  disabled_colors = 0;
  for (uint32_t color = 0; color < are_enabled.size(); ++color)
    if (are_enabled[color] == VK_FALSE) disabled_colors |= 1U << color;
}

DynamicStates dynamic_states_of(const VkGraphicsPipelineCreateInfo& info) {
  DynamicStates dynamic = 0;
  if (info.pDynamicState == nullptr) return dynamic;
  for (const VkDynamicState name : std::span(info.pDynamicState->pDynamicStates, info.pDynamicState->dynamicStateCount))
    dynamic |= bit_of(name);
  return dynamic;
}

PipelineState static_state_of(const VkGraphicsPipelineCreateInfo& info, DynamicStates dynamic) {
  PipelineState state;
  if ((dynamic & bit_of(VK_DYNAMIC_STATE_VERTEX_INPUT_EXT)) == 0) read_vertex_input(*info.pVertexInputState, state);
  state.topology = static_cast<graphics::Topology>(info.pInputAssemblyState->topology);
  state.restarts_primitives = info.pInputAssemblyState->primitiveRestartEnable != VK_FALSE;
  read_rasterization(*info.pRasterizationState, state);
  if (state.raster.discards_all && (dynamic & bit_of(VK_DYNAMIC_STATE_RASTERIZER_DISCARD_ENABLE)) == 0) return state;

  if (info.pViewportState != nullptr) read_viewports(*info.pViewportState, dynamic, state);
  if (info.pMultisampleState != nullptr) read_multisampling(*info.pMultisampleState, dynamic, state);
  const AttachedKinds attached = attached_kinds_of(info);
  if (attached.has_depth_or_stencil && info.pDepthStencilState != nullptr)
    read_depth_stencil(*info.pDepthStencilState, state);
  if (attached.has_colors && info.pColorBlendState != nullptr) read_blending(*info.pColorBlendState, dynamic, state);
  return state;
}

PipelineState final_state(const PipelineState& of_pipeline, DynamicStates dynamic, const PipelineState& of_commands,
                          const render::Pipeline& code) {
  PipelineState state = of_pipeline;
  for (; dynamic != 0; dynamic &= dynamic - 1) kDynamicParts[std::countr_zero(dynamic)].copy(of_commands, state);
  if (state.moves_samples) state.fixed.pixels.sample_places = state.sample_places;
  state.raster.clips_depth = state.clips_depth.value_or(!state.raster.clamps_depth);
  if (state.biases_depth) state.raster.depth_bias = state.depth_bias;
  for (uint32_t color = 0; color < graphics::kMaxColorTargets; ++color)
    if ((state.disabled_colors >> color & 1) != 0) state.fixed.pixels.colors[color].write_mask = 0;
  if (code.draws_lines(state.topology, state.raster.polygon_mode)) {
    if (state.stipples_lines) state.raster.stipple = state.values.stipple;
    state.fixed.pixels.stipples_lines = state.stipples_lines;
    state.fixed.pixels.smooths_lines = state.raster.line_mode == graphics::LineMode::Smooth;
    state.values.line_width = render::clamped_size(state.raster.line_width, render::kMaxLineWidth);
  }
  return state;
}

graphics::Rectangle rectangle_of(const VkRect2D& rectangle) {
  const auto end_of = [](int32_t start, uint32_t size) {
    return static_cast<int32_t>(std::min<int64_t>(int64_t{start} + size, INT32_MAX));
  };
  return {.left = rectangle.offset.x,
          .top = rectangle.offset.y,
          .right = end_of(rectangle.offset.x, rectangle.extent.width),
          .bottom = end_of(rectangle.offset.y, rectangle.extent.height)};
}

graphics::StencilFace stencil_face_of(VkStencilOp on_fail, VkStencilOp on_pass, VkStencilOp on_depth_fail,
                                      VkCompareOp compare) {
  return {.on_fail = static_cast<graphics::StencilOp>(on_fail),
          .on_pass = static_cast<graphics::StencilOp>(on_pass),
          .on_depth_fail = static_cast<graphics::StencilOp>(on_depth_fail),
          .compare = static_cast<graphics::Compare>(compare)};
}

}  // namespace tepui::driver
