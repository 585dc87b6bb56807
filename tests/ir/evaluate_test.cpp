#include "ir/evaluate.hpp"

#include <gtest/gtest.h>

#include <bit>

namespace tepui::ir {
namespace {

float folded_float(Op op, float operand) {
  const Shape shape = {.kind = Kind::Float, .bits = 32};
  const uint64_t bits = std::bit_cast<uint32_t>(operand);
  return std::bit_cast<float>(static_cast<uint32_t>(evaluate(op, shape, shape, {bits}).value()));
}

TEST(Evaluate, LargeAnglesAreReducedExactly) {
  EXPECT_EQ(folded_float(Op::Sin, 0x1p100F), -0.872183621F);
  EXPECT_EQ(folded_float(Op::Cos, -0x1p127F), 0.781914651F);
  EXPECT_EQ(folded_float(Op::Tan, 52174), -181570.297F);  // It is very near an odd number of right angles.
}

}  // namespace
}  // namespace tepui::ir
