// What front ends emit comes out valid at every level, or is refused.
#include <gtest/gtest.h>

#include "common/scratch.hpp"
#include "frontend/frontend.hpp"
#include "input/input.hpp"
#include "reader/reader.hpp"
#include "targets/target.hpp"

namespace tepui::test {
namespace {

using passes::Level;

/// SPIR-V, or what the HLSL front end gives.
struct Shader {
  Shader(const std::vector<uint32_t>& words) : input{.words = words} {}
  Shader(input::Input loaded) : input(std::move(loaded)) {}

  input::Input input;
};

std::string valid_text(const Shader& shader, passes::Options options, const std::string& environment) {
  ir::Module module = input::read(shader.input);
  options.verify_each = true;
  return targets::named("spirv")
      .compile(module, {.passes = options, .assembly = true, .validate_for = environment})
      .output;
}

/// Checks the output at each level, which must have all of `parts`.
void expect_valid(const Shader& shader, List<std::string_view> parts, const std::string& environment = "vulkan1.3") {
  for (const Level level : {Level::None, Level::Speed, Level::Size}) {
    const std::string text = valid_text(shader, {.level = level}, environment);
    for (const std::string_view part : parts) EXPECT_TRUE(contains(text, part));
  }
}

void expect_refusal(const Shader& shader, std::string_view cause) {
  for (const Level level : {Level::None, Level::Speed, Level::Size})
    EXPECT_TRUE(refuses([&] { valid_text(shader, {.level = level}, ""); }, cause));
}

input::Input hlsl_fragment(const std::string& source) {
  const std::string resources = R"(
[[vk::binding(0)]] Texture2D first; [[vk::binding(1)]] Texture2D second; [[vk::binding(2)]] SamplerState smooth;
[[vk::binding(3)]] Texture2D grid[2][3]; [[vk::binding(4)]] RWTexture2D<uint> counts[2];
)";
  return input::load(resources + source, "t.frag.hlsl", {});
}

TEST(ValidOutput, HasConstantOffsetsFromLoopsTablesAndHelpers) {
  expect_valid(hlsl_fragment(R"(
static const int2 kTaps[3] = {int2(1, 2), int2(-3, 4), int2(5, -6)};
float4 tap(float2 uv, int2 offset) {
  return first.Sample(smooth, uv, offset) * sin(uv.x) + second.Sample(smooth, uv * 2, offset) * cos(uv.y) + tan(uv.xyxy);
}
float4 main(float2 uv : TEXCOORD0) : SV_Target {
  float4 sum = 0;
  for (int y = -1; y <= 1; ++y) for (int x = -1; x <= 1; ++x) sum += tap(uv, int2(x, y));
  for (int i = 0; i < 3; ++i) sum += tap(uv, kTaps[i]);
  return sum;
})"),
               {"ConstOffset"});
}

TEST(ValidOutput, HasNoOffsetThatVaries) {
  expect_refusal(
      hlsl_fragment("float4 main(float2 uv : TEXCOORD0) : SV_Target { return first.Sample(smooth, uv, int2(uv)); }"),
      "offset is not a constant");
}

TEST(ValidOutput, HasNoStaticResources) {
  expect_valid(hlsl_fragment(R"(
static Texture2D current;
float4 blur(float2 uv) {
  float4 sum = current.Sample(smooth, uv + 0.1) * sin(uv.x) + current.Sample(smooth, uv - 0.1) * cos(uv.x);
  return sum + current.Sample(smooth, uv + 0.2) * sin(uv.y) + current.Sample(smooth, uv - 0.2) * cos(uv.y);
}
float4 main(float2 uv : TEXCOORD0) : SV_Target {
  current = first;
  float4 sum = blur(uv);
  current = second;
  return sum + blur(uv.yx);
})"),
               {"%first", "%second"});
}

TEST(ValidOutput, SendsEachAtomicToTheImageThatTheVariableHeldThen) {
  expect_valid(hlsl_fragment(R"(
static RWTexture2D<uint> target;
void count() { InterlockedAdd(target[uint2(0, 0)], 1); }
float4 main() : SV_Target { target = counts[0]; count(); target = counts[1]; count(); return 0; })"),
               {"%counts %int_0", "%counts %int_1"});
}

TEST(ValidOutput, HasNoResourceThatIsChosenAtRunTime) {
  expect_valid(hlsl_fragment(R"(
float4 main(float2 uv : TEXCOORD0) : SV_Target {
  Texture2D both[2];
  both[0] = first;
  both[1] = second;
  return both[int(uv.x)].Sample(smooth, uv);
})"),
               {"OpSwitch", "%first", "%second"});
}

TEST(ValidOutput, FlattensArraysOfArraysOfResources) {
  expect_valid(frontend::compile_source(R"(#version 450
layout(constant_id = 0) const int kRows = 2;
layout(binding = 0) uniform sampler2D textures[kRows][3];
layout(binding = 1) buffer Data { vec4 v[]; } data[2][5];
vec4 last_of(sampler2D row[3]) { return textureLod(row[2], vec2(0), 0); }
void main() { data[1][2].v[0] = last_of(textures[gl_WorkGroupID.x]); })",
                                        "t.comp")
                   .words,
               {"%data %uint_7", "OpSpecConstantOp %uint IMul"});
}

TEST(ValidOutput, InterpolatesInputsAndNotTheirCopies) {
  expect_valid(hlsl_fragment(R"(
struct Input { float4 tint : COLOR0; float2 uv : TEXCOORD0; };
float2 centred(float2 value) { return EvaluateAttributeCentroid(value); }
float4 main(Input input) : SV_Target {
  return float4(centred(input.tint.zx), EvaluateAttributeAtSample(input.uv, 1));
})"),
               {"InterpolateAtCentroid %in_var_COLOR0", "InterpolateAtSample %in_var_TEXCOORD0"});
}

/// Assembles without validating. `head` comes before the memory model.
std::vector<uint32_t> compute_module(const std::string& head, const std::string& decorations, const std::string& rest,
                                     const std::string& version = "1.3") {
  return frontend::assemble(format(R"(; Version: {}
OpCapability Shader
{}
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
{}
%void = OpTypeVoid
%plain = OpTypeFunction %void
%u = OpTypeInt 32 0
%zero = OpConstant %u 0
{})",
                                   version, head, decorations, rest),
                            "t.spvasm");
}

TEST(ValidOutput, GivesPointersTheirTrueStorageAndLayout) {
  expect_valid(compute_module("", R"(OpDecorate %block BufferBlock
OpMemberDecorate %block 0 Offset 0
OpMemberDecorate %laid 0 Offset 0
OpMemberDecorate %laid 1 Offset 4
OpDecorate %buffer DescriptorSet 0
OpDecorate %buffer Binding 0)",
                              R"(%laid = OpTypeStruct %u %u
%pair = OpTypeStruct %u %u
%block = OpTypeStruct %laid
%to_block = OpTypePointer Uniform %block
%to_laid = OpTypePointer Uniform %laid
%to_pair = OpTypePointer Function %pair
%taking = OpTypeFunction %void %to_pair
%buffer = OpVariable %to_block Uniform
%main = OpFunction %void None %plain
%start = OpLabel
%mistyped = OpAccessChain %to_pair %buffer %zero
%first = OpFunctionCall %void %clear_second %mistyped
%typed = OpAccessChain %to_laid %buffer %zero
%second = OpFunctionCall %void %clear_second %typed
OpReturn
OpFunctionEnd
%clear_second = OpFunction %void DontInline %taking
%argument = OpFunctionParameter %to_pair
%body = OpLabel
%old = OpLoad %pair %argument
%new = OpCompositeInsert %pair %zero %old 1
OpStore %argument %new
OpReturn
OpFunctionEnd)"),
               {"OpStore"}, "vulkan1.1");
}

const std::string kEmptyMain = "%main = OpFunction %void None %plain\n%start = OpLabel\nOpReturn\nOpFunctionEnd\n";

TEST(ValidOutput, KeepsExportsAndImports) {
  const std::vector<uint32_t> words = compute_module("OpCapability Linkage", R"(
OpDecorate %outside LinkageAttributes "outside" Import
OpDecorate %inside LinkageAttributes "inside" Export
OpDecorate %state LinkageAttributes "state" Export)",
                                                     R"(%to_private = OpTypePointer Private %u
%state = OpVariable %to_private Private %zero
%unary = OpTypeFunction %u %u
%outside = OpFunction %u None %unary
%x = OpFunctionParameter %u
OpFunctionEnd
%inside = OpFunction %u None %unary
%y = OpFunctionParameter %u
%body = OpLabel
%held = OpLoad %u %state
%result = OpFunctionCall %u %outside %held
OpReturnValue %result
OpFunctionEnd
)" + kEmptyMain);
  expect_valid(words, {"\"outside\" Import", "\"inside\" Export", "\"state\" Export", "OpLoad", "OpFunctionCall"},
               "spv1.3");
}

TEST(ValidOutput, PutsANonSemanticInstructionAfterTheFunctionThatItNames) {
  expect_valid(compute_module(R"(OpExtension "SPV_KHR_non_semantic_info"
%notes = OpExtInstImport "NonSemantic.Notes")",
                              "", kEmptyMain + R"(%idle = OpFunction %void None %plain
%body = OpLabel
%own = OpExtInst %void %notes 33 %idle
OpReturn
OpFunctionEnd
%note = OpExtInst %void %notes 11 %idle
%more = OpExtInst %void %notes 22 %note)"),
               {" 11 %", " 22 %", " 33 %"});
}

TEST(ValidOutput, KeepsOpenClDebugInformationAmongParametersAndPhis) {
  const std::vector<uint32_t> words = compute_module(R"(%set = OpExtInstImport "OpenCL.DebugInfo.100")",
                                                     R"(%name = OpString "x")", R"(%taking = OpTypeFunction %u %u
%source = OpExtInst %void %set DebugSource %name
%unit = OpExtInst %void %set DebugCompilationUnit 1 4 %source HLSL
%signature = OpExtInst %void %set DebugTypeFunction FlagIsPublic %void
%scope = OpExtInst %void %set DebugFunction %name %signature %source 1 1 %unit %name FlagIsPublic 1 %helper
%helper = OpFunction %u DontInline %taking
%before = OpExtInst %void %set DebugScope %scope
%x = OpFunctionParameter %u
%body = OpLabel
OpBranch %next
%next = OpLabel
%among = OpExtInst %void %set DebugScope %scope
%same = OpPhi %u %x %body
OpReturnValue %same
OpFunctionEnd
%main = OpFunction %void None %plain
%start = OpLabel
%call = OpFunctionCall %u %helper %zero
OpReturn
OpFunctionEnd)");
  expect_valid(words, {"DebugScope"});
  EXPECT_TRUE(contains(valid_text(words, {.strip_nonsemantic = true}, "vulkan1.3"), "DebugScope"));
}

TEST(ValidOutput, FreezesEveryKindOfSpecializationOperation) {
  const std::vector<uint32_t> words = compute_module("", R"(OpDecorate %real SpecId 0
OpDecorate %flag SpecId 1)",
                                                     R"(%f = OpTypeFloat 32
%bool = OpTypeBool
%f2 = OpTypeVector %f 2
%pair = OpTypeStruct %f2 %u
%real = OpSpecConstant %f 1024.125
%flag = OpSpecConstantTrue %bool
%nothing = OpUndef %f2
%null = OpConstantNull %pair
%half = OpSpecConstantOp %f QuantizeToF16 %real
%vector = OpSpecConstantOp %f2 CompositeInsert %half %nothing 0
%swapped = OpSpecConstantOp %f2 VectorShuffle %vector %nothing 4294967295 0
%edited = OpSpecConstantOp %pair CompositeInsert %swapped %null 0
%chosen = OpSpecConstantOp %pair Select %flag %edited %null
%last = OpSpecConstantOp %f CompositeExtract %chosen 0 1
%to_shared = OpTypePointer Workgroup %f
%shared = OpVariable %to_shared Workgroup
%main = OpFunction %void None %plain
%start = OpLabel
OpStore %shared %last
OpReturn
OpFunctionEnd)");
  const std::string frozen = valid_text(words, {.level = Level::None, .freeze_spec_constants = true}, "vulkan1.3");
  EXPECT_FALSE(contains(frozen, "OpSpecConstant"));
  EXPECT_TRUE(contains(frozen, " %float_1024\n"));
}

}  // namespace
}  // namespace tepui::test
