#include "runtime/render/front_end.hpp"

namespace tepui::runtime::render {
namespace {

using cpu::stages::kLanes, cpu::stages::vertex_start, cpu::stages::VertexLayout;

constexpr uint32_t kBatchPrimitives = 512;
/// The most that a geometry shader may emit for one batch, unless a single primitive gives more.
constexpr uint32_t kBatchEmittedVertices = 4096;

size_t whole_waves(size_t count) { return (count + kLanes - 1) / kLanes * kLanes; }

/// Writes the primitive to every buffer of its stream, or to none if one is full. Returns whether it did.
bool capture(const VertexLayout& layout, std::span<const uint32_t> vertices, std::span<const uint32_t> corners,
             uint32_t stream, Feedback& feedback) {
  const auto stride_of = [&](uint32_t buffer) {
    return layout.feedback_buffers[buffer].stream == stream ? layout.feedback_buffers[buffer].stride : 0;
  };
  bool has_buffer = false;
  for (uint32_t buffer = 0; buffer < graphics::kMaxFeedbackBuffers; ++buffer) {
    if (stride_of(buffer) == 0) continue;
    if (feedback.offsets[buffer] + corners.size() * stride_of(buffer) > feedback.buffers[buffer].size()) return false;
    has_buffer = true;
  }
  for (const uint32_t vertex : corners) {
    for (const cpu::stages::CapturedWord& word : layout.captured) {
      if (word.offset + sizeof(uint32_t) > stride_of(word.buffer)) continue;
      std::byte* const place = feedback.buffers[word.buffer].data() + feedback.offsets[word.buffer] + word.offset;
      std::memcpy(place, &vertices[vertex_start(vertex, layout.words) + word.word * kLanes], sizeof(uint32_t));
    }
    for (uint32_t buffer = 0; buffer < graphics::kMaxFeedbackBuffers; ++buffer)
      feedback.offsets[buffer] += stride_of(buffer);
  }
  return has_buffer;
}

}  // namespace

BatchSize batch_size(const DrawState& state) {
  const StageFacts& facts = state.stages->facts();
  constexpr size_t kSetUpBytes = sizeof(Shape) + sizeof(cpu::stages::Primitive);
  const size_t input_bytes =
      sizeof(Assembled) + sizeof(uint32_t) * corner_count(state.topology) * facts.after_vertex.words;
  if (!facts.geometry) return {.primitives = kBatchPrimitives, .bytes_for_each = input_bytes + kSetUpBytes};
  const uint32_t emitted = std::max(facts.geometry->invocations * facts.geometry->max_vertices, 1U);
  return {.primitives = std::clamp(kBatchEmittedVertices / emitted, kLanes, kBatchPrimitives),
          .bytes_for_each = input_bytes + emitted * (kSetUpBytes + sizeof(uint32_t) * facts.after_geometry.words)};
}

std::span<uint32_t> FrontEnd::shade_vertices(const Batch& batch, std::span<const Assembled> primitives,
                                             Counters& counters) {
  const uint32_t corners = corner_count(batch.state->topology);
  vertex_indices_.clear();
  instance_indices_.clear();
  numbers_.resize(primitives.size());
  for (size_t at = 0; at < primitives.size(); ++at) {
    const Assembled& primitive = primitives[at];
    for (uint32_t corner = 0; corner < corners; ++corner) {
      const uint32_t index = primitive.indices[corner];
      uint32_t& number = recent_[index % recent_.size()];
      if (number >= vertex_indices_.size() || vertex_indices_[number] != index ||
          instance_indices_[number] != primitive.instance) {
        number = static_cast<uint32_t>(vertex_indices_.size());
        vertex_indices_.push_back(index);
        instance_indices_.push_back(primitive.instance);
      }
      numbers_[at][corner] = number;
    }
  }
  const auto count = static_cast<uint32_t>(vertex_indices_.size());
  vertex_indices_.resize(whole_waves(count), uint32_t{vertex_indices_.back()});
  instance_indices_.resize(whole_waves(count), uint32_t{instance_indices_.back()});
  const Stages& stages = *batch.state->stages;
  const VertexWork work = {
      .streams = batch.state->streams,
      .count = count,
      .vertex_indices = arena_.copy(vertex_indices_),
      .instance_indices = arena_.copy(instance_indices_),
      .base_vertex = batch.base_vertex,
      .base_instance = batch.base_instance,
      .draw_index = batch.draw_index,
      .view = batch.view,
      .vertices = arena_.take<uint32_t>(vertex_indices_.size() * stages.facts().after_vertex.words)};
  stages.shade_vertices(work);
  counters.vertex_invocations += count;
  return work.vertices;
}

void FrontEnd::send(const Outlet& outlet, std::span<const uint32_t> corners, uint32_t stream, uint32_t primitive_id,
                    bool continues_strip) {
  ++outlet.counters.primitives_generated[stream];
  if (outlet.feedback != nullptr && capture(outlet.layout, outlet.vertices, corners, stream, *outlet.feedback))
    ++outlet.counters.primitives_written[stream];
  if (outlet.raster.discards_all || stream != outlet.raster.stream) return;
  ++outlet.counters.primitives_set_up;
  setup_.add(corners, primitive_id, continues_strip);
}

void FrontEnd::send_strips(const Outlet& outlet, const cpu::stages::GeometryLayout& geometry, const GeometryWork& work,
                           uint32_t input) {
  const auto row = static_cast<uint32_t>(work.counts.size());
  const uint32_t count = std::min(work.counts[input], geometry.max_vertices);
  const uint32_t corner_total = corner_count(geometry.output);
  for (uint32_t emitted = 0; emitted < count; ++emitted) {
    const uint32_t vertex = emitted * row + input;
    const uint32_t note = work.notes[vertex];
    // Only points may go to several streams, so one strip is enough.
    if (emitted == 0 || (note & cpu::stages::kStartsStrip) != 0) strip_.clear();
    strip_.push_back(vertex);
    const uint32_t primitives = primitive_count(geometry.output, static_cast<uint32_t>(strip_.size()));
    if (primitives == 0) continue;
    Corners corners = corners_of(geometry.output, primitives - 1, primitives, outlet.raster.last_vertex_provokes);
    for (uint32_t& corner : std::span(corners).first(corner_total)) corner = strip_[corner];
    ++outlet.counters.geometry_primitives;
    send(outlet, std::span(corners).first(corner_total), note % graphics::kMaxStreams, work.inputs[input].primitive_id,
         primitives > 1 && is_line_strip(geometry.output));
  }
}

void FrontEnd::shade_geometry(Batch& batch, std::span<const Assembled> primitives, const Target& target,
                              Feedback* feedback, Counters& counters) {
  const DrawState& state = *batch.state;
  const StageFacts& facts = state.stages->facts();
  const cpu::stages::GeometryLayout& geometry = *facts.geometry;
  const uint32_t given_corners = corner_count(state.topology);
  const std::span<cpu::stages::GeometryInput> inputs =
      arena_.take<cpu::stages::GeometryInput>(primitives.size() * geometry.invocations);
  for (size_t at = 0; at < inputs.size(); ++at) {
    const size_t primitive = at / geometry.invocations;
    Corners corners = numbers_[primitive];
    const uint32_t count =
        geometry.input_vertices == given_corners ? given_corners : drop_neighbours(corners, given_corners);
    inputs[at] = {.primitive_id = primitives[primitive].id,
                  .invocation = static_cast<uint32_t>(at % geometry.invocations)};
    for (uint32_t corner = 0; corner < count; ++corner)
      inputs[at].vertices[corner] = vertex_start(corners[corner], facts.after_vertex.words);
  }
  const size_t row = whole_waves(inputs.size());
  const GeometryWork work = {
      .input_vertices = batch.vertices,
      .inputs = inputs,
      .view = batch.view,
      .vertices = arena_.take<uint32_t>(row * geometry.max_vertices * facts.after_geometry.words),
      .notes = arena_.take<uint32_t>(row * geometry.max_vertices),
      .counts = arena_.take<uint32_t>(row)};
  state.stages->shade_geometry(work);
  counters.geometry_invocations += inputs.size();

  batch.vertices = work.vertices;
  setup_.begin(state.raster, target, batch.view, facts.after_geometry, batch.vertices);
  const Outlet outlet = {.raster = state.raster,
                         .layout = facts.after_geometry,
                         .vertices = batch.vertices,
                         .feedback = feedback,
                         .counters = counters};
  for (uint32_t input = 0; input < inputs.size(); ++input) send_strips(outlet, geometry, work, input);
}

void FrontEnd::process(Batch& batch, std::span<const Assembled> primitives, const Target& target, Feedback* feedback,
                       Counters& counters) {
  const DrawState& state = *batch.state;
  const StageFacts& facts = state.stages->facts();
  batch.vertices = shade_vertices(batch, primitives, counters);
  if (facts.geometry) {
    shade_geometry(batch, primitives, target, feedback, counters);
  } else {
    setup_.begin(state.raster, target, batch.view, facts.after_vertex, batch.vertices);
    if (!state.raster.discards_all) setup_.place_all();
    const Outlet outlet = {.raster = state.raster,
                           .layout = facts.after_vertex,
                           .vertices = batch.vertices,
                           .feedback = feedback,
                           .counters = counters};
    const uint32_t given_corners = corner_count(state.topology);
    for (size_t at = 0; at < primitives.size(); ++at) {
      const uint32_t count = drop_neighbours(numbers_[at], given_corners);
      send(outlet, std::span(numbers_[at]).first(count), 0, primitives[at].id, primitives[at].continues_strip);
    }
  }
  batch.shapes = arena_.copy(setup_.result().shapes);
  batch.primitives = arena_.copy(setup_.result().primitives);
}

}  // namespace tepui::runtime::render
