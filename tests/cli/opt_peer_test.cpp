// The flags of `tepui opt` that change a module's interface or meaning, each beside spirv-opt's own.
#include <set>

#include "cli/program.hpp"
#include "frontend/frontend.hpp"
#include "support/text.hpp"
#include "tepui/tepui.hpp"

namespace tepui::test {
namespace {

class BesideSpirvOpt : public Program {
 protected:
  void SetUp() override {
    if (!contains(shell(TEPUI_SPIRV_OPT " --help").output, "--canonicalize-ids"))
      GTEST_SKIP() << "spirv-opt is too old";
  }

  /// Writes ours.spv and theirs.spv. `name` gives the stage, or says that the text is assembly.
  void run_both(const std::string& name, const std::string& text, const std::string& flags) const {
    const bool is_assembly = name.ends_with(".spvasm");
    write_numbers("in.spv", is_assembly ? frontend::assemble(text, name)
                                        : frontend::compile_source("#version 460\n" + text, name).words);
    output_of(format("opt {} --validate-after-all --target-env=vulkan1.3 in.spv -o ours.spv", flags));
    const Ended peer = shell(format(TEPUI_SPIRV_OPT " {} --skip-validation in.spv -o theirs.spv", flags));
    EXPECT_EQ(peer.status, 0) << peer.messages;
  }

  std::string text_of(const std::string& module) const { return frontend::disassemble(read_numbers<uint32_t>(module)); }

  /// The lines with `part`, without their results.
  std::multiset<std::string> lines_with(const std::string& module, std::string_view part) const {
    const std::string text = text_of(module);
    std::multiset<std::string> lines;
    for (const std::string_view line : split(text, "\n"))
      if (line.find(part) != std::string_view::npos) lines.emplace(line.substr(line.find("Op")));
    return lines;
  }

  std::set<std::string> interface_of(const std::string& module) const {
    const Interface shader = *Shader::from_file(path(module))->reflect();
    std::set<std::string> facts;
    for (const Interface::Resource& each : shader.resources)
      facts.insert(format("{} {} {}:{} x{}", each.type.name, each.name, each.set, each.binding, each.count));
    for (const Interface::Variable& each : shader.entry_points[0].inputs)
      facts.insert(format("{} {}+{}", each.name, each.location, each.location_count));
    return facts;
  }

  void expect_interface(const std::set<std::string>& facts) const {
    EXPECT_EQ(interface_of("ours.spv"), facts);
    EXPECT_EQ(interface_of("theirs.spv"), facts);
  }

  void expect_lines(std::string_view part, const std::multiset<std::string>& lines) const {
    EXPECT_EQ(lines_with("ours.spv", part), lines);
    EXPECT_EQ(lines_with("theirs.spv", part), lines);
  }
};

TEST_F(BesideSpirvOpt, TrimsCapabilities) {
  run_both("a.comp", R"(#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_EXT_shader_realtime_clock : require
layout(binding = 0) buffer Data { float x; };
float unused() { return float(double(x) * 3 + clockRealtime2x32EXT().x) + subgroupClusteredAdd(x, 2); }
void main() { bool never = false; if (never) x = unused(); if (subgroupElect()) x = float(int64_t(x) / 3); })",
           "-O --trim-capabilities");
  expect_lines("OpCapability", {"OpCapability Shader", "OpCapability Int64", "OpCapability GroupNonUniform"});
  expect_lines("OpExtension", {});
}

std::string ray_generation(std::string_view memory_model) {
  return format(R"(OpCapability RayTracingKHR
OpCapability GroupNonUniform
{}
OpEntryPoint RayGenerationKHR %main "main" %size %launch
OpName %size "size"
OpDecorate %size BuiltIn SubgroupSize
OpDecorate %launch BuiltIn LaunchIdKHR
%void = OpTypeVoid
%type = OpTypeFunction %void
%uint = OpTypeInt 32 0
%triple = OpTypeVector %uint 3
%to_uint = OpTypePointer Input %uint
%to_triple = OpTypePointer Input %triple
%size = OpVariable %to_uint Input
%launch = OpVariable %to_triple Input
%main = OpFunction %void None %type
%start = OpLabel
%a = OpLoad %uint %size
%b = OpLoad %triple %launch
OpReturn
OpFunctionEnd)",
                format("OpExtension \"SPV_KHR_ray_tracing\"\nOpMemoryModel Logical {}", memory_model));
}

TEST_F(BesideSpirvOpt, SpreadsVolatileSemantics) {
  run_both("a.spvasm", ray_generation("GLSL450"), "--spread-volatile-semantics");
  expect_lines("Volatile", {"OpDecorate %size Volatile"});
  run_both("a.spvasm", "OpCapability VulkanMemoryModel\n" + ray_generation("Vulkan"), "--spread-volatile-semantics -O");
  EXPECT_EQ(lines_with("ours.spv", "Volatile"), std::multiset<std::string>{"OpLoad %uint %size Volatile"});
  run_both("a.spvasm", "OpCapability VulkanMemoryModel\n" + ray_generation("Vulkan"), "--spread-volatile-semantics");
  expect_lines("Volatile", {"OpLoad %uint %size Volatile"});
}

TEST_F(BesideSpirvOpt, CanonicalIdsOutlastAnEdit) {
  const auto sines = [&](const std::string& before) {
    run_both("a.comp",
             "layout(binding = 0) buffer Data { float x; int n; }; void main() { " + before +
                 " x = exp(sin(cos(tan(x))) * x); }",
             "--canonicalize-ids");
    return std::pair(lines_with("ours.spv", " Sin "), lines_with("theirs.spv", " Sin "));
  };
  const auto plain = sines("");
  ASSERT_EQ(plain.first.size(), 1U);
  EXPECT_EQ(sines("n = n / 7 + 3;"), plain);

  output_of("opt ours.spv -o again.spv");
  output_of("opt in.spv -o dense.spv");
  EXPECT_EQ(read("again.spv").size(), read("dense.spv").size());
}

TEST_F(BesideSpirvOpt, ConvertsRelaxedArithmeticToHalf) {
  run_both("a.frag", R"(layout(location = 0) in mediump vec2 low; layout(location = 1) in float high;
layout(location = 0) out mediump vec2 small; layout(location = 1) out float large;
void main() { small = sqrt(low * low.yx + 0.5); large = high / 3; })",
           "--convert-relaxed-to-half");
  for (const char* module : {"ours.spv", "theirs.spv"}) {
    for (const char* part :
         {"OpCapability Float16", "OpFMul %v2half", "OpFAdd %v2half", "OpExtInst %v2half", "OpFDiv %float"})
      EXPECT_TRUE(contains(text_of(module), part)) << module;
  }
  expect_lines("RelaxedPrecision", {});
  EXPECT_EQ(lines_with("ours.spv", "OpFConvert").size(), 3U);  // Two operands and the result.
}

TEST_F(BesideSpirvOpt, SplitsCombinedImageSamplers) {
  run_both("a.frag",
           R"(layout(set = 1, binding = 2) uniform sampler2D one; layout(binding = 3) uniform samplerCube many[4];
layout(location = 0) flat in int n; layout(location = 0) out vec4 o;
vec4 look(sampler2D from) { return texture(from, vec2(0.5)) + texelFetch(from, ivec2(n), 0); }
void main() { o = look(one); if (n > 1) o += textureLod(many[n], o.xyz, 0); })",
           "--split-combined-image-sampler");
  expect_interface({"n 0+1", "texture2D one_image 1:2 x1", "sampler one_sampler 1:2 x1",
                    "textureCube many_image 0:3 x4", "sampler many_sampler 0:3 x4"});
}

TEST_F(BesideSpirvOpt, ShortensInputArraysOfVertexShadersAlone) {
  const std::string inputs = R"(layout(location = 0) in vec4 some[5]; layout(location = 5) in vec4 any[3];
layout(location = 0) out vec4 o; void main() { o = some[1] + any[int(some[2].x)]; })";
  run_both("a.vert", inputs, "--eliminate-dead-input-components");
  expect_interface({"some 0+3", "any 5+3"});
  run_both("a.frag", inputs, "--eliminate-dead-input-components");
  expect_interface({"some 0+5", "any 5+3"});
}

TEST_F(BesideSpirvOpt, SplitsArraysOfDescriptors) {
  const std::string resources = R"(layout(binding = 10) uniform sampler2D grid[2][3];
layout(set = 1, binding = 4) buffer Data { vec4 x; int n; } data[2];)";
  run_both("a.comp",
           resources +
               "void main() { data[1].x = textureLod(grid[1][2], vec2(0), 0) + textureLod(grid[0][1], vec2(0), 0); }",
           "--descriptor-array-scalar-replacement");
  EXPECT_EQ(interface_of("ours.spv").size(), 8U);
  EXPECT_EQ(interface_of("ours.spv"), interface_of("theirs.spv"));
  output_of("opt --descriptor-array-scalar-replacement -O in.spv -o ours.spv");
  EXPECT_EQ(interface_of("ours.spv"), (std::set<std::string>{"sampler2D grid[0][1] 0:11 x1",
                                                             "sampler2D grid[1][2] 0:15 x1", "Data data[1] 1:5 x1"}));

  write_numbers("in.spv", frontend::compile_source(
                              "#version 460\n" + resources + "void main() { data[data[0].n].n = 1; }", "a.comp")
                              .words);
  EXPECT_TRUE(
      fails("opt --descriptor-scalar-replacement in.spv -o ours.spv", "the descriptors of 'data' cannot be split"));
  EXPECT_NE(shell(TEPUI_SPIRV_OPT " --descriptor-scalar-replacement in.spv -o theirs.spv").status, 0);
}

TEST_F(BesideSpirvOpt, SplitsStructsOfDescriptors) {
  const std::string text = R"(OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %o %material
OpExecutionMode %main OriginUpperLeft
OpName %material "material"
OpMemberName %Material 0 "maps"
OpMemberName %Material 1 "filter"
OpDecorate %o Location 0
OpDecorate %material DescriptorSet 0
OpDecorate %material Binding 5
%void = OpTypeVoid
%type = OpTypeFunction %void
%float = OpTypeFloat 32
%vec4 = OpTypeVector %float 4
%uint = OpTypeInt 32 0
%zero = OpConstant %uint 0
%one = OpConstant %uint 1
%three = OpConstant %uint 3
%origin = OpConstantNull %vec4
%image = OpTypeImage %float 2D 0 0 0 1 Unknown
%sampler = OpTypeSampler
%combined = OpTypeSampledImage %image
%images = OpTypeArray %image %three
%Material = OpTypeStruct %images %sampler
%to_material = OpTypePointer UniformConstant %Material
%to_image = OpTypePointer UniformConstant %image
%to_sampler = OpTypePointer UniformConstant %sampler
%to_vec4 = OpTypePointer Output %vec4
%material = OpVariable %to_material UniformConstant
%o = OpVariable %to_vec4 Output
%main = OpFunction %void None %type
%start = OpLabel
%map = OpAccessChain %to_image %material %zero %one
%filter = OpAccessChain %to_sampler %material %one
%a = OpLoad %image %map
%b = OpLoad %sampler %filter
%both = OpSampledImage %combined %a %b
%texel = OpImageSampleImplicitLod %vec4 %both %origin
OpStore %o %texel
OpReturn
OpFunctionEnd)";
  run_both("a.spvasm", text, "--descriptor-composite-scalar-replacement");
  expect_interface({"texture2D material.maps 0:5 x3", "sampler material.filter 0:8 x1"});
  run_both("a.spvasm", text, "--descriptor-scalar-replacement -O");
  expect_interface({"texture2D material.maps[1] 0:6 x1", "sampler material.filter 0:8 x1"});
}

}  // namespace
}  // namespace tepui::test
