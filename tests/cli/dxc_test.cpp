// `tepui dxc`, and the options for HLSL of the other commands.
#include "program.hpp"

namespace tepui::test {
namespace {

class Dxc : public Program {
 protected:
  Dxc() {
    write("inc/scale.hlsli", "#pragma once\n#ifndef SCALE\n#define SCALE 3\n#endif\n");
    write("a.hlsl", R"(#include "inc\Scale.hlsli"
cbuffer Numbers : register(b0) { float first; float rest[2]; float last; float2x3 turn; };
StructuredBuffer<float> source : register(t0);
RWStructuredBuffer<float> result : register(u0, space1);
Texture2D unused : register(t5);
[numthreads(SCALE, 1, 1)] void main() { result[0] = source[0] * last + turn[0][1]; })");
  }

  std::string listing(const std::string& flags) const { return output_of("dxc -spirv -T cs_6_2 a.hlsl " + flags); }
};

TEST_F(Dxc, TakesEverySpellingOfAFlag) {
  output_of("dxc -spirv -T cs_6_0 -E main -D SCALE=5 a.hlsl -Fo plain.spv");
  write("flags.rsp", "\xEF\xBB\xBF# A comment\r\n-spirv /Tcs_6_0\r\n@more.rsp -Fo \"my file.spv\"");
  write("more.rsp", "-DSCALE=5 a.hlsl");
  output_of("dxc @flags.rsp");
  EXPECT_EQ(read("my file.spv"), read("plain.spv"));
  EXPECT_EQ(
      shell("ln -s \"$TEPUI\" dxc && ./dxc /nologo /Emain /DSCALE=5 /T cs_6_0 \"$PWD/a.hlsl\" /Fob.spv -spirv").status,
      0);
  EXPECT_EQ(read("b.spv"), read("plain.spv"));
}

TEST_F(Dxc, FlagsReachTheModule) {
  const std::pair<const char*, const char*> examples[] = {
      {"", "Version: 1.0"},
      {"-fspv-target-env=vulkan1.1spirv1.4", "Version: 1.4"},
      {"-DSCALE=__HLSL_VERSION-2010 -HV 2018", "LocalSize 8 1 1"},
      {"-DSCALE=__SHADER_TARGET_STAGE*10+__SHADER_TARGET_MINOR", "LocalSize 52 1 1"},
      {"-fspv-entrypoint-name=start", "\"start\""},
      {"-fvk-t-shift 16 0", "%source Binding 16"},
      {"-fvk-u-shift 7 all", "%result Binding 7"},
      {"-vkbr b0 0 1 2 -vkbr t0 0 3 4 -vkbr u0 1 5 6 -vkbr t5 0 7 8", "%result DescriptorSet 6"},
      {"-fvk-use-dx-layout", "%type_Numbers 2 Offset 36"},
      {"-fvk-use-scalar-layout", "%type_Numbers 2 Offset 12"},
      {"-Zpr", "%type_Numbers 3 ColMajor"},
      {"-Zi", "OpLine"},
      {"-fspv-preserve-bindings", "%unused Binding 5"}};
  for (const auto& [flags, part] : examples) EXPECT_TRUE(contains(listing(flags), part)) << flags;
  for (const char* level : {"-Od", "-O3"}) EXPECT_FALSE(contains(listing(level), "%unused")) << level;
}

TEST_F(Dxc, WritesEachKindOfOutput) {
  listing("-Fo a.spv -Fh a.h -Fc a.txt -MD");
  EXPECT_TRUE(contains(read("a.h"), "const unsigned char g_main[] = {\n    0x03, 0x02, 0x23, 0x07,"));
  EXPECT_TRUE(contains(read("a.txt"), "OpEntryPoint GLCompute"));
  EXPECT_EQ(read("a.d"), "a.spv: a.hlsl \\\n  inc/scale.hlsli\ninc/scale.hlsli:\n");
  EXPECT_EQ(listing("-M -Fo a.spv"), read("a.d"));
  EXPECT_TRUE(contains(listing("-Fh - -Vn kBlur"), " kBlur[]"));

  for (const char* flags : {"-P a.hlsl", "-P -Fi a.i a.hlsl", "-P a.i a.hlsl", "a.hlsl -P a.i"}) {
    write("a.i", "");
    output_of(format("dxc {}", flags));
    EXPECT_TRUE(contains(read("a.i"), "[numthreads(3, 1, 1)]")) << flags;
  }
  output_of("dxc -spirv -T cs_6_2 a.i -Fo again.spv");
  EXPECT_EQ(read("again.spv"), read("a.spv"));
}

TEST_F(Dxc, WarningsCanBeHiddenOrMadeErrors) {
  write("w.hlsl", "#warning look\n[numthreads(1, 1, 1)] void main() {}");
  const std::string command = "dxc -spirv -T cs_6_0 w.hlsl -Fo w.spv ";
  EXPECT_TRUE(fails(command + "-WX", "w.hlsl:1:2: error: look"));
  EXPECT_FALSE(has("w.spv"));
  EXPECT_TRUE(fails(command, "w.hlsl:1:2: warning: look", 0));
  for (const char* flags : {"-no-warnings", "-WX '-Wno-#warnings'", "-Fe w.txt"}) output_of(command + flags);
  EXPECT_TRUE(contains(read("w.txt"), "warning: look"));
}

TEST_F(Dxc, RefusesByName) {
  const std::string command = "dxc -spirv -T cs_6_0 a.hlsl ";
  EXPECT_TRUE(fails("dxc -T cs_6_0 a.hlsl -Fo a.dxil", "DXIL is not supported"));
  EXPECT_TRUE(fails(command + "-Fd a.pdb", "-Fd is for DXIL"));
  EXPECT_TRUE(fails(command + "-Oconfig=-O", "-Oconfig= is not supported"));
  EXPECT_TRUE(fails(command + "-fvk-new", "unknown flag -fvk-new", 2));
  EXPECT_TRUE(fails(command + "-fvk-t-shift 1", "needs 2 values", 2));
  EXPECT_TRUE(fails(command + "-T xs_6_0", "is not a profile", 2));
  EXPECT_TRUE(fails("dxc -spirv a.hlsl", "profile is missing", 2));
  write("loop.rsp", "@loop.rsp");
  EXPECT_TRUE(fails("dxc @loop.rsp", "name itself", 2));
}

TEST_F(Dxc, NeverWritesOverWhatItReads) {
  const std::string before = read("a.hlsl") + read("inc/scale.hlsli");
  for (const char* flags : {"-Fo a.hlsl", "-Fh inc/scale.hlsli", "-Fe inc/scale.hlsli -Fo a.spv", "-P -Fi a.hlsl"})
    EXPECT_TRUE(fails(format("dxc -spirv -T cs_6_0 a.hlsl {}", flags), "would replace")) << flags;
  EXPECT_EQ(read("a.hlsl") + read("inc/scale.hlsli"), before);
}

TEST_F(Dxc, OtherCommandsWantRegistersApart) {
  EXPECT_TRUE(fails("compile a.hlsl --stage comp -S", "--shift"));
  const std::string text =
      output_of("compile a.hlsl --stage cs_6_0 -S --shift t=8,0 --shift u=4 --layout dx --row-major");
  for (const char* part : {"%source Binding 8", "%result Binding 4", "2 Offset 36", "3 ColMajor"})
    EXPECT_TRUE(contains(text, part));
  EXPECT_TRUE(fails("compile a.hlsl --shift x=1", "b, t, s or u", 2));
}

TEST_F(Dxc, OtherCommandsChooseTheLanguage) {
  write(
      "b.comp.hlsl",
      "RWStructuredBuffer<uint> r;\n[numthreads(1, 1, 1)] void fill() { r[0] = sizeof(half); r[1] = __HLSL_VERSION; }");
  const std::string run = "run b.comp.hlsl --zeros r=2 --print r ";
  EXPECT_TRUE(contains(output_of(run + "-e fill"), "[4, 2021]"));
  EXPECT_TRUE(contains(output_of(run + "-e fill --enable-16bit-types --hlsl-version 2018"), "[2, 2018]"));
  EXPECT_TRUE(fails(run, "'main'"));
}

TEST_F(Dxc, HlslCanBeVerifiedAndReportedOn) {
  const std::string shader = "a.hlsl --stage comp --shift t=8 -DSCALE=1";
  EXPECT_EQ(tepui("verify --runs 1 " + shader).status, 0);
  EXPECT_TRUE(contains(output_of("report " + shader), "a.hlsl:6 in main"));
}

}  // namespace
}  // namespace tepui::test
