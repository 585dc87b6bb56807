// Structured and byte-address buffers, buffer pointers and ray queries.
#include <gtest/gtest.h>

#include <numeric>

#include "hlsl/harness.hpp"

namespace tepui::hlsl_test {
namespace {

const SourceOptions kWithHalves = {.hlsl = {.enable_16bit_types = true}};

/// The words 0, 1, 2 and so on.
Bound counting_words(size_t count) {
  Uints words(count);
  std::iota(words.begin(), words.end(), 0U);
  return {.name = "b", .bytes = bytes_of(words)};
}

/// What is in `b`, a RWByteAddressBuffer, after the body has run.
Uints raw_words_after(const std::string& body, const Uints& before, const std::string& declarations = {}) {
  const std::string source = declarations + "RWByteAddressBuffer b; [numthreads(1, 1, 1)] void main() {" + body + "}";
  return values_of<uint32_t>(dispatch(source, {{.name = "b", .bytes = bytes_of(before)}}, kWithHalves)[0].bytes);
}

TEST(HlslBuffers, GiveTheirDimensions) {
  EXPECT_EQ(uints({.body = "uint n, stride; b.GetDimensions(n, stride); put(n); put(stride); put(b.Load(1).y);",
                   .declarations = "struct S { uint x, y, z; }; StructuredBuffer<S> b;",
                   .bound = {counting_words(12)}}),
            (Uints{4, 12, 4}));
  EXPECT_EQ(uints({.body = "uint n; b.GetDimensions(n); put(n);",
                   .declarations = "ByteAddressBuffer b;",
                   .bound = {counting_words(5)}}),
            (Uints{20}));
}

TEST(HlslBuffers, CountersFollowTheirBuffers) {
  const std::vector<Bound> after = dispatch(
      "[[vk::binding(0), vk::counter_binding(1)]] ConsumeStructuredBuffer<uint> from;"
      "[[vk::binding(2), vk::counter_binding(3)]] AppendStructuredBuffer<uint> to;"
      "void add(AppendStructuredBuffer<uint> list, uint x) { list.Append(x); }"
      "[numthreads(1, 1, 1)] void main() { add(to, from.Consume()); to.Append(from.Consume()); }",
      {{.name = "0:0", .bytes = bytes_of(Uints{5, 6, 7})},
       {.name = "0:1", .bytes = bytes_of(Uints{3})},
       {.name = "0:2", .bytes = bytes_of(Uints{0, 0, 0})},
       {.name = "0:3", .bytes = bytes_of(Uints{1})}});
  EXPECT_EQ(values_of<uint32_t>(after[1].bytes), (Uints{1}));
  EXPECT_EQ(values_of<uint32_t>(after[2].bytes), (Uints{0, 7, 6}));
  EXPECT_EQ(values_of<uint32_t>(after[3].bytes), (Uints{3}));
}

TEST(HlslBuffers, LoadsAnyTypeFromBytes) {
  EXPECT_EQ(uints({.body = "put(b.Load3(hidden(4u))); uint2x3 m = b.Load<uint2x3>(0); put(m[0]);"
                           "S s = b.Load<S>(8); put(s.flag); put(uint(s.wide >> 32)); put(s.low); put(s.high);"
                           "put(b.Load<Long>(4).words[hidden(98)]);",
                   .declarations = "struct S { bool flag; uint64_t wide; uint low : 2; uint high : 30; };"
                                   "struct Long { uint words[99]; }; ByteAddressBuffer b;",
                   .bound = {counting_words(100)}}),
            (Uints{1, 2, 3, 0, 2, 4, 1, 5, 2, 1, 99}));
}

TEST(HlslBuffers, StoresAnyTypeAsBytes) {
  EXPECT_EQ(raw_words_after("S s = {true, 1.0, 1, 2, 3, 4}; b.Store(4, s); b.Store(0, -1);", Uints(8),
                            "struct S { bool flag; float x; uint pairs[2][2]; };"),
            (Uints{0xffffffff, 1, 0x3f800000, 1, 2, 3, 4, 0}));
}

TEST(HlslBuffers, SixteenBitStoresKeepTheirNeighbours) {
  const std::string body = "b.Store(b.Load(0), uint16_t3(1, 2, 3)); b.Store(0, uint(b.Load<uint16_t>(10)));";
  EXPECT_EQ(raw_words_after(body, {4, 0xaaaabbbb, 0xccccdddd}), (Uints{0xcccc, 0x00020001, 0xcccc0003}));
  EXPECT_EQ(raw_words_after(body, {6, 0xaaaabbbb, 0xccccdddd}), (Uints{3, 0x0001bbbb, 0x00030002}));
}

TEST(HlslBuffers, AtomicsOnBytesGoByTheSignOfTheValue) {
  EXPECT_EQ(raw_words_after("b.InterlockedMin(0, -1); b.InterlockedMax(4, 7); uint old;"
                            "b.InterlockedCompareExchange(8, 3, 9, old); b.InterlockedCompareStore(12, 0, old);"
                            "float x; b.InterlockedExchangeFloat(16, 1.0, x);",
                            {5, 0x80000000, 3, 0, 0}),
            (Uints{0xffffffff, 0x80000000, 9, 3, 0x3f800000}));
}

TEST(HlslBuffers, PointersMayFormAList) {
  const std::string text = assembly(
      "struct Node; typedef vk::BufferPointer<Node, 16> Link; struct Node { float4 value; Link next; };"
      "struct Arguments { Link first; uint64_t matrix_address; }; [[vk::push_constant]] Arguments arguments;"
      "[numthreads(1, 1, 1)] void main() {"
      "  float4x4 m = vk::BufferPointer<float4x4>(arguments.matrix_address).Get();"
      "  for (Link at = arguments.first; (bool)at; at = at.Get().next) at.Get().value = mul(m, at.Get().value);"
      "}");
  EXPECT_TRUE(contains(text, "PhysicalStorageBuffer64"));
  EXPECT_TRUE(contains(text, "1 Offset 16"));
}

TEST(HlslBuffers, PointersCastToNumbersAndStructs) {
  EXPECT_EQ(uints({.body = "vk::BufferPointer<int> p = vk::BufferPointer<int>(uint64_t(hidden(5u)) << 32);"
                           "put(uint((uint64_t)Holder(p).pointer >> 32)); put((bool)p);",
                   .declarations = "struct Holder { vk::BufferPointer<int> pointer; };"}),
            (Uints{5, 1}));
}

TEST(HlslBuffers, AGlobalBufferMayBeAnInoutArgument) {
  EXPECT_EQ(uints({.body = "put(third(b));",
                   .declarations = "ByteAddressBuffer b; uint third(inout ByteAddressBuffer x) { return x.Load(8); }",
                   .bound = {counting_words(4)}}),
            (Uints{2}));
}

TEST(HlslBuffers, RayQueriesAreValid) {
  const std::string text = assembly(
      "RaytracingAccelerationStructure scene; RWStructuredBuffer<float4> hits;"
      "void accept(inout RayQuery<RAY_FLAG_SKIP_TRIANGLES> q) {"
      "  if (q.CandidateProceduralPrimitiveNonOpaque()) q.CommitProceduralPrimitiveHit(1);"
      "}"
      "[numthreads(1, 1, 1)] void main() {"
      "  RayDesc ray = {0, 0, 0, 0.5, 0, 0, 1, 100}; RayQuery<RAY_FLAG_SKIP_TRIANGLES> q;"
      "  q.TraceRayInline(scene, RAY_FLAG_CULL_OPAQUE, 0xff, ray);"
      "  RayQuery<RAY_FLAG_SKIP_TRIANGLES> same = q, unused = RayQuery<RAY_FLAG_SKIP_TRIANGLES>();"
      "  while (q.Proceed()) accept(same);"
      "  if (q.CommittedStatus() != COMMITTED_NOTHING) hits[q.CommittedInstanceID()] = "
      "q.CommittedObjectToWorld3x4()[0];"
      "}");
  EXPECT_TRUE(contains(text, "%uint_320 %uint_255"));
  EXPECT_TRUE(contains(text, "RayTraversalPrimitiveCullingKHR"));
  EXPECT_TRUE(contains(text, "OpRayQueryGetIntersectionInstanceCustomIndexKHR"));
}

TEST(HlslBuffers, RefusesWhatDoesNotExist) {
  const auto message = [](const std::string& declarations, const std::string& body) {
    return refusal(declarations + "[numthreads(1, 1, 1)] void main() {" + body + "}");
  };
  EXPECT_TRUE(contains(message("ConstantBuffer<float4> b;", ""), "must be a struct"));
  EXPECT_TRUE(contains(message("StructuredBuffer<Texture2D> b;", ""), "must be data"));
  EXPECT_TRUE(contains(message("StructuredBuffer b;", ""), "template arguments"));
  EXPECT_TRUE(contains(message("ByteAddressBuffer b;", "b.Store(0, 1);"), "no member named 'Store'"));
  EXPECT_TRUE(contains(message("ByteAddressBuffer b;", "uint status; b.Load(0, status);"), "with a status"));
  EXPECT_TRUE(contains(message("RWByteAddressBuffer b;", "b.InterlockedAdd64(0, 1);"), "InterlockedAdd64"));
  EXPECT_TRUE(contains(message("AppendStructuredBuffer<int> b;", "b[0] = 1;"), "no subscript"));
}

}  // namespace
}  // namespace tepui::hlsl_test
