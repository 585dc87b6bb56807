// Textures, typed buffers and samplers.
#include <gtest/gtest.h>

#include "hlsl/harness.hpp"
#include "support/format.hpp"

namespace tepui::hlsl_test {
namespace {

const SourceOptions kImagePixelStage = {.stage = "frag"};

/// A texture of 4x2 floats, each 10 * y + x + 1.
Bound numbered_texture(std::string image = "r32f,4x2") {
  return {.name = "t", .bytes = bytes_of(Floats{1, 2, 3, 4, 11, 12, 13, 14}), .image = std::move(image)};
}

Floats from_texture(const std::string& body) {
  return floats({.body = body,
                 .declarations = "Texture2D<float> t; SamplerState s;",
                 .bound = {numbered_texture(), {.name = "s", .sampler = "nearest,clamp"}}});
}

std::string pixel_shader(std::string_view declarations, std::string_view body) {
  return format(
      "{}\nfloat4 main(float4 p : P, nointerpolation int2 i : I) : SV_Target {{ float4 r = 0; {} return r; }}",
      declarations, body);
}

TEST(HlslImages, LoadsByEverySpelling) {
  EXPECT_EQ(from_texture("put(t[uint2(1, 1)]); put(t.Load(int3(2, 0, 0))); put(t.Load(int3(2, 0, 0), int2(1, 1)));"
                         "put(t.mips[0][uint2(0, 1)]);"),
            (Floats{12, 3, 14, 11}));
}

TEST(HlslImages, AnOffsetMayBecomeConstantByUnrolling) {
  EXPECT_EQ(from_texture("for (int i = 0; i < 3; ++i) put(t.SampleLevel(s, 0.1, 0, int2(i, 1)));"),
            (Floats{11, 12, 13}));
  EXPECT_NE(refusal(pixel_shader("Texture2D t; SamplerState s;", "r = t.Sample(s, p.xy, i);"), kImagePixelStage), "");
}

TEST(HlslImages, Gathers) {
  EXPECT_EQ(
      from_texture("put(t.Gather(s, float2(0.25, 0.5))); put(t.GatherRed(s, float2(0.25, 0.5), int2(hidden(2), 0)));"),
      (Floats{11, 12, 2, 1, 13, 14, 4, 3}));
  EXPECT_EQ(from_texture(
                "int2 right = int2(hidden(1), 0); put(t.GatherRed(s, float2(0.25, 0.5), 0, right, 2 * right, right));"),
            (Floats{11, 13, 4, 2}));
}

TEST(HlslImages, FourConstantOffsetsPickTheSameTexels) {
  EXPECT_EQ(from_texture("put(t.GatherRed(s, float2(0.25, 0.5), 0, int2(1, 0), int2(2, 0), int2(1, 0)));"),
            (Floats{11, 13, 4, 2}));
}

TEST(HlslImages, GivesDimensionsAsAnyKindOfNumber) {
  EXPECT_EQ(floats({.body = "float w, h, n; t.GetDimensions(1, w, h, n); put(w); put(h); put(n);"
                            "uint2 size; t.GetDimensions(size.x, size.y); put(float2(size));",
                    .declarations = "Texture2D<float> t;",
                    .bound = {numbered_texture("r32f,4x2,mips")}}),
            (Floats{2, 1, 3, 4, 2}));
}

TEST(HlslImages, TexelsArePlaces) {
  const std::vector<Bound> after = dispatch(
      "RWTexture2D<int2> image; RWBuffer<uint> counts;"
      "void twice(inout int2 x) { x *= 2; }"
      "[numthreads(1, 1, 1)] void main() {"
      "  image[uint2(0, 0)].y += 5; twice(image[uint2(1, 0)]);"
      "  uint old; InterlockedAdd(counts[0], 3, old); counts[1] = old;"
      "}",
      {{.name = "image", .bytes = bytes_of(Ints{1, 2, 3, 4}), .image = "2x1"},
       {.name = "counts", .bytes = bytes_of(Uints{7, 0})}});
  EXPECT_EQ(values_of<int32_t>(after[0].bytes), (Ints{1, 7, 6, 8}));
  EXPECT_EQ(values_of<uint32_t>(after[1].bytes), (Uints{10, 7}));
}

TEST(HlslImages, FormatsFollowTheElementOrTheAttribute) {
  const auto of = [](std::string_view declaration) {
    return assembly(
        format("{} image; void clear(RWTexture2D<float4> other) {{ other[uint2(0, 0)] = 0; }}"
               "[numthreads(1, 1, 1)] void main() {{ image[uint2(0, 0)] = 1; }}",
               declaration));
  };
  EXPECT_TRUE(contains(of("RWTexture2D<uint2>"), "OpTypeImage %uint 2D 2 0 0 2 Rg32ui"));
  EXPECT_TRUE(contains(of("RWTexture2D<min16float4>"), "Rgba16f"));
  EXPECT_TRUE(contains(of("RWTexture2D<float3>"), "StorageImageWriteWithoutFormat"));
  EXPECT_FALSE(contains(of("RWTexture2D<float3>"), "StorageImageReadWithoutFormat"));
  EXPECT_TRUE(contains(of("[[vk::image_format(\"r11g11b10f\")]] RWTexture2D<float3>"), "R11fG11fB10f"));
  EXPECT_TRUE(
      contains(refusal("[[vk::image_format(\"r32i\")]] RWBuffer<float> b; [numthreads(1, 1, 1)] void main() {}"),
               "do not suit"));
}

TEST(HlslImages, AFormatSurvivesACall) {
  for (const std::string_view name : {"rgba8", "unknown"}) {
    const std::string text =
        assembly(format("[[vk::image_format(\"{}\")]] RWTexture2D<float4> image;"
                        "void brighten(RWTexture2D<float4> given) {{ given[uint2(0, 0)] *= 2; }}"
                        "[numthreads(1, 1, 1)] void main() {{ brighten(image); }}",
                        name));
    EXPECT_FALSE(contains(text, "Rgba32f")) << text;
  }
}

TEST(HlslImages, EveryShapeHasValidMethods) {
  struct Shape {
    std::string_view name, location, gradient, offset;
  };
  constexpr Shape kShapes[] = {{"1D", "p.x", "p.x", ", 1"},    {"1DArray", "p.xy", "p.x", ", 1"},
                               {"2D", "p.xy", "p.xy", ", 1"},  {"2DArray", "p.xyz", "p.xy", ", 1"},
                               {"Cube", "p.xyz", "p.xyz", ""}, {"CubeArray", "p", "p.xyz", ""}};
  for (const Shape& shape : kShapes) {
    const std::string body = format(
        "uint status; r.xy += t.Sample(s, {0}{2}, p.w, status) + t.SampleBias(s, {0}, p.w{2});"
        "r.xy += t.SampleGrad(s, {0}, {1}, {1}{2}, p.w) + t.SampleLevel(s, {0}, p.w{2}, status);"
        "r += t.SampleCmp(c, {0}, p.z{2}) + t.SampleCmpLevelZero(c, {0}, p.z{2}, status);"
        "r += t.SampleCmpLevel(c, {0}, p.z, p.w) + t.SampleCmpBias(c, {0}, p.z, p.w);"
        "r += t.SampleCmpGrad(c, {0}, p.z, {1}, {1}) + t.CalculateLevelOfDetail(c, {1});"
        "r += CheckAccessFullyMapped(status);",
        shape.location, shape.gradient, shape.offset);
    const std::string declarations =
        format("Texture{}<float2> t; SamplerState s; SamplerComparisonState c;", shape.name);
    EXPECT_TRUE(contains(assembly(pixel_shader(declarations, body), kImagePixelStage), "OpImageQueryLod"))
        << shape.name;
  }
}

TEST(HlslImages, MultisampledAndCombinedImagesAreValid) {
  const std::string text =
      assembly(pixel_shader("Texture2DMSArray<float4, 4> m; RWTexture2DMS<float4> w; vk::SampledTexture2D<float4> both;"
                            "[[vk::input_attachment_index(0)]] SubpassInputMS<float4> input;",
                            "r = m.sample[1][uint3(i, 0)] + m.Load(int3(i, 0), 2) + m.GetSamplePosition(i.x).xyxy;"
                            "r += both.Sample(p.xy) + both[i] + input.SubpassLoad(1); w.sample[1][i] = r;"),
               kImagePixelStage);
  EXPECT_TRUE(contains(text, "StorageImageMultisample"));
  EXPECT_FALSE(contains(text, "OpSampledImage"));
}

TEST(HlslImages, ACombinedTextureUsesTheSamplerThatItIsGiven) {
  const std::string declarations =
      "[[vk::combinedImageSampler, vk::binding(0)]] Texture2D t; [[vk::combinedImageSampler, vk::binding(0)]] "
      "SamplerState own; [[vk::binding(1)]] SamplerState other; Texture2D get() { return t; }";
  const auto text = [&](std::string_view body) { return assembly(pixel_shader(declarations, body), kImagePixelStage); };
  EXPECT_FALSE(contains(text("r = t.Sample(own, p.xy) + get().Sample(own, p.zw) + get()[i];"), "OpSampledImage"));
  EXPECT_TRUE(contains(text("r = t.Sample(other, p.xy);"), "%other"));
}

TEST(HlslImages, NarrowAndBooleanTexelsHaveThirtyTwoBits) {
  SourceOptions options = kImagePixelStage;
  options.hlsl.enable_16bit_types = true;
  const std::string text = assembly(
      pixel_shader("Texture2D<half3> h; Buffer<bool> b; RWTexture2D<int16_t2> w;", "r.xyz = h[i] * b[i.x]; w[i] += 1;"),
      options);
  EXPECT_FALSE(contains(text, "OpTypeImage %half"));
}

TEST(HlslImages, OrderedAccessesShareOneCriticalSection) {
  const std::string text =
      assembly(pixel_shader("RasterizerOrderedTexture2D<float4> t; RasterizerOrderedStructuredBuffer<float4> b;",
                            "if (p.x > 0) t[i] += p; if (p.y > 0) discard; b[i.x] += p;"),
               kImagePixelStage);
  EXPECT_TRUE(contains(text, "PixelInterlockOrderedEXT"));
  EXPECT_EQ(text.find("OpBeginInvocationInterlock"), text.rfind("OpBeginInvocationInterlock"));
  EXPECT_LT(text.find("OpBeginInvocationInterlock"), text.find("OpImageRead"));
  EXPECT_TRUE(contains(text.substr(text.rfind("OpStore")), "OpEndInvocationInterlock"));
}

TEST(HlslImages, RefusesWhatDoesNotExist) {
  const auto message = [](std::string_view declarations, std::string_view body) {
    return refusal(pixel_shader(declarations, body), kImagePixelStage);
  };
  EXPECT_TRUE(contains(message("Texture2D<float2x2> t;", ""), "must be a scalar or a vector"));
  EXPECT_TRUE(contains(message("FeedbackTexture2D<SAMPLER_FEEDBACK_MIN_MIP> t;", ""), "no sampler feedback"));
  EXPECT_TRUE(contains(message("Texture3D t; SamplerState s;", "t.Gather(s, p.xyz);"), "no member named 'Gather'"));
  EXPECT_TRUE(
      contains(message("Texture2D t; SamplerComparisonState s;", "t.GatherCmpBlue(s, p.xy, 0);"), "only the red"));
  EXPECT_TRUE(
      contains(message("Texture2D t; SamplerState s;", "t.Sample(s);"), "Sample(SamplerState s, float2 location"));
  EXPECT_NE(message("Texture2D t;", "t[i] = 0;"), "");
  EXPECT_TRUE(contains(message("", "Texture2D unset; r = unset[i];"), "never assigned"));
  EXPECT_TRUE(contains(message("Texture2D t;", "decltype(t.mips) levels; r = levels[0][i];"), "in a variable"));
  EXPECT_TRUE(contains(message("template <class T> void f(T heap) {}", "f(ResourceDescriptorHeap);"), "subscript"));
  EXPECT_NE(message("Texture2D t; SamplerState s;", "t.SampleCmp(s, p.xy, 0);"), "");
}

}  // namespace
}  // namespace tepui::hlsl_test
