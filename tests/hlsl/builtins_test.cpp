// The built-in functions: their values, the calls that they take, and those that they refuse.
#include <gtest/gtest.h>

#include <span>

#include "hlsl/harness.hpp"
#include "support/format.hpp"

namespace tepui::hlsl_test {
namespace {

/// Two expressions of one type and one value. `o(x)` is `x`, which the compiler may or may not know.
struct Equality {
  std::string_view actual, expected;
};

constexpr Equality kMathematics[] = {
    {"max(o(0.0f), o(kNan))", "0.0f"},
    {"max(o(kNan), 2.0f)", "2.0f"},
    {"min(2.0f, o(kNan))", "2.0f"},
    {"saturate(o(float3(kNan, -1, 7)))", "float3(0, 0, 1)"},
    {"clamp(o(kNan), o(1.0f), o(2.0f))", "1.0f"},
    {"clamp(o(int2(-9, 9)), -2, 3)", "int2(-2, 3)"},
    {"max(o(-1), 1u)", "0xffffffffu"},
    {"abs(o(0x80000001u))", "0x80000001u"},
    {"fmod(o(float2(-7, 7)), o(float2(3, -3)))", "float2(-1, 1)"},
    {"round(o(float4(0.5, 1.5, 2.5, -2.5)))", "float4(0, 2, 2, -2)"},
    {"frac(o(-1.25f))", "0.75f"},
    {"sign(o(float4(-3, -0.0, 5, kNan)))", "int4(-1, 0, 1, 0)"},
    {"sign(o(uint2(0, 0x80000000)))", "int2(0, 1)"},
    {"sign(o(int64_t(1) << 40))", "1"},
    {"step(o(1.0f), o(float3(0, 1, 2)))", "float3(0, 1, 1)"},
    {"ldexp(o(3.0f), o(-1.0f))", "1.5f"},
    {"rcp(o(4.0L))", "0.25L"},
    {"mad(o(int2(2, -3)), 4, 1)", "int2(9, -11)"},
    {"mad(o(float2x2(1, 2, 3, 4)), 2, 1)", "float2x2(3, 5, 7, 9)"},
    {"isfinite(o(float3(1, kNan, kInfinity)))", "bool3(true, false, false)"},
    {"isnormal(o(float4(0, 1e-40f, 1, kInfinity)))", "bool4(false, false, true, false)"},
    {"isnormal(o(half2(0.00001, 0.001)))", "bool2(false, true)"},
    {"isnan(o(float2x2(1, kNan, kNan, 0)))", "bool2x2(false, true, true, false)"},
    {"half(2) * sqrt(4.0)", "half(4)"},
    {"o(1.0L) * sqrt(2.0)", "1.4142135623730951L"},
    {"o(1.0L) * select(o(true), 0.1, 1)", "0.1L"},
    {"both_of_frexp(o(-12.0f))", "float2(-0.75, 4)"},
    {"both_of_modf(o(-2.25f))", "float2(-0.25, -2)"},
    {"both_of_sincos(o(0.0f))", "float2(0, 1)"},
};

constexpr Equality kLinearAlgebra[] = {
    {"mul(o(float2x3(1, 2, 3, 4, 5, 6)), o(float3(1, 10, 100)))", "float2(321, 654)"},
    {"mul(o(float2(1, 10)), o(float2x3(1, 2, 3, 4, 5, 6)))", "float3(41, 52, 63)"},
    {"mul(o(float2x3(1, 2, 3, 4, 5, 6)), o(float3x2(1, 0, 0, 1, 1, 1)))", "float2x2(4, 5, 10, 11)"},
    {"mul(o(int2x3(1, 2, 3, 4, 5, 6)), o(int3x2(1, 0, 0, 1, 1, 1)))", "int2x2(4, 5, 10, 11)"},
    {"mul(o(int2x3(1, 2, 3, 4, 5, 6)), o(int3(1, 10, 100)))", "int2(321, 654)"},
    {"mul(o(uint2(1, 10)), o(uint2x3(1, 2, 3, 4, 5, 6)))", "uint3(41, 52, 63)"},
    {"mul(o(float2x1(1, 2)), o(float1x2(3, 4)))", "float2x2(3, 4, 6, 8)"},
    {"mul(o(float1x2(1, 2)), o(float2x1(3, 4)))", "float1x1(11)"},
    {"mul(o(float1x2(1, 10)), o(float2x2(1, 2, 3, 4)))", "float1x2(31, 42)"},
    {"mul(o(float2x2(1, 2, 3, 4)), o(float2x1(1, 10)))", "float2x1(21, 43)"},
    {"mul(o(2), o(float2x2(1, 2, 3, 4)))", "float2x2(2, 4, 6, 8)"},
    {"mul(o(double2(1, 2)), o(double2(3, 4)))", "11.0L"},
    {"mul(o(float2(1, 10)), o(float3x2(1, 2, 3, 4, 5, 6)))", "float2(31, 42)"},
    {"dot(o(int64_t2(1, 2)), o(int64_t(1) << 32))", "int64_t(3) << 32"},
    {"dot(o(float4(1, 2, 3, 4)), o(float2(1, 10)))", "21.0f"},
    {"dot(o(bool2(true, true)), o(bool2(true, true)))", "2.0f"},
    {"transpose(o(int2x3(1, 2, 3, 4, 5, 6)))", "int3x2(1, 4, 2, 5, 3, 6)"},
    {"transpose(o(float2x3(1, 2, 3, 4, 5, 6)))", "float3x2(1, 4, 2, 5, 3, 6)"},
    {"transpose(o(float1x2(1, 2)))", "float2x1(1, 2)"},
    {"determinant(o(float2x2(1, 2, 3, 4)))", "-2.0f"},
    {"determinant(o(float1x1(7)))", "7.0f"},
    {"cross(o(float4(1, 0, 0, 9)), o(int3(0, 1, 0)))", "float3(0, 0, 1)"},
    {"length(o(-3))", "3.0f"},
    {"reflect(o(float2(1, -1)), o(float2(0, 1)))", "float2(1, 1)"},
    {"faceforward(o(float2(1, 2)), o(float2(1, 0)), o(float2(1, 0)))", "float2(-1, -2)"},
    {"dst(o(float4(9, 2, 3, 9)), o(float4(9, 5, 9, 7)))", "float4(1, 10, 3, 7)"},
    {"round(lit(o(2.0f), o(3.0f), o(2.0f)))", "float4(1, 2, 9, 1)"},
    {"lit(o(-1.0f), o(3.0f), o(2.0f))", "float4(1, 0, 0, 1)"},
    {"D3DCOLORtoUBYTE4(o(float4(1, 0.5, 0, 0.2)))", "int4(0, 127, 255, 51)"},
    {"all(o(float2x2(1, 2, 0, 4)))", "false"},
    {"any(o(int2x2(0, 0, 0, 4)))", "true"},
    {"select(o(bool2(true, false)), 1, o(float2(3, 4)))", "float2(1, 4)"},
    {"select(o(true), 3000000000, 1)", "3000000000u"},
    {"and(o(int2(2, 0)), true)", "bool2(true, false)"},
};

constexpr Equality kBits[] = {
    {"countbits(o(int16_t(-1)))", "16u"},
    {"countbits(o(0xf000000000000007ull))", "7u"},
    {"firstbitlow(o(uint64_t3(0, 1ull << 40, 1ull << 40 | 4)))", "uint3(~0u, 40, 2)"},
    {"firstbitlow(o(int16_t2(0, -32768)))", "uint2(~0u, 15)"},
    {"firstbithigh(o(int4(0, -1, -2, 5)))", "uint4(~0u, ~0u, 0, 2)"},
    {"firstbithigh(o(uint16_t(0x8000)))", "15u"},
    {"firstbithigh(o(int16_t(-32768)))", "14u"},
    {"firstbithigh(o(int64_t4(-1, -(1ll << 40), 1ll << 31, 1ll << 62)))", "uint4(~0u, 39, 31, 62)"},
    {"firstbithigh(o(uint64_t2(0, 1ull << 63)))", "uint2(~0u, 63)"},
    {"firstbithigh(0x80000000)", "31u"},
    {"reversebits(o(int16_t(-2)))", "int16_t(0x7fff)"},
    {"reversebits(o(0x8000000100000006ull))", "0x6000000080000001ull"},
    {"asuint(1.0)", "0x3f800000u"},
    {"asint(o(float2x2(0, 1, 0, -0.0)))", "int2x2(0, 0x3f800000, 0, 0x80000000)"},
    {"asfloat16(o(uint16_t(0x3c00)))", "half(1)"},
    {"asdouble(o(0u), o(uint2(0x3ff00000, 0xc0000000)))", "double2(1, -2)"},
    {"words_of(o(1.0L))", "uint2(0, 0x3ff00000)"},
    {"f16tof32(o(uint2(0xabcd3c00, 1)))", "float2(1, 1.0 / 16777216)"},
    {"f32tof16(o(float2(-2, kInfinity)))", "uint2(0xc000, 0x7c00)"},
    {"msad4(o(0xa100b2c3u), o(uint2(0xd7b0c372, 0x4f57c2a3)), uint4(1, 2, 3, 4))", "uint4(153, 6, 92, 113)"},
    {"uint(pack_s8(o(int4(1, -1, 0x102, -128))))", "0x8002ff01u"},
    {"uint(pack_clamp_s8(o(int16_t4(1, -1, 300, -300))))", "0x807fff01u"},
    {"uint(pack_clamp_u8(o(int4(1, -1, 300, 128))))", "0x80ff0001u"},
    {"unpack_s8s16(o(0x807fff01u))", "int16_t4(1, -1, 127, -128)"},
    {"unpack_u8u32(o(0x807fff01u))", "uint4(1, 255, 127, 128)"},
    {"dot4add_i8packed(o(0xff020304u), o(0x01010101u), -10)", "-2"},
    {"dot4add_u8packed(o(0xff020304u), o(0x01010101u), 10)", "274u"},
    {"dot2add(o(half2(300, 1)), o(half2(300, 2)), 1)", "90003.0f"},
    {"AddUint64(o(uint2(~0u, 1)), o(uint2(2, 1)))", "uint2(1, 3)"},
};

/// For the eight lanes of one wave.
constexpr Equality kWaves[] = {
    {"WaveGetLaneIndex()", "lane"},
    {"WaveIsFirstLane()", "lane == 0"},
    {"WaveActiveSum(int2x2(lane, 1, 2, 3))", "int2x2(28, 8, 16, 24)"},
    {"WaveActiveMin(int(lane) - 3)", "-3"},
    {"WaveActiveMax(lane - 3)", "~0u"},
    {"WaveActiveBitOr(1u << lane)", "255u"},
    {"WaveActiveBallot(lane & 1)", "uint4(0xaa, 0, 0, 0)"},
    {"WaveActiveCountBits(lane > 2)", "5u"},
    {"WaveActiveAllEqual(uint2(lane, 1))", "bool2(false, true)"},
    {"WavePrefixCountBits(lane & 1)", "lane / 2"},
    {"WavePrefixProduct(2)", "1 << int(lane)"},
    {"WaveReadLaneAt(float2x2(lane, 1, 2, lane), 7 - lane)", "float2x2(7 - lane, 1, 2, 7 - lane)"},
    {"WaveReadLaneFirst(lane == 0)", "true"},
    {"WaveMatch(lane / 2)", "uint4(3u << (lane & 6), 0, 0, 0)"},
    {"WaveMatch(float2(kNan, lane & 1))", "uint4(0x55u << (lane & 1), 0, 0, 0)"},
    {"WaveMultiPrefixSum(lane, WaveMatch(lane & 1))", "(lane / 2) * (lane / 2 - 1 + (lane & 1))"},
    {"WaveMultiPrefixProduct(2.0f, WaveMatch(lane / 4))", "float(1u << lane % 4)"},
    {"WaveMultiPrefixBitAnd(~(1u << lane), WaveMatch(lane / 2))", "lane & 1 ? ~(1u << (lane - 1)) : ~0u"},
    {"WaveMultiPrefixCountBits(true, WaveMatch(lane & 1))", "lane / 2"},
    {"QuadReadAcrossX(lane)", "lane ^ 1"},
    {"QuadReadAcrossY(lane)", "lane ^ 2"},
    {"QuadReadAcrossDiagonal(lane)", "lane ^ 3"},
    {"QuadReadLaneAt(lane, o(2u))", "lane & 4 | 2"},
    {"QuadAny(lane == 6)", "lane >= 4"},
    {"QuadAll(lane != 1)", "lane >= 4"},
    {"IsHelperLane()", "false"},
};

constexpr uint32_t kWaveLanes = 8;

// Each check has a word of `Failures`, in which each lane that fails it sets its bit. The first word stays zero.
constexpr std::string_view kCheckingShader = R"(
RWStructuredBuffer<uint> Failures;
static const float kNan = asfloat(0x7fc00000), kInfinity = asfloat(0x7f800000);
template <typename T> T o(T x) {{ return {} ? (T)0 : x; }}
template <typename T> void check(uint index, uint lane, T actual, T expected) {{
  if (any(actual != expected)) InterlockedOr(Failures[index], 1u << lane);
}}
float2 both_of_frexp(float x) {{ float exponent; float significand = frexp(x, exponent); return float2(significand, exponent); }}
float2 both_of_modf(float x) {{ int whole; float fraction = modf(x, whole); return float2(fraction, whole); }}
float2 both_of_sincos(float x) {{ float2 both; sincos(x, both.x, both.y); return both; }}
uint2 words_of(double x) {{ uint2 words; asuint(x, words.x, words.y); return words; }}
[numthreads({}, 1, 1)] void main(uint lane : SV_GroupIndex) {{
{}}}
)";

void expect_equalities(std::span<const Equality> equalities, uint32_t lanes = 1) {
  std::string checks;
  for (size_t index = 0; index < equalities.size(); ++index)
    checks += format("check({}, lane, {}, {});\n", index + 1, equalities[index].actual, equalities[index].expected);
  SourceOptions options;
  options.hlsl.enable_16bit_types = true;
  for (const std::string_view hides_value : {"Failures[0] != 0", "false"}) {
    const std::string source = format(kCheckingShader, hides_value, lanes, checks);
    const Bound zeros = {.name = "Failures", .bytes = bytes_of(Uints(1 + equalities.size()))};
    const Uints failures = values_of<uint32_t>(dispatch(source, {zeros}, options)[0].bytes);
    for (size_t index = 0; index < equalities.size(); ++index)
      EXPECT_EQ(failures[index + 1], 0U) << equalities[index].actual << ", with " << hides_value;
  }
}

TEST(HlslBuiltins, Mathematics) { expect_equalities(kMathematics); }
TEST(HlslBuiltins, LinearAlgebra) { expect_equalities(kLinearAlgebra); }
TEST(HlslBuiltins, Bits) { expect_equalities(kBits); }
TEST(HlslBuiltins, Waves) { expect_equalities(kWaves, kWaveLanes); }

TEST(HlslBuiltins, QuadsOfAWorkgroupWithTwoDimensionsAreSquares) {
  constexpr std::string_view kSource = R"(
    RWStructuredBuffer<uint> Opposite;
    [numthreads(6, 2, 1)] void main(uint index : SV_GroupIndex, uint2 id : SV_DispatchThreadID) {
      Opposite[index] = QuadReadAcrossDiagonal(id.y * 10 + id.x);
    })";
  const Uints expected = {11, 10, 13, 12, 15, 14, 1, 0, 3, 2, 5, 4};
  const Bound zeros = {.name = "Opposite", .bytes = bytes_of(Uints(expected.size()))};
  EXPECT_EQ(values_of<uint32_t>(dispatch(kSource, {zeros})[0].bytes), expected);
}

TEST(HlslBuiltins, AtomicsTakeTheTypeOfTheirTarget) {
  EXPECT_EQ(ints({.body = R"(
      Signed = 5; Unsigned = 5; Real = 1.5;
      int old;
      InterlockedMin(Signed, 0xffffffffu, old); put(old); put(Signed);
      InterlockedMin(Unsigned, -1); put(Unsigned);
      InterlockedCompareStore(Unsigned, 4, 9); put(Unsigned);
      InterlockedCompareExchange(Unsigned, 5, 9, old); put(old); put(Unsigned);
      float before;
      InterlockedExchange(Real, 4, before); put(int(before * 2)); put(int(Real));)",
                  .declarations = "groupshared int Signed; groupshared uint Unsigned; groupshared float Real;"}),
            (Ints{5, -1, 5, 5, 5, 9, 3, 4}));
}

TEST(HlslBuiltins, DecimalArgumentsStaySignedWithoutLiteralTypes) {
  Program program = {.body = "put(max(-2147483648, 0) == 0); put(max(-0x80000000, 0) == 0);"};
  program.options.hlsl.version = "202x";
  EXPECT_EQ(ints(program), (Ints{1, 0}));
}

TEST(HlslBuiltins, PixelShadersClipInterpolateAndDifferentiate) {
  const std::string text = assembly(R"(
    float4 main(float2 uv : TEXCOORD, int2 offset : OFFSET) : SV_Target {
      clip(float2x2(uv, uv + 1));
      return float4(ddx_fine(uv) + fwidth(uv), EvaluateAttributeSnapped(uv, offset) * IsHelperLane());
    })",
                                    {.stage = "frag"});
  for (const char* part : {"OpDPdxFine", "OpFwidth", "InterpolateAtOffset", "0.0625", "Helper"})
    EXPECT_TRUE(contains(text, part)) << part;
}

TEST(HlslBuiltins, AddressesClocksAndMessages) {
  const std::string text = assembly(R"(
    uint64_t Address;
    static const string kText = "%u %f";
    [numthreads(1, 1, 1)] void main() {
      vk::RawBufferStore(Address, vk::RawBufferLoad<float2x3>(Address + 64) * vk::RawBufferLoad<float>(Address, 16));
      vk::RawBufferStore<bool>(Address, vk::ReadClock(vk::SubgroupScope) > 7);
      printf(kText, vk::RawBufferLoad(Address), 0.5);
      Barrier(UAV_MEMORY, GROUP_SYNC | DEVICE_SCOPE);
    })");
  for (const char* part : {"OpConvertUToPtr", "OpReadClockKHR", "\"%u %f\"", "OpControlBarrier"})
    EXPECT_TRUE(contains(text, part)) << part;
}

TEST(HlslBuiltins, RefusalsSayWhatIsWrong) {
  struct Refusal {
    std::string_view statement, message, stage = "comp";
  };
  constexpr Refusal kRefusals[] = {
      {"pow(1.0);", "T<> pow(T<>, T<>), where T is half or float"},
      {"max((float2)0, (float2x2)0);", "max(T<>, T<>)"},
      {"cross((float2)0, (float2)0);", "T3 cross(T3, T3)"},
      {"asuint(1.0L);", "where T is float, int or uint"},
      {"fma(1.0f, 1.0f, 1.0f);", "where T is double"},
      {"asfloat16(1);", "needs 16-bit types"},
      {"GetRenderTargetSampleCount();", "'GetRenderTargetSampleCount' is not supported for Vulkan"},
      {"uint local; InterlockedAdd(local, 1);", "works only on groupshared memory"},
      {"InterlockedAdd(Address, 1);", "must be memory that can be written"},
      {"vk::RawBufferLoad(Address, 3);", "must be a power of two"},
      {"vk::RawBufferLoad(Address, uint(Address));", "must be constant"},
      {"clip(1);", "can only be used in pixel shaders"},
      {"ddx(1);", "'numthreads' must be"},
      {"ddx(1);", "needs derivatives", "vert"},
      {"GroupMemoryBarrierWithGroupSync();", "can only be used in compute", "frag"},
      {"RayTMin();", "can only be used in intersection"},
  };
  for (const Refusal& wanted : kRefusals) {
    const std::string_view threads = wanted.stage == "comp" ? "[numthreads(1, 1, 1)]" : "";
    const std::string source = format("uint64_t Address; {} void main() {{ {} }}", threads, wanted.statement);
    const std::string message = refusal(source, {.stage = std::string(wanted.stage)});
    EXPECT_TRUE(contains(message, wanted.message)) << wanted.statement << ": " << message;
  }
}

}  // namespace
}  // namespace tepui::hlsl_test
