// The values of operators and conversions, and the order in which operands are evaluated.
#include <gtest/gtest.h>

#include "hlsl/harness.hpp"

namespace tepui::hlsl_test {
namespace {

const SourceOptions kNarrowTypes = {.hlsl = {.enable_16bit_types = true}};

TEST(HlslOperators, RemaindersHaveTheSignOfTheDividend) {
  EXPECT_EQ(ints({"put(hidden(-7) % 3); put(hidden(7) % -3); put(-7 % 3); put(hidden(-7) / 2);"}),
            (Ints{-1, 1, -1, -3}));
  EXPECT_EQ(floats({"put(hidden(-7.5f) % 2); put(-7.5 % 2);"}), (Floats{-1.5, -1.5}));
}

TEST(HlslOperators, ShiftCountsWrap) {
  EXPECT_EQ(ints({"put(1 << hidden(33)); put(hidden(-16) >> 34); put(hidden(16u) >> -31);"
                  "put(int((int64_t(1) << hidden(97)) >> 32));"}),
            (Ints{2, -4, 8, 2}));
}

TEST(HlslOperators, BooleansAreCountedAsIntegers) {
  EXPECT_EQ(
      ints({"bool t = hidden(true); put(t + t); put(-t); put(t > false); put(t ^ t); bool u = t; u += 1; put(u);"}),
      (Ints{2, -1, 1, 0, 1}));
}

TEST(HlslOperators, NaNsAreUnequalAndTrue) {
  EXPECT_EQ(ints({"precise float n = asfloat(hidden(0x7fc00000u)); put(n != 1); put(n == 1); put((bool)n);"}),
            (Ints{1, 0, 1}));
}

TEST(HlslOperators, LogicalOperatorsShortCircuitFrom2021) {
  const char* body =
      "int n = 0; bool b = hidden(false) && ++n; b = hidden(true) || ++n; put(hidden(true) ? n : n++); put(n);";
  EXPECT_EQ(ints({body}), (Ints{0, 0}));
  EXPECT_EQ(ints({.body = body, .options = {.hlsl = {.version = "2018"}}}), (Ints{2, 3}));
}

TEST(HlslOperators, APlaceIsEvaluatedOnce) {
  EXPECT_EQ(ints({"int a[3] = {1, 2, 3}; int i = hidden(0); a[i++] += 10; a[i++]++; put(i); put(int3(a));"}),
            (Ints{2, 11, 3, 3}));
}

TEST(HlslOperators, CompoundAssignmentComputesInTheCommonType) {
  EXPECT_EQ(
      ints({"int i = hidden(3); i *= 2.5f; put(i); int2 v = 1; v.yx += int2(1, 2); put(v); put(v.x--); put(--v.x);"}),
      (Ints{7, 3, 2, 3, 1}));
}

TEST(HlslOperators, AnAssignmentIsAPlace) {
  EXPECT_EQ(ints({"int x = hidden(1); ++x += 3; put(x); (x = 7)++; put(x);"}), (Ints{5, 8}));
}

TEST(HlslConversions, AutoTakesTheInitializersType) {
  EXPECT_EQ(floats({.body = "auto i = 7; const auto v = float2(1, 2) / 4; put(float(i / 2)); put(v);",
                    .options = {.hlsl = {.version = "202x"}}}),
            (Floats{3, 0.25, 0.5}));
}

TEST(HlslConversions, ASumOfEnumeratorsIsOfTheirEnum) {
  EXPECT_EQ(ints({.body = "E e = One + Two; put(e == Three);", .declarations = "enum E { One = 1, Two, Three };"}),
            (Ints{1}));
}

TEST(HlslConversions, IntegersExtendByTheirOwnSign) {
  EXPECT_EQ(ints({.body = "int16_t s = (int16_t)hidden(-2); uint16_t u = s; put((int)u); put((uint)s);"
                          "put(int((int64_t)hidden(-1u) >> 32)); put(int((uint64_t)hidden(-1) >> 32));",
                  .options = kNarrowTypes}),
            (Ints{65534, -2, 0, -1}));
}

TEST(HlslConversions, ANumberFillsAnyType) {
  EXPECT_EQ(ints({.body = "S s = (S)hidden(2.5f); put(s.b); put(s.i); put(int(s.m._22 * 2)); put(s.many[hidden(999)]);",
                  .declarations = "struct S { bool b; int2 i; float2x2 m; int many[1000]; };"}),
            (Ints{1, 2, 2, 5, 2}));
}

TEST(HlslConversions, InitializersAreFlattened) {
  EXPECT_EQ(
      ints({.body = "P p = {hidden(1), 2, 3}; int2x2 m = {4, 5, 6, 7}; Q q = {p, m, float2(8.5, 9.5)};"
                    "put(q.a); put(q.p.x); put(q.p.v); put(q.rest[0]); put(q.rest[1]);",
            .declarations = "struct P { int x; int2 v; }; struct E {}; struct Q { int2 a; E e; P p; int2 rest[2]; };"}),
      (Ints{1, 2, 3, 4, 5, 6, 7, 8, 9}));
}

TEST(HlslSwizzles, NestAndAreAssigned) {
  EXPECT_EQ(ints({"int4 v = int4(1, 2, 3, hidden(4)); v.wzy.xz = int2(8, 9); put(v); v.zx[hidden(1)] = 7; put(v);"
                  "v = v.wzyx; put(v); v.yx = v.xy; put(v); int s = 5; s.x = 6; put(s.xx);"}),
            (Ints{1, 9, 3, 8, 7, 9, 3, 8, 8, 3, 9, 7, 3, 8, 9, 7, 6, 6}));
}

TEST(HlslMatrices, OperatorsWorkOnComponents) {
  EXPECT_EQ(floats({"float2x2 m = {1, 2, 3, hidden(4.f)}; m *= m; m += (float2x2)3; put(m[0]); put(m[1]);"
                    "float2x2 c = m > 10; put(c._11_22);"}),
            (Floats{4, 7, 12, 19, 0, 1}));
}

TEST(HlslMatrices, AreIndexedByRowInEveryShape) {
  EXPECT_EQ(
      ints({"int2x3 m = {1, 2, 3, 4, 5, 6}; m[hidden(1)][hidden(2)] = 9; m._m01_m10 = int2(7, 8); put(m[0]); put(m[1]);"
            "int3x1 tall = {1, 2, 3}; tall[hidden(1)] = 5; put(tall._21); put(tall[2][0]);"
            "int1x3 wide = {1, 2, 3}; wide[0][hidden(1)] = 6; put(wide[0]);"
            "put(((int2x2)m)[1]); put((m + 1)[hidden(1)][hidden(0)]);"}),
      (Ints{1, 7, 3, 8, 5, 9, 5, 3, 1, 6, 3, 8, 5, 9}));
}

TEST(HlslBitFields, ShareWordsAndKeepTheirSigns) {
  EXPECT_EQ(
      ints(
          {.body =
               "S s = (S)0; s.a = hidden(9u); s.b = -3; s.c = 5; s.wide = -2; put(s.a); put(s.b); put(s.c);"
               "put(s.b += 12); put((int)s.wide); put((int)s.high); S t = {1, 2, 3, 4, 5}; put(t.b); put((int)t.high);",
           .declarations = "struct S { uint a : 3; int b : 4; uint c : 30; int64_t wide : 40; uint64_t high : 9; };"}),
      (Ints{1, -3, 5, -7, -2, 0, 2, 5}));
}

TEST(HlslPrecise, ReachesWhatAValueIsComputedFrom) {
  const auto contracted = [](const std::string& qualifier) {
    return !contains(assembly("RWStructuredBuffer<float> b; void scale(inout float x) { x = x * b[1]; }"
                              "[numthreads(1, 1, 1)] void main() { float x = b[0]; scale(x); " +
                              qualifier + " float y = x; b[2] = y; }"),
                     "NoContraction");
  };
  EXPECT_TRUE(contracted(""));
  EXPECT_FALSE(contracted("precise"));
}

TEST(HlslPrecision, AMinimumPrecisionIsRelaxed) {
  EXPECT_TRUE(contains(assembly("min16float4 main(min16float4 a : A) : SV_Target { return a * a; }", {.stage = "frag"}),
                       "RelaxedPrecision"));
}

}  // namespace
}  // namespace tepui::hlsl_test
