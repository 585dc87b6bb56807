#include "graphics/descriptor.hpp"

#include <bit>

namespace tepui::graphics {
namespace {

Conversion conversion_of(const TexelLayout& layout) {
  switch (layout.encoding) {
    case Encoding::Unorm: return Conversion::Unorm;
    case Encoding::Snorm: return Conversion::Snorm;
    case Encoding::Srgb: return Conversion::Srgb;
    case Encoding::Float: return layout.bits[0] < 32 ? Conversion::SmallFloat : Conversion::None;
    default: return Conversion::None;
  }
}

}  // namespace

FormatWords format_words(TexelFormat format) {
  const TexelLayout& layout = layout_of(format);
  FormatWords words{layout.bytes(), conversion_of(layout)};
  if (layout.channels() < 4) words.missing_alpha = layout.is_integer() ? 1 : std::bit_cast<uint32_t>(1.0F);
  for (uint32_t channel = 0, offset = 0; channel < layout.channels(); offset += layout.bits[channel++]) {
    const uint32_t bits = layout.bits[channel], mask = UINT32_MAX >> (32 - bits);
    words.shift[channel] = offset % 32;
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

}  // namespace tepui::graphics
