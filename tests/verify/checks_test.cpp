// The checks of `tepui verify` that need no Vulkan device. A second shader stands for the miscompiled code.
#include <gtest/gtest.h>

#include "common/scratch.hpp"
#include "input/input.hpp"
#include "verify/float_modes.hpp"
#include "verify/inputs.hpp"
#include "verify/optimized_spirv.hpp"
#include "verify/waits.hpp"

namespace tepui::test {
namespace {

using verify::TestedShader;

constexpr uint32_t kLanes = 8;
constexpr double kSeconds = 60;

TestedShader shader_of(const std::string& text, const std::string& name) {
  return {input::read(input::load(text, name, {})), {}, [] {}};
}

TestedShader compute(std::string_view body) {
  return shader_of(format(R"(#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x = 16) in; shared float tile[16];
layout(binding = 0) buffer Data {{ uint n; uint flag; volatile uint ready; float x[32], y[32]; }};
layout(binding = 1) buffer Lists {{ uint items[]; }} lists[2];
layout(binding = 2) uniform sampler2D pictures[2];
void main() {{ uint i = gl_GlobalInvocationID.x, l = gl_LocalInvocationIndex; {} }})",
                          body),
                   "a.comp");
}

TestedShader fragment(std::string_view body) {
  return shader_of(format(R"(#version 450
layout(location = 0) in vec2 uv; layout(location = 0) out float depth; layout(binding = 0) uniform sampler2D picture;
void main() {{ {} }})",
                          body),
                   "a.frag");
}

std::vector<runtime::Job> jobs_for(TestedShader& shader) {
  runtime::Job shape = {.groups = {2, 1, 1}, .threads = 1};
  if (shader.reflection().stage == analyses::Stage::Fragment) shape.target = {8, 8};
  return verify::make_inputs(shader.flat(), shader.reflection(), shape, 1);
}

/// Empty if nothing is wrong with `optimized`.
std::string complaint_about(TestedShader optimized, TestedShader source, uint32_t input_reach = 0) {
  const runtime::Job job = verify::with_mipmaps(source.reflection(), jobs_for(source).front());
  verify::Spread spread(source, {.lanes = kLanes, .input_reach = input_reach}, job, kSeconds);
  EXPECT_FALSE(spread.trace().fault);
  return verify::check_optimized(spread, optimized).value_or("");
}

TEST(OptimizedSpirv, MustKeepLanesTogether) {
  const std::string_view together = "y[i] = subgroupAdd(1.0);";
  EXPECT_EQ(complaint_about(compute(together), compute(together)), "");
  EXPECT_TRUE(contains(
      complaint_about(compute("if (l < 3) y[i] = subgroupAdd(1.0); else y[i] = subgroupAdd(1.0);"), compute(together)),
      "Data.y[0] is 3 in Tepui's SPIR-V, and 8 unoptimized"));
  const auto exchange = [](std::string_view barrier) {
    return compute(format("tile[l] = x[i]; {} y[i] = tile[15 - l];", barrier));
  };
  EXPECT_TRUE(contains(complaint_about(exchange("if (l < 8) barrier(); else barrier();"), exchange("barrier();")),
                       "waits at one barrier"));
}

TEST(OptimizedSpirv, MustSampleWithWholeQuads) {
  const std::string_view shift = "vec2 at = uv; if (gl_FragCoord.x < 5) at += 0.1;";
  const std::string_view sample = "depth = texture(picture, at).x;";
  EXPECT_TRUE(contains(complaint_about(fragment(format("{0} if (gl_FragCoord.x < 5) {1} else {1}", shift, sample)),
                                       fragment(format("{} {}", shift, sample)), 1),
                       "in Tepui's SPIR-V"));
}

TEST(OptimizedSpirv, MustNotTouchADescriptorBeforeTheTestOfItsIndex) {
  for (const std::string_view query : {"lists[k].items.length()", "textureSize(pictures[k], 0).x"}) {
    EXPECT_TRUE(
        contains(complaint_about(compute(format("uint k = n + 2; int size = {}; y[i] = k < 2 ? size : 7;", query)),
                                 compute(format("uint k = n + 2; y[i] = 7; if (k < 2) y[i] = {};", query))),
                 "has 2 elements"));
  }
}

TEST(OptimizedSpirv, MustNotMakeAValueUndefined) {
  EXPECT_TRUE(
      contains(complaint_about(compute("y[i] = float(i << (32 + n / 100));"), compute("y[i] = float(i << (n / 100));")),
               "with garbage for undefined results"));
}

TEST(OptimizedSpirv, MustFitInHalvesWhereTheShaderDoes) {
  const auto scaling = [](std::string_view product) {
    return fragment(format("mediump float v = uv.x; depth = {};", product));
  };
  EXPECT_EQ(complaint_about(scaling("v * (0.3 * 7.0)"), scaling("v * 0.3 * 7.0")), "");
  EXPECT_TRUE(
      contains(complaint_about(scaling("v * 160000.0"), scaling("v * 400.0 * 400.0")), "is inf in Tepui's SPIR-V"));
  EXPECT_TRUE(contains(complaint_about(scaling("v * 0.000001"), scaling("v * 0.001 * 0.001"), 16384), "as halves"));
}

TEST(OptimizedSpirv, MustNotRelaxAValueThatOnlyOtherInputsReach) {
  const auto choosing = [](std::string_view precision) {
    return fragment(format("{} float far = uv.x; if (uv.x < 0) far = 1e9; depth = far;", precision));
  };
  EXPECT_EQ(complaint_about(choosing("mediump"), choosing("highp")), "");
  EXPECT_TRUE(contains(complaint_about(choosing("mediump"), choosing("highp"), 1),
                       format("is inf in Tepui's SPIR-V, and {}", 1e9F)));
}

TEST(Waits, AreFoundAndMustNotEndOnAnyTarget) {
  const std::pair<std::string_view, std::string_view> signals_and_waits[] = {
      {"atomicStore(flag, 99u, gl_ScopeDevice, 0, 0)", "atomicLoad(flag, gl_ScopeDevice, 0, 0) != 99"},
      {"ready = 99", "ready != 99"}};
  for (const auto& [signal, wait] : signals_and_waits) {
    TestedShader waiting =
        compute(format("if (i == 0) {}; if (i == 16) {{ while ({}) {{}} y[0] = 1; }}", signal, wait));
    const std::vector<runtime::Job> jobs = jobs_for(waiting);
    EXPECT_FALSE(verify::Spread(waiting, {kLanes}, jobs.front(), kSeconds).trace().fault) << wait;
    EXPECT_TRUE(verify::find_waits(waiting, kLanes, jobs).empty()) << wait;

    TestedShader silent = waiting.variant(verify::without_signals(waiting.flat()));
    const std::vector<verify::Wait> waits = verify::find_waits(silent, kLanes, jobs);
    ASSERT_EQ(waits.size(), 1) << wait;
    EXPECT_TRUE(contains(waits[0].text, "invocation 0 of workgroup 1,0,0 waits"));
    TestedShader hasty = compute("if (i == 16) y[0] = 1;"), patient = compute("while (atomicAdd(flag, 0) != 99) {}");
    for (const verify::Target& target : verify::kTargets) {
      EXPECT_TRUE(verify::ends_on(target, hasty, kLanes, *waits[0].job)) << target.name;
      EXPECT_FALSE(verify::ends_on(target, patient, kLanes, *waits[0].job)) << target.name;
    }
  }
}

TEST(Waits, AreNotLoopsThatGiveUpOrReadPlainMemory) {
  for (const std::string_view loop :
       {"for (uint k = 0; k < 1000000 && ready != 99; ++k) {}", "while (flag != 99) {}"}) {
    TestedShader shader = compute(loop);
    const std::vector<runtime::Job> jobs = jobs_for(shader);
    EXPECT_TRUE(verify::find_waits(shader, kLanes, std::span(jobs).first(1)).empty()) << loop;
  }
}

TEST(FloatModes, OfTheCallerMustNotChangeAResult) {
  TestedShader halving = compute("y[i] = x[i] * 0.5;"), flushing = compute("y[i] = x[i] < 2e-38 ? 0 : x[i] * 0.5;");
  verify::Random random(1);
  const runtime::Job tiny = verify::with_tiny_floats(halving.reflection(), jobs_for(halving).front(), random);
  verify::Spread source(halving, {kLanes}, tiny, kSeconds);
  const auto check_if_caller_picks = [&](const TestedShader& other) {
    return verify::check_float_modes(source, [&](runtime::Job job) {
      const TestedShader& shader = std::exchange(job.callers_mxcsr, std::nullopt) ? other : halving;
      return shader.run(verify::kTargets[1], std::move(job));
    });
  };
  EXPECT_EQ(check_if_caller_picks(halving), std::nullopt);
  EXPECT_TRUE(contains(check_if_caller_picks(flushing).value_or(""), "Data.y[0] is 0 on cpu if the caller flushes"));
}

TEST(Interpreter, RoundsToNoOtherTexelOfARepeatingImage) {
  TestedShader shader = fragment("depth = texture(picture, uv * 1.3).x;");
  runtime::Job job = jobs_for(shader).front();
  job.target = {2, 2};
  job.samplers.front().wrap = runtime::Wrap::Repeat;
  verify::Spread spread(shader, {kLanes}, job, kSeconds);
  const size_t picture = spread.usual().size() - 1;
  const verify::OutputCell cell = spread.outputs().cell_at(picture, 0);
  const data::Number value = spread.outputs().value_of(cell, spread.usual()[picture]);
  EXPECT_EQ(spread.explain(cell, value, value + 0.001), std::nullopt);
}

TEST(Interpreter, ZeroesSharedMemoryWithinItsBounds) {
  TestedShader shader = shader_of(R"(#version 450
#extension GL_EXT_null_initializer : require
layout(local_size_x = 8) in; shared uint counts[8] = {}; layout(binding = 0) buffer B { uint b[]; };
void main() { b[gl_GlobalInvocationID.x] = counts[gl_LocalInvocationIndex]; })",
                                  "a.comp");
  const runtime::Job job = jobs_for(shader).front();
  EXPECT_FALSE(verify::Spread(shader, {kLanes}, job, kSeconds).trace().fault);
}

}  // namespace
}  // namespace tepui::test
