// What linking removes. tests/driver/linking_test.cpp draws with the results.
#include <gtest/gtest.h>

#include "common/scratch.hpp"
#include "tepui/tepui.h"
#include "tepui/tepui.hpp"

namespace tepui {
namespace {

using StageTexts = std::vector<std::pair<std::string, std::string>>;

Result<std::vector<Compiled>> link_texts(const StageTexts& texts, const CompileOptions& options = {}) {
  std::vector<Shader> stages;
  for (const auto& [name, text] : texts) {
    const Result<Shader> shader = Shader::from_memory("#version 460\n" + text, name, {.validate = true});
    if (!shader) return shader.error();
    stages.push_back(*shader);
  }
  return Shader::link(stages, options);
}

/// The names of each stage's inputs and outputs that have locations, as in "a b > c | c > d".
std::string varyings_after_linking(const StageTexts& texts, const CompileOptions& options = {}) {
  const Result<std::vector<Compiled>> linked = link_texts(texts, options);
  if (!linked) return linked.error().message;
  std::string text;
  for (const Compiled& stage : *linked) {
    const Interface::EntryPoint entry = Shader::from_memory(stage.output, "a.spv")->reflect()->entry_points.at(0);
    text += text.empty() ? "" : " | ";
    for (const Interface::Variable& input : entry.inputs) text += input.built_in.empty() ? input.name + " " : "";
    text += ">";
    for (const Interface::Variable& output : entry.outputs) text += output.built_in.empty() ? " " + output.name : "";
  }
  return text;
}

constexpr const char* kReadsA =
    "layout(location = 0) in float a; layout(location = 0) out float o; void main() { o = a; }";

TEST(Link, RemovesUnreadOutputsConstantsAndDuplicates) {
  const StageTexts stages = {{"a.vert", R"(layout(constant_id = 0) const float OPEN = 1;
layout(location = 0) in vec3 p; layout(location = 1) in float only_for_unread;
layout(location = 0) out vec3 a; layout(location = 1) out vec2 copy; layout(location = 2) out vec2 fixed_pair;
layout(location = 3) out float unread; layout(location = 4) out float at_centroid; layout(location = 5) out float open;
void main() { a = p * 2; copy = vec2(a.z, 3); fixed_pair = vec2(1, 2); unread = only_for_unread; at_centroid = a.x; open = OPEN; })"},
                             {"a.frag", R"(
layout(location = 0) in vec3 a; layout(location = 1) in vec2 copy; layout(location = 2) in vec2 fixed_pair;
layout(location = 3) in float unread; layout(location = 4) centroid in float at_centroid; layout(location = 5) in float open;
layout(location = 0) out vec3 o;
void main() { o = a + copy.xyx + at_centroid + open; if (fixed_pair.x > 1) o += unread; })"}};
  EXPECT_EQ(varyings_after_linking(stages), "p > a at_centroid open | a at_centroid open > o");
  EXPECT_EQ(varyings_after_linking(stages, {.specialization = {{0, "2"}}}), "p > a at_centroid | a at_centroid > o");
  EXPECT_TRUE(
      test::contains(varyings_after_linking(stages, {.preserve_interface = true}), "> a copy fixed_pair unread"));
}

TEST(Link, KeepsWhatIsCapturedOrSharedBetweenInvocations) {
  EXPECT_EQ(varyings_after_linking({{"a.vert", R"(layout(location = 0) out float a;
layout(location = 1, xfb_buffer = 0, xfb_offset = 0) out float captured; layout(location = 2) out float unread;
void main() { a = captured = unread = gl_VertexIndex; })"},
                                    {"a.frag", kReadsA}}),
            "> a captured | a > o");
  EXPECT_EQ(varyings_after_linking({{"a.frag", kReadsA},
                                    {"a.tese", R"(layout(triangles) in;
layout(location = 0) in float c[]; layout(location = 2) patch in float for_unread;
layout(location = 0) out float a; layout(location = 1) out float unread;
void main() { a = c[0]; unread = for_unread; })"},
                                    {"a.tesc", R"(layout(vertices = 2) out;
layout(location = 0) in float v[]; layout(location = 1) in float w[];
layout(location = 0) out float c[]; layout(location = 1) out float exchanged[]; layout(location = 2) patch out float for_unread;
void main() {
  exchanged[gl_InvocationID] = v[gl_InvocationID]; barrier();
  c[gl_InvocationID] = exchanged[1 - gl_InvocationID]; for_unread = w[0];
})"},
                                    {"a.vert", R"(layout(location = 0) out float v; layout(location = 1) out float w;
void main() { v = gl_VertexIndex; w = gl_InstanceIndex; })"}}),
            "a > o | c > a | v > c exchanged | > v");
}

TEST(Link, RemovesTheOutputsOfAMeshShader) {
  EXPECT_EQ(varyings_after_linking({{"a.mesh", R"(#extension GL_EXT_mesh_shader : require
layout(points, max_vertices = 8, max_primitives = 8) out;
layout(location = 1) out float unread[]; layout(location = 0) out float a[];
void main() { SetMeshOutputsEXT(1, 1); a[0] = unread[0] = gl_WorkGroupID.x; })"},
                                    {"a.frag", kReadsA}}),
            "> a | a > o");
}

TEST(Link, RefusesStagesThatDoNotFit) {
  const auto error_of = [](const char* first) {
    return varyings_after_linking({{first, "void main() {}"}, {"b.frag", kReadsA}});
  };
  EXPECT_EQ(error_of("a.vert"), "b.frag: error: the input 'a' at location 0 is no output of a.vert");
  EXPECT_EQ(varyings_after_linking(
                {{"a.vert", "layout(location = 0) out int a; void main() { a = 1; }"}, {"b.frag", kReadsA}}),
            "b.frag: error: the input 'a' at location 0 has another type than the output of a.vert");
  EXPECT_EQ(error_of("a.frag"), "b.frag: error: a fragment shader cannot follow the fragment shader a.frag");
  EXPECT_EQ(error_of("a.comp"), "a.comp: error: a GLCompute shader is no stage of a graphics pipeline");
  EXPECT_FALSE(Shader::link({}));
}

TEST(Link, WorksFromC) {
  constexpr std::string_view kText = R"(struct Between { float a : A; float b : B; };
Between vertex(float x : X) { Between o; o.a = x; o.b = sin(x); return o; }
float pixel(Between i) : SV_Target { return i.a; })";
  const TepuiSourceOptions vertex = {.stage = "vert", .entry = "vertex"}, pixel = {.stage = "frag", .entry = "pixel"};
  const TepuiShader* stages[] = {tepui_shader_from_memory(kText.data(), kText.size(), "a.hlsl", &vertex),
                                 tepui_shader_from_memory(kText.data(), kText.size(), "a.hlsl", &pixel)};
  const TepuiResult* results[2] = {};
  const TepuiCompileOptions as_text = {.assembly = true};
  tepui_shaders_link(stages, 2, &as_text, results);
  EXPECT_TRUE(test::contains(results[0]->output, "%out_var_A"));
  EXPECT_FALSE(test::contains(results[0]->output, "Sin"));
  EXPECT_TRUE(test::contains(results[1]->output, "OpEntryPoint Fragment"));
  for (const TepuiResult* result : results) tepui_result_free(result);

  const TepuiCompileOptions unoptimized = {.optimization = TEPUI_OPTIMIZE_NONE};
  tepui_shaders_link(stages, 2, &unoptimized, results);
  for (const TepuiResult* result : results) {
    EXPECT_TRUE(test::contains(result->messages, "linking needs the optimizer"));
    tepui_result_free(result);
  }
  for (const TepuiShader* stage : stages) tepui_shader_free(stage);
}

}  // namespace
}  // namespace tepui
