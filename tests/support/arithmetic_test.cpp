#include "support/arithmetic.hpp"

#include <gtest/gtest.h>

namespace tepui {
namespace {

TEST(Arithmetic, HalvesRoundToEven) {
  EXPECT_EQ(round_to_even(2.5), 2);
  EXPECT_EQ(round_to_even(-3.5), -4);
  EXPECT_EQ(round_to_even(2.5000000000000004), 3);
  EXPECT_TRUE(std::signbit(round_to_even(-0.5)));
}

// Each product is halfway between two numbers, so the least addend decides.
TEST(Arithmetic, AFusedSumIsRoundedOnce) {
  EXPECT_EQ(fused_multiply_add(4097.0F, 4097.0F, 0x1p-100F), 16785410.0F);
  EXPECT_EQ(fused_multiply_add(0x1p27 + 1, 0x1p26 + 1, 0x1p-100), 0x1p53 + 0x1p27 + 0x1p26 + 2);
}

}  // namespace
}  // namespace tepui
