// All that happens to a batch of primitives before it is binned: vertex and geometry shading, transform feedback and
// setup.
#pragma once

#include "runtime/render/arena.hpp"
#include "runtime/render/assembly.hpp"
#include "runtime/render/setup.hpp"

namespace tepui::runtime::render {

/// A primitive as the draw gives it.
struct Assembled {
  Corners indices;  ///< Each is a VertexIndex.
  uint32_t instance = 0, id = 0;
  bool continues_strip = false;  ///< It is a line that starts where the one before ends.
};

/// Some primitives in a row of one draw.
struct Batch {
  std::shared_ptr<const DrawState> state;
  uint32_t base_vertex = 0, base_instance = 0, draw_index = 0, view = 0;

  // What the front end makes of them, in its arena.
  std::span<const uint32_t> vertices;
  std::span<const Shape> shapes;
  std::span<const cpu::stages::Primitive> primitives;
};

/// The most primitives for one batch of this state, and about how many bytes the front end keeps for each.
struct BatchSize {
  uint32_t primitives = 0;
  size_t bytes_for_each = 0;
};
BatchSize batch_size(const DrawState& state);

/// Each thread has one.
class FrontEnd {
 public:
  /// `feedback` may be null.
  void process(Batch& batch, std::span<const Assembled> primitives, const Target& target, Feedback* feedback,
               Counters& counters);
  /// Takes back what all batches were given.
  void reset() { arena_.reset(); }

 private:
  /// Where the primitives of the last stage go.
  struct Outlet {
    const graphics::RasterState& raster;
    const cpu::stages::VertexLayout& layout;
    std::span<const uint32_t> vertices;
    Feedback* feedback;
    Counters& counters;
  };

  std::span<uint32_t> shade_vertices(const Batch& batch, std::span<const Assembled> primitives, Counters& counters);
  void shade_geometry(Batch& batch, std::span<const Assembled> primitives, const Target& target, Feedback* feedback,
                      Counters& counters);
  void send_strips(const Outlet& outlet, const cpu::stages::GeometryLayout& geometry, const GeometryWork& work,
                   uint32_t input);
  void send(const Outlet& outlet, std::span<const uint32_t> corners, uint32_t stream, uint32_t primitive_id,
            bool continues_strip);

  Arena arena_;
  Setup setup_;
  std::vector<uint32_t> vertex_indices_, instance_indices_;
  /// The numbers of vertices, by their indices. One is shaded again only if another has taken its place here. What is
  /// left from another batch does no harm, since each hit is checked.
  std::array<uint32_t, 1024> recent_ = {};
  std::vector<Corners> numbers_;  ///< For each primitive, the numbers of its shaded vertices.
  std::vector<uint32_t> strip_;
};

}  // namespace tepui::runtime::render
