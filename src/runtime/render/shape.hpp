// The samples that a primitive covers: a convex shape, in whole numbers, so that coverage is exact.
//
// A sample that lies on an edge counts as if it were moved a little to the right, and much less than that down. That is
// the top-left rule, by which triangles that share an edge cover each sample once.
#pragma once

#include <array>
#include <cstdint>
#include <cstdlib>
#include <vector>

#include "runtime/render/renderer.hpp"

namespace tepui::runtime::render {

inline constexpr int32_t kSubpixels = 1 << kSubpixelBits;
/// No coordinate is further from the origin than this many pixels, and a line's width. So products fit in 64 bits.
inline constexpr int32_t kGuardBand = 1 << 16;

/// In subpixels.
struct Point {
  int32_t x = 0, y = 0;
};

/// The samples where `per_x * x + per_y * y + constant` is not negative.
struct HalfPlane {
  int32_t per_x = 0, per_y = 0;
  int64_t constant = 0;
};

struct Shape {
  std::array<HalfPlane, 4> edges;  ///< One that is not needed is all zeros.
  graphics::Rectangle bounds;      ///< It covers no pixel outside these, which have the scissor applied.
  uint32_t layer = 0;
  bool covers_whole_pixels = false;  ///< The centre decides for all of a pixel's samples.
};

/// Twice the area, which is positive if the corners go clockwise on a screen whose y points down.
inline int64_t double_area(Point a, Point b, Point c) {
  return int64_t{b.x - a.x} * (c.y - a.y) - int64_t{b.y - a.y} * (c.x - a.x);
}

/// Whether a line's major axis is y.
inline bool is_steep(Point from, Point to) { return std::abs(to.y - from.y) > std::abs(to.x - from.x); }

/// Three or four corners that go clockwise. Its bounds are those of the pixels that could have a sample inside.
Shape polygon_shape(std::span<const Point> corners, uint32_t samples);
/// The pixels whose diamonds a line leaves, each repeated `width` times along the minor axis. Its bounds are
/// exact along the major axis.
Shape bresenham_shape(Point from, Point to, int32_t width);

struct Sampling {
  uint32_t count, mask;
  graphics::SamplePlaces places;
};

/// Adds the blocks of which the shape covers a sample, within one tile. `tile` may be a part of it.
void add_blocks(const Shape& shape, const graphics::Rectangle& tile, const Sampling& samples,
                std::vector<cpu::stages::Block>& blocks);

}  // namespace tepui::runtime::render
