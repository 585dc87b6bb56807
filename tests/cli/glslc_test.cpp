// What these expect of names, rules, formats and bindings is what glslc 2026.3 does.
#include <nlohmann/json.hpp>

#include "cli/program.hpp"

namespace tepui::test {
namespace {

using Glslc = Program;

constexpr std::string_view kEmptyMain = "#version 450\nvoid main() {}\n";

TEST_F(Glslc, NamesOutputsAndRules) {
  write("sub/a.vert", "#version 450\n#include \"z.h\"\n#include <b.h>\nvoid main() { gl_Position = vec4(Z + B); }\n");
  write("sub/z.h", "#define Z 1\n");
  write("inc/b.h", "#define B 2\n");
  write("p.vert", "#version 450\n#pragma shader_stage(fragment)\nvoid main() {}\n");
  write("n.frag.glsl", kEmptyMain);
  ASSERT_EQ(
      shell("ln -s \"$TEPUI\" glslc && ./glslc -S -MD -I inc sub/a.vert p.vert -fshader-stage=comp n.frag.glsl").status,
      0);
  EXPECT_EQ(read("a.vert.spvasm.d"), "a.vert.spvasm: sub/a.vert inc/b.h sub/z.h\n");
  EXPECT_TRUE(contains(read("a.vert.spvasm"), "; Version: 1.0"));
  EXPECT_TRUE(contains(read("p.vert.spvasm"), "OpEntryPoint Fragment"));
  EXPECT_TRUE(contains(read("n.frag.spvasm"), "OpEntryPoint GLCompute"));
  EXPECT_EQ(output_of("glslc -M -MT 'x $(Y)' -Iinc sub/a.vert"), "x $(Y): sub/a.vert inc/b.h sub/z.h\n");
  EXPECT_FALSE(has("a.spv"));
}

TEST_F(Glslc, PreprocessesToWhatCompilesAlike) {
  write("a.vert",
        "// A comment.\n#version 450\n#include \"z.h\"\nvoid main() { gl_Position = vec4(EMPTY N + GONE); }\n");
  write("z.h", "float q;\n");
  EXPECT_EQ(output_of("glslc -E a.vert -DEMPTY -DN=1 -DN=2 -DGONE=3 -UGONE -o b.vert"), "");
  EXPECT_TRUE(read("b.vert").starts_with("#version 450\n"));
  EXPECT_TRUE(contains(read("b.vert"), "vec4(2 + GONE)"));
  EXPECT_TRUE(fails("glslc b.vert", "a.vert:4: error: 'GONE' : undeclared identifier"));
  write("c.glsl", "#version 450\n#include \"none.h\"\n");
  EXPECT_TRUE(fails("glslc -E c.glsl", "c.glsl:2: error: '#include'"));
}

TEST_F(Glslc, ListsWords) {
  write("a.comp", kEmptyMain);
  const std::string text = output_of("glslc -O a.comp -mfmt=c --target-env=vulkan1.2 --target-spv=spv1.4 -o -");
  EXPECT_TRUE(text.starts_with("{0x07230203,0x00010400,0x"));
  EXPECT_TRUE(text.ends_with("0x00010038}\n"));
  EXPECT_EQ(text.find('\n'), 45U);
}

TEST_F(Glslc, AssignsAndShiftsBindings) {
  write("a.frag", R"(#version 450
uniform texture2D t; uniform sampler s; layout(binding = 1) uniform U { float a; }; layout(binding = 9) buffer B { float b; };
in vec2 uv; out vec4 colour;
void main() { colour = texture(sampler2D(t, s), uv) + a + gl_MaxDrawBuffers; })");
  output_of(
      "glslc a.frag -O -fpreserve-bindings -fauto-bind-uniforms -fauto-map-locations -fubo-binding-base 40 "
      "-fsampler-binding-base frag 20 -ftexture-binding-base 30 -ftexture-binding-base vert 50");
  const nlohmann::json shader = nlohmann::json::parse(output_of("show interface --json a.spv"));
  std::string bindings;
  for (const nlohmann::json& each : shader["resources"])
    bindings += format("{}'{}' {} ", each["kind"].get<std::string>(), each["name"].get<std::string>(),
                       each["binding"].get<int>());
  EXPECT_EQ(bindings, "storage_buffer'' 9 sampler'' 20 sampled_image'' 30 uniform_buffer'' 41 ");
  EXPECT_TRUE(contains(output_of("compile a.spv -S"), "OpConstant %float 8"));
}

TEST_F(Glslc, CountsMessagesAndGoesOn) {
  write("w.vert", "#version 450\n#extension GL_foo : enable\nvoid main() {}\n");
  write("bad.vert", "#version 450\nvoid main() { x;\ny; }\n");
  EXPECT_TRUE(fails("glslc -c -MD bad.vert w.vert -std=460", "3 warnings and 2 errors generated.\n"));
  EXPECT_TRUE(has("w.vert.spv") && !has("bad.vert.spv") && !has("bad.vert.spv.d"));
  EXPECT_TRUE(fails("glslc w.vert -Werror", "w.vert:2: error: '#extension' : extension not supported: GL_foo"));
  EXPECT_FALSE(has("a.spv"));
}

// A build asks whether an extension is there, and then relies on it.
TEST_F(Glslc, TakesExtensionsThatAreNewerThanTheGrammar) {
  write("a.comp", R"(#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#ifdef GL_EXT_float_e2m1
#extension GL_EXT_float_e2m1 : require
layout(binding = 0) buffer Data { uint packed; float x; };
void main() { x = float(bitcastExtractfe2m1EXT(uint8_t(packed), 4u)); }
#else
void main() {}
#endif
)");
  output_of("glslc -O --target-env=vulkan1.3 a.comp");
  EXPECT_TRUE(has("a.spv"));
}

TEST_F(Glslc, RefusesByName) {
  write("a.comp", kEmptyMain);
  write("a.hlsl", "void main() {}");
  EXPECT_TRUE(fails("glslc a.comp -fhlsl-iomap", "-fhlsl-iomap is not supported"));
  EXPECT_TRUE(fails("glslc a.hlsl", "use `tepui dxc`"));
  EXPECT_TRUE(fails("glslc a.comp -Wall", "unknown flag -Wall", 2));
  EXPECT_TRUE(fails("glslc a.comp a.comp", "several inputs need -c", 2));
  EXPECT_TRUE(fails("glslc a.comp -MF x.d", "need -M or -MD", 2));
  EXPECT_TRUE(fails("glslc a.comp -fshader-stage=comp '-flimit=MaxNothing 3'", "there is no limit MaxNothing"));
  EXPECT_TRUE(fails("glslc -E a.comp -o a.comp", "would replace an input"));
  EXPECT_EQ(read("a.comp"), kEmptyMain);
}

}  // namespace
}  // namespace tepui::test
