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
#include "ir/module.hpp"

namespace tepui::graphics {

/// An image's texels become a buffer at the image's own set and binding. The other new buffers are in this set.
inline constexpr uint32_t kReservedSet = 0x7fffffff;
enum ReservedBinding : uint32_t {
  kDescriptorsBinding,  ///< An array of Descriptor.
  kPixelsBinding,       ///< Four floats for each pixel, row by row. A discarded pixel is not written.
  kTargetSizeBinding,   ///< Two words: width and height.
  kPrintedBinding,      ///< A count of records, which starts at 0, and then the records.
};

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
  bool compares = false;              ///< Its sampler is used to compare depths.
  std::optional<TexelFormat> format;  ///< That a storage image declares.
};

/// One debugPrintfEXT. Its record holds the message's index, the invocation's global ID, and then a word for each
/// component of each argument, or two for one of 64 bits.
struct Message {
  static constexpr uint32_t kHeaderWords = 4;
  struct Argument {
    bool is_wide;
    uint32_t components;
  };

  std::string text;
  std::vector<Argument> arguments;
};

/// What the lowered shader expects in its new buffers.
struct Bindings {
  std::vector<ImageBinding> images;
  bool is_fragment = false;
  std::vector<Message> messages;
  uint32_t record_words = 0;
};

/// Gives a descriptor that is known before compiling. Its format, sizes and sampler state are folded into the code.
using KnownDescriptors = std::function<std::optional<Descriptor>(const ImageBinding&)>;

bool needs_lowering(const ir::Module& module);

/// How a GPU may hold a value of a lookup.
enum class Precision : uint8_t { FixedPoint, Relaxed };

/// Leaves variables to promote and dead code, so optimize afterwards. With `marks_precision`, each such value passes
/// through a TargetValue with its Precision as the second literal, which the caller has to lower. A fragment shader's
/// smooth inputs go across the picture from -`input_reach` to `input_reach`, or from 0 to 1 if that is 0.
Bindings lower(ir::Module& module, const KnownDescriptors& known = {}, bool marks_precision = false,
               uint32_t input_reach = 0);

}  // namespace tepui::graphics
