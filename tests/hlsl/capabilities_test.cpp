// What code and resources that are never used leave behind: no capability, and no error.
#include <gtest/gtest.h>

#include "hlsl/harness.hpp"
#include "support/format.hpp"

namespace tepui::hlsl_test {
namespace {

TEST(HlslCapabilities, GoWithTheCodeThatNeededThem) {
  constexpr std::string_view kShader = R"(
    TextureCubeArray cubes;
    SamplerState filter;
    RWTexture1D<float2> row;
    Buffer<float> texels[];
    RWStructuredBuffer<uint64_t> wide;
    StructuredBuffer<half> narrow;
    float4 costly(float4 at, uint primitive) {
      row[0] = WaveActiveSum(at.x) + QuadReadAcrossX(at.y) + WaveReadLaneFirst(at.z) + WaveActiveAnyTrue(at.x > 0);
      InterlockedAdd(wide[0], primitive);
      float count;
      row.GetDimensions(count);
      clip(ddx_fine(at.x) + double(at.y) * count);
      return cubes.Sample(filter, at, at.w) * narrow[0] * texels[NonUniformResourceIndex(primitive)][0];
    }
    float4 shade(bool is_costly, float4 at, uint primitive) { return is_costly ? costly(at, primitive) : at; }
    float4 main(float4 at : AT, uint primitive : SV_PrimitiveID) : SV_Target { return shade(COSTLY, at, primitive); })";
  const auto compiled = [&](std::string_view is_costly) {
    return assembly(format("#define COSTLY {}\n{}", is_costly, kShader),
                    {.stage = "frag", .target_environment = "vulkan1.1", .hlsl = {.enable_16bit_types = true}});
  };
  EXPECT_PRED2(contains, compiled("true"), "OpCapability Int64Atomics");
  const std::string cheap = compiled("false");
  EXPECT_EQ(cheap.find("OpCapability"), cheap.rfind("OpCapability")) << cheap;
  EXPECT_FALSE(contains(cheap, "OpExtension")) << cheap;
}

TEST(HlslCapabilities, KeepWhatARemovedOneImplied) {
  const std::string text = assembly(R"(
    float4 main(float at : AT) : SV_Target {
      float unused = WaveActiveSum(at);
      return WaveActiveAnyTrue(at > 0);
    })",
                                    {.stage = "frag"});
  EXPECT_PRED2(contains, text, "OpCapability GroupNonUniformVote");
  EXPECT_FALSE(contains(text, "GroupNonUniformArithmetic"));
}

TEST(HlslStageLimits, HoldOnlyForCodeThatCanRun) {
  constexpr std::string_view kShader = R"(Texture2D map; SamplerState filter;
    float4 fetch(float2 at, bool has_quads) {
      if (!has_quads) return map.SampleLevel(filter, at, 0);
      if (at.x < 0) discard;
      GroupMemoryBarrierWithGroupSync();
      return map.Sample(filter, at) + ddx(at.y);
    }
    float4 main(float2 at : AT) : SV_Position { return fetch(at, QUADS); })";
  const std::string text = assembly(format("#define QUADS false\n{}", kShader), {.stage = "vert"});
  EXPECT_PRED2(contains, text, "OpImageSampleExplicitLod");
  EXPECT_FALSE(contains(text, "never"));

  const std::string message = refusal(format("#define QUADS at.y > 0\n{}", kShader), {.stage = "vert"});
  EXPECT_PRED2(contains, message, "test.hlsl:5:21: error: only a pixel shader can discard");
  EXPECT_PRED2(contains, message, "'Sample' needs derivatives");
}

}  // namespace
}  // namespace tepui::hlsl_test
