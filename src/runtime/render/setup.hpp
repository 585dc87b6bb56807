// Turns points, lines and triangles of shaded vertices into what a tile needs: the shape that each covers, and the
// planes from which the fragment stage interpolates. It culls, clips, and applies the polygon mode and the depth bias.
#pragma once

#include <optional>

#include "runtime/render/clipping.hpp"

namespace tepui::runtime::render {

/// The two have one element for each primitive.
struct SetUpPrimitives {
  std::vector<Shape> shapes;
  std::vector<cpu::stages::Primitive> primitives;
};

class Setup {
 public:
  /// Starts on other vertices, and forgets the primitives so far.
  void begin(const graphics::RasterState& state, const Target& target, uint32_t view,
             const cpu::stages::VertexLayout& layout, std::span<const uint32_t> vertices);
  /// Projects the vertices now, which is quicker than one at a time if nearly all of them will be used.
  void place_all();
  /// One to three vertices, by their numbers. A line that continues a strip continues the last one's stipple, even
  /// across begin().
  void add(std::span<const uint32_t> corners, uint32_t primitive_id, bool continues_strip);

  const SetUpPrimitives& result() const { return result_; }

 private:
  /// A vertex in one viewport. Most are shared by several primitives.
  struct Placed {
    uint32_t viewport = UINT32_MAX;
    Outcode outcode = 0;
    ScreenVertex screen;  ///< Only if it needs no clipping.
  };
  /// A corner of what is drawn, with the weights of the primitive's second and third vertex there.
  struct Corner {
    ScreenVertex screen;
    std::array<double, 2> weights = {};
  };
  /// A number that is linear on the screen, as a function of its values at the corners.
  class Gradients;

  uint32_t word(uint32_t vertex, uint32_t index) const;
  float number(uint32_t vertex, uint32_t index) const;
  std::array<double, 4> position(uint32_t vertex) const;
  void find_place(uint32_t vertex);
  const Placed& place(uint32_t vertex);
  // These two take a polygon's area, with its sign.
  bool faces_front(int64_t area) const { return state_->front_is_clockwise ? area > 0 : area < 0; }
  bool is_culled(int64_t area) const;
  bool is_cut_away(std::span<const uint32_t> corners, uint32_t first_distance, uint32_t distances) const;
  void select_viewport(uint32_t index);

  void add_point(uint32_t vertex);
  void add_line(uint32_t from, uint32_t to);
  /// Gives a line the planes by which it is stippled and smoothed. `shape` is its whole shape.
  void measure_line(cpu::stages::Primitive& line, Point start, Point end, const Shape& shape) const;
  void add_triangle(std::span<const uint32_t> vertices);
  void add_polygon(std::span<const uint32_t> vertices, std::span<const Corner> corners);
  float depth_bias(std::span<const Corner> corners) const;

  /// Null if the shape has no pixel within `limits`. The caller fills the planes.
  cpu::stages::Primitive* emit(Shape shape, const graphics::Rectangle& limits, const std::array<uint32_t, 3>& vertices);
  void set_planes(cpu::stages::Primitive& primitive, const Gradients& gradients, const std::array<Corner, 3>& corners,
                  const std::array<uint32_t, 3>& vertices) const;

  const graphics::RasterState* state_ = nullptr;
  const Target* target_ = nullptr;
  const cpu::stages::VertexLayout* layout_ = nullptr;
  std::span<const uint32_t> vertices_;
  uint32_t view_ = 0;
  std::vector<Placed> placed_;

  // Of the primitive at hand
  std::optional<ClipVolume> volume_;
  graphics::Rectangle scissor_;
  cpu::stages::Primitive common_;  ///< All but its vertices and planes.
  float bias_ = 0;
  double stipple_position_ = 0;  ///< In pixels, where in its pattern the next line starts.

  SetUpPrimitives result_;
};

}  // namespace tepui::runtime::render
