// The formats of images and texel buffers, and the conversion of one texel to and from what a shader sees.
#pragma once

#include <array>
#include <bit>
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
  Rgb10A2Unorm, Rgb10A2Uint, Rg11B10Float, D16Unorm, D32Float, X8D24Unorm, Rgb9E5Float,
  Bgra8Unorm, Bgra8Snorm, Bgra8Uint, Bgra8Sint, Bgra8Srgb, R8Srgb, Rg8Srgb, Bgr10A2Unorm, Bgr10A2Uint,
  R5G6B5Unorm, B5G6R5Unorm, R5G5B5A1Unorm, B5G5R5A1Unorm, A1R5G5B5Unorm, A1B5G5R5Unorm,
  R4G4B4A4Unorm, B4G4R4A4Unorm, A4R4G4B4Unorm, A4B4G4R4Unorm,
};
// clang-format on

inline constexpr size_t kTexelFormatCount = static_cast<size_t>(TexelFormat::A4B4G4R4Unorm) + 1;

/// How a channel's bits are read. Srgb leaves alpha linear. Floats of 10 and 11 bits have no sign. With SharedExponent,
/// the five bits above the channels scale them all.
enum class Encoding : uint8_t { Unorm, Snorm, Uint, Sint, Float, Srgb, SharedExponent };

/// With Encoding::SharedExponent, a channel is its bits times 2 to the power `(texel >> shift) - bias`.
inline constexpr int kSharedExponentShift = 27, kSharedExponentBias = 24;

struct TexelLayout {
  std::string_view name;        ///< GLSL's layout qualifier, where it has one.
  std::array<uint8_t, 4> bits;  ///< Of red, green, blue and alpha; 0 if absent.
  Encoding encoding;
  uint8_t spirv_format;             ///< The spv::ImageFormat, or 0 (Unknown) if there is none.
  uint32_t vulkan_format;           ///< The VkFormat.
  std::string_view order = "rgba";  ///< Of the channels, from the least significant bit.

  /// Bits that no channel has fill the texel up to a power of two.
  constexpr uint32_t bytes() const { return std::bit_ceil(unsigned{bits[0]} + bits[1] + bits[2] + bits[3]) / 8; }
  constexpr uint32_t channels() const { return bits[3] != 0 ? 4 : bits[2] != 0 ? 3 : bits[1] != 0 ? 2 : 1; }
  constexpr bool is_integer() const { return encoding == Encoding::Uint || encoding == Encoding::Sint; }
  constexpr bool is_depth() const { return name.starts_with('d'); }
  /// Whether a shader can write it. Shaders can read, and sample, every format.
  constexpr bool is_storable() const {
    return encoding != Encoding::Srgb && encoding != Encoding::SharedExponent && !is_depth();
  }
  /// The channel's least significant bit in the texel. No channel straddles two 32-bit words.
  uint32_t first_bit(uint32_t channel) const;
};

const TexelLayout& layout_of(TexelFormat format);
std::optional<TexelFormat> texel_format_named(std::string_view name);
std::optional<TexelFormat> texel_format_from_spirv(uint32_t image_format);
/// A format that Vulkan has under two names, such as A8B8G8R8_UNORM_PACK32, is found by both. S8_UINT is R8Uint.
std::optional<TexelFormat> texel_format_from_vulkan(uint32_t vulkan_format);

/// Four 32-bit integers for an integer format, else the bits of four floats.
using Texel = std::array<uint32_t, 4>;

/// Absent channels read as (0, 0, 0, 1).
Texel decode_texel(TexelFormat format, const std::byte* source);
/// Values out of the format's range are clamped, and the rest rounded to nearest.
void encode_texel(TexelFormat format, const Texel& texel, std::byte* destination);

}  // namespace tepui::graphics
