// The flags of `tepui dxc` that change bindings and stage variables.
#include "program.hpp"

namespace tepui::test {
namespace {

class DxcInterface : public Program {
 protected:
  void expect_lines(const std::string& flags, std::initializer_list<const char*> lines) const {
    const std::string text = output_of("dxc -spirv a.hlsl " + flags);
    for (const char* line : lines) EXPECT_TRUE(contains(text, line)) << flags << ": " << line;
  }
};

TEST_F(DxcInterface, FlagsPlaceResources) {
  write("a.hlsl", R"(Texture2D maps[2];
SamplerState filter;
float4 tint;
AppendStructuredBuffer<float2> log;
float4 main(uint i : I) : SV_Target {
  Texture2D extra = ResourceDescriptorHeap[i];
  log.Append(1);
  return maps[i].Sample(filter, 0) * tint + extra[i.xx];
})");
  expect_lines("-T ps_6_6 -fspv-flatten-resource-arrays", {"%maps_1_ Binding 1", "%filter Binding 2"});
  expect_lines("-T ps_6_6 -fvk-auto-shift-bindings -fvk-s-shift 20 0", {"%filter Binding 20", "%_Globals Binding 1"});
  expect_lines(
      "-T ps_6_6 -auto-binding-space 3 -fvk-bind-globals 8 9 -fvk-bind-resource-heap 1 3",
      {"%filter DescriptorSet 3", "%filter Binding 2", "%_Globals Binding 8", "%ResourceDescriptorHeap Binding 1"});
  expect_lines("-T ps_6_6 -fspv-reflect", {"%log CounterBuffer %counter_var_log", "%in_var_I UserSemantic \"I\"",
                                           "UserTypeGOOGLE \"appendstructuredbuffer:<float2>\""});
}

TEST_F(DxcInterface, FlagsChangeStageVariables) {
  write("a.hlsl", R"(struct Out { float2 z : Z; float3 m : M; int n : N; float a : A; float4 at : SV_Position; };
Out main(uint vertex : SV_VertexID) {
  Out result = (Out)vertex;
  result.at = float4(1, 2, 3, 4);
  return result;
})");
  expect_lines("-T vs_6_0 -fvk-invert-y", {"%float_1 %float_n2 %float_3 %float_4"});
  expect_lines("-T vs_6_0 -fvk-support-nonzero-base-vertex", {"BuiltIn BaseVertex", "OpISub"});
  expect_lines("-T vs_6_0 -fvk-stage-io-order=alpha", {"%out_var_A Location 0", "%out_var_Z Location 3"});
  expect_lines("-T vs_6_0 -pack-optimized",
               {"%out_var_N Location 2", "%out_var_A Location 0", "%out_var_A Component 2"});
}

TEST_F(DxcInterface, FlagsChangeTheModelsOfMemoryAndFloats) {
  write("a.hlsl", R"(globallycoherent RWStructuredBuffer<float> data;
RWStructuredBuffer<uint> count;
RWTexture1D<float> unused;
[[vk::constant_id(3)]] const uint width = 8;
[numthreads(width, 2, 1)] void main(uint i : SV_GroupIndex) {
  data[i] = data[i + 1] * data[i + 2] + 0;
  DeviceMemoryBarrierWithGroupSync();
  InterlockedAdd(count[0], 1);
})");
  const std::string flags = "-T cs_6_6 -fspv-target-env=vulkan1.3 ";
  expect_lines(flags, {"LocalSizeId %width %uint_2 %uint_1", "%width SpecId 3", "Coherent"});
  expect_lines(flags + "-Gis", {"SignedZeroInfNanPreserve 32", "NoContraction", "OpFAdd"});
  expect_lines(flags + "-fspv-use-vulkan-memory-model",
               {"OpMemoryModel Logical Vulkan", "MakePointerAvailable", "MakePointerVisible"});
  output_of("dxc -spirv a.hlsl -Fo a.spv -fspv-use-vulkan-memory-model -Gis " + flags);
  output_of("compile a.spv --validate -o b.spv");
  EXPECT_FALSE(contains(output_of("dxc -spirv a.hlsl -O0 " + flags), "Image1D"));
}

}  // namespace
}  // namespace tepui::test
