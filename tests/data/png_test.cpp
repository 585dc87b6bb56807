#include <gtest/gtest.h>

#include "common/scratch.hpp"
#include "data/array_files.hpp"

namespace tepui::data {
namespace {

using namespace std::string_literals;

std::string big_endian(size_t number) {
  return {static_cast<char>(number >> 24), static_cast<char>(number >> 16), static_cast<char>(number >> 8),
          static_cast<char>(number)};
}

std::string chunk(const std::string& type, const std::string& data) {
  uint32_t crc = UINT32_MAX;
  for (const char byte : type + data) {
    crc ^= static_cast<uint8_t>(byte);
    for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ ((crc & 1) != 0 ? 0xEDB88320 : 0);
  }
  return big_endian(data.size()) + type + data + big_endian(~crc);
}

/// A zlib stream of one short block that is not compressed.
std::string stored(const std::string& data) {
  uint32_t sum = 1, sum_of_sums = 0;
  for (const char byte : data) sum_of_sums += sum += static_cast<uint8_t>(byte);
  const auto size = static_cast<char>(data.size());
  return "\x78\x01\x01"s + size + '\0' + static_cast<char>(~size) + '\xFF' + data + big_endian(sum_of_sums << 16 | sum);
}

enum Colours : char { kGrey = 0, kRgb = 2, kPalette = 3, kGreyAlpha = 4, kRgba = 6 };

/// Two pixels in a row, with a gamma of 1. Each of `rows` begins with its filter.
std::string png(Colours colours, char bits, const std::string& rows, const std::string& chunks = "",
                bool interlaced = false) {
  return "\x89PNG\r\n\x1A\n" +
         chunk("IHDR", big_endian(2) + big_endian(1) + bits + static_cast<char>(colours) + "\0\0"s +
                           static_cast<char>(interlaced)) +
         chunk("gAMA", big_endian(100000)) + chunks + chunk("IDAT", stored(rows)) + chunk("IEND", "");
}

TEST(Png, SamplesArriveAsStored) {
  const std::pair<std::string, std::string> cases[] = {
      {png(kRgba, 8, "\0rgb\0RGBA"s), "rgb\0RGBA"s},
      {png(kRgba, 8, "\0rgba\0RGBA"s, "", true), "rgbaRGBA"},
      {png(kRgb, 8, "\0rgbRGB"s, chunk("tRNS", "\0r\0g\0b"s)), "rgb\0RGB\xFF"s},
      {png(kGrey, 2, "\0\x60"s), "\x55\x55\x55\xFF\xAA\xAA\xAA\xFF"},
      {png(kGreyAlpha, 8, "\0gaGA"s), "gggaGGGA"},
      {png(kPalette, 1, "\0\x80"s, chunk("PLTE", "rgbRGB") + chunk("tRNS", "a")), "RGB\xFFrgba"},
      {png(kGrey, 16, "\0hlHL"s), "lhlhlh\xFF\xFFLHLHLH\xFF\xFF"},
      {png(kGreyAlpha, 16, "\0hlAaHL\0\1"s), "lhlhlhaALHLHLH\1\0"s}};
  for (const auto& [file, pixels] : cases) {
    const Array array = decode_png(file);
    EXPECT_EQ(array.bytes, pixels);
    EXPECT_EQ(array.shape, (std::vector<uint64_t>{1, 2, 4}));
    EXPECT_EQ(array.type.value().bytes, pixels.size() / 8);
  }
}

TEST(Png, ATruncatedFileIsRefused) {
  const std::string file = png(kGrey, 8, "\0gG"s);
  for (size_t size = 0; size < file.size() - chunk("IEND", "").size(); ++size)
    EXPECT_TRUE(test::refuses([&] { decode_png(file.substr(0, size)); }, "not a usable PNG file"));
}

}  // namespace
}  // namespace tepui::data
