// Vulkan's rules for sampling ("Image Operations" in the specification): cube faces, level of detail, wrapping,
// comparison and filtering. They are written once, as formulas that emit IR.
//
// With a known descriptor the taps are unrolled and every choice folds away. Otherwise there is one copy of the code
// for a tap, in a loop, which keeps compiles short.
#pragma once

#include "cpu/fixed_function/texels.hpp"

namespace tepui::cpu {

/// The operands of a sampling instruction, after any projection. All are floats, and those it lacks are "none" or
/// empty.
struct Lookup {
  Vector coordinate;  ///< Normalized; for a cube, a direction.
  Scalar layer;
  Vector offset;
  std::array<Vector, 4> offsets;  ///< For each texel of a gather.
  Scalar reference;
  Scalar lod, bias, min_lod;
  Vector dx, dy;
};

/// Four floats or words. After a comparison, the first is the result.
Vector sample(const Image& image, const DescriptorView& sampler, const Lookup& lookup);
Vector gather(const Image& image, const DescriptorView& sampler, const Lookup& lookup, uint32_t component);
/// The level that would be read, and the level of detail.
Vector query_lod(const Image& image, const DescriptorView& sampler, const Lookup& lookup);

}  // namespace tepui::cpu
