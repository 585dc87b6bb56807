// The optimizer as a whole, on what front ends give it.
#include "passes/pipeline.hpp"

#include <gtest/gtest.h>

#include "common/scratch.hpp"
#include "frontend/frontend.hpp"
#include "input/input.hpp"
#include "ir/text.hpp"
#include "reader/reader.hpp"
#include "writer/writer.hpp"

namespace tepui::passes {
namespace {

using test::contains;
using test::refuses;

ir::Module module_of(const std::string& source, const std::string& name = "t.comp", const SourceOptions& options = {}) {
  return input::read(input::load(source, name, options));
}

/// Valid SPIR-V, as text.
std::string optimized(ir::Module module, Options options = {}) {
  options.verify_each = true;
  optimize(module, options);
  const std::vector<uint32_t> words = writer::write(module).words;
  frontend::validate(words, "vulkan1.3");
  return frontend::disassemble(words);
}

std::string compute(const std::string& rest) {
  return "#version 450\nlayout(binding = 0) buffer Data { uint v[]; };\n" + rest;
}

std::string doubling_calls(int levels) {
  std::string source = "uint f0(uint a) { return v[a]; }\n";
  for (int level = 1; level <= levels; ++level)
    source += format("uint f{0}(uint a) {{ return f{1}(f{1}(a) + 1); }}\n", level, level - 1);
  return compute(source + format("void main() {{ v[0] = f{}(v[1]); }}", levels));
}

TEST(Inlining, FlattensAModestCallTree) {
  EXPECT_FALSE(contains(optimized(module_of(doubling_calls(6))), "OpFunctionCall"));
}

TEST(Inlining, KeepsCallsInATreeThatDoubles) {
  const std::string text = optimized(module_of(doubling_calls(40)));
  EXPECT_TRUE(contains(text, "OpFunctionCall"));
  EXPECT_LT(text.size(), 200'000U);
}

TEST(Inlining, RefusesThatTreeForAFlatTarget) {
  EXPECT_TRUE(refuses([] { optimized(module_of(doubling_calls(40)), {.costs = {.flat = true}}); },
                      "more than the limit of 1000000 instructions"));
}

TEST(Inlining, TakesAChainOfThousandsOfCalls) {
  std::string source = "uint f0(uint a) { return a; }\n";
  for (int level = 1; level <= 3000; ++level)
    source += format("uint f{}(uint a) {{ return f{}(v[a]); }}\n", level, level - 1);
  ir::Module module = module_of(compute(source + "void main() { v[0] = f3000(0); }"));
  optimize(module, {});
  EXPECT_EQ(module.functions.size(), 1U);
}

TEST(Unrolling, DoesNotGrowAFunctionThatIsVeryLarge) {
  const auto keeps_loop = [](int levels) {
    std::string source = doubling_calls(levels);
    source.insert(source.size() - 1, "for (uint i = 0; i < 8; ++i) v[v[i]] += i;");
    ir::Module module = module_of(source);
    optimize(module, {.costs = {.flat = true, .unroll_size = 256}});
    return module.functions[0].code.contains(ir::Op::Loop);
  };
  EXPECT_FALSE(keeps_loop(4));
  EXPECT_TRUE(keeps_loop(14));
}

constexpr const char* kSpecialized = R"(
layout(constant_id = 1) const uint n = 4;
layout(constant_id = 2) const bool twice = false;
layout(constant_id = 3) const float unused = 1.0;
shared uint cells[n * 2];
void main() { cells[v[0]] = 1; v[1] = twice ? cells[1] * 2 : cells[n]; })";

TEST(Specialization, FixesASubsetAndKeepsTheRestOpen) {
  const std::string text = optimized(module_of(compute(kSpecialized)), {.specializations = {{1, "21"}}});
  EXPECT_FALSE(contains(text, "SpecId 1"));
  EXPECT_TRUE(contains(text, "SpecId 2"));
  EXPECT_TRUE(contains(text, "SpecId 3"));
  EXPECT_TRUE(contains(text, "OpTypeArray %uint %uint_42"));
}

TEST(Specialization, NamesAValueThatDoesNotFit) {
  EXPECT_TRUE(refuses(
      [] {
        optimized(module_of(compute(kSpecialized)), {.specializations = {{1, "-1"}}});
      },
      "constant 1 is a 32-bit unsigned integer"));
}

constexpr const char* kHlsl = R"(
Texture2D first; Texture2D second; SamplerState linear_sampler; RWStructuredBuffer<float4> results;
struct Material { Texture2D textures[2]; SamplerState how; float scale; };
Texture2D pick(Material material, int which) { if (which == 0) return material.textures[0]; return material.textures[1]; }
float4 shade(Material material, float2 at) {
  float4 sum = 0;
  for (int i = 0; i < 2; ++i) { Texture2D each = material.textures[i]; sum += each.SampleLevel(material.how, at, 0); }
  Texture2D picked = pick(material, WHICH);
  return sum + picked.SampleLevel(material.how, at, 0) * material.scale;
}
[numthreads(1, 1, 1)] void main(uint3 id : SV_DispatchThreadID) {
  Material material;
  material.textures[0] = first; material.textures[1] = second; material.how = linear_sampler; material.scale = 2;
  results[id.x] = shade(material, id.xy);
})";

TEST(Legalization, TakesResourcesOutOfStructsLocalsAndArguments) {
  const std::string text = optimized(module_of(std::string("#define WHICH 1") + kHlsl, "t.comp.hlsl"));
  EXPECT_FALSE(contains(text, " Function\n"));
  EXPECT_FALSE(contains(text, "OpFunctionCall"));
}

TEST(Legalization, BranchesToAResourceThatIsChosenAtRunTime) {
  const std::string text = optimized(module_of(std::string("#define WHICH int(at.x)") + kHlsl, "t.comp.hlsl"));
  EXPECT_FALSE(contains(text, " Function\n"));
}

TEST(Legalization, TakesPointersAsDxcPassesThem) {
  const std::string text = optimized(reader::read(frontend::assemble(R"(; Version: 1.3
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
OpDecorate %block BufferBlock
OpMemberDecorate %block 0 Offset 0
OpDecorate %buffer DescriptorSet 0
OpDecorate %buffer Binding 0
%void = OpTypeVoid
%u = OpTypeInt 32 0
%zero = OpConstant %u 0
%pair = OpTypeVector %u 2
%block = OpTypeStruct %u
%to_block = OpTypePointer Uniform %block
%to_word = OpTypePointer Uniform %u
%to_alias = OpTypePointer Function %to_block
%to_shared = OpTypePointer Workgroup %pair
%to_pair = OpTypePointer Function %pair
%to_local = OpTypePointer Function %u
%buffer = OpVariable %to_block Uniform
%shared = OpVariable %to_shared Workgroup
%plain = OpTypeFunction %void
%taking = OpTypeFunction %void %to_alias %to_pair
%main = OpFunction %void None %plain
%start = OpLabel
%alias = OpVariable %to_alias Function
OpStore %alias %buffer
%call = OpFunctionCall %void %copy %alias %shared
OpReturn
OpFunctionEnd
%copy = OpFunction %void DontInline %taking
%target = OpFunctionParameter %to_alias
%source = OpFunctionParameter %to_pair
%body = OpLabel
%x = OpAccessChain %to_local %source %zero
%value = OpLoad %u %x
%where = OpLoad %to_block %target
%word = OpAccessChain %to_word %where %zero
OpStore %word %value
OpReturn
OpFunctionEnd)",
                                                                     "t.spvasm")));
  EXPECT_TRUE(contains(text, "OpAccessChain %_ptr_Workgroup_uint"));
}

ir::Module debugged() {
  const std::string text = read_file(TEPUI_SOURCE_DIR "/tests/passes/debugged.spvasm", size_t{1} << 20);
  return reader::read(frontend::assemble(text, "debugged.spvasm"));
}

TEST(DebugInformation, FollowsInliningAndPromotion) {
  const std::string text = optimized(debugged());
  for (const char* kept : {"DebugLine", "DebugScope", "DebugInlinedAt", "DebugValue"})
    EXPECT_TRUE(contains(text, kept));
  EXPECT_FALSE(contains(text, "DebugDeclare"));
}

TEST(DebugInformation, LeavesTheCodeAsItIs) {
  const auto opcodes = [](const ir::Module& module) {
    std::vector<ir::Op> ops;
    for (const ir::Inst& inst : module.functions.at(0).code)
      if (inst.op != ir::Op::DebugInfo) ops.push_back(inst.op);
    return ops;
  };
  ir::Module with = debugged();
  ir::Module without = debugged();
  optimize(with, {});
  optimize(without, {.strip_debug = true});
  EXPECT_EQ(opcodes(with), opcodes(without));
  EXPECT_FALSE(contains(optimized(without), "Debug"));
}

TEST(DeadGlobals, KeepOutputsAndWhatTurnsOnSampleShading) {
  const std::string text = optimized(module_of(R"(#version 450
layout(location = 0) sample in vec4 per_sample; layout(location = 1) in vec4 idle; layout(location = 0) out vec4 unwritten;
layout(binding = 0) uniform sampler2D unread;
void main() { vec4 dead = per_sample + idle + texture(unread, vec2(0)); })",
                                               "t.frag"));
  EXPECT_TRUE(contains(text, "%per_sample = "));
  EXPECT_TRUE(contains(text, "%unwritten = "));
  EXPECT_FALSE(contains(text, "idle"));
  EXPECT_FALSE(contains(text, "unread"));
}

TEST(Text, ParsesBackWithDebugInformation) {
  ir::Module module = debugged();
  optimize(module, {});
  const std::string text = ir::print(module);
  EXPECT_EQ(ir::print(ir::parse(text)), text);
}

}  // namespace
}  // namespace tepui::passes
