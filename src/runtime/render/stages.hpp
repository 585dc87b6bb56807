// The compiled stages of one draw, with its resources bound, as the renderer calls them.
//
// Any threads may call them at once. All memory that is passed is aligned to 32 bytes where it holds vertices or tiles,
// and has kMargin readable bytes after it. A call throws only std::bad_alloc.
#pragma once

#include <span>

#include "cpu/stages/records.hpp"

namespace tepui::runtime::render {

inline constexpr size_t kMargin = 64;

/// Where one attribute is fetched from. A fetch that is not wholly within `bytes` gives zeros, as a null buffer does.
struct VertexStream {
  std::span<const std::byte> bytes;  ///< From the attribute of element 0 to the end of the buffer.
  uint32_t stride = 0;
  bool is_per_instance = false;
  uint32_t divisor = 1;  ///< With 0, all instances have the first one's element.
};

struct VertexWork {
  std::span<const VertexStream, graphics::kMaxVertexAttributes> streams;  ///< By location.
  uint32_t count = 0;
  /// The VertexIndex and the InstanceIndex of each vertex. The last one is repeated up to a whole wave.
  std::span<const uint32_t> vertex_indices, instance_indices;
  uint32_t base_vertex = 0, base_instance = 0, draw_index = 0, view = 0;
  std::span<uint32_t> vertices;  ///< Gets whole groups, by StageFacts::after_vertex.
};

struct GeometryWork {
  std::span<const uint32_t> input_vertices;
  std::span<const cpu::stages::GeometryInput> inputs;
  uint32_t view = 0;
  /// The k-th vertex that input i emits is vertex `k * round_up(inputs.size(), kLanes) + i` here, and has the note of
  /// that number. So a wave that emits together stores whole registers. Vertices beyond `max_vertices` are dropped.
  std::span<uint32_t> vertices, notes;
  std::span<uint32_t> counts;  ///< Gets how many each input emitted. It has room for whole waves.
};

struct FragmentWork {
  std::span<const uint32_t> vertices;
  std::span<const cpu::stages::Primitive> primitives;
  std::span<const cpu::stages::Run> runs;  ///< They are drawn in order.
  std::span<const cpu::stages::Block> blocks;
  uint32_t tile_x = 0, tile_y = 0;  ///< Of its first pixel.
  uint32_t view = 0;
  /// Those that StageFacts::attachments_used names hold the tile.
  std::array<std::span<uint32_t>, cpu::stages::kAttachments> tiles;
};

struct StageFacts {
  cpu::stages::VertexLayout after_vertex;
  std::optional<cpu::stages::GeometryLayout> geometry;
  cpu::stages::VertexLayout after_geometry;
  /// A bit for each attachment that the fragment stage reads or writes, and for each that it may write.
  uint32_t attachments_used = 0, attachments_written = 0;
  graphics::SamplePlaces sample_places = graphics::kStandardSamplePlaces;
};

class Stages {
 public:
  virtual ~Stages() = default;

  virtual const StageFacts& facts() const = 0;
  virtual void shade_vertices(const VertexWork& work) const = 0;
  virtual void shade_geometry(const GeometryWork& work) const = 0;
  /// Interpolates, tests, shades and blends. Returns the samples that passed, if PixelState::counts_samples.
  virtual uint64_t shade_fragments(const FragmentWork& work) const = 0;
};

}  // namespace tepui::runtime::render
