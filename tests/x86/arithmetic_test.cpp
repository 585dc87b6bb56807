// Scalar operations against C++, on edge values, once in vectors and once where all lanes agree.
#include <bit>
#include <cmath>
#include <optional>
#include <random>

#include "ir/numbers.hpp"
#include "x86/harness.hpp"

namespace tepui::test {
namespace {

using Wide = __int128;
using Expected = std::optional<Wide>;  ///< None where the result is undefined, but must not trap.

constexpr const char* kIndices[] = {"gl_GlobalInvocationID.x", "gl_WorkGroupID.x"};
constexpr uint32_t kGroup = 16;

/// Each of `expressions` makes a T from the T's a and b.
std::string shader(const std::string& type, const char* index, const std::vector<std::string>& expressions) {
  std::string body;
  for (size_t k = 0; k < expressions.size(); ++k)
    body += format("results[i * {} + {}] = bits(T({}));\n", expressions.size(), k, expressions[k]);
  return format(R"(
    layout(local_size_x = {}) in;
    layout(binding = 0) buffer Pairs {{ u64vec2 pairs[]; }};
    layout(binding = 1) buffer Results {{ uint64_t results[]; }};
    {}
    void main() {{
      uint i = {};
      T a = number(pairs[i].x), b = number(pairs[i].y);
      {}
    }})",
                kGroup, type, index, body);
}

struct IntegerCase {
  const char* glsl;
  Expected (*compute)(Wide a, Wide b, int bits);
};
#define CASE(glsl, ...)                                                                                 \
  {                                                                                                     \
    glsl, []([[maybe_unused]] Wide a, [[maybe_unused]] Wide b, [[maybe_unused]] int bits) -> Expected { \
      return __VA_ARGS__;                                                                               \
    }                                                                                                   \
  }
#define SAME(expression) CASE(#expression, expression)
Expected divided(Wide a, Wide b, int bits) {
  return b == 0 || (b == -1 && a == -(Wide{1} << (bits - 1))) ? Expected() : a / b;
}
const IntegerCase kIntegerCases[] = {
    SAME(a + b),
    SAME(a - b),
    SAME(-a),
    SAME(~a),
    SAME(a& b),
    SAME(a | b),
    SAME(a ^ b),
    SAME(a < b),
    SAME(a <= b),
    SAME(a > b),
    SAME(a >= b),
    SAME(a == b),
    SAME(a != b),
    CASE("a * b", Wide(uint64_t(a) * uint64_t(b))),
    CASE("a / b", divided(a, b, bits)),
    CASE("a % b", divided(a, b, bits) ? Expected((a % b + b) % b) : Expected()),
    CASE("a / T(7)", a / 7),
    CASE("a / T(10)", a / 10),
    CASE("a / T(16)", a / 16),
    CASE("a % T(3)", (a % 3 + 3) % 3),
    CASE("(a & T(127)) / T(5)", (a & 127) / 5),
    CASE("a << (b & T(BITS - 1))", Wide(uint64_t(a) << (b & (bits - 1)))),
    CASE("a >> (b & T(BITS - 1))", a >> (b & (bits - 1))),
    CASE("min(a, b)", std::min(a, b)),
    CASE("max(a, b)", std::max(a, b)),
    CASE("int8_t(a)", int8_t(a)),
    CASE("uint16_t(a)", uint16_t(a)),
    CASE("int(a)", int32_t(a)),
    CASE("int64_t(a) >> 40", int64_t(a) >> 40),
    CASE("bitCount(uint(a))", std::popcount(uint32_t(a))),
    CASE("findMSB(uint(a))", 31 - std::countl_zero(uint32_t(a))),
    CASE("findMSB(int(a))", 31 - std::countl_zero(uint32_t(int32_t(a) < 0 ? ~a : a))),
    CASE("findLSB(uint(a))", uint32_t(a) ? std::countr_zero(uint32_t(a)) : -1),
    CASE("floatBitsToUint(float(a))", bits == 64 ? Expected() : std::bit_cast<uint32_t>(float(a))),
    CASE("doubleBitsToUint64(double(a))", std::bit_cast<uint64_t>(double(a))),
    CASE("double(a >> 11)", a >> 11),
    CASE("float(a & T(0xffffff00u))", bits == 64 ? a & 0xffffff00 : a & ~Wide{255}),
};

std::vector<uint64_t> integer_pairs(int bits) {
  const uint64_t top = uint64_t{1} << (bits - 1);
  std::mt19937_64 random(bits);
  std::vector<uint64_t> edges = {0, 1, 2, 3, 7, 33, ~0ULL, ~1ULL, top, top - 1, top + 1, 0xffffffff, 1ULL << 32};
  while (edges.size() < 32) edges.push_back(random() >> (64 - bits) >> random() % bits);
  std::vector<uint64_t> pairs;
  for (const uint64_t a : edges)
    for (const uint64_t b : edges) pairs.insert(pairs.end(), {a, b});
  return pairs;
}

void check_integers(int bits, bool is_signed, const char* index) {
  std::vector<std::string> expressions;
  for (const IntegerCase& each : kIntegerCases) expressions.emplace_back(each.glsl);
  const std::string type = format("#define T {}int{}_t\n#define BITS {}\n#define number T\n#define bits uint64_t\n",
                                  is_signed ? "" : "u", bits, bits);
  const auto value = [&](uint64_t x) {
    return is_signed ? Wide(ir::sign_extend(x, bits)) : Wide(ir::truncate(x, bits));
  };
  std::vector<uint64_t> pairs = integer_pairs(bits);
  const auto count = static_cast<uint32_t>(pairs.size() / 2);
  in_every_mode(shader(type, index, expressions), [&](const cpu::Kernel& kernel) {
    std::vector<uint64_t> results(count * expressions.size());
    run(kernel, count, {pairs, results});
    for (size_t i = 0; i < results.size(); ++i) {
      const uint64_t a = pairs[i / expressions.size() * 2], b = pairs[i / expressions.size() * 2 + 1];
      const IntegerCase& each = kIntegerCases[i % expressions.size()];
      const Expected expected = each.compute(value(a), value(b), bits);
      if (!expected) continue;
      ASSERT_EQ(results[i], uint64_t(value(uint64_t(*expected))))
          << type << each.glsl << " of " << a << ", " << b << " by " << index;
    }
  });
}

TEST(X86Arithmetic, IntegersOfEveryWidth) {
  for (const int bits : {8, 16, 32, 64})
    for (const bool is_signed : {false, true})
      for (const char* index : kIndices) check_integers(bits, is_signed, index);
}

struct RealCase {
  const char* glsl;
  double (*compute)(double a, double b);
};
#define REAL(glsl, ...)                                                                              \
  {                                                                                                  \
    glsl, []([[maybe_unused]] double a, [[maybe_unused]] double b) -> double { return __VA_ARGS__; } \
  }
const RealCase kRealCases[] = {
    REAL("a + b", a + b),
    REAL("a - b", a - b),
    REAL("a * b", a* b),
    REAL("a / b", a / b),
    REAL("-a", -a),
    REAL("abs(a)", std::abs(a)),
    REAL("sqrt(a)", std::sqrt(a)),
    REAL("floor(a)", std::floor(a)),
    REAL("ceil(a)", std::ceil(a)),
    REAL("trunc(a)", std::trunc(a)),
    REAL("roundEven(a)", std::nearbyint(a)),
    REAL("a < b", a < b),
    REAL("!(a >= b)", !(a >= b)),
    REAL("a != b", a != b),
    REAL("isnan(a)", std::isnan(a)),
    REAL("isinf(a)", std::isinf(a)),
    REAL("a > b ? a : b", a > b ? a : b),
    REAL("float(a)", float(a)),
    REAL("ldexp(a, -13)", std::ldexp(a, -13)),
    REAL("abs(a) < T(6e4) ? int64_t(double(a) * 1e9lf) >> 20 : 0",
         std::abs(a) < 6e4 ? double(int64_t(a * 1e9) >> 20) : 0),
    REAL("isinf(a) || isnan(a) ? a : significand(a)",
         [&] {
           int exponent = 0;
           return std::frexp(a, &exponent);
         }()),
};

TEST(X86Arithmetic, RealsOfEveryWidthAreCorrectlyRounded) {
  constexpr const char* kCasts[] = {"uint16BitsToFloat16(uint16_t(x))\n#define bits(x) float16BitsToUint16(x)",
                                    "uintBitsToFloat(uint(x))\n#define bits(x) floatBitsToUint(x)",
                                    "uint64BitsToDouble(x)\n#define bits(x) doubleBitsToUint64(x)"};
  constexpr double kEdges[] = {0,   -0.0, 1,       -1,      0.5,    1.5,  2.5,      -2.5,
                               0.1, 1e-3, 3.14159, 1000.25, -65504, 1e-6, INFINITY, NAN};
  std::vector<std::string> expressions;
  for (const RealCase& each : kRealCases) expressions.emplace_back(each.glsl);
  for (const uint32_t bits : {16, 32, 64}) {
    std::vector<uint64_t> pairs;
    for (const double a : kEdges)
      for (const double b : kEdges) pairs.insert(pairs.end(), {ir::from_double(a, bits), ir::from_double(b, bits)});
    const std::string type =
        format("#define T float{}_t\n#define number(x) {}\nT significand(T x) {{ int e; return frexp(x, e); }}\n", bits,
               kCasts[bits / 32]);
    for (const char* index : kIndices) {
      in_every_mode(shader(type, index, expressions), [&](const cpu::Kernel& kernel) {
        std::vector<uint64_t> results(pairs.size() / 2 * expressions.size());
        run(kernel, static_cast<uint32_t>(pairs.size() / 2), {pairs, results});
        for (size_t i = 0; i < results.size(); ++i) {
          const size_t pair = i / expressions.size() * 2;
          const double a = ir::to_double(pairs[pair], bits), b = ir::to_double(pairs[pair + 1], bits);
          const RealCase& each = kRealCases[i % expressions.size()];
          const double got = ir::to_double(results[i], bits),
                       expected = ir::to_double(ir::from_double(each.compute(a, b), bits), bits);
          ASSERT_TRUE(got == expected || (std::isnan(got) && std::isnan(expected)))
              << bits << " bits: " << each.glsl << " of " << a << ", " << b << " is " << got;
        }
      });
    }
  }
}

/// The error may be `absolute`, or `ulps` units in the last place. docs/x86-64.md states these.
struct Bound {
  RealCase function;
  double low, high, ulps, absolute = 0;
};
const Bound kBounds[] = {
    {REAL("sin(a)", std::sin(a)), -1e4, 1e4, 0, 2e-7},
    {REAL("sin(a)", std::sin(a)), -1.5, 1.5, 2},
    {REAL("cos(a)", std::cos(a)), -1e4, 1e4, 0, 2e-7},
    {REAL("tan(a)", std::tan(a)), -1.5, 1.5, 4},
    {REAL("asin(a)", std::asin(a)), -1, 1, 3},
    {REAL("acos(a)", std::acos(a)), -1, 1, 3},
    {REAL("atan(a)", std::atan(a)), -100, 100, 3},
    {REAL("atan(a, b)", std::atan2(a, b)), -10, 10, 3},
    {REAL("exp2(a)", std::exp2(a)), -126, 127.99, 3},
    {REAL("exp(a)", std::exp(a)), -1, 1, 4},
    {REAL("log2(a)", std::log2(a)), 0, 4, 2},
    {REAL("log2(a)", std::log2(a)), 0, 1e38, 2},
    {REAL("log(a)", std::log(a)), 0, 100, 3},
    {REAL("pow(a, b)", std::pow(a, b)), 0.25, 2, 6},
    {REAL("inversesqrt(a)", 1 / std::sqrt(a)), 0, 100, 2},
    {REAL("sinh(a)", std::sinh(a)), -2, 2, 5},
    {REAL("cosh(a)", std::cosh(a)), -2, 2, 5},
    {REAL("tanh(a)", std::tanh(a)), -12, 12, 0, 2e-7},
    {REAL("asinh(a)", std::asinh(a)), -1e5, 1e5, 3, 3e-7},
    {REAL("acosh(a)", std::acosh(a)), 1, 1e5, 3, 3e-7},
    {REAL("atanh(a)", std::atanh(a)), -1, 1, 3, 3e-7},
};

std::vector<float> evaluate(const char* expression, std::vector<float> pairs) {
  std::vector<float> results(pairs.size() / 2);
  const std::string glsl = format(R"(
    layout(local_size_x = 64) in;
    layout(binding = 0) buffer Pairs {{ vec2 pairs[]; }};
    layout(binding = 1) buffer Results {{ float results[]; }};
    void main() {{
      float a = pairs[gl_GlobalInvocationID.x].x, b = pairs[gl_GlobalInvocationID.x].y;
      results[gl_GlobalInvocationID.x] = {};
    }})",
                                  expression);
  run(compile(spirv_of(glsl)), static_cast<uint32_t>(results.size() / 64 + 1), {pairs, results});
  return results;
}

TEST(X86Arithmetic, TranscendentalsKeepTheirErrorBounds) {
  std::mt19937 random(1);
  for (const Bound& bound : kBounds) {
    // Half are spread evenly, and half crowd around zero, or the nearest end.
    const double centre = std::clamp(0.0, bound.low, bound.high);
    std::vector<float> pairs(1 << 17);
    for (float& x : pairs) {
      const double even = bound.low + (bound.high - bound.low) * (random() % (1 << 23) + 0.5) / (1 << 23);
      x = static_cast<float>(centre + std::ldexp(even - centre, random() % 2 ? 0 : -int(random() % 24)));
    }
    const std::vector<float> results = evaluate(bound.function.glsl, pairs);
    double worst = 0;
    for (size_t i = 0; i < results.size(); ++i) {
      const double exact = bound.function.compute(pairs[2 * i], pairs[2 * i + 1]);
      const double allowed =
          std::max(bound.absolute, bound.ulps * std::ldexp(1.0, std::max(std::ilogb(exact), -126) - 23));
      worst = std::isnan(results[i]) ? INFINITY : std::max(worst, std::abs(results[i] - exact) / allowed);
    }
    EXPECT_LE(worst, 1) << bound.function.glsl;
  }
}

TEST(X86Arithmetic, TranscendentalsAreExactWhereShadersCountOnIt) {
  using Floats = std::vector<float>;
  EXPECT_EQ(evaluate("cos(a) + sin(b)", {0, 0}), Floats{1});
  EXPECT_EQ(evaluate("exp2(a)", {0, 0, 10, 0, -200, 0, -INFINITY, 0, 200, 0}), (Floats{1, 1024, 0, 0, INFINITY}));
  EXPECT_EQ(evaluate("log2(a)", {1, 0, 1024, 0, 0, 0, INFINITY, 0}), (Floats{0, 10, -INFINITY, INFINITY}));
  EXPECT_EQ(evaluate("pow(a, b)", {0, 2, 2, 10, 5, 0}), (Floats{0, 1024, 1}));
  EXPECT_EQ(evaluate("tanh(a)", {1000, 0, -1000, 0}), (Floats{1, -1}));
  EXPECT_EQ(evaluate("float(isnan(exp(a)) && isnan(sin(a)) && isnan(log(b)))", {NAN, -1}), Floats{1});
  EXPECT_EQ(evaluate("clamp(a, 0.0, 1.0)", {NAN, 0}), Floats{0});
}

TEST(X86Arithmetic, UnpackedNumbersAreCorrectlyRounded) {
  std::vector<float> pairs, bytes, shorts;
  for (uint32_t n = 0; n < 65536; ++n) {
    pairs.insert(pairs.end(), {float(n), 0});
    bytes.push_back(float(n & 255) / 255);
    shorts.push_back(float(n) / 65535);
  }
  EXPECT_TRUE(evaluate("unpackUnorm4x8(uint(a)).x", pairs) == bytes);
  EXPECT_TRUE(evaluate("unpackUnorm2x16(uint(a)).x", pairs) == shorts);
}

}  // namespace
}  // namespace tepui::test
