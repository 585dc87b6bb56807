#include "runtime/emulator/texture_unit.hpp"

#include <cmath>

#include "runtime/emulator/bits.hpp"
#include "support/arithmetic.hpp"

namespace tepui::emulator {
namespace {

using graphics::Filter;
using graphics::Texel;
using graphics::Wrap;
using runtime::Sampler;

/// A NaN becomes `low`.
float clamp_number(float value, float low, float high) { return std::fmin(std::fmax(value, low), high); }

/// The result is out of range only for the border.
int64_t wrap(Wrap mode, int64_t texel, int64_t size) {
  const auto modulo = [&](int64_t period) { return (texel % period + period) % period; };
  switch (mode) {
    case Wrap::Repeat: return modulo(size);
    case Wrap::MirroredRepeat: return std::min(modulo(2 * size), 2 * size - 1 - modulo(2 * size));
    case Wrap::ClampToEdge: return std::clamp<int64_t>(texel, 0, size - 1);
    case Wrap::MirrorClampToEdge: return std::min(texel < 0 ? -1 - texel : texel, size - 1);
    case Wrap::ClampToBorder: return std::clamp<int64_t>(texel, -1, size);
  }
  return texel;
}

/// A face's axes as signed axes of space: x is 1, y is 2 and z is 3.
struct FaceAxes {
  int across, down, out;
};
constexpr FaceAxes kFaces[] = {{-3, -2, 1}, {3, -2, -1}, {1, 3, 2}, {1, -3, -2}, {1, -2, 3}, {-1, -2, -3}};

/// Moves a texel that is past the edge of a cube's face to the face that it points at, and gives that face. At a
/// corner, where three faces meet, z wins, and then y.
uint32_t cross_edge(uint32_t face, std::array<int64_t, 3>& texel, int64_t size) {
  std::array<int64_t, 4> direction = {};  // In half texels from the centre of the cube.
  const auto set = [&](int axis, int64_t value) { direction[std::abs(axis)] = axis < 0 ? -value : value; };
  const auto get = [&](int axis) { return axis < 0 ? -direction[-axis] : direction[axis]; };
  set(kFaces[face].across, 2 * texel[0] + 1 - size);
  set(kFaces[face].down, 2 * texel[1] + 1 - size);
  set(kFaces[face].out, size);
  for (uint32_t other = 0; other < std::size(kFaces); ++other)
    if (get(kFaces[other].out) > size && get(kFaces[other].out) >= get(kFaces[face].out)) face = other;
  texel[0] = std::clamp<int64_t>((get(kFaces[face].across) + size) / 2, 0, size - 1);
  texel[1] = std::clamp<int64_t>((get(kFaces[face].down) + size) / 2, 0, size - 1);
  return face;
}

Texel with_border(Texel texel, graphics::Border border, const graphics::TexelLayout& format) {
  const uint32_t one = format.is_integer() ? 1 : to_bits(1.0F);
  for (unsigned channel = 0; channel < format.channels(); ++channel)
    if (border == graphics::Border::OpaqueWhite || (border == graphics::Border::OpaqueBlack && channel == 3))
      texel[channel] = one;
  return texel;
}

bool passes(graphics::Compare compare, float reference, float depth) {
  const auto outcomes = static_cast<unsigned>(compare);
  return reference < depth    ? bit(outcomes, 0)
         : reference == depth ? bit(outcomes, 1)
                              : reference > depth && bit(outcomes, 2);
}

}  // namespace

std::array<float, 3> unfold_onto_face(uint32_t onto, uint32_t face, const std::array<float, 3>& point) {
  if (onto == face) return point;
  std::array<float, 4> direction = {};
  const auto set = [&](int axis, float value) { direction[std::abs(axis)] = axis < 0 ? -value : value; };
  const auto get = [&](int axis) { return axis < 0 ? -direction[-axis] : direction[axis]; };
  set(kFaces[face].across, point[0] - 1.5F);
  set(kFaces[face].down, point[1] - 1.5F);
  set(kFaces[face].out, 0.5F);
  set(kFaces[face].out, 1 - get(kFaces[onto].out));
  return {get(kFaces[onto].across) + 1.5F, get(kFaces[onto].down) + 1.5F, 0};
}

std::optional<uint64_t> TextureUnit::address_of(const Position& position, uint32_t layer, uint32_t level) const {
  if (level >= layout().levels || layer >= layout().layers) return std::nullopt;
  const std::array<uint32_t, 3> extent = layout().extent_of(level);
  uint64_t index = layer;
  for (unsigned axis = 3; axis-- > 0;) {
    if (position[axis] >= extent[axis]) return std::nullopt;
    index = index * extent[axis] + position[axis];
  }
  return view_.base + layout().offset_of(level) + index * layout_of(layout().format).bytes();
}

Texel TextureUnit::load(const Position& position, uint32_t layer, uint32_t level) const {
  static constexpr std::array<std::byte, 16> kZeros = {};
  const std::optional<uint64_t> address = address_of(position, layer, level);
  return decode_texel(layout().format,
                      address ? memory_.read(*address, layout_of(layout().format).bytes()) : kZeros.data());
}

TextureUnit::Footprint TextureUnit::footprint(const Lookup& lookup, unsigned axes, uint32_t level, bool linear) const {
  Footprint result;
  for (unsigned axis = 0; axis < axes; ++axis) {
    const auto size = static_cast<float>(layout().extent_of(level)[axis]);
    const float at =
        clamp_number(fused_multiply_add(lookup.coordinate[axis], size, linear ? -0.5F : 0), -0x1p40F, 0x1p40F);
    result.first[axis] = static_cast<int64_t>(std::floor(at)) + lookup.offset[axis];
    result.fraction[axis] = linear ? at - std::floor(at) : 0;
  }
  return result;
}

Texel TextureUnit::tap(const Sampler& sampler, const Lookup& lookup, Corner corner, uint32_t level, bool linear) const {
  const std::array<uint32_t, 3> extent = layout().extent_of(level);
  const bool is_cube = view_.shape == Shape::Cube;
  uint32_t layer = lookup.layer;
  if (is_cube && linear) layer = layer / 6 * 6 + cross_edge(layer % 6, corner, extent[0]);
  Position position = {};
  bool inside = true;
  for (unsigned axis = 0; axis < 3; ++axis) {
    position[axis] =
        static_cast<uint32_t>(wrap(is_cube ? Wrap::ClampToEdge : sampler.wrap, corner[axis], extent[axis]));
    inside = inside && position[axis] < extent[axis];
  }
  const graphics::TexelLayout& format = layout_of(layout().format);
  Texel texel = load(position, layer, level);
  if (!inside) texel = with_border(texel, sampler.border, format);
  if (lookup.reference) {
    const float reference =
        format.encoding == graphics::Encoding::Unorm ? clamp_number(*lookup.reference, 0, 1) : *lookup.reference;
    texel[0] = to_bits(passes(*sampler.compare, reference, from_bits<float>(texel[0])) ? 1.0F : 0.0F);
  }
  return texel;
}

float TextureUnit::level_of_detail(const std::array<float, 3>& dx, const std::array<float, 3>& dy) const {
  const auto squared_length = [&](const std::array<float, 3>& change) {
    float sum = 0;
    for (unsigned axis = 0; axis < 3; ++axis) {
      const float texels = change[axis] * static_cast<float>(layout().extent_of(0)[axis]);
      sum = fused_multiply_add(texels, texels, sum);
    }
    return sum;
  };
  return std::log2(std::fmax(std::fmax(squared_length(dx), squared_length(dy)), 0x1p-126F)) / 2;
}

float TextureUnit::level_to_read(const Sampler& sampler, float lod) const {
  const float level = clamp_number(lod, 0, static_cast<float>(layout().levels - 1));
  const bool blends = sampler.mip_filter == Filter::Linear && !layout_of(layout().format).is_integer();
  return blends ? level : std::ceil(level + 0.5F) - 1;
}

Texel TextureUnit::sample(const Sampler& sampler, const Lookup& lookup, unsigned axes) const {
  const float between = level_to_read(sampler, lookup.lod), further = between - std::floor(between);
  const auto first = static_cast<uint32_t>(between);
  if (layout_of(layout().format).is_integer())
    return tap(sampler, lookup, footprint(lookup, axes, first, false).first, first, false);

  const bool linear = sampler.filter == Filter::Linear;
  std::array<float, 4> sum = {};
  for (uint32_t level = first; level <= first + (further > 0 ? 1 : 0); ++level) {
    const Footprint texels = footprint(lookup, axes, level, linear);
    for (unsigned index = 0; index < (linear ? 1U << axes : 1); ++index) {
      Corner corner = texels.first;
      float weight = level == first ? 1 - further : further;
      for (unsigned axis = axes; axis-- > 0;) {
        corner[axis] += index >> axis & 1;
        weight *= bit(index, axis) ? texels.fraction[axis] : 1 - texels.fraction[axis];
      }
      const Texel texel = tap(sampler, lookup, corner, level, linear);
      for (unsigned i = 0; i < 4; ++i) sum[i] = fused_multiply_add(from_bits<float>(texel[i]), weight, sum[i]);
    }
  }
  return std::bit_cast<Texel>(sum);
}

Texel TextureUnit::gather(const Sampler& sampler, const Lookup& lookup, unsigned channel) const {
  const auto level = static_cast<uint32_t>(level_to_read(sampler, lookup.lod));
  const auto [x, y, z] = footprint(lookup, 2, level, true).first;
  const Corner corners[] = {{x, y + 1}, {x + 1, y + 1}, {x + 1, y}, {x, y}};
  Texel result = {};
  for (unsigned i = 0; i < 4; ++i) result[i] = tap(sampler, lookup, corners[i], level, true)[channel];
  return result;
}

}  // namespace tepui::emulator
