// SPIR-V that is read and written again is valid, and computes the same.
#include <gtest/gtest.h>

#include <cstring>

#include "common/configurations.hpp"
#include "common/scratch.hpp"
#include "frontend/frontend.hpp"
#include "ir/verify.hpp"
#include "passes/pipeline.hpp"
#include "spirv/random_cfg.hpp"
#include "writer/writer.hpp"

namespace tepui::test {
namespace {

using writer::ScopeForm;
using Words = std::vector<uint32_t>;

Words assembled(const std::string& text) { return frontend::assemble("; Version: 1.4\n" + text, "test.spvasm"); }

Words rewritten(const Words& words, passes::Level level, ScopeForm form = ScopeForm::Switch) {
  ir::Module module = reader::read(words);
  ir::verify(module);
  passes::optimize(module, {.level = level, .verify_each = true});
  Words result = writer::write(module, form).words;
  frontend::validate(result, "vulkan1.3");
  return result;
}

TEST(RoundTrip, KeepsTheMeaningOfRandomControlFlow) {
  constexpr uint32_t kLanes = 16;
  for (uint32_t seed = 0; seed < 150; ++seed) {
    SCOPED_TRACE(format("seed {}", seed));
    const RandomCfg cfg(seed);
    const Words original = assembled(cfg.assembly());
    frontend::validate(original, "vulkan1.3");
    Words hashes(kLanes), expected(kLanes);
    for (uint32_t lane = 0; lane < kLanes; ++lane) expected[lane] = cfg.run(hashes[lane] = lane * 977 + seed);
    runtime::Job job{.threads = 1};
    const auto bytes = std::as_bytes(std::span(hashes));
    job.buffers.push_back({runtime::BindPoint(), {bytes.begin(), bytes.end()}});
    for (const Words& words :
         {original, rewritten(original, passes::Level::None), rewritten(original, passes::Level::Speed),
          rewritten(original, seed % 2 == 0 ? passes::Level::None : passes::Level::Speed, ScopeForm::LoopOfOneTrip)}) {
      const runtime::Job done = run_with({"cpu", "cpu", passes::Level::None}, words, job);
      std::memcpy(hashes.data(), done.buffers[0].bytes.data(), bytes.size());
      ASSERT_EQ(hashes, expected);
    }
  }
}

std::string with_globals(const std::string& decorations, const std::string& globals) {
  return "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %main \"main\"\n"
         "OpExecutionMode %main LocalSize 1 1 1\n" +
         decorations + "%void = OpTypeVoid\n%function = OpTypeFunction %void\n%u = OpTypeInt 32 0\n" + globals +
         "%main = OpFunction %void None %function\n%entry = OpLabel\nOpReturn\nOpFunctionEnd\n";
}

std::string round_trip(const std::string& text) {
  return frontend::disassemble(rewritten(assembled(text), passes::Level::None));
}

TEST(RoundTrip, KeepsTheOperandOrderOfSpecializationOperations) {
  EXPECT_TRUE(contains(round_trip(with_globals("OpDecorate %n SpecId 0\n",
                                               "%n = OpSpecConstant %u 2\n%m = OpSpecConstantOp %u IMul %n %n\n")),
                       "OpSpecConstantOp %uint IMul %"));
}

TEST(RoundTrip, KeepsTheNullInitializerOfSharedMemory) {
  EXPECT_TRUE(contains(
      round_trip(with_globals(
          "", "%null = OpConstantNull %u\n%p = OpTypePointer Workgroup %u\n%v = OpVariable %p Workgroup %null\n")),
      "OpConstantNull"));
}

TEST(RoundTrip, AppliesOverlappingDecorationGroupsOnce) {
  const std::string text = round_trip(with_globals(
      "OpDecorate %group SpecId 3\n%group = OpDecorationGroup\nOpGroupDecorate %group %n\nOpGroupDecorate %group %n\n",
      "%n = OpSpecConstant %u 2\n"));
  EXPECT_TRUE(contains(text, "SpecId 3"));
  EXPECT_EQ(text.find("SpecId"), text.rfind("SpecId"));
}

TEST(Reader, TakesEitherByteOrder) {
  const Words words = assembled(RandomCfg(1).assembly());
  Words swapped = words;
  for (uint32_t& word : swapped) word = __builtin_bswap32(word);
  EXPECT_EQ(rewritten(swapped, passes::Level::Speed), rewritten(words, passes::Level::Speed));
}

TEST(Reader, RefusesEveryTruncation) {
  const Words words = assembled(RandomCfg(3).assembly());
  for (size_t size = 0; size < words.size(); ++size)
    EXPECT_TRUE(refuses([&] { reader::read({words.data(), size}); }, "")) << size;
}

TEST(Reader, CompilesOrRefusesDamagedModules) {
  std::mt19937 random(7);
  size_t refused = 0;
  for (uint32_t seed = 0; seed < 10; ++seed) {
    const Words words = assembled(RandomCfg(seed).assembly());
    for (int round = 0; round < 200; ++round) {
      Words damaged = words;
      uint32_t& word = damaged[random() % words.size()];
      word = round % 2 == 0 ? words[random() % words.size()] : word ^ 1U << random() % 6;
      refused += refuses(
                     [&] {
                       ir::Module module = reader::read(damaged);
                       passes::optimize(module, {.verify_each = true});
                       writer::write(module);
                     },
                     "")
                     ? 1
                     : 0;
    }
  }
  EXPECT_GT(refused, 500U);
}

}  // namespace
}  // namespace tepui::test
