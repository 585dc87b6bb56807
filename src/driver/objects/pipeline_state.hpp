// The fixed-function state of a graphics pipeline. A command buffer keeps its dynamic state in the same form, and a
// draw takes each part from the one or the other.
#pragma once

#include "driver/execution/drawing.hpp"

namespace tepui::driver {

/// Where each attribute lies in the vertex buffers. Its format is in render::FixedState.
struct VertexInput {
  struct Attribute {
    uint32_t binding = 0, offset = 0;
  };
  struct Rate {
    bool is_per_instance = false;
    uint32_t divisor = 1;
  };

  std::array<Attribute, graphics::kMaxVertexAttributes> attributes = {};
  uint32_t locations = 0;  ///< One more than the last that has an attribute.
  std::array<uint32_t, graphics::kMaxVertexBindings> strides = {};
  std::array<Rate, graphics::kMaxVertexBindings> rates = {};
};

struct PipelineState : GraphicsState {
  VertexInput input;
  // final_state() applies these.
  bool moves_samples = false;
  graphics::SamplePlaces sample_places = graphics::kStandardSamplePlaces;
  bool biases_depth = false;
  graphics::DepthBias depth_bias;
  bool stipples_lines = false;
  std::optional<bool> clips_depth;  ///< If it is not given, depth is clipped unless it is clamped.
  uint32_t disabled_colors = 0;     ///< A bit for each attachment.

  // The parts that both a pipeline's structures and a command can give.
  void set_attribute(uint32_t location, VkFormat format, VertexInput::Attribute place);
  void set_viewports(uint32_t first, std::span<const VkViewport> viewports);
  void set_scissors(uint32_t first, std::span<const VkRect2D> scissors);
  void set_sample_places(const VkSampleLocationsInfoEXT& info);
  void set_line_mode(VkLineRasterizationMode mode);
  void set_stipple(uint32_t factor, uint16_t pattern);
  void set_cull_mode(VkCullModeFlags mode);
  void set_color_writes(std::span<const VkBool32> are_enabled);
};

/// A bit for each kind of dynamic state that is offered.
using DynamicStates = uint64_t;

DynamicStates dynamic_states_of(const VkGraphicsPipelineCreateInfo& info);
/// It reads only the structures that Vulkan says are not ignored, since the others may point anywhere.
PipelineState static_state_of(const VkGraphicsPipelineCreateInfo& info, DynamicStates dynamic);
/// What a draw uses: the pipeline's state, with those parts of the command buffer's that are dynamic.
PipelineState final_state(const PipelineState& of_pipeline, DynamicStates dynamic, const PipelineState& of_commands,
                          const render::Pipeline& code);

/// What passes the range of an int32_t is cut off.
graphics::Rectangle rectangle_of(const VkRect2D& rectangle);
graphics::StencilFace stencil_face_of(VkStencilOp on_fail, VkStencilOp on_pass, VkStencilOp on_depth_fail,
                                      VkCompareOp compare);

}  // namespace tepui::driver
