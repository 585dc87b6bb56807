#include "graphics/descriptor.hpp"
#include "support/error.hpp"

#include <bit>

namespace tepui::graphics {
namespace {

Conversion conversion_of(const TexelLayout& layout) {
  switch (layout.encoding) {
    case Encoding::Unorm: return Conversion::Unorm;
    case Encoding::Snorm: return Conversion::Snorm;
    case Encoding::Srgb: return Conversion::Srgb;
    case Encoding::SharedExponent: return Conversion::SharedExponent;
    case Encoding::Float: return layout.bits[0] < 32 ? Conversion::SmallFloat : Conversion::None;
    default: return Conversion::None;
  }
}

}  // namespace

FormatWords format_words(TexelFormat format) {
  const TexelLayout& layout = layout_of(format);
  FormatWords words{layout.bytes(), conversion_of(layout)};
  if (layout.channels() < 4) words.missing_alpha = layout.is_integer() ? 1 : std::bit_cast<uint32_t>(1.0F);
  for (uint32_t channel = 0; channel < layout.channels(); ++channel) {
    const uint32_t bits = layout.bits[channel], mask = UINT32_MAX >> (32 - bits);
    words.shift[channel] = layout.first_bit(channel) % 32;
    words.mask[channel] = mask;
    if (words.conversion == Conversion::SmallFloat) {
      words.scale[channel] = bits == 16 ? 0 : 15 - bits;
    } else if (words.conversion != Conversion::None) {
      const uint32_t largest = words.conversion == Conversion::Snorm ? mask / 2 : mask;
      words.scale[channel] = std::bit_cast<uint32_t>(1 / static_cast<float>(largest));
    }
  }
  return words;
}

ImageWords image_words(const ImageLayout& image, const ImageView& view) {
  TEPUI_ASSERT(view.levels <= kMaxLevels);
  ImageWords words = {
      .format = format_words(view.format),
      .extent = image.extent_of(view.first_level),
      .layers = view.layers,
      .levels = view.levels,
      .row_pitch = image.row_pitch,
      .samples_log2 = static_cast<uint32_t>(std::countr_zero(image.samples)),
      .ycbcr = static_cast<uint32_t>(view.ycbcr_model) | (view.has_narrow_range ? ImageWords::kNarrowRange : 0)};
  for (uint32_t channel = 0; channel < view.swizzle.size(); ++channel) {
    const auto swizzle = static_cast<uint32_t>(view.swizzle[channel]);
    const bool names_itself = swizzle == static_cast<uint32_t>(Swizzle::Red) + channel;
    words.swizzle[channel] = names_itself ? 0 : swizzle;
  }
  for (uint32_t level = 0; level < view.levels; ++level) {
    const uint64_t offset = image.offset_of(view.first_level + level, view.first_layer);
    words.level_start[level] = static_cast<uint32_t>(offset / words.format.texel_bytes);
  }
  return words;
}

ImageWords texel_buffer_words(TexelFormat format, uint32_t texels) {
  return {.format = format_words(format), .extent = {texels, 1, 1}, .layers = 1, .levels = 1};
}

SamplerWords sampler_words(const SamplerState& state) {
  const Wrap x = state.wrap[0], y = state.wrap[1], z = state.wrap[2];
  const auto relative = [x](Wrap mode) { return static_cast<uint32_t>(mode) ^ static_cast<uint32_t>(x); };
  const SamplerState unclamped;
  return {.filter = static_cast<uint32_t>(state.min_filter),
          .mip_filter = static_cast<uint32_t>(state.mip_filter),
          .wrap = static_cast<uint32_t>(x) | relative(y) << SamplerWords::kWrapBits |
                  relative(z) << 2 * SamplerWords::kWrapBits,
          .border = static_cast<uint32_t>(state.border),
          .compare = static_cast<uint32_t>(state.compare),
          .magnifies_otherwise = state.mag_filter != state.min_filter,
          .is_unnormalized = state.is_unnormalized,
          .clamps_lod = state.min_lod != unclamped.min_lod || state.max_lod != unclamped.max_lod,
          .lod_bias = state.lod_bias,
          .min_lod = state.min_lod,
          .max_lod = state.max_lod,
          .max_anisotropy = state.max_anisotropy > 1 ? state.max_anisotropy : 0,
          .custom_border = state.custom_border};
}

}  // namespace tepui::graphics
