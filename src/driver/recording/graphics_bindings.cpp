#include "driver/recording/graphics_bindings.hpp"

#include "support/error.hpp"

namespace tepui::driver {

void GraphicsBindings::bind_vertices(uint32_t binding, std::span<const std::byte> bytes) {
  vertex_buffers_.at(binding) = bytes;
  streams_are_stale_ = true;
}

void GraphicsBindings::bind_indices(std::span<const std::byte> bytes, uint32_t index_bytes) {
  next_.indices = bytes;
  next_.index_bytes = index_bytes;
  kept_ = nullptr;
}

void GraphicsBindings::keep_state(CommandList& list, const GraphicsPipeline& pipeline) {
  const PipelineState state = final_state(pipeline.state, pipeline.dynamic, dynamic_, *pipeline.code);
  next_.code = pipeline.code.get();
  next_.state = &list.keep<GraphicsState>(state);
  input_ = state.input;
  state_is_stale_ = false;
  streams_are_stale_ = true;
}

void GraphicsBindings::keep_streams(CommandList& list) {
  const std::span<render::VertexStream> streams = list.make_array<render::VertexStream>(input_.locations);
  for (uint32_t location = 0; location < streams.size(); ++location) {
    const auto [binding, offset] = input_.attributes[location];
    const std::span<const std::byte> buffer = vertex_buffers_.at(binding);
    streams[location] = {.bytes = buffer.subspan(std::min<size_t>(offset, buffer.size())),
                         .stride = input_.strides[binding],
                         .is_per_instance = input_.rates[binding].is_per_instance,
                         .divisor = input_.rates[binding].divisor};
  }
  next_.streams = streams;
  streams_are_stale_ = false;
  kept_ = nullptr;
}

const BoundGraphics* GraphicsBindings::kept(CommandList& list, BindPoint& point) {
  if (point.pipeline == nullptr) fail("a draw is recorded while no graphics pipeline is bound");
  if (state_is_stale_ || next_.pipeline != point.pipeline) keep_state(list, point.pipeline->graphics());
  next_.pipeline = point.pipeline;
  if (streams_are_stale_) keep_streams(list);
  next_.resources = {.sets = point.kept_sets(list), .push_constants = point.push_constants.kept(list)};
  if (kept_ == nullptr || !are_the_same(kept_->resources, next_.resources)) kept_ = &list.keep(next_);
  return kept_;
}

}  // namespace tepui::driver
