// What compiled code is told of an image and of a sampler. With texel_format.hpp and sampler.hpp, this is all that a
// device needs to sample: nothing here knows a target.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "graphics/texel_format.hpp"

namespace tepui::graphics {

// These enumerations have Vulkan's values.
enum class Filter : uint8_t { Nearest, Linear };
enum class Wrap : uint8_t { Repeat, MirroredRepeat, ClampToEdge, ClampToBorder, MirrorClampToEdge };
/// A bit each for less, equal and greater.
enum class Compare : uint8_t { Never, Less, Equal, LessOrEqual, Greater, NotEqual, GreaterOrEqual, Always };
enum class Border : uint8_t { TransparentBlack = 0, OpaqueBlack = 2, OpaqueWhite = 4 };

inline constexpr uint32_t kMaxLevels = 16;

/// How a channel's bits become what the shader sees.
enum class Conversion : uint32_t { None, Unorm, Snorm, Srgb, SmallFloat };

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

/// For an image, a sampler or both. Code reads it four words at a time.
struct Descriptor {
  FormatWords format;
  std::array<uint32_t, 3> extent = {};
  uint32_t layers = 0;
  uint32_t levels = 0;
  uint32_t compare = 0;
  std::array<uint32_t, 2> unused = {};
  uint32_t filter = 0, mip_filter = 0, wrap = 0, border = 0;
  std::array<uint32_t, kMaxLevels> level_start = {};  ///< In texels.
};

FormatWords format_words(TexelFormat format);

}  // namespace tepui::graphics
