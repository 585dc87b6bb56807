#include "data/expectations.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "data/images.hpp"
#include "support/error.hpp"
#include "support/system/files.hpp"

namespace tepui::data {
namespace {

template <class T>
runtime::Image row_of(graphics::TexelFormat texel_format, const std::vector<T>& texels) {
  const std::span<const std::byte> bytes = std::as_bytes(std::span(texels));
  return {
      .format = texel_format, .width = static_cast<uint32_t>(texels.size()), .texels = {bytes.begin(), bytes.end()}};
}

std::string difference_of(const runtime::Image& image, const Expected& expected, std::string_view tolerance = "0") {
  return compare_image(image, "x", expected, parse_tolerance(tolerance)).value_or("");
}

TEST(Expectations, APictureIsComparedInItsOwnSteps) {
  const runtime::Image image = row_of<float>(graphics::TexelFormat::R32Float, {0.5F, 7});
  Expected png = {.kind = Expected::Kind::Picture, .array = picture_from_image(image)};
  EXPECT_EQ(difference_of(image, png), "");
  --png.array.bytes[4];
  EXPECT_EQ(difference_of(image, png), "x(1,0).r is 255/255, and 254/255 is expected; 1 of 2 values differs, by 1/255");
  EXPECT_EQ(difference_of(image, png, "1/255"), "");
  EXPECT_EQ(difference_of(row_of<float>(graphics::TexelFormat::R32Float, {0.5F}), png),
            "x is 1x1, and 2x1 is expected");
}

TEST(Expectations, NoToleranceCoversANanOrAnInfinity) {
  const runtime::Image image = row_of<float>(graphics::TexelFormat::R32Float, {NAN, INFINITY, -0.0F, 0.1F});
  EXPECT_EQ(difference_of(image, read_expected("nan,inf,0,0.1")), "");
  EXPECT_NE(difference_of(image, read_expected("1,inf,0,0.1"), "1e30,1e30"), "");
  EXPECT_NE(difference_of(image, read_expected("nan,inf,inf,0.1"), "1,1"), "");
}

TEST(Expectations, IntegersMustBeEqual) {
  const runtime::Image image = row_of<uint32_t>(graphics::TexelFormat::R32Uint, {300, 4});
  EXPECT_EQ(difference_of(image, read_expected("300,4")), "");
  EXPECT_NE(difference_of(image, read_expected("300,5"), "2"), "");
  EXPECT_NE(difference_of(image, {.kind = Expected::Kind::Picture, .array = picture_from_image(image)}), "");
  EXPECT_THROW(difference_of(image, read_expected("300,4.5")), InputError);
}

TEST(Expectations, AValueMustHaveAsManyNumbers) {
  Layouts layouts;
  const LayoutId word = layouts.add({.size = 4});
  const LayoutId padded = layouts.add({.shape = Layout::Shape::Sequence, .element = word, .stride = 8});
  const std::vector<uint32_t> words = {1, 99, 2, 99};
  const auto compare = [&](const char* numbers) {
    return compare_value(layouts, padded, "x", std::as_bytes(std::span(words)), read_expected(numbers), {})
        .value_or("");
  };
  EXPECT_EQ(compare("1,2"), "");
  EXPECT_EQ(compare("1"), "x has 2 values, and 1 are expected");
  EXPECT_EQ(compare("1,3"), "x[1] is 2, and 3 is expected; 1 of 2 values differs, by 1");
}

}  // namespace
}  // namespace tepui::data
