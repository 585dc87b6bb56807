// Which vertices make which primitives, by Vulkan's rules for each topology.
#pragma once

#include <array>
#include <cstdint>

#include "graphics/draw_state.hpp"

namespace tepui::runtime::render {

inline constexpr uint32_t kMaxCorners = 6;
using Corners = std::array<uint32_t, kMaxCorners>;

/// The vertices of one primitive, with its neighbours.
uint32_t corner_count(graphics::Topology topology);
inline bool is_line_strip(graphics::Topology topology) {
  return topology == graphics::Topology::LineStrip || topology == graphics::Topology::LineStripWithAdjacency;
}
/// How many primitives a run of vertices makes, between two restarts.
uint32_t primitive_count(graphics::Topology topology, uint32_t vertices);

/// The places in the run of the vertices of one primitive of `count`. They keep its winding, and are turned so that
/// the provoking vertex is the first or the last of those that are no neighbours.
Corners corners_of(graphics::Topology topology, uint32_t primitive, uint32_t count, bool last_vertex_provokes);

/// Moves the vertices that are no neighbours to the front, and returns their number.
uint32_t drop_neighbours(Corners& corners, uint32_t count);

}  // namespace tepui::runtime::render
