// Files as editors and other systems save them give the clean file's result.
#include <gtest/gtest.h>

#include "common/scratch.hpp"
#include "frontend/frontend.hpp"
#include "input/input.hpp"
#include "ir/text.hpp"
#include "targets/target.hpp"

namespace tepui::test {
namespace {

constexpr std::string_view kHeader = "#define SIX 2 * \\\n  3\n";
constexpr std::string_view kGlsl =
    "#version 450\n#include \"größe.h\"\nlayout(binding = 0) buffer B { uint v; };\nvoid main() {\n  v = SIX;\n}\n";
constexpr std::string_view kHlsl =
    "#include \"größe.h\"\nRWStructuredBuffer<uint> v;\n[numthreads(1, 1, 1)]\nvoid main() {\n  v[0] = SIX;\n}\n";

std::string with_line_ends(std::string_view text, std::string_view end) {
  std::string result;
  for (const char letter : text) result += letter == '\n' ? end : std::string_view(&letter, 1);
  return result;
}

class SavedFiles : public testing::Test, public Scratch {
 protected:
  SavedFiles() { write("着色器 (copy)/größe.h", kHeader); }

  input::Input load(const std::string& name, std::string_view contents) const {
    return input::load_file(write("着色器 (copy)/" + name, contents), {.validate = true});
  }

  std::string compiled(const std::string& name, std::string_view contents) const {
    ir::Module module = input::read(load(name, contents));
    return targets::named("spirv").compile(module, {}).output;
  }

  /// All that is done to a text at once: a byte-order mark, comments in UTF-8 and Latin-1, and no last line end.
  static std::string as_saved(std::string_view text, std::string_view comment, std::string_view line_end) {
    return with_line_ends(
        format("\xEF\xBB\xBF{0} Größe 大小 ✅\n{0} Gr\xF6\xDF\n{1}", comment, text.substr(0, text.size() - 1)),
        line_end);
  }

  void expect_same_when_saved(const std::string& name, const std::string& other_name, std::string_view text,
                              std::string_view comment) {
    const std::string clean = compiled(name, text);
    for (const std::string_view line_end : {"\r\n", "\r"}) {
      write("着色器 (copy)/größe.h", as_saved(kHeader, "//", line_end));
      EXPECT_EQ(compiled(other_name, as_saved(text, comment, line_end)), clean) << other_name;
    }
  }
};

TEST_F(SavedFiles, Text) {
  expect_same_when_saved("x.comp", "X.COMP.GLSL", kGlsl, "//");
  expect_same_when_saved("x.comp.hlsl", "X.Comp.HLSL", kHlsl, "//");
  const input::Input input = load("x.comp", kGlsl);
  expect_same_when_saved("x.spvasm", "X.SPVASM", frontend::disassemble(input.words), ";");
  expect_same_when_saved("x.tir", "X.TIR", ir::print(input::read(input)), ";");
}

TEST_F(SavedFiles, BigEndianSpirv) {
  std::vector<uint32_t> words = load("x.comp", kGlsl).words;
  const std::string clean = compiled("x.spv", bytes_of(words));
  for (uint32_t& word : words) word = __builtin_bswap32(word);
  EXPECT_EQ(compiled("X.SPV", bytes_of(words)), clean);
}

TEST_F(SavedFiles, WhatCannotBeReadIsNamed) {
  for (const char* name : {"x.comp", "x.spvasm", "x.tir"})
    EXPECT_TRUE(refuses([&] { load(name, std::string_view("\xFF\xFE;\0", 4)); }, "UTF-16")) << name;
  write("着色器 (copy)/größe.h", std::string_view("\xFE\xFF\0;", 4));
  EXPECT_TRUE(refuses([&] { load("x.comp", kGlsl); }, "größe.h: error: the file is in UTF-16"));
  EXPECT_NO_THROW(load("x.comp", "#version 450\n#if 0\n#include \"größe.h\"\n#endif\nvoid main() {}"));
  EXPECT_TRUE(refuses([&] { load("x.comp", "#version 450\nvoid\xC2\xA0main() {}"); },
                      "x.comp:2: error: a character outside ASCII"));
}

}  // namespace
}  // namespace tepui::test
