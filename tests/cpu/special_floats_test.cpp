// Functions of infinities, NaNs and signed zeros, in a shader that asks for them to be preserved.
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <numbers>

#include "common/graphics_jobs.hpp"
#include "support/format.hpp"

namespace tepui::graphics {
namespace {

float special_result(std::string_view expression, float a, float b = 0) {
  runtime::Job job = {.buffers = {{runtime::BindPoint{0, 0}, bytes_of(std::vector{a, b})}}};
  run("cpu", "test.comp",
      format(R"(
    #extension GL_EXT_spirv_intrinsics : require
    // This is SignedZeroInfNanPreserve, for 32 bits.
    spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [4466], 4461, 32);
    layout(binding = 0) buffer Data {{ float a, b; }};
    void main() {{ float whole; a = {}; }})",
             expression),
      job);
  return elements_of<float>(job.buffers[0].bytes)[0];
}

bool is_minus_zero(float x) { return x == 0 && std::signbit(x); }

TEST(SpecialFloats, KeepTheSignOfZero) {
  EXPECT_TRUE(is_minus_zero(special_result("min(a, b)", -0.0F, 0.0F)));
  EXPECT_EQ(std::bit_cast<uint32_t>(special_result("max(a, b)", 0.0F, -0.0F)), 0);
  EXPECT_TRUE(is_minus_zero(special_result("modf(a, whole)", -1)));
  EXPECT_TRUE(is_minus_zero(special_result("modf(a, whole)", -INFINITY)));
  EXPECT_EQ(special_result("modf(a, whole)", -1.25F), -0.25F);
}

TEST(SpecialFloats, GiveAnglesAndSigns) {
  EXPECT_FLOAT_EQ(special_result("atan(a, b)", INFINITY, -INFINITY), 3 * std::numbers::pi_v<float> / 4);
  EXPECT_TRUE(std::isnan(special_result("atan(a, b)", 1, NAN)));
  EXPECT_TRUE(std::isnan(special_result("atan(a, b)", NAN, 1)));
  EXPECT_EQ(special_result("sign(a)", NAN), 0);
}

TEST(SpecialFloats, HaveASignThatIsANumberWithoutFloatControls) {
  runtime::Job job = {.buffers = {{runtime::BindPoint{0, 0}, bytes_of(std::vector{NAN})}}};
  run("cpu", "test.comp", "layout(binding = 0) buffer Data { float a; }; void main() { a = sign(a); }", job);
  EXPECT_EQ(elements_of<float>(job.buffers[0].bytes)[0], 0);
}

}  // namespace
}  // namespace tepui::graphics
