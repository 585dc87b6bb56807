// Makes each stage of a draw a compute shader, with the fixed-function work around it in the same piece of IR, so that
// the optimizer sees them together. records.hpp and bindings.hpp say what the result reads and writes.
//
// Each needs a flat module whose images are lowered. It leaves variables to promote and dead code. `is_checked` is
// as in cpu::Environment.
#pragma once

#include "cpu/stages/varyings.hpp"

namespace tepui::cpu::stages {

void lower_vertex_stage(ir::Module& module, const graphics::VertexFetch& fetch, const Varyings& outputs,
                        bool is_checked);

GeometryLayout geometry_layout(const ir::Module& module);
void lower_geometry_stage(ir::Module& module, const Varyings& inputs, const Varyings& outputs, bool is_checked);

/// A bit for each attachment.
struct AttachmentUse {
  uint32_t used = 0, written = 0;
};
AttachmentUse lower_fragment_stage(ir::Module& module, const Varyings& inputs, const graphics::PixelState& state,
                                   bool is_checked);

}  // namespace tepui::cpu::stages
