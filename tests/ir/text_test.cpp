#include <gtest/gtest.h>

#include "common/ir_text.hpp"
#include "common/scratch.hpp"

namespace tepui::ir {
namespace {

testing::AssertionResult refused(std::string_view body, std::string_view cause) {
  return test::refuses([&] { test::parse_body(body); }, cause);
}

TEST(Text, ParsesBack) {
  const std::string text = print(test::parse_body(R"(
    %v = FAdd f32x2 f32x2(0.1,-0) f32x2(0x7f800000,1e-45) [ Name "a \22b\22\0a" ] [ Decorate RelaxedPrecision ]
    %n = Load u32 @shared Aligned|Volatile 4
    %s = Switch i64(-2)
    Case 1
      Fallthrough
    Case 0 7 0
      %p = Phi u32 %n u32(undef)
      Exit %s
    End
    Return)"));
  EXPECT_TRUE(test::contains(text, "f32x2(0.1,-0) f32x2(0x7f800000,1e-45)"));
  EXPECT_TRUE(test::contains(text, "Volatile|Aligned 4"));
  EXPECT_EQ(print(parse(text)), text);
}

TEST(Text, ErrorsHaveTheirLine) {
  EXPECT_TRUE(test::refuses([] { parse("version 1.0\n\nFrobnicate"); }, "3: 'Frobnicate' is not an opcode"));
  EXPECT_TRUE(refused("Store @out %missing\nReturn", "%missing is not defined"));
  EXPECT_TRUE(test::refuses([] { parse("version 1.0\nSourceExtension \"abcd\\00efgh\""); }, "2: a string cannot hold"));
}

TEST(Verifier, FindsBrokenRules) {
  EXPECT_TRUE(refused("%x = Load u32 @x", "open region"));
  EXPECT_TRUE(refused("Return\nReturn", "exactly one terminator"));
  EXPECT_TRUE(refused("%x = IAdd u32 u32(1) f32(1)\nReturn", "do not fit"));
  EXPECT_TRUE(refused("%s = Scope\n%x = Load u32 @x\nExit %s\nEnd\nStore @out %x\nReturn", "not visible"));
  EXPECT_TRUE(refused("%s = Scope\nExit %s\nEnd\nExit %s", "does not enclose"));
  EXPECT_TRUE(refused("%s = Scope\nExit %s\nEnd\n%p = Phi u32 u32(1) u32(2)\nReturn", "one operand for each edge"));
  EXPECT_TRUE(refused("%x = CompositeExtract u32 @table 4\nReturn", "out of range"));
}

}  // namespace
}  // namespace tepui::ir
