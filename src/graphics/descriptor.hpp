// What compiled code is told of an image and of a sampler. With texel_format.hpp and sampler.hpp, this is all that a
// device needs to sample: nothing here knows a target.
//
// A view and a sampler state are what people describe. Their "words" are what code reads, four at a time. In the words,
// zero always means the plainest behaviour, so a C program that fills them names only the fields that it needs.
#pragma once

#include <array>
#include <cstdint>
#include <limits>

#include "graphics/image_layout.hpp"
#include "graphics/texel_format.hpp"

namespace tepui::graphics {

// These enumerations have Vulkan's values.
enum class Filter : uint8_t { Nearest, Linear };
enum class Wrap : uint8_t { Repeat, MirroredRepeat, ClampToEdge, ClampToBorder, MirrorClampToEdge };
/// A bit each for less, equal and greater.
enum class Compare : uint8_t { Never, Less, Equal, LessOrEqual, Greater, NotEqual, GreaterOrEqual, Always };
/// They serve for integers too, whose values in Vulkan are one higher.
enum class Border : uint8_t { TransparentBlack = 0, OpaqueBlack = 2, OpaqueWhite = 4 };
enum class Swizzle : uint8_t { Identity, Zero, One, Red, Green, Blue, Alpha };
enum class YcbcrModel : uint8_t { Rgb, Identity, Bt709, Bt601, Bt2020 };

inline constexpr uint32_t kMaxLevels = 16;

/// The part of an image that a shader sees, and how it reads the texels.
struct ImageView {
  TexelFormat format = TexelFormat::Rgba8Unorm;  ///< Its texels have the size of the image's own.
  uint32_t first_level = 0, levels = 1;
  uint32_t first_layer = 0, layers = 1;
  std::array<Swizzle, 4> swizzle = {};
  YcbcrModel ycbcr_model = YcbcrModel::Rgb;  ///< It is applied after the swizzle, to samples of 8 bits.
  bool has_narrow_range = false;
};

struct SamplerState {
  Filter mag_filter = Filter::Nearest, min_filter = Filter::Nearest, mip_filter = Filter::Nearest;
  std::array<Wrap, 3> wrap = {};
  Border border = Border::TransparentBlack;
  /// The bits of four floats or integers, which take the place of the zeros in `border`.
  Texel custom_border = {};
  Compare compare = Compare::Never;  ///< Only the instructions that compare depths use it.
  float lod_bias = 0;
  float min_lod = std::numeric_limits<float>::lowest(), max_lod = std::numeric_limits<float>::max();
  bool is_unnormalized = false;  ///< Coordinates count texels.
  float max_anisotropy = 1;
};

/// How a channel's bits become what the shader sees.
enum class Conversion : uint32_t { None, Unorm, Snorm, Srgb, SmallFloat, SharedExponent };

/// A format as numbers that drive one decoder for all.
struct FormatWords {
  uint32_t texel_bytes = 0;
  Conversion conversion = Conversion::None;
  uint32_t missing_alpha = 0;  ///< The bits of a one, if the format has no alpha.
  uint32_t unused = 0;
  std::array<uint32_t, 4> shift = {};  ///< Of each channel, within its word.
  std::array<uint32_t, 4> mask = {};   ///< After the shift; 0 if the channel is absent.
  /// The float that normalizes the channel, or the left shift that makes a small float a half.
  std::array<uint32_t, 4> scale = {};
};

struct ImageWords {
  static constexpr uint32_t kNarrowRange = 8;

  FormatWords format;
  std::array<uint32_t, 4> swizzle = {};
  std::array<uint32_t, 3> extent = {};
  uint32_t layers = 0;
  uint32_t levels = 0;
  uint32_t row_pitch = 0;  ///< As in ImageLayout.
  uint32_t samples_log2 = 0;
  uint32_t ycbcr = 0;                                 ///< A YcbcrModel, and perhaps kNarrowRange.
  std::array<uint32_t, kMaxLevels> level_start = {};  ///< In texels.
};

struct SamplerWords {
  /// The bits of `wrap` for each axis. Those of y and z hold the exclusive or of their mode with that of x.
  static constexpr uint32_t kWrapBits = 4;

  uint32_t filter = 0;  ///< For minification.
  uint32_t mip_filter = 0;
  uint32_t wrap = 0;
  uint32_t border = 0;
  uint32_t compare = 0;
  uint32_t magnifies_otherwise = 0;  ///< 1 if magnification takes the other filter.
  uint32_t is_unnormalized = 0;
  uint32_t clamps_lod = 0;  ///< 1 if `min_lod` and `max_lod` count.
  float lod_bias = 0, min_lod = 0, max_lod = 0;
  float max_anisotropy = 0;  ///< 0 for none, and otherwise more than 1.
  Texel custom_border = {};
};

/// For an image, a sampler or both.
struct Descriptor {
  ImageWords image;
  SamplerWords sampler;
};

FormatWords format_words(TexelFormat format);
/// The view has at most kMaxLevels levels. Its texels are counted from the start of the image.
ImageWords image_words(const ImageLayout& image, const ImageView& view);
ImageWords texel_buffer_words(TexelFormat format, uint32_t texels);
SamplerWords sampler_words(const SamplerState& state);

}  // namespace tepui::graphics
