// What a command buffer has bound for its draws, beyond descriptors: dynamic state, and the buffers of vertices,
// indices and transform feedback.
#pragma once

#include "driver/recording/bind_point.hpp"

namespace tepui::driver {

class GraphicsBindings {
 public:
  /// For changing it.
  PipelineState& dynamic_state() {
    state_is_stale_ = true;
    return dynamic_;
  }

  void bind_vertices(uint32_t binding, std::span<const std::byte> bytes);
  void bind_indices(std::span<const std::byte> bytes, uint32_t index_bytes);

  /// All that is bound, in the list's memory. Fails if no pipeline is.
  const BoundGraphics* kept(CommandList& list, BindPoint& point);

  std::array<std::span<std::byte>, graphics::kMaxFeedbackBuffers> feedback_buffers;

 private:
  void keep_state(CommandList& list, const GraphicsPipeline& pipeline);
  void keep_streams(CommandList& list);

  PipelineState dynamic_;
  std::array<std::span<const std::byte>, graphics::kMaxVertexBindings> vertex_buffers_;
  VertexInput input_;  ///< That of `next_.state`.
  BoundGraphics next_;
  bool state_is_stale_ = true, streams_are_stale_ = true;
  const BoundGraphics* kept_ = nullptr;  ///< A copy of `next_`, or null if that has changed.
};

}  // namespace tepui::driver
