#include "driver/description/coded_formats.hpp"

#include "graphics/block_compression.hpp"

namespace tepui::driver {
namespace {

using enum graphics::TexelFormat;
using BlockDecoder = decltype(CodedPlane::decode);

constexpr std::array<CodedPlane, 3> short_blocks(BlockDecoder decode) {
  return {{{Rg32Uint, graphics::kBlockSide, decode}}};
}
constexpr std::array<CodedPlane, 3> long_blocks(BlockDecoder decode) {
  return {{{Rgba32Uint, graphics::kBlockSide, decode}}};
}

/// Gives the element's bytes to these channels of each texel in its square.
template <size_t kSide, size_t... kChannels>
void spread_samples(const std::byte* element, std::byte* texels) {
  for (size_t texel = 0; texel < kSide * kSide; ++texel) {
    const std::byte* sample = element;
    for (const size_t channel : {kChannels...}) texels[texel * sizeof(uint32_t) + channel] = *sample++;
  }
}

constexpr size_t kCr = 0, kY = 1, kCb = 2;
constexpr CodedPlane kLuma = {R8Uint, 1, spread_samples<1, kY>};

// clang-format off
constexpr CodedFormat kCodedFormats[] = {
    {VK_FORMAT_BC1_RGB_UNORM_BLOCK, Rgba8Unorm, short_blocks(graphics::decode_bc1_opaque), true},
    {VK_FORMAT_BC1_RGB_SRGB_BLOCK, Rgba8Srgb, short_blocks(graphics::decode_bc1_opaque), true},
    {VK_FORMAT_BC1_RGBA_UNORM_BLOCK, Rgba8Unorm, short_blocks(graphics::decode_bc1)},
    {VK_FORMAT_BC1_RGBA_SRGB_BLOCK, Rgba8Srgb, short_blocks(graphics::decode_bc1)},
    {VK_FORMAT_BC2_UNORM_BLOCK, Rgba8Unorm, long_blocks(graphics::decode_bc2)},
    {VK_FORMAT_BC2_SRGB_BLOCK, Rgba8Srgb, long_blocks(graphics::decode_bc2)},
    {VK_FORMAT_BC3_UNORM_BLOCK, Rgba8Unorm, long_blocks(graphics::decode_bc3)},
    {VK_FORMAT_BC3_SRGB_BLOCK, Rgba8Srgb, long_blocks(graphics::decode_bc3)},
    {VK_FORMAT_BC4_UNORM_BLOCK, R16Unorm, short_blocks(graphics::decode_bc4), false, VK_FORMAT_BC4_SNORM_BLOCK},
    {VK_FORMAT_BC4_SNORM_BLOCK, R16Snorm, short_blocks(graphics::decode_bc4_signed), false, VK_FORMAT_BC4_UNORM_BLOCK},
    {VK_FORMAT_BC5_UNORM_BLOCK, Rg16Unorm, long_blocks(graphics::decode_bc5), false, VK_FORMAT_BC5_SNORM_BLOCK},
    {VK_FORMAT_BC5_SNORM_BLOCK, Rg16Snorm, long_blocks(graphics::decode_bc5_signed), false, VK_FORMAT_BC5_UNORM_BLOCK},
    {VK_FORMAT_BC6H_UFLOAT_BLOCK, Rgba16Float, long_blocks(graphics::decode_bc6h), true, VK_FORMAT_BC6H_SFLOAT_BLOCK},
    {VK_FORMAT_BC6H_SFLOAT_BLOCK, Rgba16Float, long_blocks(graphics::decode_bc6h_signed), true,
     VK_FORMAT_BC6H_UFLOAT_BLOCK},
    {VK_FORMAT_BC7_UNORM_BLOCK, Rgba8Unorm, long_blocks(graphics::decode_bc7)},
    {VK_FORMAT_BC7_SRGB_BLOCK, Rgba8Srgb, long_blocks(graphics::decode_bc7)},
    {VK_FORMAT_G8_B8R8_2PLANE_420_UNORM, Rgba8Unorm, {{kLuma, {Rg8Uint, 2, spread_samples<2, kCb, kCr>}}}, true},
    {VK_FORMAT_G8_B8_R8_3PLANE_420_UNORM, Rgba8Unorm,
     {{kLuma, {R8Uint, 2, spread_samples<2, kCb>}, {R8Uint, 2, spread_samples<2, kCr>}}}, true},
};
// clang-format on

}  // namespace

const CodedFormat* coded_format(VkFormat format) {
  const CodedFormat* found = std::ranges::find(kCodedFormats, format, &CodedFormat::format);
  return found != std::end(kCodedFormats) ? found : nullptr;
}

}  // namespace tepui::driver
