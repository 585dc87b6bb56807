// Blending, logic operations and the write mask of one colour target.
#pragma once

#include "cpu/fixed_function/texels.hpp"
#include "cpu/stages/block_memory.hpp"

namespace tepui::cpu::stages {

/// The bits of the shader's outputs for one target. A component that it does not have is none.
struct SourceColors {
  std::array<Scalar, 4> first, second;
};

/// Writes one sample of the target, in the lanes where `passes` holds. The target must have a format.
void write_color(ImageContext& context, const BlockMemory& memory, const graphics::PixelState& state, uint32_t target,
                 const SourceColors& colors, Scalar sample, Scalar passes);

}  // namespace tepui::cpu::stages
