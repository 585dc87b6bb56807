// The variables that the application sets, with their names, sets and bindings.
#include <gtest/gtest.h>

#include "hlsl/harness.hpp"

namespace tepui::hlsl_test {
namespace {

std::string shader_giving(const std::string& declarations, const std::string& value) {
  return declarations + "\nfloat4 main(uint i : I) : SV_Target { return " + value + "; }";
}

/// "SET:BINDING" of each of the variables, or "-" for one that the module lacks.
std::string bindings(const std::string& text, std::initializer_list<std::string> names) {
  const auto number = [&](const std::string& start) {
    const size_t at = text.find(start);
    return at == std::string::npos ? "" : std::to_string(std::stoul(text.substr(at + start.size())));
  };
  std::string all;
  for (const std::string& name : names) {
    const std::string set = number("OpDecorate %" + name + " DescriptorSet ");
    all += all.empty() ? "" : " ";
    all += set.empty() ? "-" : set + ":" + number("OpDecorate %" + name + " Binding ");
  }
  return all;
}

SourceOptions for_pixels(std::vector<RegisterShift> shifts = {}) {
  return {.stage = "frag", .hlsl = {.shifts = std::move(shifts)}};
}

TEST(HlslBindings, FillTheGapsBetweenStatedOnesInOrder) {
  const std::string source =
      shader_giving(R"(
    Buffer<float4> unused, automatic;
    float4 loose;
    Buffer<float4> by_register : register(t1);
    [[vk::binding(3)]] Buffer<float4> by_attribute : register(t7);
    cbuffer Block : register(space2) { float4 member; Buffer<float4> inside; })",
                    "automatic[0] + loose + by_register[0] + by_attribute[0] + member + inside[0]");
  EXPECT_EQ(bindings(assembly(source, for_pixels()),
                     {"unused", "automatic", "_Globals", "by_register", "by_attribute", "Block", "inside"}),
            "- 0:2 0:4 0:1 0:3 2:0 0:5");
}

TEST(HlslBindings, RefuseTwoClassesOnOneBindingAndShowTheCure) {
  const std::string source = shader_giving(R"(
    Texture2D t : register(t0);
    SamplerState s : register(s0);
    cbuffer B : register(b0, space1) { float2 uv; })",
                                           "t.Sample(s, uv)");
  EXPECT_PRED2(contains, refusal(source, for_pixels()), "'--shift t=16 --shift s=32'");
  const SourceOptions cured = for_pixels({{.register_class = 't', .amount = 16},
                                          {.register_class = 's', .amount = 32},
                                          {.register_class = 'b', .amount = 5, .space = 1}});
  EXPECT_EQ(bindings(assembly(source, cured), {"t", "s", "B"}), "0:16 0:32 1:5");
}

TEST(HlslBindings, LetAnUnusedResourceShareABinding) {
  const std::string source = shader_giving("Texture2D t : register(t0); SamplerState s : register(s0);", "t[i.xx]");
  EXPECT_EQ(refusal(source, for_pixels()), "");
}

TEST(HlslBindings, GiveCountersTheirsWhereTheyAreNeeded) {
  const std::string source =
      shader_giving(R"(
    RWStructuredBuffer<uint> plain, counted;
    ConsumeStructuredBuffer<uint> consumed;
    [[vk::binding(0, 1), vk::counter_binding(9)]] RWStructuredBuffer<uint> stated;)",
                    "plain[0] + counted.IncrementCounter() + consumed.Consume() + stated.DecrementCounter()");
  EXPECT_EQ(bindings(assembly(source, for_pixels()),
                     {"counter_var_plain", "counter_var_consumed", "counter_var_counted", "counter_var_stated"}),
            "- 0:3 0:4 1:9");
}

TEST(HlslBindings, SplitStructsOfResources) {
  const std::string source = shader_giving(R"(
    struct Material { Texture2D maps[2]; SamplerState filter; };
    Material materials[2];
    Texture2D last;
    float4 shade(Material m) { return m.maps[1].Sample(m.filter, 0); })",
                                           "shade(materials[1]) + last[i.xx]");
  EXPECT_EQ(bindings(assembly(source, for_pixels()), {"materials_1__maps", "materials_1__filter", "last"}),
            "0:3 0:5 0:6");
}

TEST(HlslBindings, PutHeapsLast) {
  const std::string source = shader_giving(R"(
    Buffer<float4> b;
    float4 shade(Texture2D t, SamplerState s) { return t.Sample(s, 0); })",
                                           "b[0] + shade(ResourceDescriptorHeap[i], SamplerDescriptorHeap[0])");
  EXPECT_EQ(bindings(assembly(source, for_pixels()), {"b", "ResourceDescriptorHeap", "SamplerDescriptorHeap"}),
            "0:0 0:1 0:2");
}

TEST(HlslBindings, CombineAnImageWithItsOwnSamplerOnly) {
  const std::string declarations = R"(
    [[vk::combinedImageSampler]] Texture2D t : register(t0);
    [[vk::combinedImageSampler]] SamplerState own : register(s0);
    SamplerState other : register(s1);
    Texture2D chosen() { return t; })";
  const std::string text =
      assembly(shader_giving(declarations, "t.Sample(own, 0) + chosen().Sample(own, 1)"), for_pixels());
  EXPECT_EQ(bindings(text, {"t", "own"}), "0:0 -");
  EXPECT_EQ(bindings(assembly(shader_giving(declarations, "t.Sample(other, 0)"), for_pixels()), {"t", "other"}),
            "0:0 0:1");
  EXPECT_PRED2(contains, refusal(shader_giving("[[vk::combinedImageSampler]] Texture2D t;", "0"), for_pixels()),
               "no sampler");
}

TEST(HlslBindings, LeavePushAndSpecializationConstantsWithout) {
  const std::string text = assembly(shader_giving(R"(
    struct P { float4 tint; };
    [[vk::push_constant]] ConstantBuffer<P> pushed;
    [[vk::constant_id(7)]] const int kScale = -3;
    float4 tint_of(ConstantBuffer<P> p) { return p.tint; })",
                                                  "tint_of(pushed) * kScale"),
                                    for_pixels());
  EXPECT_FALSE(contains(text, "Binding"));
  EXPECT_PRED2(contains, text, "PushConstant");
  EXPECT_PRED2(contains, text, "OpDecorate %kScale SpecId 7");
  EXPECT_PRED2(contains, text, "OpSpecConstant %int -3");
}

TEST(HlslBindings, RefuseWhatVulkanCannotBind) {
  const std::pair<std::string, std::string> cases[] = {
      {"[[vk::binding(1)]] float4 v;", "member of $Globals"},
      {"struct S { Texture2D t; float f; }; S s;", "both resources and numbers"},
      {"struct P { float f; }; [[vk::push_constant]] P a; [[vk::push_constant]] P b;", "only one block"},
      {"[[vk::constant_id(0)]] const float2 v = 1;", "must be a bool, an int"},
      {"[[vk::constant_id(0)]] const int a = 1; [[vk::constant_id(1)]] const int b = a;", "known when compiling"},
      {"[[vk::input_attachment_index(0)]] Texture2D t;", "vk::input_attachment_index"},
      {"RWBuffer<int> b : register(t0);", "needs a 'u' register"},
      {"[[vk::counter_binding(1)]] Texture2D t;", "vk::counter_binding"},
  };
  for (const auto& [declarations, message] : cases)
    EXPECT_PRED2(contains, refusal(shader_giving(declarations, "0"), for_pixels()), message);
}

}  // namespace
}  // namespace tepui::hlsl_test
