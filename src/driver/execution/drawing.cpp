#include "driver/execution/drawing.hpp"

#include "driver/execution/dispatch.hpp"
#include "support/error.hpp"

namespace tepui::driver {
namespace {

using cpu::stages::kDepthAttachment, cpu::stages::kStencilAttachment;

template <class T>
T read_from_buffer(const std::byte* source) {
  T value;
  std::memcpy(&value, source, sizeof(T));
  return value;
}

std::optional<graphics::TexelFormat> format_of(const render::Surface& surface) {
  return surface.texels != nullptr ? std::optional(surface.format) : std::nullopt;
}

bool have_same_stages(const BoundGraphics& a, const BoundGraphics& b) {
  return a.code == b.code && a.state == b.state && are_the_same(a.resources, b.resources);
}

DrawRange range_in(const std::byte* record, bool is_indexed) {
  if (!is_indexed) {
    const auto draw = read_from_buffer<VkDrawIndirectCommand>(record);
    return {.count = draw.vertexCount,
            .first = draw.firstVertex,
            .instances = draw.instanceCount,
            .first_instance = draw.firstInstance};
  }
  const auto draw = read_from_buffer<VkDrawIndexedIndirectCommand>(record);
  return {.is_indexed = true,
          .count = draw.indexCount,
          .first = draw.firstIndex,
          .instances = draw.instanceCount,
          .first_instance = draw.firstInstance,
          .vertex_offset = draw.vertexOffset};
}

}  // namespace

void Drawing::flush() {
  renderer_.flush();
  if (!time_limit_ || !timeout_seconds_) return;
  if (time_limit_->has_run_out()) {
    const std::string failure = format("draws took longer than the time limit of {} s", *timeout_seconds_);
    void* const running = time_limit_->first_stopped();
    if (running == nullptr) fail("{}", failure);
    throw DispatchFailure(static_cast<VkPipeline>(running), failure);
  }
  time_limit_.reset();
  prepared_ = nullptr;
}

void Drawing::set_target(const render::Target& target) {
  flush();
  renderer_.set_target(target);
  target_ = target;
  prepared_ = nullptr;
  next_.state = nullptr;
  stages_ = nullptr;
}

void Drawing::clear(uint32_t attachment, const graphics::Texel& value, const graphics::Rectangle& area,
                    uint32_t first_layer, uint32_t layers) {
  render::Clear clear = {.attachment = attachment, .area = area, .first_layer = first_layer, .layers = layers};
  graphics::encode_texel(target_.attachments.at(attachment).format, value,
                         std::as_writable_bytes(std::span(clear.texel)).data());
  renderer_.clear(clear);
}

void Drawing::count_samples(bool counts) {
  counts_samples_ = counts;
  prepared_ = nullptr;
}

std::shared_ptr<const render::BoundStages> Drawing::bind_stages(const BoundGraphics& bound) {
  render::FixedState fixed = bound.state->fixed;
  graphics::PixelState& pixels = fixed.pixels;
  pixels.samples = static_cast<uint8_t>(target_.samples);
  pixels.counts_samples = counts_samples_;
  for (uint32_t color = 0; color < graphics::kMaxColorTargets; ++color)
    pixels.colors[color].format = format_of(target_.attachments[color]);
  pixels.depth_format = format_of(target_.attachments[kDepthAttachment]);
  pixels.tests_depth_bounds &= pixels.depth_format.has_value();
  pixels.tests_stencil &= format_of(target_.attachments[kStencilAttachment]).has_value();
  render::Resources resources = bound.resources;
  if (timeout_seconds_) resources.time_limit = time_limit_ ? &*time_limit_ : &time_limit_.emplace(*timeout_seconds_);
  resources.owner = bound.pipeline;
  std::vector<std::span<std::byte>> addressed;
  if (addressed_buffers_ != nullptr) addressed = addressed_buffers_->all();
  resources.addressed_buffers = addressed;
  try {
    return bound.code->bind(fixed, bound.state->values, resources, !bound.state->raster.discards_all);
  } catch (const std::exception& error) {
    throw DispatchFailure(bound.pipeline, error.what());
  }
}

void Drawing::prepare(const BoundGraphics& bound) {
  const GraphicsState& state = *bound.state;
  // With no attachment, it is the pipeline that says how many samples there are.
  if (state.fixed.pixels.samples != target_.samples &&
      std::ranges::none_of(target_.attachments, [](const auto& each) { return each.texels != nullptr; })) {
    target_.samples = state.fixed.pixels.samples;
    set_target(target_);
  }
  auto made = std::make_shared<render::DrawState>();
  if (prepared_ == nullptr || !have_same_stages(*prepared_, bound)) stages_ = bind_stages(bound);
  made->stages = stages_;
  std::ranges::copy(bound.streams, made->streams.begin());
  made->topology = state.topology;
  made->restarts_primitives = state.restarts_primitives;
  made->raster = state.raster;
  next_.state = std::move(made);
  prepared_ = &bound;
}

void Drawing::draw(const BoundGraphics& bound, const DrawRange& range) {
  if (range.count == 0 || range.instances == 0) return;
  if (prepared_ != &bound) prepare(bound);
  next_.count = range.count;
  next_.first = range.first;
  next_.instances = range.instances;
  next_.first_instance = range.first_instance;
  next_.index_bytes = range.is_indexed ? bound.index_bytes : 0;
  next_.indices = bound.indices;
  next_.vertex_offset = range.vertex_offset;
  next_.draw_index = range.draw_index;
  next_.feedback = feedback_ ? &*feedback_ : nullptr;
  renderer_.draw(next_);
  if (!stages_->has_reports()) return;
  renderer_.flush();
  prepared_ = nullptr;  // The next draw starts with empty reports.
  report(bound.pipeline, stages_->report());
}

void DrawIndirect::run(Context& context) const {
  const uint32_t draws = count != nullptr ? std::min(read_from_buffer<uint32_t>(count), most_draws) : most_draws;
  const size_t record_bytes = is_indexed ? sizeof(VkDrawIndexedIndirectCommand) : sizeof(VkDrawIndirectCommand);
  for (uint32_t index = 0; index < draws; ++index) {
    const uint64_t offset = uint64_t{index} * stride;
    if (offset + record_bytes > records.size()) return;
    DrawRange range = range_in(&records[offset], is_indexed);
    range.draw_index = index;
    Draw{.bound = bound, .range = range}.run(context);
  }
}

void DrawCaptured::run(Context& context) const {
  const auto bytes = read_from_buffer<uint32_t>(counter);
  if (bytes <= counter_offset || stride == 0) return;
  DrawRange whole = range;
  whole.count = (bytes - counter_offset) / stride;
  Draw{.bound = bound, .range = whole}.run(context);
}

void BeginFeedback::run(Context& context) const {
  render::Feedback feedback = {.buffers = buffers};
  for (size_t buffer = 0; buffer < counters.size(); ++buffer)
    if (counters[buffer] != nullptr) feedback.offsets[buffer] = read_from_buffer<uint32_t>(counters[buffer]);
  context.drawing.feedback() = feedback;
}

void EndFeedback::run(Context& context) const {
  std::optional<render::Feedback>& feedback = context.drawing.feedback();
  if (!feedback) return;
  for (size_t buffer = 0; buffer < counters.size(); ++buffer) {
    const auto filled = static_cast<uint32_t>(feedback->offsets[buffer]);
    if (counters[buffer] != nullptr) std::memcpy(counters[buffer], &filled, sizeof filled);
  }
  feedback.reset();
}

}  // namespace tepui::driver
