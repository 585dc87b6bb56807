// A queue's renderer, with the target that is set, and the commands that work on them.
//
// A draw knows nothing of its render pass when it is recorded: it takes the formats of whatever target is set when it
// runs. So a secondary command buffer needs nothing of what it inherits. Draws are only collected, and all have been
// done when a pass ends, or a barrier, an event or a query comes.
#pragma once

#include "driver/base/handles.hpp"
#include "driver/execution/command_list.hpp"
#include "runtime/render/pipeline.hpp"
#include "runtime/render/renderer.hpp"

namespace tepui::driver {

namespace render = runtime::render;

/// The fixed-function state of a draw, but for what depends on its buffers, its target and the active queries.
struct GraphicsState {
  render::FixedState fixed;
  graphics::PixelValues values;
  graphics::Topology topology = graphics::Topology::Triangles;
  bool restarts_primitives = false;
  graphics::RasterState raster;
};

/// All that is bound at a draw. Draws share it, and each of its parts, for as long as they do not change.
struct BoundGraphics {
  VkPipeline pipeline = VK_NULL_HANDLE;  ///< Only for messages.
  const render::Pipeline* code = nullptr;
  const GraphicsState* state = nullptr;
  render::Resources resources;
  std::span<const render::VertexStream> streams;  ///< By location.
  std::span<const std::byte> indices;
  uint32_t index_bytes = 0;
};

/// A command list keeps a new copy of the sets or of the push constants whenever they have changed.
inline bool are_the_same(const render::Resources& a, const render::Resources& b) {
  return a.sets.data() == b.sets.data() && a.push_constants.data() == b.push_constants.data();
}

/// The numbers of one draw.
struct DrawRange {
  bool is_indexed = false;
  uint32_t count = 0, first = 0;
  uint32_t instances = 1, first_instance = 0;
  int32_t vertex_offset = 0;
  uint32_t draw_index = 0;
};

class Drawing {
 public:
  Drawing(const Settings& settings, const AddressedBuffers& addressed_buffers)
      : timeout_seconds_(settings.timeout_seconds),
        addressed_buffers_(settings.is_checked ? &addressed_buffers : nullptr),
        renderer_(settings.threads) {}

  const render::Target& target() const { return target_; }
  void set_target(const render::Target& target);
  /// `value` has the bits of a VkClearColorValue, or of one depth or stencil value.
  void clear(uint32_t attachment, const graphics::Texel& value, const graphics::Rectangle& area, uint32_t first_layer,
             uint32_t layers);
  /// Throws a DispatchFailure if a late compile or a check fails. A draw that prints or checks is finished at once.
  void draw(const BoundGraphics& bound, const DrawRange& range);
  /// Fails if the draws since the last flush have passed the time limit. So does set_target().
  void flush();

  /// Nothing while transform feedback is not active.
  std::optional<render::Feedback>& feedback() { return feedback_; }
  void count_samples(bool counts);
  const render::Counters& counters() const { return renderer_.counters(); }

 private:
  std::shared_ptr<const render::BoundStages> bind_stages(const BoundGraphics& bound);
  void prepare(const BoundGraphics& bound);

  const std::optional<double> timeout_seconds_;
  const AddressedBuffers* const addressed_buffers_;  ///< Null unless accesses are checked.
  std::optional<render::TimeLimit> time_limit_;      ///< It runs from a draw to the next flush.
  render::Renderer renderer_;
  render::Target target_;
  std::optional<render::Feedback> feedback_;
  bool counts_samples_ = false;
  /// What `next_.state` was made for, or null. Command lists outlive a pass, so an address is not reused within one.
  const BoundGraphics* prepared_ = nullptr;
  std::shared_ptr<const render::BoundStages> stages_;  ///< Those of `next_.state`.
  render::Draw next_;
};

/// An empty target ends a pass.
struct SetTarget {
  render::Target target;
  void run(Context& context) const { context.drawing.set_target(target); }
};

struct FlushDrawing {
  void run(Context& context) const { context.drawing.flush(); }
};

struct ClearAttachment {
  uint32_t attachment;
  graphics::Texel value;
  graphics::Rectangle area;
  uint32_t first_layer = 0, layers = render::kMaxLayers;
  bool is_load_operation = false;

  void run(Context& context) const {
    if (is_load_operation || !context.skips_work) context.drawing.clear(attachment, value, area, first_layer, layers);
  }
};

struct Draw {
  const BoundGraphics* bound;
  DrawRange range;

  void run(Context& context) const {
    if (!context.skips_work) context.drawing.draw(*bound, range);
  }
};

struct DrawIndirect {
  const BoundGraphics* bound;
  bool is_indexed;
  std::span<const std::byte> records;  ///< To the end of their buffer.
  uint32_t stride, most_draws;
  const std::byte* count = nullptr;  ///< If not null, it may lower the number of draws.

  void run(Context& context) const;
};

/// Draws the vertices that transform feedback has captured.
struct DrawCaptured {
  const BoundGraphics* bound;
  DrawRange range;  ///< Without its count.
  const std::byte* counter;
  uint32_t counter_offset, stride;

  void run(Context& context) const;
};

/// For each buffer of transform feedback, the word that keeps how many of its bytes are filled, or null.
using FeedbackCounters = std::array<std::byte*, graphics::kMaxFeedbackBuffers>;

struct BeginFeedback {
  std::array<std::span<std::byte>, graphics::kMaxFeedbackBuffers> buffers;
  FeedbackCounters counters;

  void run(Context& context) const;
};

struct EndFeedback {
  FeedbackCounters counters;

  void run(Context& context) const;
};

}  // namespace tepui::driver
