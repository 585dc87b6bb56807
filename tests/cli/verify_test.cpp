// `tepui verify`: each verdict from a shader that earns it. A miscompile is staged by giving Tepui another shader than
// the Vulkan device gets.
#include "verify/verify.hpp"

#include <csignal>

#include "cli/program.hpp"
#include "input/input.hpp"
#include "support/system/children.hpp"

namespace tepui::test {
namespace {

/// The body is on line 8.
std::string compute_shader(std::string_view body) {
  return format(R"(#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 64) in; layout(constant_id = 3) const uint K = 1; shared float tile[64];
struct Item {{ uint key; vec2 value; }};
layout(binding = 0) buffer Data {{ uint count; Item items[]; }} data;
layout(binding = 1) readonly buffer Source {{ float x[]; }};
void main() {{ uint i = gl_GlobalInvocationID.x, l = gl_LocalInvocationIndex;
{}
}})",
                body);
}

class Verify : public Program {
 protected:
  std::string verdict_on(std::string_view body, const std::string& options = "") const {
    write("a.comp", compute_shader(body));
    return output_of("verify a.comp --runs 1 " + options);
  }

  /// For a verdict that compared nothing.
  std::string refusal_of(std::string_view body, const std::string& options = "") const {
    write("a.comp", compute_shader(body));
    const Ended run = tepui("verify a.comp --runs 1 " + options);
    EXPECT_EQ(run.status, 3) << run.output;
    return run.output;
  }

  static verify::Report compare(std::string_view on_vulkan, std::string_view in_tepui, size_t target = 1,
                                std::optional<unsigned> runs = 1) {
    return verify::verify(input::load(compute_shader(on_vulkan), "a.comp", {}).words,
                          input::read(input::load(compute_shader(in_tepui), "a.comp", {})), {},
                          {.targets = {verify::kTargets[target]}, .runs = runs});
  }
};

TEST_F(Verify, AgreesOnEveryTargetWithBarriersAndConstants) {
  EXPECT_TRUE(
      contains(verdict_on("tile[l] = x[i]; barrier(); data.items[i] = Item(i * K, vec2(tile[63 - l]));", "--spec K=5"),
               "a.comp: agrees: 384 values; on vulkan, cpu, wave32, wave64"));
}

TEST_F(Verify, DrawsAFragmentShaderAndSavesItsInputsForRun) {
  write("it's.frag", R"(#version 450
layout(binding = 0) uniform sampler2D picture; layout(push_constant) uniform Push { float gain; };
layout(location = 0) in vec2 uv; layout(location = 0) out vec4 colour;
layout(location = 1) flat in vec4 tint; layout(location = 2) in Block { vec4 smooth_one; flat vec4 flat_one; };
void main() { colour = texture(picture, uv * 1.3) * exp(gain) + tint + smooth_one + flat_one; })");
  const std::string output = output_of("verify it*.frag --runs 1 --size 8x6 --save-inputs kept");
  EXPECT_TRUE(contains(output, "frag: rounding: 192 values"));
  const Ended run = shell("\"$TEPUI\"" + output.substr(output.find(" run 'it")));
  EXPECT_EQ(run.status, 0) << run.messages;
  EXPECT_TRUE(has("kept/it's.1/picture.npy"));
}

TEST_F(Verify, FindsRaces) {
  EXPECT_TRUE(contains(refusal_of("tile[l] = x[i]; data.items[i].value.x = tile[l ^ 1];"),
                       "race: invocation 0 of workgroup 0,0,0 (a.comp:8) reads byte 4 of 'tile', which invocation 1"));
  EXPECT_TRUE(contains(refusal_of("if (l == 0) data.count += 1;"),
                       "race: invocation 0 of workgroup 1,0,0 (a.comp:8) reads data.count"));
}

TEST_F(Verify, FindsAccessesOutOfRange) {
  EXPECT_TRUE(contains(refusal_of("data.items[i].value.x = x[i - 1];"),
                       "out-of-range: invocation 0 of workgroup 0,0,0 (a.comp:8) uses index -1 in 'Source'"));
  EXPECT_TRUE(contains(refusal_of("data.items[i].value.x = x[i + x.length()];"), "of 'Source', which has"));
  EXPECT_TRUE(contains(refusal_of("data.items[i].value.x = x[i + (1 << 30)];"), "uses index 1073741824"));
  EXPECT_TRUE(contains(refusal_of("uint a[2][4]; a[0][l] = 1; data.items[i].key = a[0][0];"),
                       "uses index 4 where 'a' has 4 elements"));
}

TEST_F(Verify, GoesOnAfterShadersThatGiveNothingToCompare) {
  write("endless.comp", compute_shader("while (l != 99) atomicAdd(data.count, 1);"));
  write("idle.comp", compute_shader("if (l == 99) data.count = 1;"));
  write("bad.comp", compute_shader("syntax error"));
  const Ended run = tepui("verify endless.comp bad.comp idle.comp --timeout 2 --runs 1 --on cpu");
  EXPECT_EQ(run.status, 1);
  EXPECT_TRUE(run.output.starts_with("endless.comp: time-out: after 2 s, invocation")) << run.output;
  EXPECT_TRUE(contains(run.output, "3 shaders: 1 no-output, 1 time-out, 1 error\n"));
  EXPECT_TRUE(contains(run.messages, "bad.comp:8: error"));
  EXPECT_TRUE(fails("verify idle.comp --on gpu", "'gpu' is not", 2));
}

TEST_F(Verify, DoesNotSucceedWithNothingCompared) {
  EXPECT_TRUE(contains(refusal_of("if (l == 99) data.count = 1;"), "no-output: on no input"));
  EXPECT_TRUE(contains(refusal_of("while (atomicAdd(data.count, 0) != 0x12345) {}"),
                       "time-out: invocation 0 of workgroup 0,0,0 (a.comp:8) waits for a value that never comes"));
  write("right.comp", compute_shader("data.items[i].key = i;"));
  write("idle.comp", compute_shader(""));
  EXPECT_EQ(tepui("verify right.comp idle.comp --runs 1 --on cpu").status, 3);
  EXPECT_EQ(compare("data.items[i].key = 1000;", "uint unset; data.items[i].key = unset;").verdict,
            verify::Verdict::NoOutput);
}

TEST_F(Verify, RunsOneWorkgroupOfAShaderThatIsWrittenForOne) {
  write("a.comp", "#version 450\nlayout(binding = 0) buffer B { uint n; }; void main() { n += 7; }");
  EXPECT_TRUE(contains(output_of("verify a.comp --on cpu"), "only one workgroup ran, since more give a fault (race)"));
  EXPECT_EQ(tepui("verify a.comp --on cpu --groups 2").status, 3);
}

TEST_F(Verify, TriesTheInputsOnWhichAloneAFaultShows) {
  const auto verdict = [](std::string_view condition) {
    const auto storing = [&](std::string_view rare) {
      return format("data.items[i].key = i; if ({}) data.items[i].key = {};", condition, rare);
    };
    return compare(storing("1"), storing("2"), 1, std::nullopt).verdict;
  };
  EXPECT_EQ(verdict("data.count == 0xffffffffu"), verify::Verdict::Differs);
  EXPECT_EQ(verdict("data.count == 77777"), verify::Verdict::Differs);
  // Each line runs on most inputs, but the lanes meet again only on a count of zero.
  const auto summing = [](std::string_view first_lanes) {
    return format("uint n = 1; if (l < 3) {{ if (data.count != 0) return; n = {}; }} data.items[i].key = i + n;",
                  first_lanes);
  };
  EXPECT_EQ(compare(summing("5"), summing("6"), 1, std::nullopt).verdict, verify::Verdict::Differs);
}

TEST_F(Verify, FindsAPreciseProductThatWasFused) {
  const auto storing = [](std::string_view y) {
    return format("precise float y = {}; if (i == 0) data.items[0].value.x = y;", y);
  };
  const std::string_view fused = "float(double(x[0]) * double(x[1]) + double(x[2]))";
  EXPECT_EQ(compare(storing(fused), storing("x[0] * x[1] + x[2]"), 1, std::nullopt).verdict, verify::Verdict::Differs);
}

TEST_F(Verify, ReportsAFailedCheckOfAPass) {
  const input::Input input = input::load(compute_shader("data.items[i].key = i;"), "a.comp", {});
  targets::Options options;
  options.passes.after_pass = [](std::string_view, const ir::Module&, double) { throw InternalError("staged"); };
  const verify::Report report =
      verify::verify(input.words, input::read(input), options, {.targets = {verify::kTargets[1]}, .runs = 1});
  EXPECT_EQ(report.verdict, verify::Verdict::Differs);
  EXPECT_EQ(report.lines.at(0), "Tepui's own checks fail for cpu: staged");
}

TEST_F(Verify, NamesWhatTheShaderLeavesOpen) {
  const std::string output =
      verdict_on("data.items[i] = Item(atomicAdd(data.count, 1), vec2(tile[l], fract(sin(x[i]) * 4375853.5)));",
                 "--on cpu,wave64");
  EXPECT_TRUE(contains(output, "a.comp: open: "));
  EXPECT_TRUE(contains(output, "left open by floats that magnify their rounding: data.items["));
  EXPECT_TRUE(contains(output, "left open by a variable or an output that is not initialized: data.items["));
  EXPECT_TRUE(contains(verdict_on("data.items[i].key = subgroupInclusiveAdd(i);"), "depends on the size of subgroups"));
}

TEST_F(Verify, ExcusesAnotherOrderOfAtomics) {
  // Each invocation gets a ticket that it could have got, had the lanes gone from the top.
  const verify::Report report =
      compare("data.items[i].key = atomicAdd(data.count, 1);", "data.items[i ^ 7].key = atomicAdd(data.count, 1);");
  EXPECT_EQ(report.verdict, verify::Verdict::Open);
  EXPECT_TRUE(contains(report.lines.at(1), "left open by the order of atomics: data.items["));
}

TEST_F(Verify, ReportsTheFirstDifferenceByName) {
  const verify::Report report = compare("data.items[i].key = i;", "data.items[i].key = i == 70 ? 71 : i;");
  EXPECT_EQ(report.verdict, verify::Verdict::Differs);
  EXPECT_EQ(report.lines.at(0), "data.items[70].key is 71 on cpu, and 70 unoptimized on Vulkan");
}

TEST_F(Verify, ExcusesNoMoreThanTheEvidenceShows) {
  using enum verify::Verdict;
  const auto storing = [](std::string_view y) {
    return format("data.items[i] = Item(atomicAdd(data.count, 1), vec2(tile[l], {}));", y);
  };
  EXPECT_EQ(compare(storing("x[i] * 1.1"), storing("x[i] * 1.100002")).verdict, Differs);
  EXPECT_EQ(compare(storing("x[i]"), storing("uintBitsToFloat(floatBitsToUint(x[i]) + 1)"), 0).verdict, Differs);
  EXPECT_EQ(compare("data.items[i].key = i;", "if (l < 63) data.items[i].key = i;").verdict, Differs);
  EXPECT_EQ(compare("data.items[i].key = subgroupAdd(i);", "data.items[i].key = i;", 3).verdict, Differs);
}

TEST_F(Verify, LetsOnlyTheVulkanDeviceRoundMediumpToHalves) {
  using enum verify::Verdict;
  const auto storing = [](std::string_view precision, std::string_view y) {
    return format("{} float y = x[i]; data.items[i].value.x = {};", precision, y);
  };
  const std::string_view half = "unpackHalf2x16(packHalf2x16(vec2(x[i]))).x";
  EXPECT_EQ(compare(storing("highp", half), storing("mediump", "y")).verdict, Rounding);
  EXPECT_EQ(compare(storing("highp", half), storing("highp", "y")).verdict, Differs);
  EXPECT_EQ(compare(storing("highp", "y"), storing("mediump", "y * 1.02")).verdict, Differs);
}

TEST_F(Verify, LetsTheVulkanDeviceFilterInFixedPoint) {
  const auto verdict = [](std::string_view texels) {
    const auto shifted = [](std::string_view by) {
      return input::load(format(R"(#version 450
layout(binding = 0) uniform sampler2D picture; layout(location = 0) out vec4 colour;
void main() {{ colour = texture(picture, (gl_FragCoord.xy * 1.3071 + vec2({}, 0)) / 32); }})",
                                by),
                         "a.frag", {});
    };
    return verify::verify(shifted(texels).words, input::read(shifted("0")), {},
                          {.targets = {verify::kTargets[1]}, .runs = 1})
        .verdict;
  };
  EXPECT_NE(verdict("1.0 / 512"), verify::Verdict::Differs);
  EXPECT_EQ(verdict("1.0 / 8"), verify::Verdict::Differs);
}

TEST_F(Verify, FindsAnAddressThatIsNotAligned) {
  write("a.comp", R"(#version 450
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
layout(buffer_reference, buffer_reference_align = 16) buffer Four { uvec4 words; };
layout(push_constant) uniform Push { uint64_t base; };
void main() { Four(base + 20).words = uvec4(1); })");
  EXPECT_TRUE(contains(tepui("verify a.comp --runs 1").output,
                       "workgroup 0,0,0 (a.comp:6) uses an address that is not aligned to 16 bytes"));
}

TEST(Children, OutliveNeitherACrashNorAHang) {
  using enum Ending::Kind;
  std::vector<Ending> endings;
  const auto task = [](size_t index, const Send& send) {
    send("first");
    send(format("task {}", index));
    if (index == 0) pause();
    if (index == 1) raise(SIGTERM);
  };
  run_in_children(3, 2, 2, task, [&](size_t, const Ending& ending) { endings.push_back(ending); });
  ASSERT_EQ(endings.size(), 3);
  for (const auto& [index, kind] : {std::pair(0, TimedOut), {1, Crashed}, {2, Returned}}) {
    EXPECT_EQ(endings[index].kind, kind);
    EXPECT_EQ(endings[index].last_message, format("task {}", index));
  }
}

}  // namespace
}  // namespace tepui::test
