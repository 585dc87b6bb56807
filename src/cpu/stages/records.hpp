// The memory through which the renderer and the compiled stages of a draw talk. Each stage is a compute kernel whose
// one workgroup is one wave, and which loops over all the work that it is given.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "graphics/draw_state.hpp"

namespace tepui::cpu::stages {

/// A wave is this many vertices, or a block of pixels.
inline constexpr uint32_t kLanes = 8;

// Vertices

/// Shaded vertices lie in groups of kLanes. A group has the first word of each of its vertices, then the second of
/// each, and so on. So a wave stores whole registers, and word w of a vertex is at vertex_start() + w * kLanes.
constexpr uint32_t vertex_start(uint32_t vertex, uint32_t words) {
  return vertex / kLanes * kLanes * words + vertex % kLanes;
}

/// Four bytes of a vertex that transform feedback captures.
struct CapturedWord {
  uint32_t word = 0;
  uint32_t buffer = 0, offset = 0;  ///< In bytes, from the start of the vertex in that buffer.
};

struct FeedbackBuffer {
  uint32_t stride = 0;  ///< 0 if the shader does not write it.
  uint32_t stream = 0;
};

/// The words of a vertex as it leaves a stage. The first four are its position, even if the shader gives none.
struct VertexLayout {
  uint32_t words = 4;
  std::optional<uint32_t> point_size, layer, viewport, primitive_id;
  /// The renderer only drops primitives by these. It is the fragment stage that applies clip distances to each sample.
  uint32_t first_clip_distance = 0, clip_distances = 0;
  uint32_t first_cull_distance = 0, cull_distances = 0;
  std::vector<CapturedWord> captured;
  std::array<FeedbackBuffer, graphics::kMaxFeedbackBuffers> feedback_buffers = {};
};

/// The note that a geometry shader leaves with each vertex that it emits: the stream, and this if it is the first of
/// a strip.
inline constexpr uint32_t kStartsStrip = 1 << 8;

struct GeometryLayout {
  uint32_t input_vertices = 0;                             ///< Of a primitive, with its neighbours: 1, 2, 3, 4 or 6.
  graphics::Topology output = graphics::Topology::Points;  ///< Points, LineStrip or TriangleStrip.
  uint32_t invocations = 1, max_vertices = 0;
};

/// What a geometry shader is run on.
struct GeometryInput {
  std::array<uint32_t, 6> vertices = {};  ///< The vertex_start() of each, in the order that the shader sees them.
  uint32_t primitive_id = 0, invocation = 0;
};

// Pixels

/// A block is two quads side by side, and a tile is a square of blocks.
inline constexpr uint32_t kBlockWidth = 4, kBlockHeight = 2, kTileSize = 64;
inline constexpr uint32_t kBlocksInRow = kTileSize / kBlockWidth, kBlocksInTile = kTileSize * kTileSize / kLanes;
constexpr uint32_t lane_x(uint32_t lane) { return (lane & 1) | (lane >> 1 & 2); }
constexpr uint32_t lane_y(uint32_t lane) { return lane >> 1 & 1; }

/// While a tile is drawn, each attachment is a copy in 32-bit words. A texel of one or two bytes is the low part of a
/// word. This is where a block's lanes have one word of one sample, side by side. Blocks are numbered row by row.
constexpr uint32_t tile_index(uint32_t block, uint32_t sample, uint32_t word, uint32_t samples, uint32_t words) {
  return ((block * samples + sample) * words + word) * kLanes;
}
/// Attachments are numbered: the colour targets, and then these two.
inline constexpr uint32_t kDepthAttachment = graphics::kMaxColorTargets, kStencilAttachment = kDepthAttachment + 1;
inline constexpr uint32_t kAttachments = kStencilAttachment + 1;

/// A value that is linear on the screen: `at_origin + per_x * (x - origin_x) + per_y * (y - origin_y)`.
struct Plane {
  float at_origin = 0, per_x = 0, per_y = 0;
};

/// A point, a line, a triangle or a piece that clipping left of one, as the fragment stage needs it.
///
/// A varying is `a0 + weight[0] * (a1 - a0) + weight[1] * (a2 - a0)` of its values at the three vertices, which are
/// always the unclipped ones. A line repeats one and a point two.
///
/// So a line needs no second weight. If it is stippled or smooth, `linear[1]` is instead the distance along it in
/// pixels, from the start of the stipple's pattern, and `perspective[1]` is the distance from its axis.
struct Primitive {
  std::array<uint32_t, 3> vertices = {};  ///< Their vertex_start().
  uint32_t provoking_vertex = 0;          ///< The same, for flat varyings.
  float origin_x = 0, origin_y = 0;       ///< Whole numbers. A pixel's centre is half a unit from those.
  Plane depth;                            ///< With its bias.
  Plane inverse_w;
  std::array<Plane, 2> perspective;  ///< The weights, once they are divided by `inverse_w`.
  std::array<Plane, 2> linear;       ///< The weights without perspective. For a point they are PointCoord.
  /// Each depth is clamped to these: the interpolated one, which FragCoord.z shows, and one that the shader writes.
  float min_depth = 0, max_depth = 1;
  float line_start = 0, line_end = 0;  ///< That distance along a line, at its two ends.
  uint32_t is_front = 1;
  uint32_t primitive_id = 0, layer = 0, viewport = 0;
};

struct Block {
  uint32_t index = 0;  ///< In the tile.
  uint32_t coverage =
      0;  ///< Bit `sample * kLanes + lane`. It is not 0, and has the scissor and the sample mask applied.
};

/// The blocks of one primitive in one tile. They follow those of the run before.
struct Run {
  uint32_t primitive = 0;
  uint32_t end = 0;  ///< The index after its last block.
};

}  // namespace tepui::cpu::stages
