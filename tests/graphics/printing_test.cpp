#include <gtest/gtest.h>

#include "common/graphics_jobs.hpp"

namespace tepui::graphics {
namespace {

std::string printed_by(const std::string& statements, uint32_t groups = 1, std::string_view device = "cpu") {
  runtime::Job job{.groups = {groups, 1, 1}};
  return run(device, "test.comp",
             R"(
    #extension GL_EXT_debug_printf : require
    #extension GL_ARB_gpu_shader_int64 : require
    layout(local_size_x = 2) in;
    void main() { int i = int(gl_GlobalInvocationID.x); )" +
                 statements + "}",
             job)
      .printed;
}

TEST(Printing, FormatsEveryType) {
  EXPECT_EQ(
      printed_by(
          R"(if (i == 1) debugPrintfEXT("%d %04x %.2v2f %lu %g %d 100%%", -i, 171, vec2(i, 0.5), uint64_t(i) << 40, 0.25lf, i == 1);)"),
      "-1 00ab 1.00, 0.50 1099511627776 0.25 1 100%\n");
}

TEST(Printing, TakesEitherSpellingOfAWideNumber) {
  EXPECT_EQ(printed_by(R"(if (i == 1) debugPrintfEXT("%ul %lul %ul", 5ul, 6ul, 7u);)"), "5 6l 7l\n");
}

TEST(Printing, OrdersLinesByInvocation) {
  EXPECT_EQ(printed_by(R"(debugPrintfEXT("a%d", i); if (i % 2 == 0) debugPrintfEXT("b\n");)", 2),
            "a0\nb\na1\na2\nb\na3\n");
}

TEST(Printing, WorksOnTheEmulator) {
  EXPECT_EQ(printed_by(R"(debugPrintfEXT("%d %.1f", i, i * 0.5);)", 2, "gfx1030"), "0 0.0\n1 0.5\n2 1.0\n3 1.5\n");
}

TEST(Printing, LeavesWhatItCannotFormatAsText) {
  EXPECT_EQ(printed_by(R"(if (i == 0) debugPrintfEXT("%s %n %99999d {} %d %d %", 7);)"), "%s %n %99999d {} 7 %d %\n");
  EXPECT_EQ(printed_by(R"(if (i == 0) debugPrintfEXT("%000000000000005d", 7);)"), "%000000000000005d\n");
}

TEST(Printing, CountsWhatDoesNotFit) {
  EXPECT_TRUE(printed_by(R"(debugPrintfEXT("");)", 600'000).ends_with("\n(151425 more messages did not fit)\n"));
}

}  // namespace
}  // namespace tepui::graphics
