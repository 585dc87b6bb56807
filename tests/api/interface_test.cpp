#include <gtest/gtest.h>

#include <map>
#include <stdexcept>

#include "common/scratch.hpp"
#include "tepui/tepui.h"
#include "tepui/tepui.hpp"

namespace tepui {
namespace {

constexpr std::string_view kResources = R"(#version 460
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_ray_query : require
layout(local_size_x_id = 3, local_size_y = 2) in;
layout(constant_id = 7) const int LIGHTS = 2;
layout(constant_id = 1) const float GAIN = 0.1;
layout(constant_id = 2) const bool FAST = true;
struct Light { vec3 position; float radii[2]; };
layout(set = 1, binding = 4, std140) uniform Scene { layout(row_major) mat3x2 turn; Light lights[LIGHTS]; } scene;
layout(binding = 0) readonly buffer Numbers { uint count; dvec2 values[]; };
layout(binding = 1) uniform sampler2D grid[2][3];
layout(binding = 2) uniform texture2DArray all_textures[];
layout(binding = 3, rgba8) uniform image2D picture;
layout(binding = 4) uniform textureBuffer texels;
layout(binding = 5) uniform accelerationStructureEXT world;
layout(push_constant) uniform Push { layout(offset = 16) vec3 tint; } push;
void main() { if (FAST) imageStore(picture, ivec2(count), vec4(push.tint * GAIN, scene.lights[0].radii[1])); })";

Interface reflected(std::string_view text, const std::string& name, const CompileOptions& options = {}) {
  const Result<Shader> shader = Shader::from_memory(text, name);
  if (!shader) throw std::runtime_error(shader.error().message);
  const Result<Interface> result = shader->reflect(options);
  if (!result) throw std::runtime_error(result.error().message);
  return *result;
}

std::string listed(const std::vector<Interface::Variable>& variables) {
  std::string text;
  for (const Interface::Variable& each : variables) {
    const std::string place = format("{}.{}+{}", each.location, each.component, each.location_count);
    text += format("{} {} {}; ", each.type.name, each.name, each.built_in.empty() ? place : each.built_in);
  }
  return text;
}

TEST(Interface, HasDescriptorsBlocksAndConstants) {
  const Interface shader = reflected(kResources, "a.comp");
  std::string descriptors;
  for (const Interface::Resource& each : shader.resources)
    descriptors += format("{}:{} {} {} kind {} x{} stages {}{}\n", each.set, each.binding, each.type.name, each.name,
                          static_cast<uint32_t>(each.kind), each.count, each.stages, each.read_only ? "" : " written");
  EXPECT_EQ(descriptors,
            "0:0 Numbers Numbers kind 7 x1 stages 32\n"
            "0:1 sampler2D grid kind 1 x6 stages 0\n"
            "0:2 texture2DArray all_textures kind 2 x1 stages 0\n"  // glslang sizes an array that is never indexed.
            "0:3 image2D picture kind 3 x1 stages 32 written\n"
            "0:4 textureBuffer texels kind 4 x1 stages 0\n"
            "0:5 accelerationStructureEXT world kind 1000150000 x1 stages 0\n"
            "1:4 Scene scene kind 6 x1 stages 32\n");
  EXPECT_EQ(shader.resources[3].image_format, "rgba8");

  const Interface::Member& values = shader.resources[0].type.members.at(1);
  EXPECT_EQ(std::tuple(values.offset, values.type.bits, values.type.rows), std::tuple(16U, 64U, 2U));
  EXPECT_EQ(std::pair(values.type.array.at(0).length, values.type.array.at(0).stride), std::pair(0U, 16U));
  EXPECT_EQ(shader.resources[0].size, 16U);

  const Interface::Resource& scene = shader.resources[6];
  const Interface::Type& turn = scene.type.members.at(0).type;
  EXPECT_EQ(std::tuple(turn.name, turn.columns, turn.rows, turn.matrix_stride, turn.row_major),
            std::tuple("mat3x2", 3U, 2U, 16U, true));
  const Interface::Member& lights = scene.type.members.at(1);
  EXPECT_EQ(std::tuple(lights.offset, lights.size, scene.size), std::tuple(32U, 96U, 128U));
  EXPECT_EQ(lights.type.members.at(1).offset, 16U);

  const Interface::PushConstants& push = shader.push_constants.at(0);
  EXPECT_EQ(std::tuple(push.stages, push.offset, push.size), std::tuple(32U, 16U, 12U));

  std::string constants;
  for (const Interface::Constant& each : shader.constants)
    constants +=
        format("{} {} {} = {} ({:x}); ", each.id, each.type.name, each.name, each.default_text, each.default_bits);
  EXPECT_TRUE(constants.starts_with("1 float GAIN = 0.1 (3dcccccd); 2 bool FAST = true (1); 3 uint  = 1 (1); "));
  EXPECT_TRUE(constants.ends_with("7 int LIGHTS = 2 (2); "));
  EXPECT_EQ(shader.entry_points.at(0).workgroup_size_ids[0], 3U);
  EXPECT_FALSE(shader.entry_points.at(0).workgroup_size_ids[1]);
}

TEST(Interface, SpellsFormatsAsGlslDoes) {
  const std::string_view names[] = {"rgba16f", "rg8_snorm", "rgb10_a2", "r11f_g11f_b10f"};
  std::string source = "#version 450\nvoid main() {}\n";
  for (size_t index = 0; index < std::size(names); ++index)
    source += format("layout(binding = {0}, {1}) uniform image2D picture{0};\n", index, names[index]);
  const Interface shader = *Shader::from_memory(source, "a.comp")->reflect();
  for (size_t index = 0; index < std::size(names); ++index)
    EXPECT_EQ(shader.resources.at(index).image_format, names[index]);
}

TEST(Interface, FollowsTheSpecialization) {
  const Interface shader = reflected(kResources, "a.comp", {.specialization = {{3, "64"}}, .defaults = {{7, "5"}}});
  EXPECT_EQ(shader.entry_points.at(0).workgroup_size, (std::array{64U, 2U, 1U}));
  EXPECT_FALSE(shader.entry_points.at(0).workgroup_size_ids[0]);
  EXPECT_EQ(shader.resources.back().size, 32U + 5 * 48);
  ASSERT_EQ(shader.constants.size(), 3U);
  EXPECT_EQ(shader.constants[2].default_text, "5");
  EXPECT_TRUE(reflected(kResources, "a.comp", {.freeze_constants = true}).constants.empty());
}

TEST(Interface, ListsEachConstantOnce) {
  const Interface shader = reflected(R"(#version 450
layout(local_size_x_id = 3) in;
layout(constant_id = 3) const uint WIDTH = 32;
shared uint tile[WIDTH];
void main() { tile[0] = gl_WorkGroupSize.x; })",
                                     "a.comp");
  ASSERT_EQ(shader.constants.size(), 1U);
  EXPECT_EQ(shader.constants[0].name, "WIDTH");
}

TEST(Interface, PlacesInputsAndOutputs) {
  const Interface shader = reflected(R"(#version 450
layout(vertices = 3) out;
layout(location = 2) in Corner { dvec4 wide; layout(location = 7, component = 2) vec2 late; } corners[];
layout(location = 0) in mat2 turn[];
layout(location = 1) patch out float weights[3];
void main() { weights[gl_InvocationID] = turn[0][0].x + corners[1].late.x; })",
                                     "a.tesc");
  const Interface::EntryPoint& entry = shader.entry_points.at(0);
  EXPECT_EQ(entry.stage, Interface::Stage::TessellationControl);
  EXPECT_EQ(listed(entry.inputs),
            "mat2 turn 0.0+2; dvec4 corners.wide 2.0+2; vec2 corners.late 7.2+1; int gl_InvocationID InvocationId; ");
  EXPECT_EQ(listed(entry.outputs), "float weights 1.0+3; ");
}

TEST(Interface, SaysWhichEntryPointsUseAResource) {
  const Result<Shader> library = Shader::from_memory(R"(RWBuffer<float> both : register(u0), one : register(u1);
Texture2D<float> all[] : register(t2);
struct Payload { float value; };
[shader("raygeneration")] void start() { both[0] = one[0]; }
[shader("miss")] void miss(inout Payload payload) { payload.value = both[0] + all[both[1]][uint2(0, 0)]; })",
                                                     "a.hlsl", {.stage = "lib_6_3"});
  ASSERT_TRUE(library) << library.error().message;
  const Interface shader = *library->reflect();
  ASSERT_EQ(shader.entry_points.size(), 2U);
  ASSERT_EQ(shader.resources.size(), 3U);
  EXPECT_EQ(shader.resources[0].stages, 0x900U);
  EXPECT_EQ(shader.resources[1].stages, 0x100U);
  EXPECT_EQ(std::pair(shader.resources[2].stages, shader.resources[2].count), std::pair(0x800U, 0U));
}

TEST(Interface, IsTheSameInC) {
  const TepuiShader* shader = tepui_shader_from_memory(kResources.data(), kResources.size(), "a.comp", nullptr);
  const TepuiSpecialization lights = {7, "5"};
  const TepuiCompileOptions options = {.defaults = &lights, .default_count = 1};
  const TepuiResult* result = tepui_shader_reflect(shader, &options);
  tepui_shader_free(shader);
  ASSERT_EQ(result->status, TEPUI_OK) << result->messages;
  const TepuiInterface& plain = *result->reflection;
  EXPECT_EQ(std::to_array(plain.entry_points[0].workgroup_size_ids),
            (std::array{3U, TEPUI_NO_CONSTANT, TEPUI_NO_CONSTANT}));
  ASSERT_EQ(plain.resource_count, 7U);
  const TepuiType& light = plain.resources[6].type.members[1].type;
  EXPECT_EQ(light.array[0].length, 5U);
  EXPECT_STREQ(light.members[1].name, "radii");
  EXPECT_EQ(light.members[1].type.scalar, TEPUI_SCALAR_FLOAT);
  EXPECT_EQ(plain.push_constants[0].size, 12U);
  EXPECT_STREQ(plain.constants[plain.constant_count - 1].default_text, "5");
  tepui_result_free(result);

  shader = tepui_shader_from_file("/nowhere/a.comp", nullptr);
  result = tepui_shader_reflect(shader, nullptr);
  EXPECT_EQ(result->status, TEPUI_BAD_INPUT);
  EXPECT_EQ(result->reflection, nullptr);
  tepui_result_free(result);
  tepui_shader_free(shader);
}

TEST(Interface, IsPreservedOnRequest) {
  const Shader shader = *Shader::from_memory(R"(#version 450
layout(constant_id = 0) const float GAIN = 1;
layout(binding = 0) uniform sampler2D unused;
layout(location = 0) in float idle;
layout(location = 0) out float colour;
void main() { colour = GAIN; })",
                                             "a.frag", {.target_environment = "vulkan1.1"});
  const auto counts = [&](const CompileOptions& options) {
    const Interface left = reflected(shader.compile(options)->output, "a.spv");
    return std::array{left.resources.size(), left.entry_points[0].inputs.size(), left.constants.size()};
  };
  using Counts = std::array<size_t, 3>;
  EXPECT_EQ(counts({}), (Counts{0, 0, 1}));
  EXPECT_EQ(counts({.preserve_bindings = true}), (Counts{1, 0, 1}));
  EXPECT_EQ(counts({.preserve_interface = true, .freeze_constants = true}), (Counts{0, 1, 0}));
}

using Files = std::map<std::string, std::string>;

TEST(IncludeCallback, StandsForTheDiskInBothLanguages) {
  const Files files = {{"pack/near.h", "#include \"../lib/./far.h\"\n"},
                       {"lib/far.h", "#ifndef W\n#define W 5\n#endif\n"}};
  std::map<std::string, int> asked;
  const SourceOptions options = {.include_folders = {"lib"},
                                 .read_include = [&](const std::string& path) -> std::optional<std::string> {
                                   ++asked[path];
                                   return files.contains(path) ? std::optional(files.at(path)) : std::nullopt;
                                 }};
  const std::string includes = "#include \"near.h\"\n#include <far.h>\n";
  for (const auto& [name, text] :
       Files{{"pack/a.comp", "#version 450\n" + includes + "layout(local_size_x = W) in;\nvoid main() {}"},
             {"pack/a.comp.hlsl", includes + "[numthreads(W, 1, 1)] void main() {}"}}) {
    asked.clear();
    const Result<Shader> shader = Shader::from_memory(text, name, options);
    ASSERT_TRUE(shader) << shader.error().message;
    EXPECT_EQ(shader->reflect()->entry_points[0].workgroup_size[0], 5U);
    EXPECT_EQ(shader->included_files(), (std::vector<std::string>{"lib/far.h", "pack/near.h"}));
    EXPECT_EQ(asked, (std::map<std::string, int>{{"lib/far.h", 1}, {"pack/near.h", 1}}));
  }

  const test::Scratch scratch;
  scratch.write("on_disk.h", "\n");
  const Result<Shader> hidden =
      Shader::from_memory("#version 450\n#include \"on_disk.h\"\nvoid main() {}", scratch.path("a.comp"), options);
  ASSERT_FALSE(hidden);
  EXPECT_TRUE(test::contains(hidden.error().message, "on_disk.h"));
}

TEST(IncludeCallback, MayThrow) {
  const auto fails = [](const std::string&) -> std::optional<std::string> { throw std::runtime_error("no archive"); };
  for (const char* name : {"a.comp", "a.comp.hlsl"}) {
    const Result<Shader> shader = Shader::from_memory("#include \"x.h\"\n", name, {.read_include = fails});
    ASSERT_FALSE(shader);
    EXPECT_TRUE(test::contains(shader.error().message, "the include callback failed for x.h: no archive"));
    EXPECT_FALSE(shader.error().internal);
  }
}

TEST(IncludeCallback, WorksFromC) {
  std::string header = "[numthreads(9, 1, 1)] void main() {}";
  TepuiSourceOptions options = {.include_context = &header};
  options.read_include = [](void* context, const char* path, size_t* size) -> const void* {
    const std::string& text = *static_cast<std::string*>(context);
    *size = text.size();
    return std::string_view(path) == "x.h" ? text.data() : nullptr;
  };
  constexpr std::string_view kText = "#include \"x.h\"\n";
  const TepuiShader* shader = tepui_shader_from_memory(kText.data(), kText.size(), "a.comp.hlsl", &options);
  const TepuiResult* result = tepui_shader_describe(shader, nullptr);
  EXPECT_EQ(result->workgroup_size[0], 9U) << result->messages;
  tepui_result_free(result);
  tepui_shader_free(shader);
}

}  // namespace
}  // namespace tepui
