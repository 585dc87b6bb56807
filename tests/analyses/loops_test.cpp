#include "analyses/loops.hpp"

#include <gtest/gtest.h>

#include "common/scratch.hpp"
#include "frontend/frontend.hpp"
#include "passes/pipeline.hpp"
#include "reader/reader.hpp"

namespace tepui::analyses {
namespace {

using test::contains;

std::string report(const std::string& statements) {
  const std::string source =
      "#version 450\nlayout(binding = 0) buffer Data { int v[]; };\nlayout(push_constant) uniform P { int n; };\n"
      "void bump(inout int k) { k += v[k + 9]; }\nvoid main() {\n" +
      statements + "}";
  ir::Module module = reader::read(frontend::compile_source(source, "t.comp", {.debug_info = true}).words);
  passes::optimize(module, {.disabled = {"unroll"}});
  return report_loops(module);
}

TEST(Loops, ReportsNamesLinesAndNesting) {
  const std::string text = report("for (int i = 0; i < 8; ++i)\nfor (int j = 9; j > 0; j -= 2) v[j * 4 + i] = i * n;");
  EXPECT_TRUE(contains(text, "  loop at t.comp:6: exactly 8 trips"));
  EXPECT_TRUE(contains(text, "    loop at t.comp:7: exactly 5 trips"));
  EXPECT_TRUE(contains(text, "induction j = 9; j -= 2"));
  EXPECT_TRUE(contains(text, "derived j * 4"));
  EXPECT_TRUE(contains(text, "invariant i * n"));
}

TEST(Loops, AnotherExitOrAnUnknownBoundGivesAMaximum) {
  EXPECT_TRUE(contains(report("for (int i = 0; i < 8; ++i) { if (v[i] == 0) break; v[i] = 1; }"), "at most 8 trips"));
  EXPECT_TRUE(contains(report("for (int i = 0; i < min(n, 6); ++i) v[i] = 1;"), "at most 6 trips"));
}

TEST(Loops, CountsExitsThatAreNotAtTheHead) {
  EXPECT_TRUE(
      contains(report("int i = 0; while (true) { v[i] = 1; if (++i == 5) break; v[i] = 2; }"), ": exactly 4 trips"));
  EXPECT_TRUE(contains(report("for (int i = 1; i < 100; i *= 2) v[i] = 1;"), ": exactly 7 trips"));
}

TEST(Loops, IsNotMisledByThePitfalls) {
  for (const char* loop : {"for (int i = 0; i < 8; ++i) { v[i] = 1; while (v[i] > 3) ++i; }",
                           "for (int i = 0; i < 8; ++i) { v[i] = 1; bump(i); }",
                           "for (int i = 0; i < 8;) { if (v[i]-- > 0) continue; ++i; }",
                           "for (int i = 0; i < 8;) { if (v[i]-- < 0) ++i; }",
                           "for (ivec2 p = ivec2(0, n); p.x < 8; p.x = p.y + 1) v[p.x] = 1;",
                           "for (int i = 0; i < 8; i = 3 - i) v[i] += 1;"}) {
    const std::string text = report(loop);
    EXPECT_TRUE(contains(text, "t.comp:6: trip count unknown")) << loop;
    EXPECT_FALSE(contains(text, "\n    induction")) << loop;
  }
  EXPECT_FALSE(
      contains(report("for (int i = 0;; ++i) { if (v[i]-- > 0) continue; if (i == 4) break; v[0] = i; }"), "4 trips"));
}

}  // namespace
}  // namespace tepui::analyses
