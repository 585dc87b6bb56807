// Does in plain compute code what a GPU has fixed hardware for: images and samplers, the fragment stage, and printing.
// What is left is a compute shader that uses only buffers, so it is vectorized and bounds-checked like any other, and
// its object needs nothing at run time.
//
// Needs a flat module: one entry point, no calls, and no image or sampler in a variable or a phi.
#pragma once

#include <bitset>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "graphics/descriptor.hpp"
#include "graphics/picture.hpp"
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
  bool is_fragment = false;  ///< It shades a whole picture by itself, and is no stage of a draw.
  graphics::Printing printing;
};

inline constexpr uint32_t kDescriptorWords = sizeof(graphics::Descriptor) / 4;

/// The words of a variable's descriptors that are known before compiling, and so are folded into the code.
struct KnownWords {
  std::array<uint32_t, kDescriptorWords> values = {};  ///< Zero where they are not known.
  std::bitset<kDescriptorWords> is_known;

  static KnownWords all_of(const graphics::Descriptor& descriptor);
  friend bool operator==(const KnownWords&, const KnownWords&) = default;
};

using KnownDescriptors = std::function<KnownWords(const ImageBinding&)>;

/// Where code reads a variable's descriptors. Offsets are multiples of 16 bytes.
struct DescriptorPlace {
  uint32_t buffer = graphics::kDescriptorsBinding;  ///< A binding of the reserved set.
  uint32_t offset = 0, stride = 0;
};

/// For a fragment shader that shades a whole picture by itself.
struct PictureOptions {
  /// Of the outputs that are kept, by location. Integers are converted where the format is of floats.
  std::vector<graphics::TexelFormat> formats = {graphics::TexelFormat::Rgba32Float};
  graphics::GivenInputs inputs;
  /// The u and v of the inputs go across the picture from minus this to this, or from 0 to 1 if it is 0.
  uint32_t input_reach = 0;
};

struct GraphicsOptions {
  KnownDescriptors known;
  /// If there is none, descriptors are in graphics::kDescriptorsBinding, numbered as each ImageBinding says.
  std::function<DescriptorPlace(const ImageBinding&)> place;
  /// An access to a texel outside its image also stores to graphics::kOutsideImageBinding.
  bool reports_outside = false;
  /// Each value that a GPU may hold less exactly passes through a TargetValue with its Precision as the second literal,
  /// which the caller has to lower.
  bool marks_precision = false;
  PictureOptions picture;
  /// For a stage of a draw: makes it a compute shader, once its images are lowered. See cpu/stages.
  std::function<void(ir::Module&)> lower_stage;
};

bool needs_graphics_lowering(const ir::Module& module);

/// How a GPU may hold a value of a lookup.
enum class Precision : uint8_t { FixedPoint, Relaxed };

/// Leaves variables to promote and dead code, so optimize afterwards.
GraphicsBindings lower_graphics(ir::Module& module, const GraphicsOptions& options = {});

}  // namespace tepui::cpu
