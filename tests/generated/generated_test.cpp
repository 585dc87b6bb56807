// Generated programs must give the same result through every target as they do, unoptimized, on the Vulkan device.
//
// TEPUI_SEEDS=FIRST-LAST runs other seeds than the usual ones. A failing program is printed in reduced form.
#include <gtest/gtest.h>

#include <cstdlib>

#include "common/configurations.hpp"
#include "common/virgl.hpp"
#include "driver/input.hpp"
#include "frontend/frontend.hpp"
#include "generated/program.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace tepui::test {
namespace {

constexpr uint32_t kShards = 4;

/// Empty if the results are the same.
std::string fault_of(const Configuration& configuration, std::span<const uint32_t> spirv, const runtime::Job& job,
                     const runtime::Job& expected) {
  try {
    if (configuration.device == "vulkan") {
      ir::Module module = reader::read(spirv);
      const Compiled compiled = driver::target_named("spirv").compile(module, {});
      frontend::validate(driver::load(compiled.output, "output.spv", {}).words, "vulkan1.3");
    }
    const runtime::Job result = run_with(configuration, spirv, job);
    const bool same =
        std::ranges::equal(result.buffers, expected.buffers, {}, &runtime::Buffer::bytes, &runtime::Buffer::bytes);
    return same ? "" : "the results differ";
  } catch (const std::exception& error) {
    return error.what();
  }
}

/// Odd seeds get SPIR-V 1.0, whose buffers and composite selects are written otherwise.
std::vector<uint32_t> compile(const std::string& program, uint32_t seed) {
  return frontend::compile_source(program, "generated.comp",
                                  {.target_environment = seed % 2 == 0 ? "vulkan1.3" : "vulkan1.0"})
      .words;
}

std::string reduced(uint32_t seed, const Configuration& configuration, const std::string& fault) {
  constexpr size_t kKindLength = 18;  // Further on, a message has numbers that reduction changes.
  const runtime::Job job = generate_job(seed);
  return reduce_program(generate_program(seed), [&](const std::string& program) {
    try {
      const std::vector<uint32_t> spirv = compile(program, seed);
      return fault_of(configuration, spirv, job, run_reference(spirv, job)).starts_with(fault.substr(0, kKindLength));
    } catch (const InputError&) {
      return false;
    }
  });
}

class Generated : public testing::TestWithParam<uint32_t> {};

TEST_P(Generated, ProgramsAgreeWithTheVulkanDevice) {
  // lavapipe's compiles are most of this test's time. Unoptimized and narrow, they take a third as long.
  setenv("LP_NATIVE_VECTOR_WIDTH", "128", 0);
  setenv("GALLIVM_PERF", "nopt", 0);
  setenv("MESA_SHADER_CACHE_DISABLE", "true", 0);
  const char* wanted = std::getenv("TEPUI_SEEDS");
  const std::vector<std::string_view> range = split(wanted != nullptr ? wanted : "1-300", "-");
  ASSERT_FALSE(range.empty());
  const uint32_t last = parse_number<uint32_t>(range.back()).value();
  for (uint32_t seed = parse_number<uint32_t>(range.front()).value() + GetParam(); seed <= last; seed += kShards) {
    SCOPED_TRACE(format("seed {}", seed));
    const std::vector<uint32_t> spirv = compile(generate_program(seed), seed);
    const runtime::Job job = generate_job(seed);
    const runtime::Job expected = run_reference(spirv, job);
    for (const Configuration& configuration : kConfigurations) {
      const std::string fault = fault_of(configuration, spirv, job, expected);
      if (fault.empty()) continue;
      // Reduction takes seconds, so only the first failure gets it.
      ADD_FAILURE() << configuration.name << ": " << fault << "\n"
                    << (HasFailure() ? "" : reduced(seed, configuration, fault));
      break;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Shards, Generated, testing::Range(0U, kShards));

/// Only a few, since each is compiled twice more on the way.
TEST(GeneratedTgsi, ProgramsAgreeWithTheVulkanDevice) {
  for (uint32_t seed = 1; seed <= 12; ++seed) {
    const std::vector<uint32_t> spirv = compile(generate_program(seed), seed);
    const runtime::Job job = generate_job(seed);
    EXPECT_TRUE(agrees_on_virgl(reader::read(spirv), {}, job, run_reference(spirv, job))) << "seed " << seed;
  }
}

TEST(Reduction, KeepsOnlyWhatTheFailureNeeds) {
  const std::string program = "#version 450\na;\nif (x) {\nb;\nfault;\n}\nfor (;;) {\nc;\n}\n";
  const auto fails = [](const std::string& text) { return text.find("fault") != std::string::npos; };
  EXPECT_EQ(reduce_program(program, fails), "#version 450\nfault;\n");
}

}  // namespace
}  // namespace tepui::test
