// The buffers that the compiled stages of a draw are given, beyond the shader's own. All are in graphics::kReservedSet.
#pragma once

#include "cpu/stages/records.hpp"
#include "graphics/reserved_bindings.hpp"

namespace tepui::cpu::stages {

enum StageBinding : uint32_t {
  kParametersBinding = graphics::kFirstStageBinding,  ///< One of the structs below.
  kVerticesInBinding,
  kVerticesOutBinding,
  // The vertex stage
  kVertexIndicesBinding,
  kInstanceIndicesBinding,
  // The geometry stage
  kGeometryInputsBinding,
  kNotesBinding,
  kCountsBinding,  ///< Of emitted vertices, or in the fragment stage of the samples that passed in each lane.
  // The fragment stage
  kPrimitivesBinding,
  kRunsBinding,
  kBlocksBinding,
  kFirstTileBinding,                                       ///< One for each attachment.
  kFirstStreamBinding = kFirstTileBinding + kAttachments,  ///< One for each location of the vertex stage.
  kEndOfStageBindings = kFirstStreamBinding + graphics::kMaxVertexAttributes,
};
static_assert(uint32_t{kEndOfStageBindings} <= graphics::kFirstSetBinding);

struct StreamParameters {
  uint32_t stride = 0;
  uint32_t elements = 0;  ///< That lie within the buffer.
  uint32_t is_per_instance = 0, divisor = 1;
};

struct VertexParameters {
  uint32_t count = 0, base_vertex = 0, base_instance = 0, draw_index = 0, view = 0;
  std::array<StreamParameters, graphics::kMaxVertexAttributes> streams;
};

struct GeometryParameters {
  uint32_t count = 0, view = 0;
};

struct FragmentParameters {
  uint32_t runs = 0, tile_x = 0, tile_y = 0, view = 0;
  graphics::PixelValues values;
};

}  // namespace tepui::cpu::stages
