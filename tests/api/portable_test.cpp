// What differs between systems, with no GLSL, so that it runs on all of them.
#include <gtest/gtest.h>

#include <thread>

#include "common/scratch.hpp"
#include "runtime/host/float_modes.hpp"
#include "support/system/platform.hpp"
#include "tepui/tepui.h"
#include "tepui/tepui.hpp"

namespace tepui {
namespace {

Result<Shader> hlsl_that_stores(std::string_view expression) {
  return Shader::from_memory(format("RWStructuredBuffer<uint> words;\n[numthreads(8, 1, 1)]\n"
                                    "void main(uint i : SV_DispatchThreadID) {{ words[i] = {}; }}",
                                    expression),
                             "store.comp.hlsl");
}

TEST(AnySystem, PathsAreUtf8) {
  const test::Scratch scratch;
  const std::string near = scratch.write("тени/近い.h", "#define A 2"), far = scratch.write("far/🌋.h", "#define B 4");
  std::string shader = scratch.write(
      "тени/é.comp.hlsl", format("#include \"近い.h\"\n#include \"{}\"\n[numthreads(A, B, 1)] void main() {{}}", far));
  if (kIsWindows) std::ranges::replace(shader, '/', '\\');
  const Result<Shader> loaded = Shader::from_file(shader);
  ASSERT_TRUE(loaded) << loaded.error().message;
  EXPECT_EQ(loaded->included_files(), std::vector({far, near}));
  EXPECT_EQ(loaded->describe()->workgroup_size, (std::array<uint32_t, 3>{2, 4, 1}));

  const TepuiShader* from_c = tepui_shader_from_file(shader.c_str(), nullptr);
  const TepuiResult* compiled = tepui_shader_compile(from_c, nullptr);
  EXPECT_EQ(compiled->output_size, loaded->compile()->output.size());
  tepui_result_free(compiled);
  tepui_shader_free(from_c);
}

TEST(AnySystem, ThreadsComeAndGoAroundAKernel) {
  const Result<Kernel> kernel = hlsl_that_stores("words[i] + i")->kernel();
  ASSERT_TRUE(kernel) << kernel.error().message;
  std::vector<uint32_t> words(800);
  const Dispatch work = {
      .groups = {100, 1, 1}, .buffers = {{"words", std::as_writable_bytes(std::span(words))}}, .threads = 3};
  for (int round = 0; round < 4; ++round) std::thread([&] { EXPECT_TRUE(kernel->dispatch(work)); }).join();
  for (uint32_t i = 0; i < words.size(); ++i) ASSERT_EQ(words[i], 4 * i);
}

TEST(AnySystem, TheCallersFloatModesAreKeptAndNotUsed) {
  const auto folded = [] { return hlsl_that_stores("asuint(asfloat(3u) * 0.5 + asfloat(7u))")->compile()->output; };
  const std::string usual = folded();
  constexpr uint32_t kFlushingTowardZero = 0xffc0, kExceptionFlags = 0x3f;
  const runtime::host::FloatModes odd(kFlushingTowardZero);
  EXPECT_EQ(folded(), usual);
  EXPECT_EQ(_mm_getcsr() & ~kExceptionFlags, kFlushingTowardZero);
}

TEST(AnySystem, ATimeLimitStopsAShader) {
  const Result<Shader> shader = hlsl_that_stores("0; while (words[i] < 2) words[i] ^= 1");
  std::vector<uint32_t> words(8);
  const Result<Finished> finished =
      shader->run({.buffers = {{"words", std::as_writable_bytes(std::span(words))}}, .timeout_seconds = 0.01});
  ASSERT_FALSE(finished);
  EXPECT_TRUE(test::contains(finished.error().message, "0.01"));
}

}  // namespace
}  // namespace tepui
