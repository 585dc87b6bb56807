#include "runtime/render/bound_stages.hpp"

#include <memory_resource>
#include <numeric>

namespace tepui::runtime::render {
namespace {

using namespace cpu::stages;

/// Code writes only through those that the renderer passed as writable.
template <class T>
cpu::BufferEntry entry_for(std::span<T> elements) {
  return {.data = const_cast<std::remove_const_t<T>*>(elements.data()),
          .size = std::min<uint64_t>(elements.size_bytes(), cpu::kMaxBufferBytes)};
}

StreamParameters parameters_of(const VertexStream& stream, const graphics::VertexFormat& format) {
  const uint64_t bytes = (uint32_t{format.bits[0]} + format.bits[1] + format.bits[2] + format.bits[3]) / 8;
  const uint64_t size = entry_for(stream.bytes).size;
  StreamParameters parameters = {.stride = stream.stride,
                                 .is_per_instance = stream.is_per_instance,
                                 .divisor = stream.is_per_instance ? stream.divisor : 1};
  if (size >= bytes)
    parameters.elements = stream.stride == 0 ? UINT32_MAX : static_cast<uint32_t>((size - bytes) / stream.stride + 1);
  return parameters;
}

std::string name_vertex(const std::array<uint32_t, 3>& id) {
  return format("vertex {} of instance {}", static_cast<int32_t>(id[0]), id[1]);
}

std::string name_geometry_invocation(const std::array<uint32_t, 3>& id) {
  return format("invocation {} of the geometry shader for primitive {}", id[0], id[1]);
}

std::string name_pixel(const std::array<uint32_t, 3>& id) {
  return format("pixel ({}, {}){}", id[0], id[1], id[2] == 0 ? "" : format(" of layer {}", id[2]));
}

}  // namespace

BoundCode::BoundCode(std::shared_ptr<const StageCode> code, const Resources& resources, InvocationNamer name_invocation)
    : code_(std::move(code)), time_limit_(resources.time_limit), owner_(resources.owner) {
  if (!code_) return;
  if (code_->has_reports())
    reports_ = std::make_unique<StageReports>(*code_, name_invocation, resources.addressed_buffers);
  if (!resources.arguments_and_table.empty()) {
    storage_.assign(resources.arguments_and_table.begin(), resources.arguments_and_table.end());
    return;
  }
  storage_.resize(cpu::kEntriesBeforeTable + code_->plan.entry_count());
  cpu::Arguments& arguments = *new (storage_.data()) cpu::Arguments;
  const size_t push_bytes = std::min(resources.push_constants.size(), sizeof arguments.push_constants);
  std::ranges::copy(resources.push_constants.first(push_bytes), arguments.push_constants);
  code_->plan.fill(std::span(storage_).subspan(cpu::kEntriesBeforeTable), resources.sets);
}

void BoundCode::call(const StageBuffers& buffers) const {
  // Each call has its own copy, since threads call at once.
  constexpr size_t kUsualBytes = 2048;
  alignas(cpu::BufferEntry) std::byte stack[kUsualBytes];
  std::pmr::monotonic_buffer_resource memory(stack, sizeof stack);
  std::pmr::vector<cpu::BufferEntry> storage(storage_.begin(), storage_.end(), &memory);
  const std::span<cpu::BufferEntry> table = std::span(storage).subspan(cpu::kEntriesBeforeTable);
  code_->plan.relocate(table);
  cpu::Arguments& arguments = *reinterpret_cast<cpu::Arguments*>(storage.data());
  std::optional<TimeLimit::Watch> watch;
  if (time_limit_ != nullptr) watch.emplace(*time_limit_, arguments.stop, owner_);
  const auto run = [&](const StageBuffers& all) {
    for (const auto& [entry, binding] : code_->stage_entries) table[entry] = all[binding];
    code_->executable.run_one_group(arguments);
  };
  if (reports_) {
    reports_->call(buffers, arguments.stop, run);
  } else {
    run(buffers);
  }
}

BoundStages::BoundStages(StageFacts facts, StageCodes codes, const FixedState& state,
                         const graphics::PixelValues& values, const Resources& resources)
    : facts_(std::move(facts)),
      vertex_(codes.vertex, resources, name_vertex),
      geometry_(codes.geometry, resources, name_geometry_invocation),
      fragment_(codes.fragment, resources, name_pixel),
      fetch_(state.fetch),
      values_(values) {
  if (!codes.fragment) return;
  facts_.attachments_used = codes.fragment->attachments.used;
  facts_.attachments_written = codes.fragment->attachments.written;
}

void BoundStages::shade_vertices(const VertexWork& work) const {
  VertexParameters parameters = {.count = work.count,
                                 .base_vertex = work.base_vertex,
                                 .base_instance = work.base_instance,
                                 .draw_index = work.draw_index,
                                 .view = work.view};
  StageBuffers buffers;
  for (uint32_t location = 0; location < graphics::kMaxVertexAttributes; ++location) {
    if (fetch_.formats[location].bits[0] == 0) continue;
    parameters.streams[location] = parameters_of(work.streams[location], fetch_.formats[location]);
    buffers[kFirstStreamBinding + location] = entry_for(work.streams[location].bytes);
  }
  buffers[kParametersBinding] = entry_for(std::span(&parameters, 1));
  buffers[kVertexIndicesBinding] = entry_for(work.vertex_indices);
  buffers[kInstanceIndicesBinding] = entry_for(work.instance_indices);
  buffers[kVerticesOutBinding] = entry_for(work.vertices);
  vertex_.call(buffers);
}

void BoundStages::shade_geometry(const GeometryWork& work) const {
  const GeometryParameters parameters = {.count = static_cast<uint32_t>(work.inputs.size()), .view = work.view};
  StageBuffers buffers;
  buffers[kParametersBinding] = entry_for(std::span(&parameters, 1));
  buffers[kVerticesInBinding] = entry_for(work.input_vertices);
  buffers[kGeometryInputsBinding] = entry_for(work.inputs);
  buffers[kVerticesOutBinding] = entry_for(work.vertices);
  buffers[kNotesBinding] = entry_for(work.notes);
  buffers[kCountsBinding] = entry_for(work.counts);
  geometry_.call(buffers);
}

uint64_t BoundStages::shade_fragments(const FragmentWork& work) const {
  const FragmentParameters parameters = {.runs = static_cast<uint32_t>(work.runs.size()),
                                         .tile_x = work.tile_x,
                                         .tile_y = work.tile_y,
                                         .view = work.view,
                                         .values = values_};
  std::array<uint32_t, kLanes> counts = {};
  StageBuffers buffers;
  buffers[kParametersBinding] = entry_for(std::span(&parameters, 1));
  buffers[kVerticesInBinding] = entry_for(work.vertices);
  buffers[kPrimitivesBinding] = entry_for(work.primitives);
  buffers[kRunsBinding] = entry_for(work.runs);
  buffers[kBlocksBinding] = entry_for(work.blocks);
  buffers[kCountsBinding] = entry_for(std::span<uint32_t>(counts));
  for (uint32_t attachment = 0; attachment < kAttachments; ++attachment)
    buffers[kFirstTileBinding + attachment] = entry_for(work.tiles[attachment]);
  fragment_.call(buffers);
  return std::accumulate(counts.begin(), counts.end(), uint64_t{0});
}

bool BoundStages::has_reports() const {
  return vertex_.reports() != nullptr || geometry_.reports() != nullptr || fragment_.reports() != nullptr;
}

host::DispatchResult BoundStages::report() const {
  host::DispatchResult result;
  for (const BoundCode* code : {&vertex_, &geometry_, &fragment_})
    if (code->reports() != nullptr) code->reports()->add_to(result);
  return result;
}

}  // namespace tepui::runtime::render
