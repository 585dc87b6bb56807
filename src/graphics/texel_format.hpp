// The formats of images and texel buffers, and the conversion of one texel to and from what a shader sees.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace tepui::graphics {

// clang-format off
enum class TexelFormat : uint8_t {
  R8Unorm, Rg8Unorm, Rgba8Unorm, R8Snorm, Rg8Snorm, Rgba8Snorm,
  R8Uint, Rg8Uint, Rgba8Uint, R8Sint, Rg8Sint, Rgba8Sint, Rgba8Srgb,
  R16Unorm, Rg16Unorm, Rgba16Unorm, R16Snorm, Rg16Snorm, Rgba16Snorm,
  R16Uint, Rg16Uint, Rgba16Uint, R16Sint, Rg16Sint, Rgba16Sint, R16Float, Rg16Float, Rgba16Float,
  R32Uint, Rg32Uint, Rgba32Uint, R32Sint, Rg32Sint, Rgba32Sint, R32Float, Rg32Float, Rgba32Float,
  Rgb10A2Unorm, Rgb10A2Uint, Rg11B10Float, D16Unorm, D32Float,
};
// clang-format on

/// How a channel's bits are read. Srgb leaves alpha linear. Floats of 10 and 11 bits have no sign.
enum class Encoding : uint8_t { Unorm, Snorm, Uint, Sint, Float, Srgb };

struct TexelLayout {
  std::string_view name;        ///< GLSL's layout qualifier, where it has one.
  std::array<uint8_t, 4> bits;  ///< Of red, green, blue and alpha, from the least significant bit; 0 if absent.
  Encoding encoding;
  uint8_t spirv_format;   ///< The spv::ImageFormat, or 0 (Unknown) if there is none.
  uint8_t vulkan_format;  ///< The VkFormat.

  constexpr uint32_t bytes() const { return (bits[0] + bits[1] + bits[2] + bits[3]) / 8U; }
  constexpr uint32_t channels() const { return bits[3] != 0 ? 4 : bits[2] != 0 ? 3 : bits[1] != 0 ? 2 : 1; }
  constexpr bool is_integer() const { return encoding == Encoding::Uint || encoding == Encoding::Sint; }
};

const TexelLayout& layout_of(TexelFormat format);
std::optional<TexelFormat> texel_format_named(std::string_view name);
std::optional<TexelFormat> texel_format_from_spirv(uint32_t image_format);

/// Four 32-bit integers for an integer format, else the bits of four floats.
using Texel = std::array<uint32_t, 4>;

/// Absent channels read as (0, 0, 0, 1).
Texel decode_texel(TexelFormat format, const std::byte* source);
/// Values out of the format's range are clamped, and the rest rounded to nearest.
void encode_texel(TexelFormat format, const Texel& texel, std::byte* destination);

}  // namespace tepui::graphics
