#include "runtime/render/assembly.hpp"

namespace tepui::runtime::render {
namespace {

using graphics::Topology;

struct TopologyRow {
  uint32_t corners;
  uint32_t step;  ///< The vertices that each primitive after the first adds.
};
/// In the order of Topology.
constexpr TopologyRow kTopologyRows[] = {{1, 1}, {2, 2}, {2, 1}, {3, 3}, {3, 1},
                                         {3, 1}, {4, 4}, {4, 1}, {6, 6}, {6, 2}};

const TopologyRow& row_of(Topology topology) { return kTopologyRows[static_cast<size_t>(topology)]; }

Corners strip_with_adjacency(uint32_t primitive, uint32_t count, bool last_vertex_provokes) {
  const uint32_t first = 2 * primitive;
  const uint32_t behind = primitive == 0 ? 1 : first - 2;
  const uint32_t ahead = primitive + 1 == count ? first + 5 : first + 6;
  if (primitive % 2 == 0) return {first, behind, first + 2, ahead, first + 4, first + 3};
  if (last_vertex_provokes) return {first + 2, behind, first, first + 3, first + 4, ahead};
  return {first, first + 3, first + 4, ahead, first + 2, behind};
}

}  // namespace

uint32_t corner_count(Topology topology) { return row_of(topology).corners; }

uint32_t primitive_count(Topology topology, uint32_t vertices) {
  const TopologyRow& row = row_of(topology);
  return vertices < row.corners ? 0 : 1 + (vertices - row.corners) / row.step;
}

Corners corners_of(Topology topology, uint32_t primitive, uint32_t count, bool last_vertex_provokes) {
  const uint32_t first = primitive * row_of(topology).step;
  if (topology == Topology::TriangleStripWithAdjacency)
    return strip_with_adjacency(primitive, count, last_vertex_provokes);
  if (topology == Topology::TriangleFan)
    return last_vertex_provokes ? Corners{0, first + 1, first + 2} : Corners{first + 1, first + 2, 0};
  if (topology == Topology::TriangleStrip && primitive % 2 == 1)
    return last_vertex_provokes ? Corners{first + 1, first, first + 2} : Corners{first, first + 2, first + 1};
  return {first, first + 1, first + 2, first + 3, first + 4, first + 5};
}

uint32_t drop_neighbours(Corners& corners, uint32_t count) {
  if (count == corner_count(Topology::LinesWithAdjacency)) {
    corners = {corners[1], corners[2]};
    return 2;
  }
  if (count == corner_count(Topology::TrianglesWithAdjacency)) {
    corners = {corners[0], corners[2], corners[4]};
    return 3;
  }
  return count;
}

}  // namespace tepui::runtime::render
