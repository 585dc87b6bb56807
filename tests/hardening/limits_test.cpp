// Each limit of docs/limits.md that holds for all targets is refused by its number, and what is just within it
// compiles.
#include <pthread.h>

#include <functional>
#include <thread>

#include <gtest/gtest.h>

#include <cmath>
#include <filesystem>

#include "common/ir_text.hpp"
#include "common/scratch.hpp"
#include "frontend/frontend.hpp"
#include "frontend/survey.hpp"
#include "input/input.hpp"
#include "reader/reader.hpp"
#include "runtime/devices.hpp"
#include "support/limits.hpp"

static bool expects_leaks = false;
/// LeakSanitizer asks this as the process ends.
extern "C" int __lsan_is_turned_off() { return expects_leaks ? 1 : 0; }

namespace tepui::test {
namespace {

#ifdef TEPUI_SANITIZE
constexpr size_t kStackBytes = 64 << 20;  // The sanitizers make each frame several times as large.
#else
constexpr size_t kStackBytes = 8 << 20;
#endif

void on_a_full_stack(const std::function<void()>& action) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
  std::thread(action).join();
}

/// `pattern` for each number below `count`, which is its {0}. {1} is the next one.
std::string repeated(size_t count, std::string_view pattern) {
  std::string text;
  for (size_t number = 0, next = 1; number < count; ++number, ++next)
    text += tepui::vformat(pattern, fmt::make_format_args(number, next));
  return text;
}

std::string glsl(std::string_view globals, std::string_view body) {
  return format("#version 450\nlayout(binding = 0) buffer B {{ uint v[]; }};\n{}\nvoid main() {{ {} }}", globals, body);
}

/// What the survey says of GLSL that needs no preprocessing, without the time that glslang takes on what is within the
/// limits.
void survey(const std::string& text) { frontend::survey(text); }

ir::Module module_of(const std::string& text, const std::string& name = "x.comp") {
  return input::read(input::load(text, name, {}));
}

testing::AssertionResult is_past(const std::string& text, std::string_view limit, const std::string& name = "x.comp") {
  return refuses([&] { module_of(text, name); }, limit);
}

/// For what is known only once constants are fixed or calls are inlined. SPIR-V output needs neither.
void expect_refused_as_machine_code(const std::string& text, std::string_view limit) {
  const ir::Module module = module_of(text);
  for (const targets::TargetInfo& target : targets::all()) {
    ir::Module copy = module;
    if (target.name == "spirv")
      EXPECT_NO_THROW(target.compile(copy, {}));
    else
      EXPECT_TRUE(refuses([&] { target.compile(copy, {}); }, limit)) << target.name;
  }
}

void expect_refused_on_every_device(const std::string& text, std::string_view limit) {
  const ir::Module module = module_of(text);
  for (const runtime::DeviceInfo& device : runtime::devices()) {
    ir::Module copy = module;
    runtime::Job job;
    EXPECT_TRUE(refuses([&] { device.run(copy, runtime::specialize(copy, {}), {}, job); }, limit)) << device.name;
  }
}

TEST(Limits, FileSize) {
  const Scratch scratch;
  std::filesystem::resize_file(scratch.write("x.spv", ""), limits::kFileBytes + 1);
  EXPECT_TRUE(refuses([&] { input::load_file(scratch.path("x.spv"), {}); }, "limit of 256 MiB"));
}

TEST(Limits, IdBound) {
  EXPECT_TRUE(refuses(
      [] {
        reader::read(std::vector<uint32_t>{spv::MagicNumber, 0x10000, 0, limits::kIdBound + 1, 0});
      },
      "the limit is 4194303"));
}

TEST(Limits, Includes) {
  const Scratch scratch;
  for (int level = 0; level < 20; ++level)
    scratch.write(format("{}.h", level), repeated(2, format("#include \"{}.h\"\n", level + 1)));
  scratch.write("20.h", "");
  EXPECT_TRUE(is_past(glsl("#include \"0.h\"", ""), "more #includes than the limit of 100000", scratch.path("x.comp")));
}

TEST(Limits, IncludedBytes) {
  const Scratch scratch;
  scratch.write("mebibyte.h", "//" + std::string(1 << 20, 'x'));
  scratch.write("sixteen.h", repeated(16, "#include \"mebibyte.h\"\n"));
  EXPECT_TRUE(is_past(glsl(repeated(16, "#include \"sixteen.h\"\n"), ""),
                      "error: the included text is larger than the limit of 256 MiB", scratch.path("x.comp")));
  scratch.write("guarded.h", "#ifndef GUARD\n#define GUARD\n#include \"mebibyte.h\"\n#endif");
  EXPECT_NO_THROW(module_of(glsl(repeated(300, "#include \"guarded.h\"\n"), ""), scratch.path("x.comp")));
}

TEST(Limits, Decorations) {
  const auto side = static_cast<size_t>(std::sqrt(limits::kDecorations)) + 1;
  const std::string text = "OpCapability Shader\nOpMemoryModel Logical GLSL450\n" +
                           repeated(side, "OpDecorate %group Offset {0}\n") +
                           "%group = OpDecorationGroup\nOpGroupMemberDecorate %group" + repeated(side, " %struct {0}");
  EXPECT_TRUE(refuses([&] { reader::read(frontend::assemble(text, "x.spvasm")); },
                      format("limit of {} decorations", limits::kDecorations)));
}

TEST(Limits, WhatThePreprocessorSkipsCountsForNothing) {
  const Scratch scratch;
  scratch.write("skipped.h", "");
  const std::string skipped = "#include \"skipped.h\"\nconst uint a[1000000];" + std::string(5000, '(') + " A40";
  const std::string macros = "#define A0\n" + repeated(40, "#define A{1} A{0} A{0}\n");
  const std::string text = glsl(macros + "#if 0\n" + skipped + "\n#endif", "");
  EXPECT_TRUE(frontend::compile_source(text, scratch.path("x.comp")).included_files.empty());
}

TEST(Limits, AnIncludedFileIsNamedWithItsLine) {
  const Scratch scratch;
  scratch.write("large.h", "#define N_LARGE 1000000\n#define N(size) N_##size\nconst uint a[N(LARGE)] = {1};");
  scratch.write("empty.h", "\n\n\n");
  EXPECT_TRUE(is_past(glsl("#include \"large.h\"", ""), "large.h:3: error: 'a' has more", scratch.path("x.comp")));
  EXPECT_TRUE(is_past(glsl("#include \"empty.h\"", std::string(5000, '(')), "x.comp:4: error: brackets",
                      scratch.path("x.comp")));
}

TEST(Limits, DefinitionsDoNotMoveTheLine) {
  const std::string text = "// A comment.\n" + glsl("", std::string(5000, '('));
  EXPECT_TRUE(refuses(
      [&] {
        frontend::compile_source(text, "x.comp", {.defines = {"A", "B"}});
      },
      "x.comp:5: error: brackets"));
}

TEST(Limits, Brackets) {
  const auto nested = [](size_t depth) {
    return glsl("", "v[0] = " + std::string(depth, '(') + "1" + std::string(depth, ')') + ";");
  };
  EXPECT_NO_THROW(module_of(nested(limits::kBracketDepth - 1)));
  EXPECT_TRUE(is_past(nested(200'000), "x.comp:4: error: brackets are nested deeper than the limit of 4096"));
  const std::string opening = "#define A0 (\n" + repeated(13, "#define A{1} A{0} A{0}\n");
  EXPECT_TRUE(is_past(glsl(opening, "A13"), "limit of 4096"));
  EXPECT_NO_THROW(module_of(glsl("// " + std::string(5000, '('), "/* " + std::string(5000, '{') + " */")));
}

TEST(Limits, Operators) {
  EXPECT_TRUE(is_past(glsl("", "v[0] = " + std::string(20'000, '~') + "1;"), "limit of 10000"));
}

TEST(Limits, Statements) {
  for (const char* level : {"if (v[0]) ", "if (v[0]) v[1] = 1; else ", "if (v[0]) {{ v[1] = 1; }} else ", "for (;;) ",
                            "if (v[0]) do ; while (v[1]); else ", "do "}) {
    const std::string deep = repeated(4094, level) + "v[0] = 1;";
    EXPECT_NO_THROW(survey(glsl("", deep + deep))) << level;
    EXPECT_TRUE(is_past(glsl("", repeated(4097, level) + "v[0] = 1;"),
                        "x.comp:4: error: statements are nested deeper than the limit of 4096"));
  }
  EXPECT_NO_THROW(survey(glsl("", repeated(5000, "\n#if A\nif (v[0]) {{}} else while (v[1]) {{}}\n#endif\n"))));
  const auto cases = [](size_t count) { return "switch (v[0]) {" + repeated(count, "case {0}: ") + "break; }"; };
  EXPECT_NO_THROW(survey(glsl("", cases(16383) + cases(16383))));
  EXPECT_TRUE(is_past(glsl("", cases(16384)), "more cases than the limit of 16383"));
}

TEST(Limits, Initializers) {
  for (const char* text : {"uint a[1000000000] = {};", "mat4 b, a[200][0x100u] = {};", "const vec4 a[100000] = {};",
                           "uint a[(1 << 10) * (1 << 10)] = {};", "const int a[1000000];",
                           "const uint m = 2000, n = uint(m) / 2 - 1; int a[n][int(n)] = {};",
                           "struct S { uint r[10][1000], s; }; S a[100] = {};"})
    EXPECT_TRUE(refuses([&] { survey(text); }, "error: 'a' has more scalars to fill in than the limit of 262144"))
        << text;
  for (const char* text : {"uint a[512][512] = {}, b[1000000], c = 1;", "uint a[1000000 / n] = {};",
                           "struct S { uint a[1000000]; }; buffer B { S b[]; }; S c = b[0];",
                           "const int n = 4; void f() { const int n = 1000000; } int a[n] = {};"})
    EXPECT_NO_THROW(survey(text)) << text;
  const std::string extension = "#extension GL_EXT_null_initializer : enable";
  EXPECT_TRUE(is_past(glsl(extension, "uint a[1000000000] = {};"), "x.comp:4: error: 'a' has more"));
  EXPECT_TRUE(is_past(glsl("", "uint a[] = {" + repeated(65536, "0, ") + "}; v[0] = a[v[1]];"), "limit of 65532"));
}

TEST(Limits, Macros) {
  expects_leaks = true;  // glslang is left by a jump, which skips the destructors of a few strings.
  const Scratch scratch;
  scratch.write("twice.h", "#define TWICE(x) x + x");
  EXPECT_TRUE(
      is_past(glsl("#include \"twice.h\"", "v[0] = " + repeated(60, "TWICE(") + "1" + std::string(60, ')') + ";"),
              "expanding the macros takes more than the limit of 8000000 steps", scratch.path("x.comp")));
  EXPECT_TRUE(
      is_past(glsl("#define A0\n" + repeated(60, "#define A{1} A{0} A{0}\n"), "A60"), "limit of 8000000 steps"));
  EXPECT_TRUE(is_past(glsl("#define A0 (\n" + repeated(30, "#define A{1} A{0} A{0}\n") + "#if A30\n#endif", ""),
                      "limit of 8000000 steps"));
  EXPECT_NO_THROW(module_of(glsl("#define v v\n#define F(x) F\n#define G (x)", "uint F, x; v[0] = F(1) + G;")));
}

TEST(Limits, Types) {
  const auto nested = [](size_t depth, std::string_view members) {
    return glsl("struct S0 { uint a; };" + repeated(depth, format("struct S{{1}} {{{{ S{{0}} {}; }}}};", members)),
                format("S{} s, t = s;", depth));
  };
  EXPECT_NO_THROW(module_of(nested(limits::kTypeDepth - 1, "a")));
  EXPECT_TRUE(is_past(nested(limits::kTypeDepth, "a"), "types are nested deeper than the limit of 255"));
  EXPECT_TRUE(is_past(nested(40, "a, b"), "more members than the limit of 262144"));
}

TEST(Limits, StructsThatAreValidated) {
  const std::string text = "OpCapability Shader\nOpMemoryModel Logical GLSL450\n%s0 = OpTypeStruct\n" +
                           repeated(40, "%s{1} = OpTypeStruct %s{0} %s{0}\n");
  EXPECT_TRUE(is_past(text, "more members than the limit of 262144", "x.spvasm"));
}

TEST(Limits, ControlFlow) {
  const auto nested = [](size_t depth) { return glsl("", repeated(depth, "if (v[{0}] > 0) ") + "v[0] = 1;"); };
  ir::Module module = module_of(nested(limits::kControlDepth + 1));
  EXPECT_TRUE(refuses([&] { targets::named("spirv").compile(module, {.passes = {.level = passes::Level::None}}); },
                      "limit of 1023"));
  const std::string loops = repeated(4095, "do ") + "v[0] = 1;" + repeated(4095, " while (v[1] > 0);");
  on_a_full_stack([&] {
    EXPECT_TRUE(is_past(glsl("", loops), "control flow is nested deeper than the limit of 4092"));
    EXPECT_TRUE(refuses([] { parse_body(repeated(5000, "Scope\n")); }, "limit of 4092"));
  });
}

TEST(Limits, Arrays) {
  const std::string use = "a[v[0]] = 1; v[1] = a[v[2]];";
  EXPECT_NO_THROW(module_of(glsl("uint a[4194304];", use)));
  EXPECT_TRUE(is_past(glsl("uint a[4194305];", use), "'a' has more than the limit of 4194304 scalars"));
  const std::string buffer = "layout(binding = 1) buffer C { uint a[100000000], b[100000000]; };";
  EXPECT_NO_THROW(module_of(glsl(buffer, use)));
  EXPECT_TRUE(is_past(glsl(buffer, "a = b;"), "a value has more than the limit of 4194304 scalars"));
  const std::string open = glsl("layout(constant_id = 0) const uint n = 1000000000; uint a[n];", use);
  expect_refused_as_machine_code(open, "limit of 4194304 scalars");
  expect_refused_on_every_device(open, "limit of 4194304 scalars");
  expect_refused_on_every_device(glsl("uint a[4000000];", use), "limit");
}

TEST(Limits, SharedMemory) {
  EXPECT_TRUE(is_past(glsl("shared uint a[3000000], b[3000000];", "a[0] = b[0];"), "limit of 16 MiB"));
}

TEST(Limits, InlinedSize) {
  const std::string text =
      glsl("uint f0(uint a) { return v[a]; }" + repeated(60, "uint f{1}(uint a) {{ return f{0}(f{0}(a)); }}"),
           "v[0] = f60(0);");
  expect_refused_as_machine_code(text, "limit of 1000000 instructions");
  expect_refused_on_every_device(text, "limit of 1000000 instructions");
}

TEST(Limits, ScalarOperations) {
  constexpr size_t kScalars = 1 << 16;
  ir::Module module =
      module_of(glsl(format("struct S {{ uint a[{}]; }}; layout(binding = 1) buffer C {{ S s[]; }};", kScalars),
                     repeated(limits::kScalarOperations / kScalars, "s[{0}] = s[{1}];")));
  EXPECT_TRUE(refuses([&] { targets::named("x86-64").compile(module, {}); },
                      format("limit of {} scalar operations", limits::kScalarOperations)));
}

TEST(Limits, Workgroups) {
  expect_refused_as_machine_code(glsl("layout(local_size_x = 1024, local_size_y = 1024) in;", ""), "limit of 16384");
}

}  // namespace
}  // namespace tepui::test
