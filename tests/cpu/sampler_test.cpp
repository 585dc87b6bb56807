// The sampler against Vulkan's. Each lookup is compiled twice: with its descriptor known, and as an element of an
// array, whose descriptors are read only when it runs.
#include <gtest/gtest.h>

#include <random>

#include "common/graphics_jobs.hpp"
#include "support/format.hpp"

namespace tepui::graphics {
namespace {

constexpr uint32_t kLookups = 256;

struct Lookups {
  std::string type;
  /// In terms of the image `t`, `p` in [-1.5, 2.5) and `q` in [0, 1).
  std::vector<std::string> expressions;
  runtime::Image image = {.format = TexelFormat::Rgba32Float, .width = 13, .height = 7};
  runtime::Sampler sampler = {};
  float tolerance = 1e-3F;
};

runtime::Job job_for(const Lookups& lookups) {
  std::mt19937 random(1);
  auto unit = [&] { return static_cast<float>(random() >> 8) * 0x1p-24F; };
  runtime::Image image = lookups.image;
  const TexelLayout& layout = layout_of(image.format);
  image.texels.resize(image.size_in_bytes());
  for (size_t at = 0; at < image.texels.size(); at += layout.bytes()) {
    Texel texel{};
    for (uint32_t& channel : texel)
      channel = layout.is_integer() ? random() % 200 - 100 : std::bit_cast<uint32_t>(unit());
    encode_texel(image.format, texel, &image.texels[at]);
  }
  std::vector<float> inputs(kLookups * 8);
  for (size_t i = 0; i < inputs.size(); ++i) inputs[i] = i % 8 < 4 ? unit() * 4 - 1.5F : unit();

  runtime::Job job{.groups = {kLookups / 64, 1, 1}};
  job.buffers = {{runtime::BindPoint{0, 0}, bytes_of(inputs)},
                 {runtime::BindPoint{0, 1}, runtime::Bytes(lookups.expressions.size() * kLookups * 32)}};
  for (const runtime::BindPoint bind_point : {runtime::BindPoint{0, 2}, {0, 3, 0}, {0, 3, 1}}) {
    job.images.emplace_back(image).bind_point = bind_point;
    if (!lookups.type.ends_with("Buffer")) job.samplers.emplace_back(lookups.sampler).bind_point = bind_point;
  }
  return job;
}

void expect_agreement(const Lookups& lookups) {
  std::string statements;
  for (const std::string& expression : lookups.expressions)
    statements += format("o[n] = vec4({}); n += {};\n", expression, kLookups);
  const std::string source = format(R"(
    layout(local_size_x = 64) in;
    layout(binding = 0) buffer In {{ vec4 given[]; }};
    layout(binding = 1) buffer Out {{ vec4 o[]; }};
    layout(binding = 2) uniform {0} known;
    layout(binding = 3) uniform {0} unknown[2];
    uint n = gl_GlobalInvocationID.x;
    void look_up({0} t, vec4 p, vec4 q) {{ {1} }}
    void main() {{
      vec4 p = given[2 * n], q = given[2 * n + 1];
      look_up(known, p, q);
      look_up(unknown[1], p, q);
    }})",
                                    lookups.type, statements);
  const runtime::Job given = job_for(lookups);
  runtime::Job theirs = given;
  run("vulkan", "test.comp", source, theirs);
  for (const char* device : {"cpu", "gfx1030"}) {
    SCOPED_TRACE(device);
    runtime::Job ours = given;
    run(device, "test.comp", source, ours);
    const std::vector<float> got = elements_of<float>(ours.buffers[1].bytes),
                             expected = elements_of<float>(theirs.buffers[1].bytes);
    for (size_t first = 0; first < got.size(); first += kLookups * 4) {
      const size_t statement = first / kLookups / 4;
      for (size_t i = first; i < first + kLookups * 4; ++i) {
        if (std::abs(got[i] - expected[i]) <= lookups.tolerance) continue;
        ADD_FAILURE() << lookups.type << (statement < lookups.expressions.size() ? ", known: " : ", unknown: ")
                      << lookups.expressions[statement % lookups.expressions.size()] << ": component " << i - first
                      << " is " << got[i] << ", not " << expected[i];
        break;
      }
    }
  }
}

runtime::Image floats(uint32_t width, uint32_t height, uint32_t depth, uint32_t layers, uint32_t levels) {
  return {.format = TexelFormat::Rgba32Float,
          .width = width,
          .height = height,
          .depth = depth,
          .layers = layers,
          .levels = levels};
}

TEST(Sampler, WrapsAndFilters) {
  for (const Wrap wrap :
       {Wrap::Repeat, Wrap::MirroredRepeat, Wrap::ClampToEdge, Wrap::ClampToBorder, Wrap::MirrorClampToEdge}) {
    for (const Filter filter : {Filter::Nearest, Filter::Linear}) {
      SCOPED_TRACE(format("wrap {}, filter {}", static_cast<int>(wrap), static_cast<int>(filter)));
      expect_agreement({.type = "sampler2D",
                        .expressions = {"textureLod(t, p.xy, 0)", "textureLodOffset(t, p.xy, 0, ivec2(-3, 2))",
                                        "textureGather(t, p.xy, 1)"},
                        .sampler = {.filter = filter, .wrap = wrap, .border = Border::OpaqueWhite}});
    }
  }
}

TEST(Sampler, BordersKeepMissingChannels) {
  for (const Border border : {Border::TransparentBlack, Border::OpaqueBlack, Border::OpaqueWhite})
    for (const TexelFormat format : {TexelFormat::Rg16Float, TexelFormat::Rgba16Float})
      expect_agreement({"sampler2D",
                        {"textureLod(t, p.xy, 0)"},
                        {.format = format, .width = 4, .height = 4},
                        {.wrap = Wrap::ClampToBorder, .border = border}});
}

TEST(Sampler, ChoosesAndBlendsLevels) {
  for (const Filter mip_filter : {Filter::Nearest, Filter::Linear})
    expect_agreement({"sampler2D",
                      {"textureLod(t, p.xy, p.z * 3)", "textureProjLod(t, vec3(p.xy, q.x + 0.5), q.y)",
                       "textureSize(t, int(gl_WorkGroupID.x)), textureQueryLevels(t), 0",
                       "texelFetch(t, ivec2(q.xy * vec2(4, 2)), int(q.z * 3))",
                       "texelFetchOffset(t, ivec2(q.xy * 4), 0, ivec2(2, 1))"},
                      floats(19, 10, 1, 1, 5),
                      {.mip_filter = mip_filter}});
}

// Devices may approximate the length of a gradient and its logarithm, so these are along one axis, with some slack.
TEST(Sampler, TakesTheLevelFromGradients) {
  expect_agreement(
      {"sampler2D", {"textureGrad(t, p.xy, vec2(q.x, 0), vec2(0, q.y * q.z))"}, floats(32, 16, 1, 1, 6), {}, 0.05F});
}

TEST(Sampler, HasEveryShape) {
  expect_agreement({"sampler1D", {"textureLod(t, p.x, q.x * 3)"}, floats(9, 1, 1, 1, 3)});
  expect_agreement(
      {"sampler1DArray", {"textureLod(t, p.xy * 2, q.x)", "textureSize(t, 1), 0, 0"}, floats(9, 1, 1, 3, 2)});
  expect_agreement({"sampler2DArray",
                    {"textureLod(t, p.xyz * 2, q.x)", "texelFetch(t, ivec3(q.xyz * 3), 1)"},
                    floats(8, 6, 1, 3, 2)});
  expect_agreement({"sampler3D", {"textureLod(t, p.xyz, q.x * 2)", "textureSize(t, 1), 0"}, floats(5, 6, 7, 1, 3)});
  expect_agreement({"samplerBuffer", {"texelFetch(t, int(q.x * 50))", "textureSize(t)"}, floats(50, 1, 1, 1, 1)});
}

// Devices differ at the very corners, which these directions keep clear of.
TEST(Sampler, FiltersAcrossTheEdgesOfACube) {
  const std::string edge =
      "sign(p.xyz - 0.5) * (1 + q.xyz * 0.1) * mix(vec3(1), q.yzx * 0.5, equal(ivec3(q.w * 3), ivec3(0, 1, 2)))";
  expect_agreement({"samplerCube",
                    {"textureLod(t, " + edge + ", q.x)", "textureGather(t, " + edge + ", 2)"},
                    floats(8, 8, 1, 6, 2)});
  expect_agreement(
      {"samplerCube", {"textureLod(t, p.xyz - 0.5, 0)"}, floats(8, 8, 1, 6, 1), {.filter = Filter::Nearest}});
  expect_agreement({"samplerCubeArray",
                    {"textureLod(t, vec4(" + edge + ", p.w), 0)", "textureSize(t, 0), 0"},
                    floats(8, 8, 1, 12, 1)});
}

TEST(Sampler, GathersWithOffsets) {
  expect_agreement({"sampler2D",
                    {"textureGatherOffset(t, p.xy, ivec2(q.xy * 8 - 4), 3)",
                     "textureGatherOffsets(t, p.xy, ivec2[](ivec2(1, 2), ivec2(-3, 0), ivec2(0, 0), ivec2(5, -1)))"}});
}

TEST(Sampler, ComparesDepths) {
  for (const Compare compare : {Compare::Less, Compare::GreaterOrEqual, Compare::NotEqual})
    for (const TexelFormat format : {TexelFormat::D16Unorm, TexelFormat::D32Float})
      expect_agreement({"sampler2DShadow",
                        {"textureLod(t, vec3(p.xy, q.x * 1.2), 0)", "textureGather(t, p.xy, q.x)"},
                        {.format = format, .width = 6, .height = 5},
                        {.compare = compare}});
}

TEST(Sampler, ReadsIntegers) {
  expect_agreement({"isampler2D",
                    {"textureLod(t, p.xy, q.x * 2)", "textureGather(t, p.xy, 1)"},
                    {.format = TexelFormat::Rg8Sint, .width = 8, .height = 5, .levels = 2},
                    {.filter = Filter::Nearest, .mip_filter = Filter::Nearest}});
}

// Lavapipe filters 8-bit formats in 8-bit arithmetic.
TEST(Sampler, FiltersColours) {
  for (const TexelFormat format : {TexelFormat::Rgba8Unorm, TexelFormat::Rgba8Srgb})
    expect_agreement({"sampler2D",
                      {"textureLod(t, p.xy, q.x)"},
                      {.format = format, .width = 8, .height = 5, .levels = 2},
                      {},
                      0.015F});
}

}  // namespace
}  // namespace tepui::graphics
