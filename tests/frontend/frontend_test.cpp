#include "frontend/frontend.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "common/scratch.hpp"

namespace tepui::frontend {
namespace {

using test::contains;
using test::refuses;

constexpr std::string_view kEmpty = "#version 450\nvoid main() {}\n";

std::string assembly_of(std::string_view text, const std::string& name, const SourceOptions& options = {}) {
  const std::vector<uint32_t> words = compile_source(text, name, options).words;
  validate(words, "vulkan1.3");
  return disassemble(words);
}

TEST(Frontend, TheStageComesFromTheNameOrTheOptions) {
  EXPECT_TRUE(contains(assembly_of(kEmpty, "x.comp"), "OpEntryPoint GLCompute"));
  EXPECT_TRUE(contains(assembly_of(kEmpty, "X.FRAG.glsl"), "OpEntryPoint Fragment"));
  EXPECT_TRUE(contains(assembly_of(kEmpty, "x.frag", {.stage = "vertex"}), "OpEntryPoint Vertex"));
  EXPECT_TRUE(refuses([] { compile_source(kEmpty, "x.glsl"); }, "--stage"));
}

TEST(Frontend, WavePrefixFunctionsAreExclusive) {
  const std::string text = assembly_of(R"(RWStructuredBuffer<uint> data;
    [numthreads(4, 1, 1)] void main(uint3 id : SV_DispatchThreadID) {
      uint x = data[id.x];
      data[id.x] = WavePrefixSum(x) + WavePrefixProduct(x) + WavePrefixCountBits(x > 0) + WaveActiveSum(x);
    })",
                                       "x.comp.hlsl");
  EXPECT_TRUE(contains(text, "ExclusiveScan"));
  EXPECT_TRUE(contains(text, "Reduce"));
  EXPECT_FALSE(contains(text, "InclusiveScan"));
}

std::string assembly_of_hlsl(const std::string& body) {
  return assembly_of(
      "RWByteAddressBuffer data; RWStructuredBuffer<int> ints; RWBuffer<uint> texels;\n[numthreads(1, 1, 1)] void "
      "main() {"
      "int i = ints[0]; uint u = data.Load(4);" +
          body + "}",
      "x.comp.hlsl");
}

TEST(Frontend, AByteAddressBufferTakesInts) {
  const std::pair<const char*, const char*> calls[] = {{"Add(0, 1)", "IAdd"},
                                                       {"Exchange(0, i, i)", "Exchange"},
                                                       {"Min(0, i)", "SMin"},
                                                       {"Min(0, -1, u)", "SMin"},
                                                       {"Max(0, i, i)", "SMax"},
                                                       {"Max(0, 1)", "UMax"},
                                                       {"Max(0, u, i)", "UMax"},
                                                       {"CompareExchange(0, i, u, i)", "CompareExchange"},
                                                       {"CompareExchange(0, 0, 1, u)", "CompareExchange"}};
  for (const auto& [call, opcode] : calls)
    EXPECT_TRUE(contains(assembly_of_hlsl(format("data.Interlocked{};", call)), format("OpAtomic{} %uint", opcode)));
}

TEST(Frontend, MadTakesIntegers) {
  EXPECT_TRUE(contains(assembly_of_hlsl("i = mad(i, i, 1); uint2 v = mad(u.xx, u.xx, u.xx);"), "OpIMul %v2uint"));
  EXPECT_TRUE(contains(assembly_of_hlsl("float f = i; f = mad(f, f, f);"), "Fma"));
}

TEST(Frontend, WhatGlslangCannotTranslateIsRefused) {
  const std::pair<const char*, const char*> calls[] = {
      {"InterlockedCompareStore(ints[0], i, i);", "x.comp.hlsl:2: error: InterlockedCompareStore is not supported"},
      {"data.InterlockedCompareStore(0, u, u);", "x.comp.hlsl:2: error: InterlockedCompareStore is not supported"},
      {"u = msad4(u, u.xx, u.xxxx).x;", "x.comp.hlsl:2: error: msad4 is not supported"},
      {"abort();", "cannot translate a built-in function"},
      {"InterlockedAdd(u, 1);", "not a local or a parameter"}};
  for (const auto& call : calls) EXPECT_TRUE(refuses([&] { assembly_of_hlsl(call.first); }, call.second));
}

TEST(Frontend, OptionsReachTheOutput) {
  const std::string text =
      assembly_of("#version 450\nlayout(local_size_x = N + ONE) in; void main() {}", "x.comp",
                  {.entry = "start", .target_environment = "vulkan1.1", .defines = {"N=6", "ONE"}, .debug_info = true});
  for (const char* part : {"Version: 1.3", "\"start\"", "LocalSize 7 1 1", "OpLine"}) EXPECT_TRUE(contains(text, part));
}

TEST(Frontend, ErrorsNameTheIncludedFileAndLine) {
  const test::Scratch scratch;
  scratch.write("lib/outer.h", "#include \"inner.h\"");
  scratch.write("lib/inner.h", "\xEF\xBB\xBF// A comment.\r\nint x = missing;\r\n");
  const auto compile = [&] {
    compile_source("#version 450\n#include <outer.h>\nvoid main() {}", "x.comp",
                   {.include_folders = {scratch.path("lib")}});
  };
  EXPECT_TRUE(refuses(compile, "lib/inner.h:2: error: 'missing' : undeclared identifier"));
}

TEST(Frontend, AnIncludeMayHaveBackslashes) {
  const test::Scratch scratch;
  const std::vector<std::string> headers = {scratch.write("lib/new/a.h", "#include \"..\\two.h\""),
                                            scratch.path("lib/new/../two.h")};
  scratch.write("lib/two.h", "void main() {}");
  const std::vector<std::string> included =
      compile_source("#version 450\n#include \"lib\\new\\a.h\"", scratch.path("x.comp")).included_files;
  EXPECT_TRUE(std::ranges::is_permutation(included, headers));
  EXPECT_NO_THROW(
      compile_source("#version 450\n#include <new\\a.h>", "x.comp", {.include_folders = {scratch.path("lib")}}));
}

TEST(Frontend, AFileThatIncludesItselfIsRefused) {
  const test::Scratch scratch;
  const std::string text = "#include \"x.comp\"\n";
  EXPECT_TRUE(refuses([&] { compile_source(text, scratch.write("x.comp", text)); }, "deeper than the limit of 200"));
}

TEST(Frontend, HlslNeedsItsEntryPoint) {
  constexpr std::string_view kText =
      "RWStructuredBuffer<uint> data; [numthreads(4, 1, 1)] void fill(uint i : SV_GroupIndex) { data[i] = i; }";
  EXPECT_TRUE(contains(assembly_of(kText, "x.comp.hlsl", {.entry = "fill"}), "OpFunctionCall"));
  EXPECT_TRUE(refuses([&] { compile_source(kText, "x.comp.hlsl"); }, "--entry"));
}

TEST(Frontend, ShadertoyFilesKeepTheirLineNumbersAndStartAtZero) {
  const std::string head = "// void main() is not here.\nvoid mainImage(out vec4 o, vec2 p) {\n";
  EXPECT_TRUE(contains(assembly_of(head + "float sampler; o += sampler + iTime; }", "toy.glsl"), "OpConstantNull"));
  EXPECT_TRUE(refuses([&] { compile_source(head + "o = missing; }", "toy.glsl"); }, "toy.glsl:3: error:"));
}

TEST(Frontend, AssemblyKeepsItsVersion) {
  const std::vector<uint32_t> words = compile_source(kEmpty, "x.comp", {.target_environment = "vulkan1.0"}).words;
  EXPECT_EQ(assemble(disassemble(words), "x.spvasm")[1], words[1]);
  EXPECT_TRUE(refuses([] { assemble("OpCapability Shader\nOpWhatever", "x.spvasm"); }, "x.spvasm:2: error:"));
  EXPECT_TRUE(refuses([] { validate_input(assemble("OpCapability Shader", "x.spvasm")); }, "invalid SPIR-V"));
}

TEST(Frontend, AVeryLongExpressionFitsTheStack) {
  std::string sum = "x";
  for (int term = 0; term < 100'000; ++term) sum += "+x";
  EXPECT_GT(compile_source("#version 450\nshared uint x; void main() { x = " + sum + "; }", "x.comp").words.size(),
            500'000U);
}

TEST(Frontend, LinesMayEndInAnyWay) { EXPECT_EQ(plain_text("\xEF\xBB\xBF;\r\nb\r\rc\nd", "x"), ";\nb\n\nc\nd\n"); }

TEST(Frontend, AControlCharacterIsNotEchoed) {
  EXPECT_TRUE(refuses([] { compile_source("#version 450\n\x1b[0m", "x.comp"); }, "x.comp:2: error: a character"));
}

TEST(Frontend, WideTextIsRefusedByName) {
  EXPECT_TRUE(refuses([] { compile_source(std::string_view("\xFF\xFEv\0", 4), "x.comp"); }, "UTF-16"));
}

}  // namespace
}  // namespace tepui::frontend
