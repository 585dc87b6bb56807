// Does in plain compute code what a GPU has fixed hardware for: images and samplers, the fragment stage, and printing.
// What is left is a compute shader that uses only buffers, so it is vectorized and bounds-checked like any other, and
// its object needs nothing at run time.
//
// Needs a flat module: one entry point, no calls, and no image or sampler in a variable or a phi.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "graphics/descriptor.hpp"
#include "graphics/printing.hpp"
#include "graphics/reserved_bindings.hpp"
#include "ir/module.hpp"

namespace tepui::cpu {

inline constexpr uint32_t kMaxDescriptors = 1U << 20;

/// A fragment shader's workgroup shades a square of this side.
inline constexpr uint32_t kTileSide = 8;

/// An image or sampler variable, or an array of them. Element i has descriptor `first + i * stride`.
struct ImageBinding {
  std::string name;
  uint32_t set = 0, binding = 0;
  uint32_t count = 1;  ///< 0 for an array with no size.
  uint32_t first = 0, stride = 1;
  bool has_image = false, is_storage = false, is_integer = false;
  bool compares = false;                        ///< Its sampler is used to compare depths.
  std::optional<graphics::TexelFormat> format;  ///< That a storage image declares.
};

/// What the lowered shader expects in its new buffers. An image's texels are a buffer at the image's own set and
/// binding, and the others are those of graphics/reserved_bindings.hpp.
struct GraphicsBindings {
  std::vector<ImageBinding> images;
  bool is_fragment = false;
  graphics::Printing printing;
};

/// Gives a descriptor that is known before compiling. Its format, sizes and sampler state are folded into the code.
using KnownDescriptors = std::function<std::optional<graphics::Descriptor>(const ImageBinding&)>;

bool needs_graphics_lowering(const ir::Module& module);

/// How a GPU may hold a value of a lookup.
enum class Precision : uint8_t { FixedPoint, Relaxed };

/// Leaves variables to promote and dead code, so optimize afterwards. With `marks_precision`, each such value passes
/// through a TargetValue with its Precision as the second literal, which the caller has to lower. A fragment shader's
/// smooth inputs go across the picture from -`input_reach` to `input_reach`, or from 0 to 1 if that is 0.
GraphicsBindings lower_graphics(ir::Module& module, const KnownDescriptors& known = {}, bool marks_precision = false,
                                uint32_t input_reach = 0);

}  // namespace tepui::cpu
