// What the parser and the checker decide: names, overloads, templates, literals and messages.
#include <gtest/gtest.h>

#include "hlsl/harness.hpp"
#include "input/input.hpp"
#include "ir/verify.hpp"

namespace tepui::hlsl_test {
namespace {

std::string in_main(std::string_view body) {
  return "[numthreads(1, 1, 1)] void main() {\n" + std::string(body) + "\n}";
}

std::string repeated(std::string_view text, size_t count) {
  std::string all;
  while (count-- != 0) all += text;
  return all;
}

TEST(HlslLanguage, OverloadsGoByTheCostOfConversions) {
  const std::string functions = R"(
    int f(float x) { return 1; } int f(int x) { return 2; } int f(uint x) { return 3; } int f(float3 x) { return 4; }
    int g(float2 x) { return 5; } int g(float4 x) { return 6; }
    float abs(float x) { return 7; }
    struct A {}; struct B : A {}; struct C : B {};
    int h(A a) { return 8; } int h(B b) { return 9; }
    int d(int a, int b = f(1.0)) { return 10 * a + b; })";
  const std::string body = R"(C c; put(f(1.5)); put(f(1)); put(f(1u)); put(f(int3(1, 2, 3))); put(g(float3(1, 2, 3)));
    put(int(abs(-1.0f))); put(abs(-3)); put(h(c)); put(d(2)); put(f((half)1));)";
  EXPECT_EQ(ints({.body = body, .declarations = functions}), (Ints{1, 2, 3, 4, 5, 7, 3, 9, 21, 1}));
}

TEST(HlslLanguage, TemplatesAreDeducedAndSpecialized) {
  const std::string templates = R"(
    template <int N> struct Factorial { static const int value = N * Factorial<N - 1>::value; };
    template <> struct Factorial<0> { static const int value = 1; };
    template <class T> struct Length { static const int value = 1; };
    template <class T, int N> struct Length<vector<T, N>> { static const int value = N; };
    template <bool B, class T = int> struct EnableIf {};
    template <class T> struct EnableIf<true, T> { typedef T type; };
    template <class T> typename EnableIf<(Length<T>::value > 1)>::type wide(T x) { return 1; }
    template <class T> typename EnableIf<Length<T>::value == 1>::type wide(T x) { return 0; }
    template <class T, uint N> T last(T a[N]) { return a[N - 1]; }
    template <class T> T twice(T x);
    template <> int twice<int>(int x) { return -1; }
    template <class T> struct Box { T held; T get(); Box<T> operator+(Box other) { Box sum = {held + other.held}; return sum; } };
    template <class U> U Box<U>::get() { return twice(held); }
    template <class T> using Pair = vector<T, 2>;
    template <class V> V twice(V y) { return y + y; })";
  const std::string body = R"(int a[] = {4, 5, 6}; Box<Pair<uint>> b = {1, 2};
    put(Factorial<5>::value); put(Length<float3>::value); put(wide(1)); put(wide(uint2(1, 2))); put(last(a)); put(twice(3));
    put((b + b).get());)";
  EXPECT_EQ(ints({.body = body, .declarations = templates}), (Ints{120, 3, 0, 1, 6, -1, 4, 8}));
}

TEST(HlslLanguage, NamesAreFoundAsInCpp) {
  const std::string names = R"(
    static const int x = 1;
    namespace a { static const int x = 2; struct S { int v; }; int of(S s) { return s.v + x; } namespace b { int f() { return x + ::x; } } }
    enum class E : uint { P = 4, Q }; enum { R = 7 };
    typedef int T;)";
  const std::string body = R"(a::S s = {10}; put(of(s)); using namespace a::b; put(f()); put((int)E::Q + R);
    { int T = 5; put((T) - 1); } put((T) - 1); int sample = 3, point = 4; put(sample * point);)";
  EXPECT_EQ(ints({.body = body, .declarations = names}), (Ints{12, 3, 12, 4, -1, 12}));
}

TEST(HlslLanguage, ALiteralTakesTheTypeThatItMeets) {
  const std::string body = R"(bool c = hidden(true);
    put(0x100000000 >> 4); put((c ? -8 : 2) / 2); put(hidden(1u) - 2 > 0); put(017 + 'a'); put(1.xx + 1);
    double d = hidden(3) * 0.1; put(d == 3 * 0.1L); uint64_t u = (c ? 1 : 2) << 40; put(uint(u >> 32));)";
  EXPECT_EQ(ints({.body = body}), (Ints{1 << 28, -4, 1, 112, 2, 2, 1, 256}));
}

TEST(HlslLanguage, SeveralErrorsAreReportedWithTheirCandidates) {
  const std::string message = refusal("struct S {};\nvoid f(S s) {}\nvoid f(int a, int b) {}\n" +
                                      in_main("float colour;\nf(1);\ncolor = 1;\nmissing m; m.x = 2;"));
  EXPECT_TRUE(contains(message, ":6:1: error: no matching function")) << message;
  EXPECT_TRUE(contains(message, "no conversion from 'literal int' to 'S'")) << message;
  EXPECT_TRUE(contains(message, "it takes 2 arguments, and not 1")) << message;
  EXPECT_TRUE(contains(message, "did you mean 'colour'?")) << message;
  EXPECT_TRUE(contains(message, "unknown type name 'missing'")) << message;
  EXPECT_FALSE(contains(message, "'m'")) << message;
}

TEST(HlslLanguage, BadProgramsAreRefusedWithTheCause) {
  const std::pair<std::string, std::string_view> cases[] = {
      {in_main("int a = ;\nint b = 1 int c;"), "expected ';' after '1'"},
      {in_main("float3 v = float3(1, 2);"), "too few elements"},
      {in_main("float2 v; v.xx = 1;"), "repeats a component"},
      {in_main("float2 v; v.z = 1;"), "not a swizzle"},
      {in_main("int a[2]; a[2] = 1;"), "out of the bounds"},
      {in_main("bool2 b; bool2 c = b && b;"), "use and()"},
      {in_main("switch (1) { case 1: case 1: break; }"), "case 1 twice"},
      {"int u;" + in_main("u = 1;"), "is a uniform"},
      {"int f(int x) { return f(x); }" + in_main("f(1);"), "recursive"},
      {"int f();" + in_main("f();"), "never defined"},
      {"struct S { S s; };" + in_main(""), "incomplete"},
      {"[clipplanes(a)] void f() {}" + in_main(""), "'clipplanes' is not supported"},
      {"template <class T> void f(T x) { x.y(); }" + in_main("f(1);"), "in the instantiation of 'f<int>'"},
  };
  for (const auto& [source, cause] : cases)
    EXPECT_TRUE(contains(refusal(source), cause)) << source << "\n" << refusal(source);
}

TEST(HlslLanguage, AnAttributeOfAVertexPassesTheVerifier) {
  const std::string source =
      "float main(nointerpolation float a : A) : SV_Target { return GetAttributeAtVertex(a, 1); }";
  SourceOptions options;
  options.stage = "ps_6_1";
  EXPECT_NO_THROW(ir::verify(input::read(input::load(source, "t.hlsl", options))));
}

TEST(HlslLanguage, RunawaySourcesMeetALimit) {
  const std::string sources[] = {
      in_main("int a = " + repeated("(", 5000) + "1" + repeated(")", 5000) + ";"),
      in_main("int a = 1; a = a" + repeated(" + a", 5000) + ";"),
      in_main(repeated("if (true) ", 5000) + ";"),
      "template <int N> struct S { S<N + 1> s; }; static S<0> s;" + in_main(""),
      "template <int N> void f() { f<N + 1>(); }" + in_main("f<0>();"),
      "int f(int a = f()) { return a; }" + in_main("f();"),
  };
  for (const std::string& source : sources) EXPECT_TRUE(contains(refusal(source), "limit")) << source.substr(0, 80);
}

TEST(HlslEffects, ObjectsAreSkippedUnlessTheShaderDefinesTheirType) {
  EXPECT_EQ(ints({.body = "put(own.value);", .declarations = R"(
    BlendState opaque { BlendEnable[0] = FALSE; };
    texture map < string file = "a.dds"; >;
    struct Texture { int value; };
    Texture make() { return (Texture)3; }
    static Texture own = make();)"}),
            Ints{3});
}

TEST(HlslBitFields, WithoutANameOnlyPad) {
  const std::vector<Bound> after = dispatch(R"(
    struct Packed { uint : 4; uint a : 4, : 8, b : 4; uint : 0; uint c : 4; };
    RWStructuredBuffer<Packed> words : register(cs, space1);
    [numthreads(1, 1, 1)] void main() { words[0].a = 1; words[0].b = 2; words[0].c = sizeof(Packed); })",
                                            {{.name = "1:0", .bytes = bytes_of(Uints(2))}});
  EXPECT_EQ(values_of<uint32_t>(after[0].bytes), (Uints{0x20010, 8}));
}

TEST(HlslBitFields, WarnOfAWidthThatIsReadAsASemantic) {
  EXPECT_PRED2(contains, refusal("static const uint BITS = 4; struct S { uint a : BITS; };"), "write '(BITS)'");
}

TEST(HlslLibraries, RefuseTwoEntryPointsOfOneName) {
  EXPECT_PRED2(contains,
               refusal(R"(
    [shader("vertex")] void run() {}
    [shader("vertex")] void run(float a : A) {})",
                       {.stage = "lib_6_3"}),
               "two entry points are called 'run'");
}

TEST(HlslAggregates, ArraysConvertToArraysOfStructsWithoutACast) {
  EXPECT_EQ(ints({.body = "int2 rows[2] = {1, 2, hidden(3), 4}; Pair pairs[2] = rows; put(pairs[1].first);",
                  .declarations = "struct Pair { int first, second; };"}),
            Ints{3});
}

}  // namespace
}  // namespace tepui::hlsl_test
