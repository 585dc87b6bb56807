// Offsets and strides in buffers, as an engine reflects on them.
#include <gtest/gtest.h>

#include "hlsl/harness.hpp"

namespace tepui::hlsl_test {
namespace {

using Offsets = std::vector<uint32_t>;

/// Those of the first `cbuffer` B, or of another block by its type's name.
Offsets offsets(const std::string& declarations, const std::string& used, BufferLayout layout = BufferLayout::Relaxed,
                const std::string& block = "type_B") {
  const std::string text = assembly(declarations + "\nfloat main() : SV_Target { return " + used + "; }",
                                    {.stage = "frag", .hlsl = {.layout = layout}});
  Offsets found;
  while (true) {
    const std::string start = "OpMemberDecorate %" + block + " " + std::to_string(found.size()) + " Offset ";
    const size_t at = text.find(start);
    if (at == std::string::npos) return found;
    found.push_back(static_cast<uint32_t>(std::stoul(text.substr(at + start.size()))));
  }
}

std::string layout_error(const std::string& declarations) {
  return refusal(declarations + "\n[numthreads(1, 1, 1)] void main() {}");
}

TEST(HlslLayout, FollowsEachSetOfRules) {
  const std::string block =
      "cbuffer B { float a; float3 b; float2 c; float3 d; float e[2]; float f; float2x3 g; float h; }";
  EXPECT_EQ(offsets(block, "a"), (Offsets{0, 4, 16, 32, 48, 80, 96, 144}));
  EXPECT_EQ(offsets(block, "a", BufferLayout::OpenGl), (Offsets{0, 16, 32, 48, 64, 96, 112, 160}));
  EXPECT_EQ(offsets(block, "a", BufferLayout::DirectX), (Offsets{0, 4, 16, 32, 48, 68, 80, 120}));
  EXPECT_EQ(offsets(block, "a", BufferLayout::Scalar), (Offsets{0, 4, 16, 24, 36, 44, 48, 72}));
}

TEST(HlslLayout, PadsStructsExceptForDirectX) {
  const std::string block =
      "struct A { float x; }; struct E {}; struct D : A { float y; };"
      "cbuffer B { A a; float b; E e; D d; float c; }";
  EXPECT_EQ(offsets(block, "b"), (Offsets{0, 16, 32, 32, 64}));
  EXPECT_EQ(offsets(block, "b", BufferLayout::DirectX), (Offsets{0, 4, 16, 16, 24}));
}

TEST(HlslLayout, GivesEachColumnOfOneRowARegisterForDirectX) {
  const std::string block = "cbuffer B { float1x3 a; float b; row_major float1x3 c; }";
  EXPECT_EQ(offsets(block, "a._13"), (Offsets{0, 12, 16}));
  EXPECT_EQ(offsets(block, "a._13", BufferLayout::DirectX), (Offsets{0, 36, 48}));
}

TEST(HlslLayout, PacksBitFieldsInStructuredBuffers) {
  EXPECT_EQ(offsets("struct S { uint a : 20; uint b : 12; uint c : 1; double d; bool e; }; StructuredBuffer<S> s;",
                    "s[0].c", BufferLayout::Relaxed, "S"),
            (Offsets{0, 4, 8, 16}));
}

TEST(HlslLayout, AppliesThePragmaToTheElementsOfBuffers) {
  const std::string source =
      "#pragma pack_matrix(row_major)\nRWStructuredBuffer<float2x3> b;\n"
      "[numthreads(1, 1, 1)] void main() { b[0] = 1; }";
  EXPECT_PRED2(contains, assembly(source), " 0 ColMajor");
}

TEST(HlslLayout, HonoursStatedOffsets) {
  EXPECT_EQ(offsets("cbuffer B { float a : packoffset(c2.y); float2 b : packoffset(c0.z); }", "a"), (Offsets{36, 8}));
  EXPECT_EQ(
      offsets("float a : register(c4); float b; float c : register(c1);", "b", BufferLayout::Relaxed, "type__Globals"),
      (Offsets{64, 68, 16}));
  EXPECT_EQ(offsets("struct P { [[vk::offset(32)]] float a; float b[2]; }; [[vk::push_constant]] P p;", "p.a",
                    BufferLayout::Relaxed, "type_PushConstant_P"),
            (Offsets{32, 36}));
}

TEST(HlslLayout, RefusesOffsetsThatVulkanWould) {
  EXPECT_PRED2(contains, layout_error("cbuffer B { float4 a : packoffset(c0); float b : packoffset(c0.w); }"),
               "overlaps 'a'");
  EXPECT_PRED2(contains, layout_error("struct S { [[vk::offset(2)]] float a; }; StructuredBuffer<S> s;"),
               "no multiple of 4");
  EXPECT_PRED2(contains, layout_error("struct S { [[vk::offset(8)]] float3 a; }; StructuredBuffer<S> s;"),
               "would cross");
}

}  // namespace
}  // namespace tepui::hlsl_test
