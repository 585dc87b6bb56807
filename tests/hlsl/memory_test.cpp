// Values on their way into and out of buffers, and resources on their way through variables.
#include <gtest/gtest.h>

#include <numeric>

#include "hlsl/harness.hpp"

namespace tepui::hlsl_test {
namespace {

template <class T>
Bound counting(const char* name, size_t count) {
  std::vector<T> values(count);
  std::iota(values.begin(), values.end(), 0);
  return {name, bytes_of(values)};
}

TEST(HlslLayouts, MatricesHaveTheirOrder) {
  const char* body =
      "S s = b[0]; put(s.c[0]); put(s.r[0]); put(b[0].c[hidden(1)]); put(b[0].r._21); put(b[0].many[1][1][0]);"
      "b[0].c[1] = b[0].r[1]; put(b[0].c._21_22); b[0] = s; put(b[0].many[1][0]);";
  EXPECT_EQ(floats({.body = body,
                    .declarations =
                        "struct S { float2x2 c; row_major float2x2 r; float2x2 many[2]; }; RWStructuredBuffer<S> b;",
                    .bound = {counting<float>("b", 16)}}),
            (Floats{0, 2, 4, 5, 1, 3, 6, 13, 6, 7, 12, 14}));
  EXPECT_EQ(
      ints({.body = body,
            .declarations = "struct S { int2x2 c; row_major int2x2 r; int2x2 many[2]; }; RWStructuredBuffer<S> b;",
            .bound = {counting<int32_t>("b", 16)}}),
      (Ints{0, 2, 4, 5, 1, 3, 6, 13, 6, 7, 12, 14}));
  EXPECT_EQ(ints({.body = "S s = b[0]; put(s.many[hidden(1)][0]);",
                  .declarations = "struct S { int2x2 many[2]; }; StructuredBuffer<S> b;",
                  .bound = {counting<int32_t>("b", 8)}}),
            (Ints{4, 6}));
}

TEST(HlslLayouts, DirectXSpreadsARowOverRegisters) {
  EXPECT_EQ(floats({.body = "put(row[0]); put(row[0][hidden(2)]); put(row._12); put(after);",
                    .declarations = "cbuffer C { float1x3 row; float after; };",
                    .bound = {counting<float>("C", 12)},
                    .options = {.hlsl = {.layout = BufferLayout::DirectX}}}),
            (Floats{0, 4, 8, 8, 4, 9}));
}

TEST(HlslLayouts, BooleansAreWords) {
  const char* source =
      "struct S { bool2 v; bool many[100]; }; RWStructuredBuffer<S> b;"
      "[numthreads(1, 1, 1)] void main() { S s = b[0]; s.v.x = !s.v.x; s.many[99] = false; b[0] = s; }";
  Uints expected(102, 1);
  expected.back() = 0;
  EXPECT_EQ(values_of<uint32_t>(dispatch(source, {counting<uint32_t>("b", 102)})[0].bytes), expected);
}

TEST(HlslLayouts, InvocationsWriteTheComponentsOfOneVector) {
  const char* source =
      "RWStructuredBuffer<int4> b; [numthreads(2, 1, 1)] void main(uint id : SV_GroupIndex) {"
      "  if (id == 0) b[0].zx = int2(1, 2); else b[0].yw = int2(3, 4); }";
  EXPECT_EQ(values_of<int32_t>(dispatch(source, {counting<int32_t>("b", 4)})[0].bytes), (Ints{2, 3, 1, 4}));
  EXPECT_FALSE(contains(assembly(source), "OpLoad %v4int"));
}

TEST(HlslLayouts, APartOfAnAddressIsAsAlignedAsItsOffsetAllows) {
  const std::string text = assembly(
      "struct S { float2 a, b; }; uint64_t at; RWStructuredBuffer<S> o;"
      "[numthreads(1, 1, 1)] void main() { o[0] = vk::RawBufferLoad<S>(at, 16); }");
  EXPECT_TRUE(contains(text, "Aligned 16"));
  EXPECT_TRUE(contains(text, "Aligned 8"));
}

TEST(HlslLayouts, ALongArrayIsCopiedByLittleCode) {
  constexpr size_t kFewBytes = 20000;
  EXPECT_LT(assembly("struct S { float many[100000]; }; RWStructuredBuffer<S> b;"
                     "[numthreads(1, 1, 1)] void main() { b[0] = b[1]; b[2] = (S)b[3].many[0]; }",
                     {.target_environment = "vulkan1.0"})
                .size(),
            kFewBytes);
}

const std::vector<Bound> kTwoBuffers = {{"a", bytes_of(Ints{1, 2})}, {"b", bytes_of(Ints{10, 20})}};

TEST(HlslResources, PassThroughVariablesStructsAndCalls) {
  EXPECT_EQ(
      ints({.body = "Pair p = pair(); kept = p.second; put(first(p.first)); put(kept[1]); swap(p.first, p.second);"
                    "put(p.sum()); p.first[0] = 7; put(b[0]); put(replaced(a));",
            .declarations = "typedef RWStructuredBuffer<int> B; B a, b; static B kept;"
                            "struct Pair { B first, second; int sum() { return first[0] + second[1]; } };"
                            "Pair pair() { Pair p = {a, b}; return p; } int first(B x) { return x[0]; }"
                            "void swap(inout B x, inout B y) { B t = x; x = y; y = t; }"
                            "int replaced(B x) { x = b; return x[1]; }",
            .bound = kTwoBuffers}),
      (Ints{1, 20, 12, 7, 20}));
}

TEST(HlslResources, MayBeChosenAtRunTime) {
  const char* body =
      "put((hidden(true) ? a : b)[1]); B all[2] = {a, b}; all[hidden(1)][0] += 1;"
      "B now = a; for (int i = 0; i < hidden(3); ++i) { put(now[0]); if (i == 0) now = b; else now = a; }";
  for (const char* environment : {"vulkan1.0", "vulkan1.3"})
    EXPECT_EQ(ints({.body = body,
                    .declarations = "typedef RWStructuredBuffer<int> B; B a, b;",
                    .bound = kTwoBuffers,
                    .options = {.target_environment = environment}}),
              (Ints{2, 1, 11, 1}));
  EXPECT_TRUE(
      contains(assembly("Texture2D a, many[4]; SamplerState s, t; float4 main(nointerpolation int i : I) : SV_Target {"
                        "return (i < 0 ? a : many[i]).Sample(i == 1 ? s : t, 0.5); }",
                        {.stage = "frag"}),
               "OpImageSampleImplicitLod"));
}

TEST(HlslResources, KeepTheirCounters) {
  std::vector<Bound> bound = kTwoBuffers;
  bound.push_back({"counter.var.a", bytes_of(Ints{3})});
  bound.push_back({"counter.var.b", bytes_of(Ints{30})});
  EXPECT_EQ(
      ints(
          {.body = "B chosen = hidden(true) ? b : a; put(step(chosen)); put(step(a)); put(b.DecrementCounter());",
           .declarations = "typedef RWStructuredBuffer<int> B; B a, b; uint step(B x) { return x.IncrementCounter(); }",
           .bound = bound}),
      (Ints{30, 3, 30}));
}

TEST(HlslResources, InAStructAreRefusedWhereCallsCannotBeInlined) {
  std::string source = "struct P { RWStructuredBuffer<uint> b; }; P p; void f0(P q) { q.b[0]++; }";
  for (int index = 0; index < 24; ++index) {
    const std::string call = "f" + std::to_string(index) + "(r);";
    source += "void f" + std::to_string(index + 1) + "(P q) { P r = q; " + call + call + "}";
  }
  EXPECT_TRUE(contains(refusal(source + "[numthreads(1, 1, 1)] void main() { f24(p); }"), "limit"));
}

TEST(HlslResources, KeepTheirFormatsAsValues) {
  const std::string text = assembly(
      "[[vk::image_format(\"rgba8\")]] RWTexture2D<float4> a; RWTexture2D<float4> get() { return a; }"
      "[numthreads(1, 1, 1)] void main() { RWTexture2D<float4> t = get(); t[int2(0, 0)] = 1; }");
  EXPECT_TRUE(contains(text, "Rgba8"));
  EXPECT_FALSE(contains(text, "Rgba32f"));
}

TEST(HlslResources, NonUniformFollowsTheIndexThroughCalls) {
  const std::string text = assembly(
      "Texture2D many[]; SamplerState s; uint mark(uint i) { return NonUniformResourceIndex(i); }"
      "float4 read(Texture2D t) { return t.Sample(s, 0.5); }"
      "float4 main(nointerpolation uint i : I) : SV_Target { uint j = mark(i) + 1; return read(many[j]); }",
      {.stage = "frag"});
  EXPECT_TRUE(contains(text, "SampledImageArrayNonUniformIndexing"));
  const size_t end = text.find(" = OpSampledImage"), start = text.rfind('%', end);
  EXPECT_TRUE(contains(text, "OpDecorate " + text.substr(start, end - start) + " NonUniform")) << text;
}

}  // namespace
}  // namespace tepui::hlsl_test
