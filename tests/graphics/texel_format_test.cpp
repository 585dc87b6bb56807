#include "graphics/texel_format.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>

namespace tepui::graphics {
namespace {

Texel floats(std::array<float, 4> values) { return std::bit_cast<Texel>(values); }

uint32_t encoded(TexelFormat format, const Texel& texel) {
  std::array<std::byte, 4> bytes = {};
  encode_texel(format, texel, bytes.data());
  return std::bit_cast<uint32_t>(bytes);
}

TEST(TexelFormat, EncodingWhatWasDecodedKeepsItsValue) {
  std::mt19937 random(1);
  for (size_t index = 0; index < kTexelFormatCount; ++index) {
    const auto format = static_cast<TexelFormat>(index);
    EXPECT_EQ(texel_format_named(layout_of(format).name), format);
    for (int round = 0; round < 2000; ++round) {
      std::array<std::byte, 16> bytes = {};
      for (std::byte& byte : bytes) byte = static_cast<std::byte>(random());
      const Texel texel = decode_texel(format, bytes.data());
      encode_texel(format, texel, bytes.data());
      ASSERT_EQ(decode_texel(format, bytes.data()), texel) << layout_of(format).name;
    }
  }
}

TEST(TexelFormat, KnownEncodings) {
  EXPECT_EQ(encoded(TexelFormat::Rgba8Unorm, floats({2, -1, 0.2F, NAN})), 0x003300FFU);
  EXPECT_EQ(encoded(TexelFormat::Rgba8Srgb, floats({0.5F, 0, 1, 0.2F})), 0x33FF00BCU);
  EXPECT_EQ(encoded(TexelFormat::Rg16Float, floats({-1.5F, 65520})), 0x7C00BE00U);
  EXPECT_EQ(encoded(TexelFormat::Rg11B10Float, floats({1, -1, 1})), 0x3C0U | 0x1E0U << 22);
  EXPECT_EQ(encoded(TexelFormat::Rg8Sint, {300, static_cast<uint32_t>(-300)}), 0x807FU);
}

}  // namespace
}  // namespace tepui::graphics
