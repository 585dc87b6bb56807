// What glslang folds wrongly or translates to invalid SPIR-V is an error on the user's line.
#include <gtest/gtest.h>

#include "common/scratch.hpp"
#include "frontend/frontend.hpp"
#include "frontend/source_lines.hpp"
#include "input/input.hpp"
#include "support/limits.hpp"

namespace tepui::test {
namespace {

/// The declarations are on line 4, and the statements on line 6.
void compile(std::string_view declarations, std::string_view statements) {
  const std::string text = format(R"(#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(binding = 0) buffer B {{ int v[]; }}; layout(constant_id = 0) const int n = 2; const mat2 m = mat2(2);
{}
void main() {{
{}
}})",
                                  declarations, statements);
  const input::Input input = input::load(text, "x.comp", {});
  ir::Module module = input::read(input);
  input::compile(input, module, targets::named("spirv"), {});
}

TEST(GlslangFaults, AConstantArrayOfOneArrayOfMatricesIsRefused) {
  for (const char* text :
       {"mat2 a[1][2] = mat2[1][2](mat2[2](m, mat2(1, 2, 3, 4)));", "mat2 a[][2] = mat2[][2](mat2[2](m, m));",
        "const mat2 a[1][2] = {{m, m},};", "dmat2[2] b[1] = {{m, m * sin(1.0)}};",
        "mat2 b, a[2][1][2] = {{{m, m}}, {{m, m}}};", "struct S { mat2 a[1][2]; }; S s = {{{m, m}}};",
        "const int N = 1; struct S { mat2 a[N][2]; }; const S s = {{{m, m}}}; v[0] = int(s.a[0][1][0].x);",
        "const mat2 r[2] = {m, m}; { int r; } v[0] = int(mat2[1u][2](r)[0][1][0].x);",
        "for (const mat2 a[1][1][2] = {{{m, m}}}; v[0] < a[0][0][1][0].x;) ++v[0];"})
    EXPECT_TRUE(refuses([&] { compile("", text); }, "x.comp:6: error: glslang folds a constant array")) << text;
  for (const char* text :
       {"mat2 a[1][2] = mat2[1][2](mat2[2](m, mat2(v[0])));", "mat2 a[2][1] = {{m}, {m}};", "mat2 a[1] = {m};",
        "struct S { mat2 x; }; const S a[1][2] = {{S(m), S(m)}};",
        "const mat2 a[1][1] = {{m}}; mat2 b[1][1] = mat2[1][1](a[0]);",
        "struct S { int i[1][2]; mat2 a[2][2]; }; const S s = {{{1, 2}}, {{m, m}, {m, m}}};",
        "const mat2 a[1][2] = {{m, mat2(v[0])}};", "vec2 a[1][2] = {{m[0], m[1]}};",
        "mat2 a[1][2]; a[0] = mat2[2](m, m); { a[0][1] = m; }", "mat2 m = mat2(v[0]); mat2 a[1][2] = {{m, m}};",
        "mat2 a[2][2] = {{{{1, 2}, {3, 4}}, m}, {m, m}};"})
    EXPECT_NO_THROW(compile("", text)) << text;
}

TEST(GlslangFaults, AbsAndSignOfSizedConstantsAreRefused) {
  const char* const declarations =
      "const int64_t k = 1, big = -5; int64_t f(const int64_t big) { return abs(big); } "
      "struct S { int64_t x; }; const S s = S(-5l); S abs(S a) { return a; } S g() { return abs(s); }";
  for (const char* text :
       {"abs(-5l)", "sign(int8_t(-5))", "abs(big + 1)", "abs(i16vec2(-1, 2)).x", "sign(min(-3s, 2s))", "abs(s.x)",
        "sign(s.x)", "abs(1.0 > 0.0 ? big : big)", "sign(k) == k", "abs(v[0] + abs(abs(-2) * big))"})
    EXPECT_TRUE(
        refuses([&] { compile(declarations, format("v[0] = int({});", text)); }, "x.comp:6: error: glslang folds"))
        << text;
  for (const char* text : {"abs(-5)", "abs(int(big))", "abs(big * 0.5lf)", "abs(int64_t(v[1]))", "abs(f(big))",
                           "abs(int64_t(n))", "abs(big + gl_LocalInvocationIndex)", "sign(-1.5lf)", "abs(k)",
                           "abs(big < 0 ? -3 : 1)", "sign(-3)", "abs(0.0 / 0.0)", "abs(s).x"})
    EXPECT_NO_THROW(compile(declarations, format("v[0] = int({});", text))) << text;
  EXPECT_NO_THROW(compile("const int s = -3; void f() { const int16_t s = 1s; }", "v[0] = abs(s);"));
  EXPECT_NO_THROW(compile("", "int64_t k = 5l; { const int64_t k = -5l; } v[0] = int(abs(k));"));
  EXPECT_NO_THROW(compile("", "const int64_t difference = v[0] - 5l; v[0] = int(abs(difference));"));
}

TEST(GlslangFaults, ASpecializationConstantCannotStartFromAnother) {
  for (const char* text : {"layout(constant_id = 1) const int k = n;",
                           "const int j = n + 1; layout(constant_id = 1) const int k = j * 2;"})
    EXPECT_TRUE(refuses([&] { compile(text, "v[0] = k;"); }, "x.comp:4: error: 'k' has a constant_id"));
  EXPECT_NO_THROW(
      compile("const int z = 3; void f() { const int z = n; } layout(constant_id = 1) const int k = z;", "v[0] = k;"));
  EXPECT_NO_THROW(
      compile("const int j = 1; layout(constant_id = 1) const int k = j + gl_MaxComputeWorkGroupSize.x;", "v[0] = k;"));
}

TEST(GlslangFaults, TheSearchForFaultsIsNotMisledByTokens) {
  EXPECT_NO_THROW(
      compile("", "int constant_id; if (bool(constant_id = 1)) v[0] = n; while (0 < (constant_id = 0)) v[0] = n;"));
  EXPECT_NO_THROW(frontend::compile_source(R"(#version 460
#extension GL_EXT_subgroup_uniform_control_flow : require
#extension GL_EXT_debug_printf : require
[[subgroup_uniform_control_flow]] void main();
int f(int a, int b) { return a; }
void main() { int i = 0; debugPrintfEXT("\"(%d", f(i, i++)); })",
                                           "x.comp"));
}

TEST(GlslangFaults, InvalidOutputIsTracedToItsLine) {
  const std::pair<const char*, const char*> cases[] = {
      {"struct S { bool b; }; layout(binding = 1) buffer C { S s; };", "S t = S(true); v[0] = int(s == t);"},
      {"", "v[0] = int(findMSB(int64_t(v[0])));"},
      {"const ivec2 k = ivec2(n);", "v[0] = int(k == ivec2(1));"}};
  for (const auto& each : cases)
    EXPECT_TRUE(refuses([&] { compile(each.first, each.second); }, "x.comp:6: error: glslang's translation"))
        << each.second;
}

TEST(GlslangFaults, ALargeShaderIsValidatedToo) {
  std::string branches;
  for (uint32_t blocks = 0; blocks <= limits::kValidatedBlocks; blocks += 4)
    branches += "if (v[0] > 3 && v[1] > 2) v[0] = 4;";
  const auto fault_of = [&](std::string_view statement) {
    const std::string text = format(R"(#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(binding = 0) buffer B {{ int v[]; }};
int f() {{ for (;;) switch (v[2]) {{ case 1: return 1; default: return 2; }} }}
void main() {{ {}
{} }})",
                                    branches, statement);
    SourceOptions options;
    options.debug_info = true;
    const std::vector<uint32_t> words = frontend::compile_source(text, "x.comp", options).words;
    const std::optional<frontend::Fault> fault = frontend::find_fault(words, options.target_environment);
    return fault ? frontend::source_place(words, fault->offset) : "none";
  };
  EXPECT_EQ(fault_of("v[0] = f();"), "none");
  EXPECT_EQ(fault_of("v[0] = int(findMSB(int64_t(v[0])));"), "x.comp:6");
}

}  // namespace
}  // namespace tepui::test
