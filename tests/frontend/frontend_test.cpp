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

TEST(Frontend, AnErrorInAnIncludedFileIsNotBlamedOnTheNextDirective) {
  const test::Scratch scratch;
  scratch.write("a.h", "float f() { return missing; }\n");
  const auto compile = [&] { compile_source("#version 450\n#include \"a.h\"\n#define X\n", scratch.path("x.comp")); };
  EXPECT_TRUE(refuses(compile, "a.h:1: error: 'missing'"));
  EXPECT_FALSE(refuses(compile, "x.comp:3"));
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
