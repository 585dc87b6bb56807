// Control flow, calls, and the variables that outlive them.
#include <gtest/gtest.h>

#include "hlsl/harness.hpp"

namespace tepui::hlsl_test {
namespace {

TEST(HlslStatements, ContinueRunsTheStepAndTheTest) {
  EXPECT_EQ(ints({"for (int i = 0; i < hidden(6); ++i) { if (i == 1) continue; if (i == 4) break; put(i); }"
                  "int j = 0; do { if (++j == 2) continue; put(10 + j); } while (j < hidden(2));"
                  "while (true) { if (++j > 3) return; put(j); }"}),
            (Ints{0, 2, 3, 11, 3}));
}

TEST(HlslStatements, CasesFallThroughAndShareDeclarations) {
  EXPECT_EQ(ints({"for (int i = -1; i < hidden(4); ++i) {"
                  "  switch (i) { case -1: int x; x = 5; put(x); case 0: put(6); break; default: continue;"
                  "               case 2: case 3: x = i; put(x); }"
                  "  put(0);"
                  "}"}),
            (Ints{5, 6, 0, 6, 0, 2, 0, 3, 0}));
}

TEST(HlslStatements, UnrollMakesAnOffsetConstant) {
  EXPECT_TRUE(
      contains(assembly("Texture2D t; SamplerState s; float4 main(float2 uv : UV) : SV_Target { float4 sum = 0;"
                        "[unroll] for (int i = -1; i <= 1; ++i) sum += t.Sample(s, uv, int2(i, 1)); return sum; }",
                        {.stage = "frag"}),
               "ConstOffset"));
}

TEST(HlslStatements, UnrollingMayLeaveANegativeIndex) {
  EXPECT_EQ(ints({"int a[2] = {5, 6}; [unroll] for (int i = 0; i < 3; ++i) if (i > hidden(0)) put(a[i - 1]);"}),
            (Ints{5, 6}));
}

TEST(HlslStatements, DiscardDemotesWhereSpirvCan) {
  const char* source = "float4 main(float a : A) : SV_Target { if (a < 0) discard; return ddx(a); }";
  EXPECT_TRUE(contains(assembly(source, {.stage = "frag"}), "OpDemoteToHelperInvocation"));
  EXPECT_TRUE(contains(assembly(source, {.stage = "frag", .target_environment = "vulkan1.0"}), "OpKill"));
}

TEST(HlslCalls, OutputsAreCopiedInAndBack) {
  EXPECT_EQ(
      ints(
          {.body =
               "int x = hidden(1); both(x, x); put(x); bump(g); put(g); int a[2] = {1, 2}; arrays(a, a); put(int2(a));",
           .declarations = "static int g = 1;"
                           "void both(inout int a, inout int b) { a += 10; b += 100; put(a); }"
                           "void bump(inout int a) { a += 1; put(g); }"
                           "void arrays(inout int a[2], inout int b[2]) { a[0] = 7; b[1] = b[0]; }"}),
      (Ints{11, 101, 1, 2, 1, 1}));
}

TEST(HlslCalls, OutputsAreConvertedAndMayBeSwizzles) {
  EXPECT_EQ(
      ints({.body = "int4 v = int4(1, 2, 3, hidden(4)); halve(v.wy); put(v); int i = 0; int a[2] = {5, 6}; set(a[i++]);"
                    "put(int2(a)); put(i);",
            .declarations = "void halve(inout float2 f) { f /= 2; } void set(out float f) { f = 9.5; }"}),
      (Ints{1, 1, 3, 2, 9, 6, 1}));
}

TEST(HlslCalls, AnInputIsACopyFromWhenItWasEvaluated) {
  EXPECT_EQ(ints({.body = "int a[2] = {1, hidden(2)}; f(a, a[0] = 5); put(a[1]); g(s);",
                  .declarations = "static int s = 3; void f(int a[2], int b) { put(a[0]); a[1] = b; }"
                                  "void g(int x) { s = 4; put(x); }"}),
            (Ints{1, 2, 3}));
}

TEST(HlslCalls, AMethodWorksOnItsObjectWhereverThatIs) {
  EXPECT_EQ(
      ints({.body =
                "C local[2] = {1, 2}; local[hidden(1)].add(1); put(local[1].n); kept.add(2); put(kept.n);"
                "shared.n = 0; shared.add(3); put(shared.n); stored[1].add(4); put(stored[1].n); put(make().add(5));",
            .declarations =
                "struct C { int n; int add(int k) { n += k; return n; } }; static C kept; groupshared C shared;"
                "RWStructuredBuffer<C> stored; C make() { C c = {1}; return c; }",
            .bound = {{"stored", bytes_of(Ints{10, 20})}}}),
      (Ints{3, 2, 3, 24, 6}));
}

TEST(HlslCalls, AnAtomicReachesSharedMemoryThroughAParameter) {
  EXPECT_EQ(ints({.body = "counts[1] = 4; outer(counts[hidden(1)]); put(counts[1]);",
                  .declarations = "groupshared int counts[2]; void inner(inout int n) { InterlockedAdd(n, 3); }"
                                  "void outer(inout int n) { inner(n); }"}),
            (Ints{7}));
}

TEST(HlslCalls, ABlockMayDeclareAFunction) {
  EXPECT_EQ(
      ints({.body = "put(outer());",
            .declarations = "int outer() { int inner(int x); return inner(2); } int inner(int x) { return x * 3; }"}),
      (Ints{6}));
}

TEST(HlslCalls, AStructMayBeEmpty) {
  EXPECT_EQ(
      ints({.body = "E all[3]; shared = same(all[hidden(1)]); put(shared.three());",
            .declarations = "struct E { int three() { return 3; } }; groupshared E shared; E same(E e) { return e; }"}),
      (Ints{3}));
}

TEST(HlslCalls, ALongChainNeedsNoDeepStack) {
  constexpr int kLength = 2000;
  std::string functions = "int f0(int x) { return x; }";
  for (int index = 1; index <= kLength; ++index)
    functions += "int f" + std::to_string(index) + "(int x) { return f" + std::to_string(index - 1) + "(x) + 1; }\n";
  EXPECT_EQ(ints({.body = "put(f2000(hidden(1)));", .declarations = functions}), (Ints{kLength + 1}));
}

TEST(HlslStatics, AreInitializedInOrderAndOnce) {
  EXPECT_EQ(
      ints({.body = "put(zero); put(second); put(next()); put(next()); put(table[hidden(2)].y);",
            .declarations = "static int zero; static int first = hidden(3); static const int second = first++ * 2;"
                            "static const int2 table[] = {1, 2, 3, 4, 5, 6};"
                            "int next() { static int n = first++; return n += 10; }"}),
      (Ints{0, 6, 14, 24, 6}));
}

TEST(HlslDebugInformation, HasLinesAndNames) {
  const std::string text = assembly(
      "RWStructuredBuffer<int> b;\n[numthreads(1, 1, 1)] void main() {\n  int total = 0;\n"
      "  for (int i = 0; i < b[0]; ++i)\n    total += b[i];\n  b[1] = total;\n}\n",
      {.debug_info = true});
  EXPECT_TRUE(contains(text, "OpLine"));
  EXPECT_TRUE(contains(text, "\"total\""));
  EXPECT_TRUE(contains(text, "total += b[i];"));
}

}  // namespace
}  // namespace tepui::hlsl_test
