// Graphics pipelines on a TestDevice, and small targets to draw into.
#pragma once

#include "driver/textures.hpp"

namespace tepui::test {

/// A target is one row of this many pixels.
inline constexpr uint32_t kRowPixels = 4;
inline constexpr VkRect2D kWholeRow = {.extent = {kRowPixels, 1}};

/// The shaders follow a #version line. By default, a point of index i colours pixel i with the push constant.
struct DrawingRecipe {
  std::string vertex = "void main() { gl_Position = pixel(gl_VertexIndex, 0.5); gl_PointSize = 1; }";
  std::string fragment = "void main() { colour = pushed; }";
  std::vector<VkVertexInputBindingDescription> bindings;
  std::vector<VkVertexInputAttributeDescription> attributes;
  std::vector<VkDynamicState> dynamic;
  VkPrimitiveTopology topology = VK_PRIMITIVE_TOPOLOGY_POINT_LIST;
  VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT;
  const void* rasterization_chain = nullptr;
  const void* multisample_chain = nullptr;
  VkFormat depth_stencil_format = VK_FORMAT_UNDEFINED;
  uint32_t view_mask = 0;
  VkRenderPass pass = VK_NULL_HANDLE;  ///< Null for dynamic rendering.
  uint32_t subpass = 0;
  std::string geometry;    ///< Empty for none.
  bool is_linked = false;  ///< By Shader::link.
};

/// Its colours are VK_FORMAT_R32_UINT. Its one set has an input attachment, and its push constant is one word.
class Scene {
 public:
  using Recorder = TestDevice::Recorder;

  explicit Scene(const DriverOptions& options = {});

  Texture colour_target(uint32_t layers = 1, VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT);
  VkPipeline pipeline(const DrawingRecipe& recipe = {});
  void push(VkCommandBuffer commands, uint32_t word) const;
  /// Draws into a new target that is cleared to zero, and returns its pixels.
  WordList draw(const Recorder& recorder, const VkRenderingAttachmentInfo* depth_stencil = nullptr);

  TestDevice device;
  TestPipeline layouts;
};

/// It is cleared to zero, and stored.
VkRenderingAttachmentInfo cleared_attachment(VkImageView view);
VkRenderingInfo rendering_to(const VkRenderingAttachmentInfo& colour);

inline void bind_for_drawing(VkCommandBuffer commands, VkPipeline pipeline) {
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
}

}  // namespace tepui::test
