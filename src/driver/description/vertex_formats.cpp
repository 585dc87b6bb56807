#include "driver/description/vertex_formats.hpp"

namespace tepui::driver {
namespace {

using graphics::VertexEncoding;

/// Vulkan numbers the formats that have the same channels in a row, and in the order of VertexEncoding.
struct VertexFormatRun {
  VkFormat first, last;
  graphics::VertexFormat format_of_first;
};

constexpr bool kBlueFirst = true;

constexpr VertexFormatRun kVertexFormatRuns[] = {
    {VK_FORMAT_R8_UNORM, VK_FORMAT_R8_SINT, {{8}, VertexEncoding::Unorm}},
    {VK_FORMAT_R8G8_UNORM, VK_FORMAT_R8G8_SINT, {{8, 8}, VertexEncoding::Unorm}},
    {VK_FORMAT_R8G8B8_UNORM, VK_FORMAT_R8G8B8_SINT, {{8, 8, 8}, VertexEncoding::Unorm}},
    {VK_FORMAT_B8G8R8_UNORM, VK_FORMAT_B8G8R8_SINT, {{8, 8, 8}, VertexEncoding::Unorm, kBlueFirst}},
    {VK_FORMAT_R8G8B8A8_UNORM, VK_FORMAT_R8G8B8A8_SINT, {{8, 8, 8, 8}, VertexEncoding::Unorm}},
    {VK_FORMAT_B8G8R8A8_UNORM, VK_FORMAT_B8G8R8A8_SINT, {{8, 8, 8, 8}, VertexEncoding::Unorm, kBlueFirst}},
    {VK_FORMAT_A8B8G8R8_UNORM_PACK32, VK_FORMAT_A8B8G8R8_SINT_PACK32, {{8, 8, 8, 8}, VertexEncoding::Unorm}},
    {VK_FORMAT_A2R10G10B10_UNORM_PACK32,
     VK_FORMAT_A2R10G10B10_SINT_PACK32,
     {{10, 10, 10, 2}, VertexEncoding::Unorm, kBlueFirst}},
    {VK_FORMAT_A2B10G10R10_UNORM_PACK32, VK_FORMAT_A2B10G10R10_SINT_PACK32, {{10, 10, 10, 2}, VertexEncoding::Unorm}},
    {VK_FORMAT_R16_UNORM, VK_FORMAT_R16_SFLOAT, {{16}, VertexEncoding::Unorm}},
    {VK_FORMAT_R16G16_UNORM, VK_FORMAT_R16G16_SFLOAT, {{16, 16}, VertexEncoding::Unorm}},
    {VK_FORMAT_R16G16B16_UNORM, VK_FORMAT_R16G16B16_SFLOAT, {{16, 16, 16}, VertexEncoding::Unorm}},
    {VK_FORMAT_R16G16B16A16_UNORM, VK_FORMAT_R16G16B16A16_SFLOAT, {{16, 16, 16, 16}, VertexEncoding::Unorm}},
    {VK_FORMAT_R32_UINT, VK_FORMAT_R32_SFLOAT, {{32}, VertexEncoding::Uint}},
    {VK_FORMAT_R32G32_UINT, VK_FORMAT_R32G32_SFLOAT, {{32, 32}, VertexEncoding::Uint}},
    {VK_FORMAT_R32G32B32_UINT, VK_FORMAT_R32G32B32_SFLOAT, {{32, 32, 32}, VertexEncoding::Uint}},
    {VK_FORMAT_R32G32B32A32_UINT, VK_FORMAT_R32G32B32A32_SFLOAT, {{32, 32, 32, 32}, VertexEncoding::Uint}},
    {VK_FORMAT_B10G11R11_UFLOAT_PACK32, VK_FORMAT_B10G11R11_UFLOAT_PACK32, {{11, 11, 10}, VertexEncoding::Float}},
};

}  // namespace

std::optional<graphics::VertexFormat> vertex_format_of(VkFormat format) {
  for (const VertexFormatRun& run : kVertexFormatRuns) {
    if (format < run.first || format > run.last) continue;
    graphics::VertexFormat found = run.format_of_first;
    found.encoding = static_cast<VertexEncoding>(static_cast<int>(found.encoding) + (format - run.first));
    return found;
  }
  return std::nullopt;
}

}  // namespace tepui::driver
