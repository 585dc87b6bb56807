#include "runtime/emulator/descriptors.hpp"

#include "runtime/emulator/bits.hpp"
#include "support/error.hpp"

namespace tepui::emulator {
namespace {

using graphics::Border;
using graphics::Filter;
using graphics::TexelFormat;
using graphics::Wrap;

// A descriptor is taken as 64-bit words: the fields of `first` lie in dwords 0 and 1, and those of `second` in 2 and 3.
namespace buffer {
constexpr Field kBaseLow = {31, 0}, kBaseHigh = {47, 32}, kStride = {61, 48}, kSwizzled = {63, 63};  // first
constexpr Field kRecords = {31, 0}, kChannels = {43, 32}, kFormat = {50, 44}, kInterleave = {54, 53},
                kAddsLane = {55, 55}, kResourceLevel = {56, 56}, kCheck = {61, 60};  // second
}  // namespace buffer

namespace image {
constexpr Field kFormat = {60, 52}, kWidthLow = {63, 62};  // first, after 40 bits of address
constexpr Field kWidthHigh = {11, 0}, kHeight = {27, 14}, kResourceLevel = {31, 31}, kChannels = {43, 32},
                kLastLevel = {51, 48}, kType = {63, 60};  // second
constexpr Field kDepth = {12, 0};                         // dword 4
constexpr uint32_t kMaxSide = 16384, kMaxDepth = 8192, kMaxLevels = 16, kFirstType = 8;
}  // namespace image

namespace sampler {
constexpr Field kWraps[] = {{2, 0}, {5, 3}, {8, 6}}, kCompare = {14, 12}, kMaxLod = {55, 44};  // first
constexpr Field kMagnify = {21, 20}, kMinify = {23, 22}, kMip = {27, 26}, kBorder = {63, 62};  // second
/// A bit of `second` that the hardware leaves unused. With it, a comparison that nobody chose is an error.
constexpr Field kLacksComparison = {56, 56};
}  // namespace sampler

constexpr uint32_t kChannelsInOrder = 07654;

struct FormatNumber {
  TexelFormat format;
  uint32_t number;
};

using enum TexelFormat;
constexpr FormatNumber kFormatNumbers[] = {
    {R8Unorm, 1},     {R8Snorm, 2},      {R8Uint, 5},       {R8Sint, 6},        {R16Unorm, 7},      {R16Snorm, 8},
    {R16Uint, 11},    {R16Sint, 12},     {R16Float, 13},    {Rg8Unorm, 14},     {Rg8Snorm, 15},     {Rg8Uint, 18},
    {Rg8Sint, 19},    {R32Uint, 20},     {R32Sint, 21},     {R32Float, 22},     {Rg16Unorm, 23},    {Rg16Snorm, 24},
    {Rg16Uint, 27},   {Rg16Sint, 28},    {Rg16Float, 29},   {Rg11B10Float, 36}, {Rgb10A2Unorm, 50}, {Rgb10A2Uint, 54},
    {Rgba8Unorm, 56}, {Rgba8Snorm, 57},  {Rgba8Uint, 60},   {Rgba8Sint, 61},    {Rg32Uint, 62},     {Rg32Sint, 63},
    {Rg32Float, 64},  {Rgba16Unorm, 65}, {Rgba16Snorm, 66}, {Rgba16Uint, 69},   {Rgba16Sint, 70},   {Rgba16Float, 71},
    {Rgba32Uint, 75}, {Rgba32Sint, 76},  {Rgba32Float, 77}, {Rgba8Srgb, 130},   {D16Unorm, 7},      {D32Float, 22},
};

/// By the hardware's numbers. It also has four modes that stop halfway to the border or mirror before it.
constexpr std::optional<Wrap> kWraps[8] = {
    Wrap::Repeat, Wrap::MirroredRepeat, Wrap::ClampToEdge, Wrap::MirrorClampToEdge, {}, {}, Wrap::ClampToBorder};
constexpr Border kBorders[] = {Border::TransparentBlack, Border::OpaqueBlack, Border::OpaqueWhite};

uint32_t number_of(TexelFormat format) {
  const FormatNumber* found = std::ranges::find(kFormatNumbers, format, &FormatNumber::format);
  if (found == std::end(kFormatNumbers)) fail("the emulator has no images of the format {}", layout_of(format).name);
  return found->number;
}

std::array<uint32_t, 4> words_of(uint64_t first, uint64_t second) {
  return std::bit_cast<std::array<uint32_t, 4>>(std::array{first, second});
}

std::array<uint32_t, 4> descriptor_of(const BufferView& view) {
  using namespace buffer;
  return words_of(view.base | kStride.with(view.stride) | kSwizzled.with(view.swizzled ? 1 : 0),
                  kRecords.with(view.records) | kChannels.with(kChannelsInOrder) | kFormat.with(view.format) |
                      kInterleave.with(std::countr_zero(view.interleave / 8)) | kAddsLane.with(view.adds_lane ? 1 : 0) |
                      kResourceLevel.with(1) | kCheck.with(static_cast<uint32_t>(view.check)));
}

}  // namespace

BufferView BufferView::from(std::span<const uint32_t> words) {
  using namespace buffer;
  const uint64_t first = join(words[0], words[1]), second = join(words[2], words[3]);
  return {join(kBaseLow.of(first), kBaseHigh.of(first)),
          kStride.of(first),
          kRecords.of(second),
          kFormat.of(second),
          static_cast<RangeCheck>(kCheck.of(second)),
          kSwizzled.of(first) != 0,
          8U << kInterleave.of(second),
          kAddsLane.of(second) != 0};
}

std::optional<uint64_t> BufferView::address_of(uint32_t index, uint32_t offset, uint32_t bytes) const {
  const uint64_t end = uint64_t{offset} + bytes;
  const bool inside = check == RangeCheck::Raw    ? end <= records
                      : check == RangeCheck::None ? records != 0
                                                  : index < records && (check == RangeCheck::Index || end <= stride);
  if (!inside) return std::nullopt;
  if (!swizzled) return base + uint64_t{index} * stride + offset;
  return base + (uint64_t{index} / interleave * stride + (offset & ~3U)) * interleave +
         uint64_t{index} % interleave * 4 + offset % 4;
}

std::optional<ImageView> ImageView::from(std::span<const uint32_t> words) {
  using namespace image;
  const uint64_t first = join(words[0], words[1]), second = join(words[2], words[3]);
  if (first == 0 && second == 0) return std::nullopt;
  if (kType.of(second) < kFirstType) fail("the descriptor is not an image's");
  const auto shape = static_cast<Shape>(kType.of(second) - kFirstType);
  if (shape >= Shape::Multisampled) fail("multisampled images are not supported");
  const uint32_t depth = kDepth.of(words[4]) + 1;
  return ImageView{(first & low_bits(40)) << 8,
                   shape,
                   {.format = texel_format_numbered(kFormat.of(first)),
                    .width = (kWidthHigh.of(second) << 2 | kWidthLow.of(first)) + 1,
                    .height = kHeight.of(second) + 1,
                    .depth = shape == Shape::Volume ? depth : 1,
                    .layers = shape == Shape::Volume ? 1 : depth,
                    .levels = kLastLevel.of(second) + 1}};
}

runtime::Sampler sampler_from(std::span<const uint32_t> words) {
  const uint64_t first = join(words[0], words[1]), second = join(words[2], words[3]);
  const std::optional<Wrap> wrap = kWraps[sampler::kWraps[0].of(first)];
  if (!wrap || sampler::kBorder.of(second) >= std::size(kBorders)) fail("the sampler's descriptor is not supported");
  return {.filter = sampler::kMagnify.of(second) != 0 ? Filter::Linear : Filter::Nearest,
          .mip_filter = sampler::kMip.of(second) == 2 ? Filter::Linear : Filter::Nearest,
          .wrap = *wrap,
          .border = kBorders[sampler::kBorder.of(second)],
          .compare = sampler::kLacksComparison.of(second) == 0
                         ? std::optional(static_cast<graphics::Compare>(sampler::kCompare.of(first)))
                         : std::nullopt};
}

TexelFormat texel_format_numbered(uint32_t number) {
  const auto* found = std::ranges::find(kFormatNumbers, number, &FormatNumber::number);
  if (found == std::end(kFormatNumbers)) fail("the descriptor's format, {}, is not supported", number);
  return found->format;
}

std::array<uint32_t, 4> raw_buffer_descriptor(uint64_t base, uint64_t size) {
  return descriptor_of({.base = base, .records = static_cast<uint32_t>(size), .format = number_of(R32Float)});
}

std::array<uint32_t, 4> scratch_descriptor(uint64_t base, unsigned wave_size) {
  return descriptor_of({base, 0, UINT32_MAX, number_of(R32Float), BufferView::RangeCheck::Raw, true, wave_size, true});
}

std::array<uint32_t, 4> texel_buffer_descriptor(uint64_t base, const runtime::Image& image) {
  if (image.format == Rgba8Srgb) fail("a texel buffer cannot be sRGB");
  return descriptor_of({base, layout_of(image.format).bytes(), image.width, number_of(image.format),
                        BufferView::RangeCheck::IndexAndOffset});
}

std::array<uint32_t, 8> image_descriptor(uint64_t base, Shape shape, const runtime::Image& layout) {
  using namespace image;
  const uint32_t depth = shape == Shape::Volume ? layout.depth : layout.layers;
  if (std::max(layout.width, layout.height) > kMaxSide || depth > kMaxDepth || layout.levels > kMaxLevels)
    fail("an image is past gfx1030's limits of {0}x{0}, {1} layers and {2} levels", kMaxSide, kMaxDepth, kMaxLevels);
  const std::array<uint32_t, 4> words =
      words_of(base >> 8 | kFormat.with(number_of(layout.format)) | kWidthLow.with(layout.width - 1),
               kWidthHigh.with((layout.width - 1) >> 2) | kHeight.with(layout.height - 1) | kResourceLevel.with(1) |
                   kChannels.with(kChannelsInOrder) | kLastLevel.with(layout.levels - 1) |
                   kType.with(kFirstType + static_cast<uint32_t>(shape)));
  return {words[0], words[1], words[2], words[3], depth - 1};
}

std::array<uint32_t, 4> sampler_descriptor(const runtime::Sampler& state) {
  uint64_t first = sampler::kMaxLod.with(UINT32_MAX) |
                   sampler::kCompare.with(static_cast<uint32_t>(state.compare.value_or(graphics::Compare::Never)));
  for (const Field axis : sampler::kWraps)
    first |= axis.with(std::ranges::find(kWraps, std::optional(state.wrap)) - kWraps);
  const uint32_t linear = state.filter == Filter::Linear ? 1 : 0;
  return words_of(first, sampler::kLacksComparison.with(state.compare ? 0 : 1) | sampler::kMagnify.with(linear) |
                             sampler::kMinify.with(linear) |
                             sampler::kMip.with(state.mip_filter == Filter::Linear ? 2 : 1) |
                             sampler::kBorder.with(std::ranges::find(kBorders, state.border) - kBorders));
}

}  // namespace tepui::emulator
