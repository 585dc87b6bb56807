#include "graphics/block_compression.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <span>
#include <string_view>

namespace tepui::graphics {
namespace {

using Rgba8 = std::array<uint8_t, 4>;
template <class Texel>
using BlockOf = std::array<Texel, kBlockTexels>;

constexpr size_t kHalfBlockBytes = 8, kBlockBytes = 16, kAlphaChannel = 3;

/// Takes fields from a block, starting at its least significant bit.
class BlockBits {
 public:
  BlockBits(const std::byte* block, size_t bytes) { std::memcpy(words_.data(), block, bytes); }

  uint32_t take(uint32_t count) {
    if (count == 0) return 0;
    const auto field = static_cast<uint32_t>(words_[0] & ((uint64_t{1} << count) - 1));
    words_[0] = words_[0] >> count | words_[1] << (64 - count);
    words_[1] >>= count;
    return field;
  }

 private:
  std::array<uint64_t, 2> words_ = {};
};

template <class Texel>
void store_block(const BlockOf<Texel>& decoded, std::byte* texels) {
  std::memcpy(texels, decoded.data(), sizeof decoded);
}

/// Repeats the bits of a field of at least four until they fill a byte.
uint8_t widen_to_byte(uint32_t field, uint32_t bits) {
  return static_cast<uint8_t>(field << (8 - bits) | field >> (2 * bits - 8));
}

// BC1 to BC5: two endpoints, and an index for each texel.

/// What the fourth colour is, if the endpoints ask for only three.
enum class FourthColour : uint8_t { Transparent, Black, NeverAsked };

BlockOf<Rgba8> decode_colours(const std::byte* block, FourthColour fourth) {
  BlockBits bits(block, kHalfBlockBytes);
  const std::array<uint32_t, 2> packed = {bits.take(16), bits.take(16)};
  std::array<Rgba8, 4> palette = {};
  for (size_t i = 0; i < packed.size(); ++i) {
    palette[i] = {widen_to_byte(packed[i] >> 11, 5), widen_to_byte(packed[i] >> 5 & 63, 6),
                  widen_to_byte(packed[i] & 31, 5), UINT8_MAX};
  }
  const bool has_four = packed[0] > packed[1] || fourth == FourthColour::NeverAsked;
  for (size_t channel = 0; channel < palette[0].size(); ++channel) {
    const uint32_t first = palette[0][channel], second = palette[1][channel];
    palette[2][channel] = static_cast<uint8_t>(has_four ? (2 * first + second + 1) / 3 : (first + second + 1) / 2);
    if (has_four) palette[3][channel] = static_cast<uint8_t>((first + 2 * second + 1) / 3);
  }
  if (fourth == FourthColour::Black) palette[3][kAlphaChannel] = UINT8_MAX;
  BlockOf<Rgba8> decoded;
  for (Rgba8& texel : decoded) texel = palette[bits.take(2)];
  return decoded;
}

/// One channel, as normalized integers of type Field.
template <class Field>
BlockOf<Field> decode_ramp(const std::byte* block) {
  using Endpoint = std::conditional_t<std::is_signed_v<Field>, int8_t, uint8_t>;
  constexpr float kLowest = std::is_signed_v<Field> ? -1 : 0;
  BlockBits bits(block, kHalfBlockBytes);
  const std::array<Endpoint, 2> ends = {static_cast<Endpoint>(bits.take(8)), static_cast<Endpoint>(bits.take(8))};
  const auto value_of = [&](Endpoint end) {
    return std::max(static_cast<float>(end) / std::numeric_limits<Endpoint>::max(), kLowest);
  };
  // The last two are replaced if the ramp has seven steps.
  std::array<float, 8> ramp = {value_of(ends[0]), value_of(ends[1]), 0, 0, 0, 0, kLowest, 1};
  const size_t steps = ends[0] > ends[1] ? 7 : 5;
  for (size_t step = 1; step < steps; ++step)
    ramp[step + 1] = std::lerp(ramp[0], ramp[1], static_cast<float>(step) / static_cast<float>(steps));

  std::array<Field, ramp.size()> palette;
  for (size_t i = 0; i < ramp.size(); ++i)
    palette[i] = static_cast<Field>(std::lround(ramp[i] * std::numeric_limits<Field>::max()));
  BlockOf<Field> decoded;
  for (Field& texel : decoded) texel = palette[bits.take(3)];
  return decoded;
}

template <class Field>
void decode_two_ramps(const std::byte* block, std::byte* texels) {
  const BlockOf<Field> red = decode_ramp<Field>(block), green = decode_ramp<Field>(block + kHalfBlockBytes);
  BlockOf<std::array<Field, 2>> decoded;
  for (size_t i = 0; i < kBlockTexels; ++i) decoded[i] = {red[i], green[i]};
  store_block(decoded, texels);
}

// BC6H and BC7: a block is split into subsets, each with its own endpoints.

// clang-format off
/// For each partition, the subset of each texel: one bit or two.
constexpr uint16_t kTwoSubsets[] = {
    0xcccc, 0x8888, 0xeeee, 0xecc8, 0xc880, 0xfeec, 0xfec8, 0xec80, 0xc800, 0xffec, 0xfe80, 0xe800, 0xffe8, 0xff00,
    0xfff0, 0xf000, 0xf710, 0x008e, 0x7100, 0x08ce, 0x008c, 0x7310, 0x3100, 0x8cce, 0x088c, 0x3110, 0x6666, 0x366c,
    0x17e8, 0x0ff0, 0x718e, 0x399c, 0xaaaa, 0xf0f0, 0x5a5a, 0x33cc, 0x3c3c, 0x55aa, 0x9696, 0xa55a, 0x73ce, 0x13c8,
    0x324c, 0x3bdc, 0x6996, 0xc33c, 0x9966, 0x0660, 0x0272, 0x04e4, 0x4e40, 0x2720, 0xc936, 0x936c, 0x39c6, 0x639c,
    0x9336, 0x9cc6, 0x817e, 0xe718, 0xccf0, 0x0fcc, 0x7744, 0xee22};
constexpr uint32_t kThreeSubsets[] = {
    0xaa685050, 0x6a5a5040, 0x5a5a4200, 0x5450a0a8, 0xa5a50000, 0xa0a05050, 0x5555a0a0, 0x5a5a5050,
    0xaa550000, 0xaa555500, 0xaaaa5500, 0x90909090, 0x94949494, 0xa4a4a4a4, 0xa9a59450, 0x2a0a4250,
    0xa5945040, 0x0a425054, 0xa5a5a500, 0x55a0a0a0, 0xa8a85454, 0x6a6a4040, 0xa4a45000, 0x1a1a0500,
    0x0050a4a4, 0xaaa59090, 0x14696914, 0x69691400, 0xa08585a0, 0xaa821414, 0x50a4a450, 0x6a5a0200,
    0xa9a58000, 0x5090a0a8, 0xa8a09050, 0x24242424, 0x00aa5500, 0x24924924, 0x24499224, 0x50a50a50,
    0x500aa550, 0xaaaa4444, 0x66660000, 0xa5a0a5a0, 0x50a050a0, 0x69286928, 0x44aaaa44, 0x66666600,
    0xaa444444, 0x54a854a8, 0x95809580, 0x96969600, 0xa85454a8, 0x80959580, 0xaa141414, 0x96960000,
    0xaaaa1414, 0xa05050a0, 0xa0a5a5a0, 0x96000000, 0x40804080, 0xa9a8a9a8, 0xaaaaaa44, 0x2a4a5254};
// clang-format on

/// The index of a subset's anchor has one bit less. These have a hexadecimal digit for each partition, which is the
/// texel. The anchor of the first subset is always texel 0.
constexpr std::string_view kSecondOfTwo = "fffffffffffffffff282288f28228822ff6828ff28222ff66268ff22fffff22f";
constexpr std::string_view kSecondOfThree = "33ff83ff88666533338f336a588685ff8f356a8ff3f5ffff3f55585a5a8dfc33";
constexpr std::string_view kThirdOfThree = "f883ff38fffffff8f8f3f8f83f6affa8f3faa89a6f8f3668f3ffffffffff3ff8";

uint32_t hex_digit(char digit) { return static_cast<uint32_t>(digit <= '9' ? digit - '0' : digit - 'a' + 10); }

struct Partition {
  uint32_t subsets = 1, number = 0;

  size_t subset_of(size_t texel) const {
    if (subsets == 1) return 0;
    return subsets == 2 ? kTwoSubsets[number] >> texel & 1 : kThreeSubsets[number] >> 2 * texel & 3;
  }
  bool is_anchor(size_t texel) const {
    if (texel == 0 || subsets == 1) return texel == 0;
    if (subsets == 2) return texel == hex_digit(kSecondOfTwo[number]);
    return texel == hex_digit(kSecondOfThree[number]) || texel == hex_digit(kThirdOfThree[number]);
  }
};

constexpr int32_t kFullWeight = 64;

/// Reads each texel's index, and gives the weight of its second endpoint.
BlockOf<int32_t> take_weights(BlockBits& bits, uint32_t index_bits, Partition partition) {
  const uint32_t last = (1U << index_bits) - 1;
  BlockOf<int32_t> weights;
  for (size_t texel = 0; texel < kBlockTexels; ++texel) {
    const uint32_t index = bits.take(partition.is_anchor(texel) ? index_bits - 1 : index_bits);
    weights[texel] = static_cast<int32_t>((index * kFullWeight + last / 2) / last);
  }
  return weights;
}

int32_t weigh_endpoints(int32_t first, int32_t second, int32_t weight) {
  return (first * (kFullWeight - weight) + second * weight + kFullWeight / 2) >>
         std::countr_zero(uint32_t{kFullWeight});
}

/// All but the first count bits.
struct Bc7Mode {
  uint8_t subsets, partition, rotation, index_choice, colour, alpha, endpoint_low, subset_low, index, second_index;
};
constexpr Bc7Mode kBc7Modes[] = {{3, 4, 0, 0, 4, 0, 1, 0, 3, 0}, {2, 6, 0, 0, 6, 0, 0, 1, 3, 0},
                                 {3, 6, 0, 0, 5, 0, 0, 0, 2, 0}, {2, 6, 0, 0, 7, 0, 1, 0, 2, 0},
                                 {1, 0, 2, 1, 5, 6, 0, 0, 2, 3}, {1, 0, 2, 0, 7, 8, 0, 0, 2, 2},
                                 {1, 0, 0, 0, 7, 7, 1, 0, 4, 0}, {2, 6, 0, 0, 5, 5, 1, 0, 2, 0}};

std::array<Rgba8, 6> take_bc7_endpoints(BlockBits& bits, const Bc7Mode& mode) {
  std::array<Rgba8, 6> all = {};
  const std::span<Rgba8> endpoints = std::span(all).first(std::min(size_t{2} * mode.subsets, all.size()));
  const auto width_of = [&](size_t channel) { return channel == kAlphaChannel ? mode.alpha : mode.colour; };
  for (size_t channel = 0; channel <= kAlphaChannel; ++channel)
    for (Rgba8& endpoint : endpoints) endpoint[channel] = static_cast<uint8_t>(bits.take(width_of(channel)));

  // A low bit, if there is one, is shared by the channels of an endpoint, or of both endpoints of a subset.
  const uint32_t low_bits = mode.endpoint_low + mode.subset_low;
  uint32_t low = 0;
  for (size_t i = 0; i < endpoints.size(); ++i) {
    if (mode.subset_low == 0 || i % 2 == 0) low = bits.take(low_bits);
    for (size_t channel = 0; channel <= kAlphaChannel; ++channel) {
      uint8_t& field = endpoints[i][channel];
      field = width_of(channel) == 0 ? UINT8_MAX : widen_to_byte(field << low_bits | low, width_of(channel) + low_bits);
    }
  }
  return all;
}

struct Bc6Mode {
  uint8_t code;
  uint8_t precision;
  std::array<uint8_t, 3> other_bits;  ///< Of the other endpoints. If they are narrower, they are added to the first.
  /// The fields in order. `g2:03` is bits 0 to 3 of the green of endpoint 2, and `r0:fa` goes down from 15 to 10.
  std::string_view fields;
};

// clang-format off
constexpr Bc6Mode kBc6Modes[] = {
    {0x00, 10, {5, 5, 5}, "g2:44 b2:44 b3:44 r0:09 g0:09 b0:09 r1:04 g3:44 g2:03 g1:04 b3:00 g3:03 b1:04 b3:11 b2:03 "
                          "r2:04 b3:22 r3:04 b3:33"},
    {0x01, 7, {6, 6, 6},  "g2:55 g3:45 r0:06 b3:01 b2:44 g0:06 b2:55 b3:22 g2:44 b0:06 b3:33 b3:54 r1:05 g2:03 g1:05 "
                          "g3:03 b1:05 b2:03 r2:05 r3:05"},
    {0x02, 11, {5, 4, 4}, "r0:09 g0:09 b0:09 r1:04 r0:aa g2:03 g1:03 g0:aa b3:00 g3:03 b1:03 b0:aa b3:11 b2:03 r2:04 "
                          "b3:22 r3:04 b3:33"},
    {0x06, 11, {4, 5, 4}, "r0:09 g0:09 b0:09 r1:03 r0:aa g3:44 g2:03 g1:04 g0:aa g3:03 b1:03 b0:aa b3:11 b2:03 r2:03 "
                          "b3:00 b3:22 r3:03 g2:44 b3:33"},
    {0x0a, 11, {4, 4, 5}, "r0:09 g0:09 b0:09 r1:03 r0:aa b2:44 g2:03 g1:03 g0:aa b3:00 g3:03 b1:04 b0:aa b2:03 r2:03 "
                          "b3:12 r3:03 b3:43"},
    {0x0e, 9, {5, 5, 5},  "r0:08 b2:44 g0:08 g2:44 b0:08 b3:44 r1:04 g3:44 g2:03 g1:04 b3:00 g3:03 b1:04 b3:11 b2:03 "
                          "r2:04 b3:22 r3:04 b3:33"},
    {0x12, 8, {6, 5, 5},  "r0:07 g3:44 b2:44 g0:07 b3:22 g2:44 b0:07 b3:34 r1:05 g2:03 g1:04 b3:00 g3:03 b1:04 b3:11 "
                          "b2:03 r2:05 r3:05"},
    {0x16, 8, {5, 6, 5},  "r0:07 b3:00 b2:44 g0:07 g2:54 b0:07 g3:55 b3:44 r1:04 g3:44 g2:03 g1:05 g3:03 b1:04 b3:11 "
                          "b2:03 r2:04 b3:22 r3:04 b3:33"},
    {0x1a, 8, {5, 5, 6},  "r0:07 b3:11 b2:44 g0:07 b2:55 g2:44 b0:07 b3:54 r1:04 g3:44 g2:03 g1:04 b3:00 g3:03 b1:05 "
                          "b2:03 r2:04 b3:22 r3:04 b3:33"},
    {0x1e, 6, {6, 6, 6},  "r0:05 g3:44 b3:01 b2:44 g0:05 g2:55 b2:55 b3:22 g2:44 b0:05 g3:55 b3:33 b3:54 r1:05 g2:03 "
                          "g1:05 g3:03 b1:05 b2:03 r2:05 r3:05"},
    {0x03, 10, {10, 10, 10}, "r0:09 g0:09 b0:09 r1:09 g1:09 b1:09"},
    {0x07, 11, {9, 9, 9}, "r0:09 g0:09 b0:09 r1:08 r0:aa g1:08 g0:aa b1:08 b0:aa"},
    {0x0b, 12, {8, 8, 8}, "r0:09 g0:09 b0:09 r1:07 r0:ba g1:07 g0:ba b1:07 b0:ba"},
    {0x0f, 16, {4, 4, 4}, "r0:09 g0:09 b0:09 r1:03 r0:fa g1:03 g0:fa b1:03 b0:fa"},
};
// clang-format on

using Bc6Endpoints = std::array<std::array<int32_t, 3>, 4>;

int32_t as_signed_field(int32_t field, uint32_t bits) { return field << (32 - bits) >> (32 - bits); }

/// Spreads a field over 16 bits.
int32_t unquantize(int32_t field, uint32_t bits, bool is_signed) {
  if (bits == 16) return field;
  const uint32_t magnitude_bits = is_signed ? bits - 1 : bits;
  const int32_t magnitude = std::abs(field), largest = is_signed ? INT16_MAX : UINT16_MAX;
  int32_t spread = (magnitude * (largest + 1) + (largest + 1) / 2) >> magnitude_bits;
  if (magnitude == 0) spread = 0;
  if (magnitude >= (1 << magnitude_bits) - 1) spread = largest;
  return field < 0 ? -spread : spread;
}

Bc6Endpoints take_bc6_endpoints(BlockBits& bits, const Bc6Mode& mode, bool is_signed) {
  constexpr size_t kFieldLetters = sizeof "r0:00";
  Bc6Endpoints endpoints = {};
  for (size_t at = 0; at < mode.fields.size(); at += kFieldLetters) {
    const std::string_view name = mode.fields.substr(at);
    int32_t& field = endpoints[hex_digit(name[1])][std::string_view("rgb").find(name[0])];
    const uint32_t first = hex_digit(name[3]), last = hex_digit(name[4]);
    if (first <= last) field |= static_cast<int32_t>(bits.take(last - first + 1) << first);
    for (uint32_t step = 0; first > last && step <= first - last; ++step)
      field |= static_cast<int32_t>(bits.take(1) << (first - step));
  }
  const std::array<int32_t, 3> base = endpoints[0];
  for (size_t i = 0; i < endpoints.size(); ++i) {
    for (size_t channel = 0; channel < base.size(); ++channel) {
      int32_t field = endpoints[i][channel];
      if (i != 0 && mode.other_bits[channel] < mode.precision)
        field = (base[channel] + as_signed_field(field, mode.other_bits[channel])) & ((1 << mode.precision) - 1);
      endpoints[i][channel] =
          unquantize(is_signed ? as_signed_field(field, mode.precision) : field, mode.precision, is_signed);
    }
  }
  return endpoints;
}

void decode_halves(const std::byte* block, std::byte* texels, bool is_signed) {
  constexpr uint16_t kHalfOne = 0x3c00, kHalfSign = 0x8000;
  BlockOf<std::array<uint16_t, 4>> decoded;
  decoded.fill({0, 0, 0, kHalfOne});
  BlockBits bits(block, kBlockBytes);
  uint32_t code = bits.take(2);
  const bool has_one_subset = code == 3;
  if (code >= 2) code |= bits.take(3) << 2;
  const Bc6Mode* mode = std::ranges::find(kBc6Modes, code, &Bc6Mode::code);
  if (mode == std::end(kBc6Modes)) return store_block(decoded, texels);

  const Bc6Endpoints endpoints = take_bc6_endpoints(bits, *mode, is_signed);
  const Partition partition = has_one_subset ? Partition() : Partition{.subsets = 2, .number = bits.take(5)};
  const BlockOf<int32_t> weights = take_weights(bits, has_one_subset ? 4 : 3, partition);
  for (size_t texel = 0; texel < kBlockTexels; ++texel) {
    const size_t first = 2 * partition.subset_of(texel);
    for (size_t channel = 0; channel < kAlphaChannel; ++channel) {
      const int32_t value = weigh_endpoints(endpoints[first][channel], endpoints[first + 1][channel], weights[texel]);
      // Scaling by 31/32 of the range keeps the bits below those of an infinity.
      const int32_t magnitude = std::abs(value) * 31 / (is_signed ? 32 : 64);
      decoded[texel][channel] = static_cast<uint16_t>(value < 0 ? magnitude | kHalfSign : magnitude);
    }
  }
  store_block(decoded, texels);
}

}  // namespace

void decode_bc1(const std::byte* block, std::byte* texels) {
  store_block(decode_colours(block, FourthColour::Transparent), texels);
}

void decode_bc1_opaque(const std::byte* block, std::byte* texels) {
  store_block(decode_colours(block, FourthColour::Black), texels);
}

void decode_bc2(const std::byte* block, std::byte* texels) {
  BlockOf<Rgba8> decoded = decode_colours(block + kHalfBlockBytes, FourthColour::NeverAsked);
  BlockBits alphas(block, kHalfBlockBytes);
  for (Rgba8& texel : decoded) texel[kAlphaChannel] = widen_to_byte(alphas.take(4), 4);
  store_block(decoded, texels);
}

void decode_bc3(const std::byte* block, std::byte* texels) {
  BlockOf<Rgba8> decoded = decode_colours(block + kHalfBlockBytes, FourthColour::NeverAsked);
  const BlockOf<uint8_t> alphas = decode_ramp<uint8_t>(block);
  for (size_t i = 0; i < kBlockTexels; ++i) decoded[i][kAlphaChannel] = alphas[i];
  store_block(decoded, texels);
}

void decode_bc4(const std::byte* block, std::byte* texels) { store_block(decode_ramp<uint16_t>(block), texels); }
void decode_bc4_signed(const std::byte* block, std::byte* texels) { store_block(decode_ramp<int16_t>(block), texels); }
void decode_bc5(const std::byte* block, std::byte* texels) { decode_two_ramps<uint16_t>(block, texels); }
void decode_bc5_signed(const std::byte* block, std::byte* texels) { decode_two_ramps<int16_t>(block, texels); }
void decode_bc6h(const std::byte* block, std::byte* texels) { decode_halves(block, texels, /*is_signed=*/false); }
void decode_bc6h_signed(const std::byte* block, std::byte* texels) { decode_halves(block, texels, /*is_signed=*/true); }

void decode_bc7(const std::byte* block, std::byte* texels) {
  BlockOf<Rgba8> decoded = {};
  const auto mode_number = static_cast<uint32_t>(std::countr_zero(static_cast<uint8_t>(block[0])));
  if (mode_number == std::size(kBc7Modes)) return store_block(decoded, texels);
  const Bc7Mode& mode = kBc7Modes[mode_number];
  BlockBits bits(block, kBlockBytes);
  bits.take(mode_number + 1);
  const Partition partition = {.subsets = mode.subsets, .number = bits.take(mode.partition)};
  const uint32_t rotation = bits.take(mode.rotation);
  const bool swaps_indices = bits.take(mode.index_choice) != 0;
  const std::array<Rgba8, 6> endpoints = take_bc7_endpoints(bits, mode);

  BlockOf<int32_t> for_colour = take_weights(bits, mode.index, partition);
  BlockOf<int32_t> for_alpha = mode.second_index != 0 ? take_weights(bits, mode.second_index, partition) : for_colour;
  if (swaps_indices) std::swap(for_colour, for_alpha);
  for (size_t texel = 0; texel < kBlockTexels; ++texel) {
    const size_t first = 2 * partition.subset_of(texel);
    for (size_t channel = 0; channel <= kAlphaChannel; ++channel) {
      const int32_t weight = channel == kAlphaChannel ? for_alpha[texel] : for_colour[texel];
      decoded[texel][channel] =
          static_cast<uint8_t>(weigh_endpoints(endpoints[first][channel], endpoints[first + 1][channel], weight));
    }
    if (rotation != 0) std::swap(decoded[texel][kAlphaChannel], decoded[texel][rotation - 1]);
  }
  store_block(decoded, texels);
}

}  // namespace tepui::graphics
