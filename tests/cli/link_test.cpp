#include "cli/program.hpp"

namespace tepui::test {
namespace {

using LinkCommand = Program;

TEST_F(LinkCommand, WritesAllStagesOrNone) {
  write("between.h", "struct Between { float a : A; float b : B; };");
  write("a.hlsl", R"(#include "between.h"
Between vertex(float x : X) { Between o; o.a = x; o.b = sin(x); return o; }
float pixel(Between i) : SV_Target { return i.a; }
float greedy(Between i, float c : C) : SV_Target { return c; })");
  const std::string vertex = "link -S a.hlsl --stage vert -e vertex -o v.spvasm ";
  EXPECT_TRUE(fails(vertex + "a.hlsl --stage frag -e greedy -o f.spvasm", "at location 2 is no output"));
  EXPECT_TRUE(fails(vertex + "a.hlsl --stage frag -e pixel -o between.h", "would replace an included file"));
  EXPECT_TRUE(fails(vertex + "a.hlsl -o f.spvasm", "once for each shader", 2));
  EXPECT_FALSE(has("v.spvasm"));

  output_of(vertex + "a.hlsl --stage frag -e pixel -o f.spvasm --validate --stats stats --depfile rules");
  EXPECT_FALSE(contains(read("v.spvasm"), "Sin"));
  EXPECT_TRUE(contains(read("f.spvasm"), "OpEntryPoint Fragment"));
  EXPECT_TRUE(contains(read("stats"), "\"label\":\"pixel\""));
  EXPECT_TRUE(contains(read("rules"), "f.spvasm: a.hlsl \\\n  between.h"));
}

TEST_F(LinkCommand, FixesAConstantThatOnlyOneStageHas) {
  write("a.vert.hlsl", "[[vk::constant_id(1)]] const float GAIN = 1; float main() : A { return GAIN; }");
  write("a.frag.hlsl",
        "[[vk::constant_id(1)]] const float BIAS = 3; float main(float a : A) : SV_Target { return a + BIAS; }");
  const std::string link = "link -S a.vert.hlsl a.frag.hlsl --out-dir out --spec ";
  output_of(link + "GAIN=2");
  EXPECT_TRUE(contains(read("out/a.frag.spvasm"), "OpConstant %float 2"));
  EXPECT_TRUE(contains(read("out/a.frag.spvasm"), "OpSpecConstant %float 3"));
  EXPECT_TRUE(fails(link + "GIAN=2", "no specialization constant called 'GIAN'"));
}

}  // namespace
}  // namespace tepui::test
