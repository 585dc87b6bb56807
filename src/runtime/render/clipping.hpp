// The clip volume of one viewport: cutting primitives to it, and the way from it to the screen.
//
// Triangles are cut only by depth and by a guard band far outside the viewport, whose own borders act as a scissor.
// Varyings are never cut. Each new vertex has the weights of the original ones instead.
#pragma once

#include "runtime/render/shape.hpp"
#include "support/list.hpp"

namespace tepui::runtime::render {

struct ClipVertex {
  std::array<double, 4> position = {};
  std::array<double, 2> weights = {};  ///< Of the primitive's second and third vertex.
};

struct ScreenVertex {
  Point place;
  float depth = 0;
  double inverse_w = 0;
};

/// A bit for each plane that a vertex is outside of.
using Outcode = uint32_t;
inline constexpr Outcode kOutsideSides = 0xf, kOutsideDepth = 0x30, kOutsideGuardBand = 0x3c0;
/// A coordinate is not finite, or the vertex is the eye itself. Its other bits mean nothing.
inline constexpr Outcode kUnusable = 0x400;

class ClipVolume {
 public:
  static constexpr size_t kPlanes = 10;
  /// Each plane can add one corner.
  using Polygon = FixedVector<ClipVertex, 3 + kPlanes>;

  ClipVolume(const graphics::RasterState& state, const graphics::Viewport& viewport);

  Outcode outcode(const std::array<double, 4>& position) const;
  /// For a position within the guard band.
  ScreenVertex project(const std::array<double, 4>& position) const;

  /// Two triangles get the same new vertex on an edge that they share. Fewer than three corners mean nothing is left.
  Polygon clip_triangle(const std::array<ClipVertex, 3>& corners, Outcode planes) const;
  /// False if nothing is left.
  bool clip_line(std::array<ClipVertex, 2>& ends, Outcode planes) const;

  /// The pixels whose centres are in the viewport.
  const graphics::Rectangle& pixels() const { return pixels_; }

 private:
  double distance(size_t plane, const std::array<double, 4>& position) const;

  std::array<double, 3> scale_, offset_;
  bool clips_depth_;
  double near_;  ///< The lowest z, over w.
  graphics::Rectangle pixels_;
};

}  // namespace tepui::runtime::render
