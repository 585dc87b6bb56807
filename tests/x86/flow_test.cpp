// Control flow whose lanes part and meet again, and the state of the processor around a call.
#include <xmmintrin.h>

#include <algorithm>
#include <numeric>

#include "x86/harness.hpp"

namespace tepui::test {
namespace {

constexpr uint32_t kSwitchers = 16;

/// Each case sets one of as many variables, all of which are live after the switch.
std::string wide_switch(uint32_t cases) {
  std::string glsl = "layout(local_size_x = 16) in; layout(binding = 0) buffer B { uint v[]; };\nvoid main() {\n";
  glsl += format("uint i = gl_LocalInvocationIndex, first = i * {}u;\n", cases);
  for (uint32_t k = 0; k < cases; ++k) glsl += format("uint x{0} = v[first + {0}u];\n", k);
  glsl += "switch (i * 3u) {\n";
  for (uint32_t k = 0; k < cases; ++k) glsl += format("case {0}u: x{0} = x{1} * 5u; break;\n", k, (k + 1) % cases);
  glsl += "}\n";
  for (uint32_t k = 0; k < cases; ++k) glsl += format("v[first + {0}u] = x{0};\n", k);
  return glsl + "}";
}

TEST(Flow, EachCaseOfAWideSwitchSetsItsOwnVariable) {
  for (const uint32_t cases : {20U, 150U}) {
    in_every_mode(wide_switch(cases), [&](const cpu::Kernel& kernel) {
      std::vector<uint32_t> values(size_t{kSwitchers} * cases);
      std::iota(values.begin(), values.end(), 1);
      std::vector<uint32_t> expected = values;
      for (uint32_t i = 0; i < kSwitchers && i * 3 < cases; ++i)
        expected[i * cases + i * 3] = values[i * cases + (i * 3 + 1) % cases] * 5;
      run(kernel, 1, {values});
      EXPECT_EQ(values, expected);
    });
  }
}

TEST(Flow, TheCodeOfAWideSwitchGrowsInProportion) {
  const auto bytes = [](uint32_t cases) { return compile(spirv_of(wide_switch(cases))).code.size(); };
  const size_t small = bytes(20);
  EXPECT_LT(bytes(80), 6 * small);
  EXPECT_LT(bytes(320), 24 * small);
}

TEST(Flow, ALoopThatWaitsOnAnAtomicLoadStays) {
  const cpu::Kernel kernel = compile(spirv_of(R"(#extension GL_KHR_memory_scope_semantics : require
    layout(binding = 0) buffer B { uint flag; };
    void main() { while (atomicLoad(flag, gl_ScopeDevice, 0, 0) == 0u) {} })"));
  EXPECT_GT(kernel.instructions, compile(spirv_of("void main() {}")).instructions);
}

TEST(FloatModes, AreTheCodesOwnAndThenTheCallersAgain) {
  const cpu::Kernel kernel = compile(spirv_of("layout(binding = 0) buffer B { float x; }; void main() { x *= 0.5; }"));
  std::vector<uint32_t> least_normal = {0x00800000};
  const uint32_t before = _mm_getcsr(), flushing = before | _MM_FLUSH_ZERO_ON;
  _mm_setcsr(flushing);
  run(kernel, 1, {least_normal});
  const uint32_t after = _mm_getcsr();
  _mm_setcsr(before);
  EXPECT_EQ(least_normal[0], 0x00400000U);
  EXPECT_EQ(after & _MM_FLUSH_ZERO_MASK, _MM_FLUSH_ZERO_ON);
}

}  // namespace
}  // namespace tepui::test
