#include "graphics/texel_format.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace tepui::graphics {
namespace {

using enum Encoding;

// In the order of TexelFormat.
constexpr TexelLayout kLayouts[] = {
    {"r8", {8}, Unorm, 15, 9},
    {"rg8", {8, 8}, Unorm, 13, 16},
    {"rgba8", {8, 8, 8, 8}, Unorm, 4, 37},
    {"r8_snorm", {8}, Snorm, 20, 10},
    {"rg8_snorm", {8, 8}, Snorm, 18, 17},
    {"rgba8_snorm", {8, 8, 8, 8}, Snorm, 5, 38},
    {"r8ui", {8}, Uint, 39, 13},
    {"rg8ui", {8, 8}, Uint, 37, 20},
    {"rgba8ui", {8, 8, 8, 8}, Uint, 32, 41},
    {"r8i", {8}, Sint, 29, 14},
    {"rg8i", {8, 8}, Sint, 27, 21},
    {"rgba8i", {8, 8, 8, 8}, Sint, 23, 42},
    {"srgb8_alpha8", {8, 8, 8, 8}, Srgb, 0, 43},
    {"r16", {16}, Unorm, 14, 70},
    {"rg16", {16, 16}, Unorm, 12, 77},
    {"rgba16", {16, 16, 16, 16}, Unorm, 10, 91},
    {"r16_snorm", {16}, Snorm, 19, 71},
    {"rg16_snorm", {16, 16}, Snorm, 17, 78},
    {"rgba16_snorm", {16, 16, 16, 16}, Snorm, 16, 92},
    {"r16ui", {16}, Uint, 38, 74},
    {"rg16ui", {16, 16}, Uint, 36, 81},
    {"rgba16ui", {16, 16, 16, 16}, Uint, 31, 95},
    {"r16i", {16}, Sint, 28, 75},
    {"rg16i", {16, 16}, Sint, 26, 82},
    {"rgba16i", {16, 16, 16, 16}, Sint, 22, 96},
    {"r16f", {16}, Float, 9, 76},
    {"rg16f", {16, 16}, Float, 7, 83},
    {"rgba16f", {16, 16, 16, 16}, Float, 2, 97},
    {"r32ui", {32}, Uint, 33, 98},
    {"rg32ui", {32, 32}, Uint, 35, 101},
    {"rgba32ui", {32, 32, 32, 32}, Uint, 30, 107},
    {"r32i", {32}, Sint, 24, 99},
    {"rg32i", {32, 32}, Sint, 25, 102},
    {"rgba32i", {32, 32, 32, 32}, Sint, 21, 108},
    {"r32f", {32}, Float, 3, 100},
    {"rg32f", {32, 32}, Float, 6, 103},
    {"rgba32f", {32, 32, 32, 32}, Float, 1, 109},
    {"rgb10_a2", {10, 10, 10, 2}, Unorm, 11, 64},
    {"rgb10_a2ui", {10, 10, 10, 2}, Uint, 34, 68},
    {"r11f_g11f_b10f", {11, 11, 10}, Float, 8, 122},
    {"d16", {16}, Unorm, 0, 124},
    {"d32f", {32}, Float, 0, 126},
    {"d24", {24}, Unorm, 0, 125},
    {"rgb9_e5", {9, 9, 9}, SharedExponent, 0, 123},
    {"bgra8", {8, 8, 8, 8}, Unorm, 0, 44, "bgra"},
    {"bgra8_snorm", {8, 8, 8, 8}, Snorm, 0, 45, "bgra"},
    {"bgra8ui", {8, 8, 8, 8}, Uint, 0, 48, "bgra"},
    {"bgra8i", {8, 8, 8, 8}, Sint, 0, 49, "bgra"},
    {"sbgr8_alpha8", {8, 8, 8, 8}, Srgb, 0, 50, "bgra"},
    {"sr8", {8}, Srgb, 0, 15},
    {"srg8", {8, 8}, Srgb, 0, 22},
    {"bgr10_a2", {10, 10, 10, 2}, Unorm, 0, 58, "bgra"},
    {"bgr10_a2ui", {10, 10, 10, 2}, Uint, 0, 62, "bgra"},
    // These names start with the most significant bits, as Vulkan's do.
    {"r5g6b5", {5, 6, 5}, Unorm, 0, 4, "bgra"},
    {"b5g6r5", {5, 6, 5}, Unorm, 0, 5},
    {"r5g5b5a1", {5, 5, 5, 1}, Unorm, 0, 6, "abgr"},
    {"b5g5r5a1", {5, 5, 5, 1}, Unorm, 0, 7, "argb"},
    {"a1r5g5b5", {5, 5, 5, 1}, Unorm, 0, 8, "bgra"},
    {"a1b5g5r5", {5, 5, 5, 1}, Unorm, 0, 1000470000},
    {"r4g4b4a4", {4, 4, 4, 4}, Unorm, 0, 2, "abgr"},
    {"b4g4r4a4", {4, 4, 4, 4}, Unorm, 0, 3, "argb"},
    {"a4r4g4b4", {4, 4, 4, 4}, Unorm, 0, 1000340000, "bgra"},
    {"a4b4g4r4", {4, 4, 4, 4}, Unorm, 0, 1000340001},
};
static_assert(std::size(kLayouts) == kTexelFormatCount);

/// A VkFormat whose texels are those of a format with another name.
struct VulkanAlias {
  uint32_t vulkan_format;
  TexelFormat format;
};

// The A8B8G8R8 formats, and S8_UINT.
constexpr VulkanAlias kVulkanAliases[] = {{51, TexelFormat::Rgba8Unorm}, {52, TexelFormat::Rgba8Snorm},
                                          {55, TexelFormat::Rgba8Uint},  {56, TexelFormat::Rgba8Sint},
                                          {57, TexelFormat::Rgba8Srgb},  {127, TexelFormat::R8Uint}};

constexpr uint32_t ones(unsigned bits) { return static_cast<uint32_t>((uint64_t{1} << bits) - 1); }

int32_t sign_extend(uint32_t field, unsigned bits) { return static_cast<int32_t>(field << (32 - bits)) >> (32 - bits); }

// The floats of 10, 11 and 16 bits all have five exponent bits.
int fraction_bits(unsigned bits) { return bits == 16 ? 10 : static_cast<int>(bits) - 5; }

float decode_small_float(uint32_t field, unsigned bits) {
  const int fraction = fraction_bits(bits);
  const int exponent = static_cast<int>(field >> fraction & 31);
  const uint32_t mantissa = field & ones(fraction);
  float magnitude = mantissa != 0 ? std::numeric_limits<float>::quiet_NaN() : std::numeric_limits<float>::infinity();
  if (exponent != 31) {
    const uint32_t significand = exponent != 0 ? mantissa | 1U << fraction : mantissa;
    magnitude = std::ldexp(static_cast<float>(significand), std::max(exponent, 1) - 15 - fraction);
  }
  return field >> 15 != 0 ? -magnitude : magnitude;
}

uint32_t encode_small_float(float value, unsigned bits) {
  const int fraction = fraction_bits(bits);
  const uint32_t infinity = 31U << fraction;
  const uint32_t sign = bits == 16 && std::signbit(value) ? 0x8000 : 0;
  if (std::isnan(value)) return sign | infinity | 1U << (fraction - 1);
  if (bits != 16 && std::signbit(value)) return 0;
  const float magnitude = std::abs(value);
  if (magnitude >= 65536.0F) return sign | infinity;
  // A significand that rounds up to a power of two carries into the exponent, as it should.
  const int exponent = magnitude < 0x1p-14F ? -14 : std::ilogb(magnitude);
  const auto significand = static_cast<uint32_t>(std::nearbyint(std::ldexp(magnitude, fraction - exponent)));
  return sign | ((static_cast<uint32_t>(exponent + 14) << fraction) + significand);
}

uint32_t decode_channel(uint32_t field, unsigned bits, Encoding encoding) {
  const float unorm = static_cast<float>(field) / static_cast<float>(ones(bits));
  switch (encoding) {
    case Uint: return field;
    case Sint: return static_cast<uint32_t>(sign_extend(field, bits));
    case Unorm: return std::bit_cast<uint32_t>(unorm);
    case Snorm:
      return std::bit_cast<uint32_t>(
          std::max(static_cast<float>(sign_extend(field, bits)) / static_cast<float>(ones(bits - 1)), -1.0F));
    case Srgb:
      return std::bit_cast<uint32_t>(unorm <= 0.04045F ? unorm / 12.92F : std::pow((unorm + 0.055F) / 1.055F, 2.4F));
    case Float:
    case SharedExponent: break;
  }
  return bits == 32 ? field : std::bit_cast<uint32_t>(decode_small_float(field, bits));
}

uint32_t quantize(float value, float lowest, uint32_t scale) {
  const float clamped = std::isnan(value) ? 0.0F : std::clamp(value, lowest, 1.0F);
  return static_cast<uint32_t>(std::lrint(clamped * static_cast<float>(scale)));
}

uint32_t encode_channel(uint32_t word, unsigned bits, Encoding encoding) {
  const auto value = std::bit_cast<float>(word);
  const auto largest_signed = static_cast<int32_t>(ones(bits - 1));
  switch (encoding) {
    case Uint: return std::min(word, ones(bits));
    case Sint:
      return static_cast<uint32_t>(std::clamp(static_cast<int32_t>(word), -largest_signed - 1, largest_signed));
    case Unorm: return quantize(value, 0, ones(bits));
    case Snorm: return quantize(value, -1, ones(bits - 1));
    case Srgb:
      return quantize(value <= 0.0031308F ? value * 12.92F : 1.055F * std::pow(value, 1 / 2.4F) - 0.055F, 0,
                      ones(bits));
    case Float:
    case SharedExponent: break;
  }
  return bits == 32 ? word : encode_small_float(value, bits);
}

constexpr unsigned kSharedMantissaBits = 9;

Texel decode_shared_exponent(uint32_t word) {
  const int exponent = static_cast<int>(word >> kSharedExponentShift) - kSharedExponentBias;
  Texel texel = {0, 0, 0, std::bit_cast<uint32_t>(1.0F)};
  for (unsigned channel = 0; channel < 3; ++channel) {
    const uint32_t mantissa = word >> (channel * kSharedMantissaBits) & ones(kSharedMantissaBits);
    texel[channel] = std::bit_cast<uint32_t>(std::ldexp(static_cast<float>(mantissa), exponent));
  }
  return texel;
}

/// Takes the least exponent at which the largest channel fits.
uint32_t encode_shared_exponent(const Texel& texel) {
  constexpr float kLargest = 65408, kRoundsPastMantissa = 511.5F;
  std::array<float, 3> channels = {};
  for (size_t channel = 0; channel < channels.size(); ++channel) {
    const auto value = std::bit_cast<float>(texel[channel]);
    channels[channel] = value > 0 ? std::min(value, kLargest) : 0;
  }
  int exponent = 0;
  const auto mantissa_of = [&](float value) {
    return static_cast<uint32_t>(std::lround(std::ldexp(value, kSharedExponentBias - exponent)));
  };
  while (std::ldexp(std::ranges::max(channels), kSharedExponentBias - exponent) >= kRoundsPastMantissa) ++exponent;

  uint32_t word = static_cast<uint32_t>(exponent) << kSharedExponentShift;
  for (size_t channel = 0; channel < channels.size(); ++channel)
    word |= mantissa_of(channels[channel]) << (channel * kSharedMantissaBits);
  return word;
}

Encoding encoding_of(const TexelLayout& layout, size_t channel) {
  return layout.encoding == Srgb && channel == 3 ? Unorm : layout.encoding;
}

template <class Predicate>
std::optional<TexelFormat> find_format(Predicate matches) {
  const auto* found = std::ranges::find_if(kLayouts, matches);
  if (found == std::end(kLayouts)) return std::nullopt;
  return static_cast<TexelFormat>(found - kLayouts);
}

}  // namespace

uint32_t TexelLayout::first_bit(uint32_t channel) const {
  constexpr std::string_view kLetters = "rgba";
  uint32_t below = 0;
  for (const char letter : order.substr(0, order.find(kLetters[channel]))) below += bits[kLetters.find(letter)];
  return below;
}

const TexelLayout& layout_of(TexelFormat format) { return kLayouts[static_cast<size_t>(format)]; }

std::optional<TexelFormat> texel_format_named(std::string_view name) {
  return find_format([&](const TexelLayout& layout) { return layout.name == name; });
}

std::optional<TexelFormat> texel_format_from_spirv(uint32_t image_format) {
  return find_format(
      [&](const TexelLayout& layout) { return image_format != 0 && layout.spirv_format == image_format; });
}

std::optional<TexelFormat> texel_format_from_vulkan(uint32_t vulkan_format) {
  const VulkanAlias* alias = std::ranges::find(kVulkanAliases, vulkan_format, &VulkanAlias::vulkan_format);
  if (alias != std::end(kVulkanAliases)) return alias->format;
  return find_format([&](const TexelLayout& layout) { return layout.vulkan_format == vulkan_format; });
}

Texel decode_texel(TexelFormat format, const std::byte* source) {
  const TexelLayout& layout = layout_of(format);
  Texel words = {};
  std::memcpy(words.data(), source, layout.bytes());
  if (layout.encoding == SharedExponent) return decode_shared_exponent(words[0]);
  Texel texel = {0, 0, 0, layout.is_integer() ? 1 : std::bit_cast<uint32_t>(1.0F)};
  for (unsigned channel = 0; channel < layout.channels(); ++channel) {
    const unsigned bits = layout.bits[channel], offset = layout.first_bit(channel);
    texel[channel] = decode_channel(words[offset / 32] >> offset % 32 & ones(bits), bits, encoding_of(layout, channel));
  }
  return texel;
}

void encode_texel(TexelFormat format, const Texel& texel, std::byte* destination) {
  const TexelLayout& layout = layout_of(format);
  if (layout.encoding == SharedExponent) {
    const uint32_t word = encode_shared_exponent(texel);
    std::memcpy(destination, &word, sizeof word);
    return;
  }
  Texel words = {};
  for (unsigned channel = 0; channel < layout.channels(); ++channel) {
    const unsigned bits = layout.bits[channel], offset = layout.first_bit(channel);
    words[offset / 32] |= (encode_channel(texel[channel], bits, encoding_of(layout, channel)) & ones(bits))
                          << offset % 32;
  }

  std::memcpy(destination, words.data(), layout.bytes());
}

}  // namespace tepui::graphics
