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
