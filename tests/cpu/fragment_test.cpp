#include <gtest/gtest.h>

#include "common/graphics_jobs.hpp"

namespace tepui::graphics {
namespace {

/// The sides are odd, so that some quads hang over the edge. Binding 0 counts, and binding 1 has a shade for each
/// level.
runtime::Job draw(std::string_view device, const std::string& statements) {
  runtime::Job job{.target = runtime::Target{21, 11},
                   .buffers = {{runtime::BindPoint{0, 0}, runtime::Bytes(4)}},
                   .samplers = {{.bind_point = {0, 1}}}};
  runtime::Image& image = job.images.emplace_back(
      runtime::Image{.bind_point = {0, 1}, .format = TexelFormat::R32Float, .width = 64, .height = 64, .levels = 7});
  std::vector<float> texels;
  for (uint32_t level = 0; level < image.levels; ++level)
    texels.resize(image.offset_of(level + 1) / 4, static_cast<float>(level));
  image.texels = bytes_of(texels);
  run(device, "test.frag",
      R"(
    #extension GL_EXT_demote_to_helper_invocation : require
    layout(location = 0) in vec2 uv;
    layout(location = 1) in vec4 others[2];
    layout(location = 0) out vec4 colour;
    layout(binding = 0) buffer Counter { uint counter; };
    layout(binding = 1) uniform sampler2D levels;
    void main() { vec2 at = gl_FragCoord.xy; )" +
          statements + "}",
      job);
  return job;
}

void expect_agreement(const std::string& statements, float tolerance = 1e-4F) {
  const runtime::Job theirs = draw("vulkan", statements);
  for (const char* device : {"cpu", "gfx1030"}) {
    SCOPED_TRACE(device);
    const runtime::Job ours = draw(device, statements);
    EXPECT_EQ(elements_of<uint32_t>(ours.buffers[0].bytes), elements_of<uint32_t>(theirs.buffers[0].bytes));
    for (size_t i = 0; i < theirs.target->pixels.size(); ++i)
      for (size_t channel = 0; channel < 4; ++channel)
        ASSERT_NEAR(ours.target->pixels[i][channel], theirs.target->pixels[i][channel], tolerance)
            << "pixel " << i << ", channel " << channel;
  }
}

TEST(Fragment, HasItsInputs) {
  expect_agreement("colour = gl_FragCoord + vec4(uv, gl_FrontFacing, 0) + others[int(at.x) % 2];");
}

TEST(Fragment, RaisesANegativeNumberToASmallWholePower) {
  const runtime::Job job = draw("cpu", "colour = pow(vec4(at.x - 2.5), vec4(3, 4, 5, 18));");
  EXPECT_EQ(job.target->pixels[0], (std::array<float, 4>{-8, 16, -32, 262144}));
}

TEST(Fragment, Differentiates) {
  expect_agreement(
      "float f = uv.x * uv.y * 9; colour = vec4(dFdxFine(f), dFdyFine(f), fwidthFine(-f), dFdyCoarse(uv.y));");
  expect_agreement("colour = vec4(interpolateAtOffset(uv, vec2(0.25, -0.25)), interpolateAtCentroid(uv));");
}

TEST(Fragment, SamplesTheLevelThatItsDerivativesGive) {
  expect_agreement("colour = vec4(texture(levels, uv).x, texture(levels, uv, 1.5).x, textureQueryLod(levels, uv * 3));",
                   0.1F);
}

TEST(Fragment, DiscardedPixelsKeepTheBackground) {
  expect_agreement(
      "colour = vec4(1); for (int i = 0; i < 5; ++i) { if (at.x < i * at.y / 4) discard; atomicAdd(counter, 1); }");
}

TEST(Fragment, ObeysItsSampleMask) { expect_agreement("colour = vec4(1); gl_SampleMask[0] = int(at.x);"); }

// Not compared, since older versions of lavapipe abort on questions about helpers.
TEST(Fragment, HelpersGiveDerivativesButWriteNothing) {
  const runtime::Job job = draw("cpu", R"(
    if (at.x > 1) demote;
    atomicAdd(counter, 1);
    colour = vec4(dFdxFine(vec2(at.x * at.x, helperInvocationEXT())), gl_HelperInvocation, 7);)");
  EXPECT_EQ(elements_of<uint32_t>(job.buffers[0].bytes)[0], job.target->height);
  EXPECT_EQ(job.target->pixels[0], (std::array<float, 4>{2, 1, 0, 7}));
  EXPECT_EQ(job.target->pixels[1], (std::array<float, 4>{0, 0, 0, 1}));
}

TEST(Fragment, TakesGivenInputsAndKeepsEveryOutput) {
  using Words = std::array<uint32_t, 4>;
  const auto bits = [](float value) { return std::bit_cast<uint32_t>(value); };
  for (const char* device : {"cpu", "gfx1030", "vulkan"}) {
    SCOPED_TRACE(device);
    runtime::Job job{.target = runtime::Target{
                         .width = 2,
                         .height = 2,
                         .formats = {TexelFormat::Rgba32Float, TexelFormat::Rgba32Float, TexelFormat::Rgba32Sint},
                         .inputs = {{5, {.top_left = bits(1), .across = 4, .down = 8}}, {8, {.top_left = 77}}}}};
    run(device, "test.frag", R"(
      layout(location = 1) in vec2 smoothly;
      layout(location = 2) flat in ivec2 whole;
      layout(location = 0) out vec2 first;
      layout(location = 2) out ivec2 third;
      void main() { first = smoothly; third = whole - 1; if (gl_FragCoord.x < 1) discard; })",
        job);
    EXPECT_EQ(job.target->picture(0)[1], (std::array<float, 4>{0.75, 6, 0, 1}));
    EXPECT_EQ(job.target->picture(1)[1], (std::array<float, 4>{0, 0, 0, 1}));
    EXPECT_EQ(std::bit_cast<Words>(job.target->picture(2)[1]), (Words{76, UINT32_MAX, 0, 0}));
    EXPECT_EQ(std::bit_cast<Words>(job.target->picture(2)[0]), Words());
  }
}

TEST(Fragment, PrintsRowByRowAndRepeatsFromTheSameContents) {
  runtime::Job job{
      .target = runtime::Target{65, 2}, .buffers = {{runtime::BindPoint{0, 0}, runtime::Bytes(4)}}, .repeat = 3};
  const runtime::Outcome outcome = run("cpu", "test.frag", R"(
    #extension GL_EXT_debug_printf : require
    layout(binding = 0) buffer Counter { uint counter; };
    void main() {
      atomicAdd(counter, 1);
      if (int(gl_FragCoord.x) % 64 == 0) debugPrintfEXT("%v2d", ivec2(gl_FragCoord));
    })",
                                       job);
  EXPECT_EQ(outcome.printed, "0, 0\n64, 0\n0, 1\n64, 1\n");
  EXPECT_EQ(elements_of<uint32_t>(job.buffers[0].bytes)[0], 130);
}

TEST(Fragment, ReadsZerosThroughAWildAddress) {
  runtime::Job job{.target = runtime::Target{1, 1}, .push_constants = bytes_of(std::vector<uint64_t>{0x7000000010})};
  run("cpu", "test.frag", R"(
    #extension GL_EXT_buffer_reference : require
    layout(buffer_reference) buffer Far { vec4 value; };
    layout(push_constant) uniform Push { Far far; };
    layout(location = 0) out vec4 colour;
    void main() { colour = far.value + 2; })",
      job);
  EXPECT_EQ(job.target->pixels[0], (std::array<float, 4>{2, 2, 2, 2}));
}

TEST(Fragment, FailsAtItsTimeLimit) {
  runtime::Job job{.target = runtime::Target{200, 200},
                   .buffers = {{runtime::BindPoint{0, 0}, runtime::Bytes(4)}},
                   .timeout_seconds = 0.02};
  EXPECT_THROW(
      run("cpu", "test.frag",
          "layout(binding = 0) volatile buffer Gate { uint is_open; }; void main() { while (is_open == 0) {} }", job),
      InputError);
}

TEST(Fragment, HelpersWriteNothingThroughModf) {
  runtime::Job job{.target = runtime::Target{3, 1}, .buffers = {{runtime::BindPoint{0, 0}, runtime::Bytes(20)}}};
  run("cpu", "test.spvasm", R"(
    OpCapability Shader
    %glsl = OpExtInstImport "GLSL.std.450"
    OpMemoryModel Logical GLSL450
    OpEntryPoint Fragment %main "main" %at
    OpExecutionMode %main OriginUpperLeft
    OpDecorate %at BuiltIn FragCoord
    OpDecorate %array ArrayStride 4
    OpDecorate %block BufferBlock
    OpMemberDecorate %block 0 Offset 0
    OpDecorate %data DescriptorSet 0
    OpDecorate %data Binding 0
    %void = OpTypeVoid
    %signature = OpTypeFunction %void
    %float = OpTypeFloat 32
    %uint = OpTypeInt 32 0
    %zero = OpConstant %uint 0
    %vec4 = OpTypeVector %float 4
    %in = OpTypePointer Input %vec4
    %at = OpVariable %in Input
    %array = OpTypeRuntimeArray %float
    %block = OpTypeStruct %array
    %to_block = OpTypePointer Uniform %block
    %to_float = OpTypePointer Uniform %float
    %data = OpVariable %to_block Uniform
    %main = OpFunction %void None %signature
    %entry = OpLabel
    %position = OpLoad %vec4 %at
    %x = OpCompositeExtract %float %position 0
    %column = OpConvertFToU %uint %x
    %whole = OpAccessChain %to_float %data %zero %column
    %fraction = OpExtInst %float %glsl Modf %x %whole
    OpReturn
    OpFunctionEnd)",
      job);
  EXPECT_EQ(elements_of<float>(job.buffers[0].bytes), (std::vector<float>{0, 1, 2, 0, 0}));
}

}  // namespace
}  // namespace tepui::graphics
