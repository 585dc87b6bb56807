#include "data/images.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "data/scalars.hpp"
#include "support/error.hpp"
#include "support/system/files.hpp"
#include "support/text.hpp"

namespace tepui::data {
namespace {

using analyses::Resource;
using graphics::Encoding;
using graphics::Texel;
using graphics::TexelFormat;
using graphics::TexelLayout;
using runtime::Image;

constexpr ScalarType kByte = {ScalarKind::Uint, 1}, kTwoBytes = {ScalarKind::Uint, 2};

/// The type of each component of a decoded texel.
ScalarType component_of(TexelFormat format) {
  const Encoding encoding = layout_of(format).encoding;
  return {encoding == Encoding::Uint   ? ScalarKind::Uint
          : encoding == Encoding::Sint ? ScalarKind::Sint
                                       : ScalarKind::Float,
          4};
}

/// sRGB bytes pass between files and images as they are.
TexelFormat as_stored(TexelFormat format) {
  switch (format) {
    case TexelFormat::R8Srgb: return TexelFormat::R8Unorm;
    case TexelFormat::Rg8Srgb: return TexelFormat::Rg8Unorm;
    case TexelFormat::Rgba8Srgb: return TexelFormat::Rgba8Unorm;
    case TexelFormat::Bgra8Srgb: return TexelFormat::Bgra8Unorm;
    default: return format;
  }
}

/// The number of a file that stands for 1 in an image of this encoding.
double unit_of(ScalarType type, Encoding encoding) {
  if (encoding == Encoding::Uint || encoding == Encoding::Sint || type.bytes > 2) return 1;
  if (type.kind == ScalarKind::Uint) return type.bytes == 1 ? UINT8_MAX : UINT16_MAX;
  if (type.kind == ScalarKind::Sint && encoding == Encoding::Snorm) return type.bytes == 1 ? INT8_MAX : INT16_MAX;
  return 1;
}

/// `given` is the type of the file's numbers, if it has any.
TexelFormat choose_format(const Resource& resource, const ImageSettings& settings,
                          std::optional<ScalarType> given = {}) {
  const std::optional<TexelFormat> declared = graphics::texel_format_from_spirv(resource.image.format);
  if (resource.image.format != 0 && !declared)
    fail("images of SPIR-V's format {} are not supported", resource.image.format);
  if (declared && settings.format && declared != settings.format)
    fail("the shader declares the format {} for '{}'", layout_of(*declared).name, resource.name);
  if (settings.format && component_of(*settings.format).kind != resource.image.sampled)
    fail("a {} cannot have the format {}", resource.type_name, layout_of(*settings.format).name);
  if (declared || settings.format) return declared ? *declared : *settings.format;
  if (resource.image.sampled == ScalarKind::Uint)
    return given == kByte ? TexelFormat::Rgba8Uint : TexelFormat::Rgba32Uint;
  if (resource.image.sampled == ScalarKind::Sint) return TexelFormat::Rgba32Sint;
  if (resource.image.depth) return TexelFormat::D32Float;
  if (given == kTwoBytes) return TexelFormat::Rgba16Unorm;
  return given == kByte ? TexelFormat::Rgba8Unorm : TexelFormat::Rgba32Float;
}

/// How many extents an image of this type has, its layers included.
size_t rank_of(const analyses::ImageShape& shape) { return shape.dimensions + (shape.arrayed || shape.cube ? 1 : 0); }

/// It has no texels yet.
Image image_of_extent(const Resource& resource, TexelFormat format, Extent extent) {
  const analyses::ImageShape& shape = resource.image;
  const std::string size = tepui::format("{}x{}x{}", extent[0], extent[1], extent[2]);
  const double bytes = 1.0 * extent[0] * extent[1] * extent[2] * layout_of(format).bytes();
  if (bytes == 0 || bytes >= kMaxResourceBytes)
    fail("an image must have some texels and under {} GiB, unlike one of {}", kMaxResourceBytes >> 30, size);
  const size_t rank = std::min(rank_of(shape), extent.size());
  if (std::any_of(extent.begin() + rank, extent.end(), [](uint32_t each) { return each != 1; }))
    fail("a {} cannot be {}", resource.type_name, size);
  const uint32_t layers = rank > shape.dimensions ? std::exchange(extent[rank - 1], 1) : 1;
  if (shape.cube && (extent[0] != extent[1] || layers % 6 != 0 || (!shape.arrayed && layers != 6)))
    fail("a cube has six square faces, one below the other in a picture, so it cannot be {}", size);
  return {.format = format, .width = extent[0], .height = extent[1], .depth = extent[2], .layers = layers};
}

Image image_by_settings(const Resource& resource, const ImageSettings& settings) {
  if (!settings.extent) fail("an image needs a size, such as 64x64");
  Extent extent = *settings.extent;
  if (resource.image.cube && extent[2] == 1) extent[2] = 6;
  return image_of_extent(resource, choose_format(resource, settings), extent);
}

Image with_zero_texels(Image image) {
  image.texels.resize(image.size_in_bytes());
  return image;
}

size_t texel_count(const Image& image) { return image.offset_of(1) / layout_of(image.format).bytes(); }

/// The extent and the number of channels that an array's shape stands for.
std::pair<Extent, uint64_t> extent_of(const Resource& resource, const Array& array, bool picture) {
  const size_t rank = picture ? 2 : std::min<size_t>(rank_of(resource.image), 3);
  if (array.shape.size() != rank && (array.shape.size() != rank + 1 || array.shape.back() > 4))
    fail("a {} needs an array of {} dimensions, or one more for up to 4 channels", resource.type_name, rank);
  Extent extent = {1, 1, 1};
  for (size_t axis = 0; axis < rank; ++axis)
    extent[axis] = static_cast<uint32_t>(std::min<uint64_t>(array.shape[rank - 1 - axis], UINT32_MAX));
  if (picture && resource.image.cube && extent[1] % extent[0] == 0)
    extent = {extent[0], extent[0], extent[1] / extent[0]};
  return {extent, array.shape.size() == rank ? 1 : array.shape.back()};
}

/// Of the texels in the next larger level that (x, y, z) covers.
Texel average(const Image& image, const std::byte* larger, const Extent& extent, const Extent& at) {
  std::array<float, 4> sum = {};
  for (uint32_t corner = 0; corner < 8; ++corner) {
    size_t index = 0;
    for (size_t axis = 3; axis-- > 0;)
      index = index * extent[axis] + std::min(2 * at[axis] + (corner >> axis & 1), extent[axis] - 1);
    const Texel texel = decode_texel(image.format, larger + index * layout_of(image.format).bytes());
    if (layout_of(image.format).is_integer()) return texel;
    for (size_t channel = 0; channel < 4; ++channel) sum[channel] += std::bit_cast<float>(texel[channel]) / 8;
  }
  return std::bit_cast<Texel>(sum);
}

template <class Enum>
bool choose(std::string_view word, std::initializer_list<std::string_view> names, Enum& setting, int step = 1) {
  const auto* found = std::ranges::find(names, word);
  if (found != names.end()) setting = static_cast<Enum>((found - names.begin()) * step);
  return found != names.end();
}

}  // namespace

std::optional<Extent> parse_extent(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, "xX");
  Extent extent = {1, 1, 1};
  if (parts.empty() || parts.size() > extent.size()) return std::nullopt;
  for (size_t axis = 0; axis < parts.size(); ++axis) {
    extent[axis] = parse_number<uint32_t>(parts[axis]).value_or(0);
    if (extent[axis] == 0) return std::nullopt;
  }
  return extent;
}

ImageSettings parse_image_settings(std::string_view list) {
  ImageSettings settings;
  for (const std::string_view word : split(list, ",")) {
    if (word == "mips")
      settings.mipmaps = true;
    else if (const auto format = graphics::texel_format_named(word))
      settings.format = format;
    else if (const auto extent = parse_extent(word))
      settings.extent = extent;
    else
      fail("'{}' is not a format such as rgba16f, a size such as 64x64, or 'mips'", word);
  }
  return settings;
}

void apply_sampler_settings(std::string_view list, runtime::Sampler& sampler) {
  for (const std::string_view word : split(list, ",")) {
    if (choose(word, {"nearest", "linear"}, sampler.filter)) {
      sampler.mip_filter = sampler.filter;
    } else if (choose(word, {"transparent", "black", "white"}, sampler.border, 2)) {
      sampler.wrap = runtime::Wrap::ClampToBorder;
    } else if (runtime::Compare compare = {};
               choose(word, {"never", "less", "equal", "lequal", "greater", "notequal", "gequal", "always"}, compare)) {
      sampler.compare = compare;
    } else if (!choose(word, {"mip-nearest", "mip-linear"}, sampler.mip_filter) &&
               !choose(word, {"repeat", "mirror", "clamp", "border", "mirror-clamp"}, sampler.wrap)) {
      fail("'{}' is not a filter such as nearest, a wrap mode such as clamp, a border colour or a comparison", word);
    }
  }
}

runtime::Sampler default_sampler(const Resource& resource) {
  runtime::Sampler sampler;
  if (resource.image.sampled != ScalarKind::Float) sampler.filter = sampler.mip_filter = runtime::Filter::Nearest;
  if (resource.image.depth) sampler.compare = runtime::Compare::LessOrEqual;
  return sampler;
}

Image zero_image(const Resource& resource, const ImageSettings& settings) {
  return with_zero_texels(image_by_settings(resource, settings));
}

Image describe_raw_texels(const Resource& resource, const ImageSettings& settings, size_t size) {
  constexpr std::string_view kAdvice = "give one with --image, or in the library with the buffer's image";
  if (resource.image.format == 0 && !settings.format)
    fail("the raw texels of '{}' need a format: {}", resource.name, kAdvice);
  ImageSettings sized = settings;
  if (!sized.extent && rank_of(resource.image) == 1)
    sized.extent = {static_cast<uint32_t>(size / layout_of(choose_format(resource, settings)).bytes()), 1, 1};
  if (!sized.extent) fail("the raw texels of '{}' need a size: {}", resource.name, kAdvice);
  Image image = image_by_settings(resource, sized);
  if (size != image.size_in_bytes())
    fail("there are {} bytes of texels, and the image '{}' has {}", size, resource.name, image.size_in_bytes());
  return image;
}

Image image_from_bytes(const Resource& resource, const ImageSettings& settings, std::string_view bytes) {
  Image image = with_zero_texels(describe_raw_texels(resource, settings, bytes.size()));
  std::memcpy(image.texels.data(), bytes.data(), bytes.size());
  return image;
}

Image image_from_array(const Resource& resource, const ImageSettings& settings, const Array& array, bool picture) {
  if (!array.type) fail("an image needs an array of plain numbers");
  const auto [extent, channels] = extent_of(resource, array, picture);
  Image image = with_zero_texels(
      image_of_extent(resource, choose_format(resource, settings, array.type), settings.extent.value_or(extent)));
  if (texel_count(image) * channels * array.type->bytes != array.bytes.size() || channels == 0)
    fail("the file's {}x{}x{} texels are not the image's {}", extent[0], extent[1], extent[2], texel_count(image));

  const TexelLayout& layout = layout_of(image.format);
  const double scale = unit_of(*array.type, layout.encoding);
  const auto* source = reinterpret_cast<const std::byte*>(array.bytes.data());
  if (array.type == kByte && channels == 4 && as_stored(image.format) == TexelFormat::Rgba8Unorm) {
    std::copy_n(source, image.texels.size(), image.texels.begin());
    return image;
  }
  const ScalarType component = component_of(image.format);
  Texel texel = {0, 0, 0, layout.is_integer() ? 1 : std::bit_cast<uint32_t>(1.0F)};
  for (size_t offset = 0; offset < image.texels.size(); offset += layout.bytes()) {
    for (size_t channel = 0; channel < channels; ++channel, source += array.type->bytes)
      store_number(component, load_number(*array.type, source) / scale, reinterpret_cast<std::byte*>(&texel[channel]));
    encode_texel(scale != 1 ? as_stored(image.format) : image.format, texel, &image.texels[offset]);
  }
  return image;
}

void add_mipmaps(Image& image) {
  image.levels = static_cast<uint32_t>(std::bit_width(std::max({image.width, image.height, image.depth})));
  image.texels.resize(image.size_in_bytes());
  for (uint32_t level = 1; level < image.levels; ++level) {
    const Extent extent = image.extent_of(level);
    const Extent larger = image.extent_of(level - 1);
    const size_t layer_bytes = (image.offset_of(level) - image.offset_of(level - 1)) / image.layers;
    std::byte* destination = &image.texels[image.offset_of(level)];
    for (uint32_t layer = 0; layer < image.layers; ++layer) {
      const std::byte* source = &image.texels[image.offset_of(level - 1) + layer * layer_bytes];
      for (uint32_t index = 0; index < extent[0] * extent[1] * extent[2]; ++index) {
        const Extent at = {index % extent[0], index / extent[0] % extent[1], index / extent[0] / extent[1]};
        encode_texel(image.format, average(image, source, larger, at), destination);
        destination += layout_of(image.format).bytes();
      }
    }
  }
}

void turn_upside_down(Image& image) {
  const size_t row = size_t{image.width} * layout_of(image.format).bytes();
  std::byte* texels = image.texels.data();
  for (size_t y = 0; y < image.height / 2; ++y)
    std::swap_ranges(texels + y * row, texels + (y + 1) * row, texels + (image.height - 1 - y) * row);
}

Array array_from_image(const Image& image) {
  const TexelLayout& layout = layout_of(image.format);
  Array array = {component_of(image.format), {image.height, image.width, layout.channels()}};
  if (image.layers * image.depth > 1) array.shape.insert(array.shape.begin(), uint64_t{image.layers} * image.depth);
  for (size_t index = 0, count = texel_count(image); index < count; ++index) {
    const Texel texel = decode_texel(image.format, &image.texels[index * layout.bytes()]);
    array.bytes += bytes_of(std::span(texel).first(layout.channels()));
  }
  return array;
}

Array picture_from_image(const Image& image, uint32_t sample_bytes) {
  const TexelLayout& layout = layout_of(image.format);
  const TexelFormat narrow = layout.is_integer() ? TexelFormat::Rgba8Uint : TexelFormat::Rgba8Unorm;
  const TexelFormat wide = layout.is_integer() ? TexelFormat::Rgba16Uint : TexelFormat::Rgba16Unorm;
  const size_t pixel_bytes = size_t{4} * sample_bytes;
  Array array = {sample_bytes == 1 ? kByte : kTwoBytes,
                 {uint64_t{image.height} * image.depth * image.layers, image.width, 4}};
  array.bytes.resize(texel_count(image) * pixel_bytes);
  for (size_t index = 0; index < array.bytes.size() / pixel_bytes; ++index) {
    Texel texel = decode_texel(as_stored(image.format), &image.texels[index * layout.bytes()]);
    if (layout.channels() == 1) texel[1] = texel[2] = texel[0];
    if (layout.channels() < 4 && layout.is_integer()) texel[3] = 255;
    if (layout.encoding == Encoding::Sint)
      for (uint32_t& word : texel) word = static_cast<uint32_t>(std::max(static_cast<int32_t>(word), 0));
    encode_texel(sample_bytes == 1 ? narrow : wide, texel,
                 reinterpret_cast<std::byte*>(&array.bytes[index * pixel_bytes]));
  }
  return array;
}

}  // namespace tepui::data
