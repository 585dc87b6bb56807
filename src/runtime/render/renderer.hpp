// Draws into attachments in memory, on this thread and the pool's. It knows no Vulkan type.
//
// It sorts in the middle. Draws and clears are only recorded until flush(), or until they would take too much memory.
// Then their vertices are shaded and their primitives set up, batch by batch, and binned into tiles. One thread draws
// all that touches a tile, in the order given, so a picture does not depend on the number of threads.
#pragma once

#include <memory>

#include "runtime/render/stages.hpp"

namespace tepui::runtime::render {

inline constexpr uint32_t kMaxTargetSize = 16384, kMaxLayers = 2048;
inline constexpr uint32_t kSubpixelBits = 8;
inline constexpr float kMaxPointSize = 1024, kMaxLineWidth = 255;

/// A point's size or a line's width within its limit, and the least for a NaN.
inline float clamped_size(float size, float most) { return size >= 1 ? std::min(size, most) : 1; }

/// One level of an image. Depth and stencil are two of these.
struct Surface {
  std::byte* texels = nullptr;  ///< Of the first layer. Null if nothing is attached.
  graphics::TexelFormat format = graphics::TexelFormat::Rgba8Unorm;
  uint64_t row_bytes = 0, sample_bytes = 0, layer_bytes = 0;
};

struct Target {
  std::array<Surface, cpu::stages::kAttachments> attachments;
  graphics::Rectangle area;  ///< Nothing outside it is touched. It must lie within every attachment.
  uint32_t layers = 1;       ///< Every attachment has at least these, or with views, one for each.
  uint32_t samples = 1;      ///< Of every attachment.
  uint32_t view_mask = 0;    ///< If it is not 0, each draw and clear is done for each of these layers.
};

struct Clear {
  uint32_t attachment = 0;
  std::array<uint32_t, 4> texel = {};  ///< As graphics::encode_texel() writes it, with zeros after.
  graphics::Rectangle area;
  uint32_t first_layer = 0, layers = 1;
};

/// Transform feedback while it is active. It is up to date when draw() returns.
struct Feedback {
  std::array<std::span<std::byte>, graphics::kMaxFeedbackBuffers> buffers;
  std::array<uint64_t, graphics::kMaxFeedbackBuffers> offsets = {};  ///< Where the next vertex goes.
};

/// What queries count. Each is added to by the time that flush() returns.
struct Counters {
  uint64_t samples_passed = 0;
  std::array<uint64_t, graphics::kMaxStreams> primitives_written = {}, primitives_generated = {};
  uint64_t vertices_assembled = 0, primitives_assembled = 0;
  uint64_t vertex_invocations = 0, geometry_invocations = 0, geometry_primitives = 0;
  uint64_t primitives_set_up = 0;
  uint64_t fragment_invocations = 0;  ///< An upper bound: every sample of every block that a primitive touches.

  Counters& operator+=(const Counters& other);
};

/// What many draws may share. What it points to must stay as it is until flush().
struct DrawState {
  std::shared_ptr<const Stages> stages;
  std::array<VertexStream, graphics::kMaxVertexAttributes> streams;
  graphics::Topology topology = graphics::Topology::Triangles;
  bool restarts_primitives = false;
  graphics::RasterState raster;
};

struct Draw {
  std::shared_ptr<const DrawState> state;
  uint32_t count = 0, first = 0;  ///< Of the vertices, or of the indices.
  uint32_t instances = 1, first_instance = 0;
  uint32_t index_bytes = 0;            ///< 1, 2 or 4, and 0 for a draw with no indices.
  std::span<const std::byte> indices;  ///< One past their end is 0.
  int32_t vertex_offset = 0;
  uint32_t draw_index = 0;
  Feedback* feedback = nullptr;
};

/// One thread uses it at a time. It keeps its memory from one target to the next.
class Renderer {
 public:
  /// `threads` is 0 for one on each core. Work that is too brief to share stays on the caller's.
  explicit Renderer(unsigned threads = 0);
  ~Renderer();

  /// Flushes what was given for the last one.
  void set_target(const Target& target);
  void clear(const Clear& clear);
  void draw(const Draw& draw);
  /// When it returns, all is in the attachments. If it throws std::bad_alloc, what was pending is dropped.
  void flush();

  /// They only grow, so a query takes the difference between two flushes.
  const Counters& counters() const;

 private:
  class Pending;
  std::unique_ptr<Pending> pending_;
};

}  // namespace tepui::runtime::render
