// Pictures through virglrenderer must match those of the same shaders, untouched, on the Vulkan device.
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "tgsi/shaders.hpp"

namespace tepui::test {
namespace {

using Vec4 = std::array<float, 4>;

constexpr uint32_t kWidth = 64, kHeight = 48;

/// The Vulkan runner has no vertex buffers, so there the attributes come from a uniform block.
constexpr const char* kShared = R"(
  layout(binding = 0) uniform Scene { mat4 transform; vec4 lights[3]; vec4 vertices[12]; };
  layout(binding = 1) uniform sampler2D albedo;
  layout(binding = 2) uniform sampler2D bumps;
)";
constexpr const char* kAttributes = "layout(location = 0) in vec4 position; layout(location = 1) in vec4 normal;";
constexpr const char* kPulledAttributes =
    "#define position vertices[2 * gl_VertexIndex]\n#define normal vertices[2 * gl_VertexIndex + 1]\n";

/// A position and a normal each. The two triangles face opposite ways.
const std::vector<Vec4> kVertices = {{-0.9F, -0.8F, 0.2F, 1}, {-0.5F, -0.4F, 1, 0},   {0.8F, -0.9F, 0.7F, 1},
                                     {0.6F, -0.3F, 1, 0},     {-0.8F, 0.7F, 0.4F, 1}, {-0.2F, 0.7F, 1, 0},
                                     {0.9F, -0.7F, 0.6F, 1},  {0.4F, 0, 1, 0},        {-0.6F, 0.9F, 0.3F, 1},
                                     {0, 0.5F, 1, 0},         {0.9F, 0.9F, 0.5F, 1},  {0.8F, 0.8F, 1, 0}};

runtime::Job scene() {
  std::vector<Vec4> block = {{1.1F, 0.1F, 0, 0.1F}, {-0.1F, 1.2F, 0, 0}, {0, 0, 1, 0.5F},    {0.05F, 0, 0, 1},
                             {0.3F, 0.5F, 2, 0.6F}, {-1, 0, 1, 0.3F},    {0.5F, -2, 1, 0.4F}};
  block.insert(block.end(), kVertices.begin(), kVertices.end());
  runtime::Job job = {.target = runtime::Target{kWidth, kHeight},
                      .buffers = {{runtime::BindPoint{0, 0}, raw_bytes(block)}}};
  std::mt19937 random(1);
  for (const uint32_t binding : {1, 2}) {
    std::vector<uint32_t> texels(32);
    for (uint32_t& texel : texels) texel = static_cast<uint32_t>(random());
    job.images.push_back({.bind_point = {0, binding}, .width = 8, .height = 4, .texels = raw_bytes(texels)});
    job.samplers.push_back({.bind_point = {0, binding}});
  }
  return job;
}

void expect_same_picture(const std::string& vertex, const std::string& fragment) {
  const std::vector<uint32_t> shading =
      spirv_of(kShared + ("layout(location = 0) out vec4 colour;" + fragment), "test.frag");
  analyses::Reflection reflection = analyses::reflect(reader::read(shading));
  for (analyses::Resource& resource : reflection.resources) resource.used = true;
  runtime::Job expected = scene();
  runtime::run_on_vulkan(shading, reflection, expected,
                         {spirv_of(kShared + (kPulledAttributes + vertex), "test.vert"), 6});
  const std::vector<Vec4>& wanted = expected.target.value().pixels;
  EXPECT_GT(std::ranges::count_if(wanted,
                                  [](const Vec4& pixel) {
                                    return pixel != Vec4{0, 0, 0, 1};
                                  }),
            kWidth * kHeight / 8);

  for (const passes::Level level : {passes::Level::Speed, passes::Level::None}) {
    runtime::Job job = scene();
    Virgl virgl(job);
    virgl.add_shader(tgsi_of(spirv_of(kShared + (kAttributes + vertex), "test.vert"), {{level}}));
    virgl.add_shader(tgsi_of(shading, {{level}}));
    virgl.draw(kVertices, 2);
    // Filtering has eight bits, and the two rasterizers may differ on a pixel at an edge.
    size_t different = 0;
    for (size_t i = 0; i < wanted.size(); ++i)
      different += !std::ranges::equal(job.target.value().pixels[i], wanted[i],
                                       [](float a, float b) { return std::abs(a - b) < 0.02F; });
    EXPECT_LE(different, 4U) << "at level " << static_cast<int>(level);
  }
}

constexpr const char* kSurface = R"(
  layout(location = 0) out vec3 direction; layout(location = 1) out vec2 uv;
  void main() { gl_Position = transform * position; direction = normal.xyz; uv = position.xy * 0.7; })";
const std::string kSurfaceInputs = "layout(location = 0) in vec3 direction; layout(location = 1) in vec2 uv;";

TEST(Draw, LitForEachVertex) {
  expect_same_picture(R"(
    layout(location = 2) out float light; layout(location = 5) noperspective out vec2 uv;
    layout(location = 6) flat out int corner;
    void main() {
      gl_Position = transform * position;
      gl_Position.y = -gl_Position.y;
      vec3 n = normalize((transpose(inverse(transform)) * normal).xyz);
      light = 0.1;
      for (int i = 0; i < 3; ++i) light += lights[i].w * max(dot(n, normalize(lights[i].xyz)), 0);
      uv = position.xy + textureLod(bumps, normal.xy, 0).xy / 16;
      corner = gl_VertexIndex / 3;
    })",
                      R"(
    layout(location = 2) in float light; layout(location = 5) noperspective in vec2 uv;
    layout(location = 6) flat in int corner;
    void main() { colour = vec4(texture(albedo, uv).rgb * light, corner); })");
}

TEST(Draw, BumpMappedWithHighlights) {
  expect_same_picture(kSurface, kSurfaceInputs + R"(
    void main() {
      vec3 n = normalize(direction + (texture(bumps, uv).xyz - 0.5) / 4), sum = vec3(0.05);
      for (int i = 0; i < 3; ++i) {
        vec3 l = normalize(lights[i].xyz);
        if (dot(n, l) < 0) continue;
        sum += lights[i].w * (texture(albedo, uv).rgb * dot(n, l) + pow(clamp(reflect(-l, n).z, 0, 1), 4) / 2);
      }
      colour = vec4(sum, 1);
    })");
}

TEST(Draw, CutOutWithBuiltInsAndDerivatives) {
  expect_same_picture(kSurface, kSurfaceInputs + R"(
    void main() {
      colour = vec4(gl_FragCoord.xy / 64, gl_FragCoord.z + gl_FragCoord.w, gl_FrontFacing);
      colour.xy += vec2(dFdx(uv.x), dFdy(uv.y)) * 8 + fwidth(direction.x);
      if (length(fract(uv * 3) - 0.5) < 0.3) discard;
    })");
}

TEST(Draw, FetchesGathersAndOffsets) {
  expect_same_picture(kSurface, kSurfaceInputs + R"(
    void main() {
      ivec2 at = ivec2(gl_FragCoord.xy) % textureSize(albedo, 0);
      vec2 corner = vec2(at) / vec2(8, 4);
      colour = (texelFetch(albedo, at, 0) + textureGather(bumps, corner, 2) + textureOffset(albedo, uv, ivec2(1, -2)) +
                textureProj(bumps, vec3(uv, 2)) + textureGrad(albedo, uv.yx, vec2(0), vec2(0))) / 4;
    })");
}

TEST(Draw, IndexedVaryings) {
  expect_same_picture(R"(
    layout(location = 0) out vec3 shades[3];
    void main() {
      gl_Position = transform * position;
      for (int i = 0; i < 3; ++i) shades[(i + gl_VertexIndex) % 3] = normal.xyz * lights[i].xyz;
    })",
                      R"(
    layout(location = 0) in vec3 shades[3];
    void main() { colour = vec4(shades[int(gl_FragCoord.x) % 3], 1); colour[int(gl_FragCoord.y) % 4] += 0.5; })");
}

TEST(Link, AcceptsEachKindOfTextureAndImage) {
  runtime::Job job;
  Virgl virgl(job);
  const auto add = [&](const std::string& source, const std::string& name) {
    virgl.add_shader({tgsi_of(spirv_of(source, name)).output});
  };
  add(R"(layout(location = 0) in vec4 p; layout(location = 0) out vec4 q; out float gl_ClipDistance[2];
         void main() { gl_Position = q = p; gl_PointSize = gl_InstanceIndex; gl_ClipDistance[1] = p.x; })",
      "test.vert");
  add(R"(
    layout(location = 0) in vec4 q; layout(location = 0) out vec4 c;
    layout(binding = 0) uniform sampler2DShadow a; layout(binding = 1) uniform sampler2DArrayShadow b;
    layout(binding = 2) uniform samplerCubeArrayShadow d; layout(binding = 3) uniform samplerCubeArray e;
    layout(binding = 4) uniform isampler3D f; layout(binding = 5) uniform sampler2DMS g;
    layout(binding = 6) uniform usamplerBuffer h; layout(binding = 7) uniform sampler2D many[3];
    layout(binding = 8, r32ui) uniform uimage2D counts; layout(binding = 9, rgba16f) uniform image2DArray layers;
    void main() {
      ivec4 i = ivec4(q);
      c = vec4(textureProj(a, q), texture(b, q), texture(d, q, 0.5), textureQueryLevels(e)) + textureLod(e, q, 2) +
          texture(f, q.xyz, 1) + texelFetch(g, i.xy, 1) + texelFetch(h, i.x) + texture(many[i.w], q.xy) +
          textureGatherOffset(a, q.xy, q.z, i.xy) + textureQueryLod(many[0], q.xy).xyxy + interpolateAtCentroid(q) +
          textureGatherOffsets(many[1], q.xy, ivec2[](ivec2(0), ivec2(1), ivec2(2), ivec2(3)));
      imageStore(layers, imageSize(layers) - i.xyz, imageLoad(layers, i.xyz) + imageAtomicAdd(counts, i.xy, 1u));
      gl_FragDepth = c.x + gl_SampleID;
    })",
      "test.frag");
  EXPECT_NO_THROW(virgl.link());
}

}  // namespace
}  // namespace tepui::test
