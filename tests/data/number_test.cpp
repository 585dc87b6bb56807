#include "data/number.hpp"

#include <gtest/gtest.h>

namespace tepui::data {
namespace {

TEST(Number, KeepsEveryDigitOfAnInteger) {
  for (const uint64_t bits : {UINT64_MAX, UINT64_MAX / 2, UINT64_MAX / 2 + 2, (uint64_t{1} << 53) + 1}) {
    EXPECT_EQ(Number::of_unsigned(bits).as_integer(false, 64), bits);
    EXPECT_EQ(Number::of_signed(static_cast<int64_t>(bits)).as_integer(true, 64), bits);
    EXPECT_EQ(Number::of_unsigned(bits) - Number::of_unsigned(bits - 1), 1);
    EXPECT_TRUE(Number::of_unsigned(bits - 1) < Number::of_unsigned(bits));
  }
}

TEST(Number, TextIsAnIntegerOnlyIfItIsWholeAndFits) {
  const auto as_unsigned = [](const char* text) { return Number::from_text(text).as_integer(false, 64); };
  EXPECT_EQ(as_unsigned("18446744073709551615"), UINT64_MAX);
  EXPECT_EQ(as_unsigned("0xFFFFFFFFFFFFFFFE"), UINT64_MAX - 1);
  EXPECT_EQ(as_unsigned("1.2345678901234567890e18"), 1234567890123456789U);
  EXPECT_EQ(as_unsigned("1e19"), 10000000000000000000U);
  for (const char* text : {"18446744073709551616", "9007199254740992.5", "-1", "0.5", "nan", "inf"})
    EXPECT_EQ(as_unsigned(text), std::nullopt) << text;
  EXPECT_EQ(Number::from_text("-9223372036854775808").as_integer(true, 64), uint64_t{1} << 63);
  EXPECT_EQ(Number::from_text("-9223372036854775809").as_integer(true, 64), std::nullopt);
}

}  // namespace
}  // namespace tepui::data
