// The commands that set dynamic state. They record nothing: the next draw takes what its pipeline leaves open.
#include "driver/recording/command_buffer.hpp"

namespace tepui::driver {
namespace {

PipelineState& state_of(VkCommandBuffer buffer) { return object_of(buffer).graphics().dynamic_state(); }

template <class Value>
void set_faces(VkStencilFaceFlags faces, Value& front, Value& back, const Value& value) {
  if ((faces & VK_STENCIL_FACE_FRONT_BIT) != 0) front = value;
  if ((faces & VK_STENCIL_FACE_BACK_BIT) != 0) back = value;
}

}  // namespace

void vkCmdSetVertexInputEXT(VkCommandBuffer buffer, uint32_t binding_count,
                            const VkVertexInputBindingDescription2EXT* bindings, uint32_t attribute_count,
                            const VkVertexInputAttributeDescription2EXT* attributes) {
  PipelineState& state = state_of(buffer);
  state.fixed.fetch = {};
  state.input.locations = 0;
  for (const VkVertexInputBindingDescription2EXT& each : std::span(bindings, binding_count)) {
    state.input.strides.at(each.binding) = each.stride;
    state.input.rates.at(each.binding) = {.is_per_instance = each.inputRate == VK_VERTEX_INPUT_RATE_INSTANCE,
                                          .divisor = each.divisor};
  }
  for (const VkVertexInputAttributeDescription2EXT& each : std::span(attributes, attribute_count))
    state.set_attribute(each.location, each.format, {.binding = each.binding, .offset = each.offset});
}

void vkCmdSetPrimitiveTopology(VkCommandBuffer buffer, VkPrimitiveTopology topology) {
  state_of(buffer).topology = static_cast<graphics::Topology>(topology);
}

void vkCmdSetPrimitiveRestartEnable(VkCommandBuffer buffer, VkBool32 is_enabled) {
  state_of(buffer).restarts_primitives = is_enabled != VK_FALSE;
}

void vkCmdSetViewport(VkCommandBuffer buffer, uint32_t first, uint32_t count, const VkViewport* viewports) {
  state_of(buffer).set_viewports(first, {viewports, count});
}

void vkCmdSetViewportWithCount(VkCommandBuffer buffer, uint32_t count, const VkViewport* viewports) {
  vkCmdSetViewport(buffer, 0, count, viewports);
  state_of(buffer).raster.viewport_count = count;
}

void vkCmdSetScissor(VkCommandBuffer buffer, uint32_t first, uint32_t count, const VkRect2D* scissors) {
  state_of(buffer).set_scissors(first, {scissors, count});
}

void vkCmdSetScissorWithCount(VkCommandBuffer buffer, uint32_t count, const VkRect2D* scissors) {
  vkCmdSetScissor(buffer, 0, count, scissors);
}

void vkCmdSetRasterizerDiscardEnable(VkCommandBuffer buffer, VkBool32 is_enabled) {
  state_of(buffer).raster.discards_all = is_enabled != VK_FALSE;
}

void vkCmdSetCullMode(VkCommandBuffer buffer, VkCullModeFlags mode) { state_of(buffer).set_cull_mode(mode); }

void vkCmdSetFrontFace(VkCommandBuffer buffer, VkFrontFace face) {
  state_of(buffer).raster.front_is_clockwise = face == VK_FRONT_FACE_CLOCKWISE;
}

void vkCmdSetLineWidth(VkCommandBuffer buffer, float width) { state_of(buffer).raster.line_width = width; }

void vkCmdSetLineStipple(VkCommandBuffer buffer, uint32_t factor, uint16_t pattern) {
  state_of(buffer).set_stipple(factor, pattern);
}

void vkCmdSetLineStippleEnableEXT(VkCommandBuffer buffer, VkBool32 is_enabled) {
  state_of(buffer).stipples_lines = is_enabled != VK_FALSE;
}

void vkCmdSetLineRasterizationModeEXT(VkCommandBuffer buffer, VkLineRasterizationMode mode) {
  state_of(buffer).set_line_mode(mode);
}

void vkCmdSetPolygonModeEXT(VkCommandBuffer buffer, VkPolygonMode mode) {
  state_of(buffer).raster.polygon_mode = static_cast<graphics::PolygonMode>(mode);
}

void vkCmdSetProvokingVertexModeEXT(VkCommandBuffer buffer, VkProvokingVertexModeEXT mode) {
  state_of(buffer).raster.last_vertex_provokes = mode == VK_PROVOKING_VERTEX_MODE_LAST_VERTEX_EXT;
}

void vkCmdSetDepthClampEnableEXT(VkCommandBuffer buffer, VkBool32 is_enabled) {
  state_of(buffer).raster.clamps_depth = is_enabled != VK_FALSE;
}

void vkCmdSetDepthClipEnableEXT(VkCommandBuffer buffer, VkBool32 is_enabled) {
  state_of(buffer).clips_depth = is_enabled != VK_FALSE;
}

void vkCmdSetDepthClipNegativeOneToOneEXT(VkCommandBuffer buffer, VkBool32 is_enabled) {
  state_of(buffer).raster.depth_starts_at_minus_one = is_enabled != VK_FALSE;
}

// The features that would let a pipeline use these are not offered.
void vkCmdSetLogicOpEXT(VkCommandBuffer, VkLogicOp) {}
void vkCmdSetPatchControlPointsEXT(VkCommandBuffer, uint32_t) {}
void vkCmdSetTessellationDomainOriginEXT(VkCommandBuffer, VkTessellationDomainOrigin) {}
void vkCmdSetRasterizationStreamEXT(VkCommandBuffer, uint32_t) {}
void vkCmdSetRasterizationSamplesEXT(VkCommandBuffer, VkSampleCountFlagBits) {}
void vkCmdSetSampleMaskEXT(VkCommandBuffer, VkSampleCountFlagBits, const VkSampleMask*) {}
void vkCmdSetSampleLocationsEnableEXT(VkCommandBuffer, VkBool32) {}
void vkCmdSetAlphaToCoverageEnableEXT(VkCommandBuffer, VkBool32) {}
void vkCmdSetAlphaToOneEnableEXT(VkCommandBuffer, VkBool32) {}
void vkCmdSetLogicOpEnableEXT(VkCommandBuffer, VkBool32) {}
void vkCmdSetColorBlendEnableEXT(VkCommandBuffer, uint32_t, uint32_t, const VkBool32*) {}
void vkCmdSetColorBlendEquationEXT(VkCommandBuffer, uint32_t, uint32_t, const VkColorBlendEquationEXT*) {}
void vkCmdSetColorWriteMaskEXT(VkCommandBuffer, uint32_t, uint32_t, const VkColorComponentFlags*) {}

void vkCmdSetSampleLocationsEXT(VkCommandBuffer buffer, const VkSampleLocationsInfoEXT* info) {
  state_of(buffer).set_sample_places(*info);
}

void vkCmdSetDepthBiasEnable(VkCommandBuffer buffer, VkBool32 is_enabled) {
  state_of(buffer).biases_depth = is_enabled != VK_FALSE;
}

void vkCmdSetDepthBias(VkCommandBuffer buffer, float constant, float clamp, float slope) {
  state_of(buffer).depth_bias = {.constant = constant, .slope = slope, .clamp = clamp};
}

void vkCmdSetDepthTestEnable(VkCommandBuffer buffer, VkBool32 is_enabled) {
  state_of(buffer).fixed.pixels.tests_depth = is_enabled != VK_FALSE;
}

void vkCmdSetDepthWriteEnable(VkCommandBuffer buffer, VkBool32 is_enabled) {
  state_of(buffer).fixed.pixels.writes_depth = is_enabled != VK_FALSE;
}

void vkCmdSetDepthCompareOp(VkCommandBuffer buffer, VkCompareOp compare) {
  state_of(buffer).fixed.pixels.depth_compare = static_cast<graphics::Compare>(compare);
}

void vkCmdSetDepthBoundsTestEnable(VkCommandBuffer buffer, VkBool32 is_enabled) {
  state_of(buffer).fixed.pixels.tests_depth_bounds = is_enabled != VK_FALSE;
}

void vkCmdSetDepthBounds(VkCommandBuffer buffer, float least, float most) {
  graphics::PixelValues& values = state_of(buffer).values;
  values.min_depth_bound = least;
  values.max_depth_bound = most;
}

void vkCmdSetStencilTestEnable(VkCommandBuffer buffer, VkBool32 is_enabled) {
  state_of(buffer).fixed.pixels.tests_stencil = is_enabled != VK_FALSE;
}

void vkCmdSetStencilOp(VkCommandBuffer buffer, VkStencilFaceFlags faces, VkStencilOp on_fail, VkStencilOp on_pass,
                       VkStencilOp on_depth_fail, VkCompareOp compare) {
  graphics::PixelState& pixels = state_of(buffer).fixed.pixels;
  set_faces(faces, pixels.front, pixels.back, stencil_face_of(on_fail, on_pass, on_depth_fail, compare));
}

void vkCmdSetStencilCompareMask(VkCommandBuffer buffer, VkStencilFaceFlags faces, uint32_t mask) {
  graphics::PixelValues& values = state_of(buffer).values;
  set_faces(faces, values.front.compare_mask, values.back.compare_mask, mask);
}

void vkCmdSetStencilWriteMask(VkCommandBuffer buffer, VkStencilFaceFlags faces, uint32_t mask) {
  graphics::PixelValues& values = state_of(buffer).values;
  set_faces(faces, values.front.write_mask, values.back.write_mask, mask);
}

void vkCmdSetStencilReference(VkCommandBuffer buffer, VkStencilFaceFlags faces, uint32_t reference) {
  graphics::PixelValues& values = state_of(buffer).values;
  set_faces(faces, values.front.reference, values.back.reference, reference);
}

void vkCmdSetBlendConstants(VkCommandBuffer buffer, const float* constants) {
  auto& kept = state_of(buffer).values.blend_constants;
  std::copy_n(constants, kept.size(), kept.begin());
}

void vkCmdSetColorWriteEnableEXT(VkCommandBuffer buffer, uint32_t count, const VkBool32* are_enabled) {
  state_of(buffer).set_color_writes({are_enabled, count});
}

}  // namespace tepui::driver
