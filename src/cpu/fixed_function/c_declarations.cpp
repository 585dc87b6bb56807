#include "cpu/fixed_function/c_declarations.hpp"

#include <algorithm>
#include <cctype>

#include "support/format.hpp"
#include "support/text.hpp"

namespace tepui::cpu {
namespace {

using graphics::FormatWords, graphics::TexelFormat;

constexpr char kDescriptor[] = R"(
#ifndef TEPUI_DESCRIPTOR_DECLARED
#define TEPUI_DESCRIPTOR_DECLARED
/* An image, a sampler or both. The image's buffer has its texels with no padding, by level, layer, z, y and x, and its
   size is rounded up to four bytes. Counts that an image lacks are 1. A cube has six layers. */
typedef struct {{
  uint32_t format[{}]; /* One of the TEPUI_FORMAT_ initializers. */
  uint32_t swizzle[4]; /* VkComponentSwizzle */
  uint32_t width, height, depth, layers, levels;
  uint32_t row_pitch; /* In texels. Rows that are wider have no padding. */
  uint32_t samples_log2, ycbcr;
  uint32_t level_start[{}]; /* In texels. */
  uint32_t filter, mip_filter, wrap, border; /* VkFilter twice, VkSamplerAddressMode, a float VkBorderColor */
  uint32_t compare; /* VkCompareOp */
  uint32_t magnifies_otherwise; /* 1 if `filter` is for minification only. */
  uint32_t is_unnormalized, clamps_lod;
  float lod_bias, min_lod, max_lod;
  float max_anisotropy; /* 0 for none. */
  uint32_t custom_border[4]; /* Bits that take the place of the border's zeros. */
}} tepui_descriptor;
/* For `wrap`, if the axes differ. */
#define TEPUI_WRAP(x, y, z) ((x) | ((x) ^ (y)) << 4 | ((x) ^ (z)) << 8)

{}#endif
)";

std::string format_macros() {
  std::string text;
  for (size_t index = 0; index < graphics::kTexelFormatCount; ++index) {
    const auto texel_format = static_cast<TexelFormat>(index);
    std::string words;
    for (const uint32_t word : std::bit_cast<std::array<uint32_t, sizeof(FormatWords) / 4>>(format_words(texel_format)))
      words += format("{}{:#x}", words.empty() ? "" : ",", word);
    text += format("#define TEPUI_FORMAT_{} {{{}}}\n", upper_case(layout_of(texel_format).name), words);
  }
  return text;
}

}  // namespace

std::string c_declarations(const GraphicsBindings& bindings, std::string_view symbol) {
  const std::string macro = upper_case(symbol);
  std::string text;
  // The kernel has no entry for a buffer that it turned out not to need.
  auto name_buffer = [&](std::string_view name, graphics::ReservedBinding binding, std::string_view contents) {
    const std::string entry =
        format("{}_SET{}_BINDING{}", macro, graphics::kReservedSet, static_cast<uint32_t>(binding));
    text += format("\n#ifdef {0}\n#define {1}_{2} {0} /* {3} */\n#endif\n", entry, macro, name, contents);
  };
  if (!bindings.images.empty()) {
    text += format(kDescriptor, sizeof(FormatWords) / 4, graphics::kMaxLevels, format_macros());
    name_buffer("DESCRIPTORS", graphics::kDescriptorsBinding, "an array of tepui_descriptor, indexed as follows");
    for (const ImageBinding& image : bindings.images)
      text += format("#define {}_SET{}_BINDING{}_DESCRIPTOR(element) ({} + {} * (element))\n", macro, image.set,
                     image.binding, image.first, image.stride);
  }
  if (bindings.is_fragment) {
    name_buffer("PIXELS", graphics::kPixelsBinding, "four floats a pixel, row by row; discarded ones are not written");
    name_buffer("TARGET_SIZE", graphics::kTargetSizeBinding, "two uint32_t: width and height");
    text += format("#define {}_TILE_SIDE {} /* Run a workgroup for each tile. */\n", macro, kTileSide);
  }
  return text;
}

}  // namespace tepui::cpu
