// Compiled stages, drawn by the renderer.
#include "runtime/render/pipeline.hpp"

#include <gtest/gtest.h>

#include "frontend/frontend.hpp"
#include "runtime/render/renderer.hpp"

namespace tepui::runtime::render {
namespace {

constexpr int kSide = 8;

constexpr const char* kPassingVertex = R"(
layout(location = 0) in vec3 position;
layout(location = 1) in vec4 colour;
layout(location = 0) out vec4 tint;
void main() { gl_Position = vec4(position, 1); tint = colour; })";
constexpr const char* kTintingFragment =
    "layout(location = 0) in vec4 tint; layout(location = 0) out vec4 o; void main() { o = tint; }";

struct ColouredVertex {
  float x, y, z;
  uint32_t colour;
};

std::vector<ColouredVertex> covering(float z, uint32_t colour) {
  return {{-1, -1, z, colour}, {3, -1, z, colour}, {-1, 3, z, colour}};
}

/// A small target of colour, depth and stencil.
struct Canvas {
  std::string vertex = kPassingVertex, geometry, fragment = kTintingFragment;
  FixedState state = {.pixels = {.colors = {{{.format = graphics::TexelFormat::Rgba8Unorm}}}}};
  graphics::PixelValues values;
  graphics::Topology topology = graphics::Topology::Triangles;
  graphics::RasterState raster;
  graphics::Viewport viewport = {.width = kSide, .height = kSide};
  std::vector<uint32_t> colour = std::vector<uint32_t>(4 * kSide * kSide);
  std::vector<float> depth = std::vector<float>(4 * kSide * kSide, 1);
  std::vector<uint8_t> stencil = std::vector<uint8_t>(4 * kSide * kSide);
  Feedback* feedback = nullptr;
  bool checks_and_prints = false;
  host::DispatchResult report;

  uint32_t at(int x, int y, int sample = 0) const { return colour[(sample * kSide + y) * kSide + x]; }

  /// Returns the samples that passed.
  uint64_t draw(const std::vector<ColouredVertex>& vertices, uint32_t count = 0) {
    const auto words = [](const std::string& text, const char* name) {
      return text.empty() ? std::vector<uint32_t>() : frontend::compile_source("#version 450\n" + text, name).words;
    };
    const std::vector<uint32_t> spirv[] = {words(vertex, "t.vert"), words(geometry, "t.geom"),
                                           words(fragment, "t.frag")};
    const Pipeline pipeline({.vertex = {spirv[0]},
                             .geometry = {spirv[1]},
                             .fragment = {spirv[2]},
                             .is_checked = checks_and_prints,
                             .prints = checks_and_prints});
    state.fetch.formats[0] = {.bits = {32, 32, 32}};
    state.fetch.formats[1] = {.bits = {8, 8, 8, 8}, .encoding = graphics::VertexEncoding::Unorm};
    state.pixels.counts_samples = true;
    const std::shared_ptr<const BoundStages> stages = pipeline.bind(state, values, {});
    const auto draw_state =
        std::make_shared<DrawState>(DrawState{.stages = stages, .topology = topology, .raster = raster});
    const std::span<const std::byte> bytes = std::as_bytes(std::span(vertices));
    draw_state->streams[0] = {.bytes = bytes, .stride = sizeof(ColouredVertex)};
    draw_state->streams[1] = {.bytes = bytes.subspan(offsetof(ColouredVertex, colour)),
                              .stride = sizeof(ColouredVertex)};
    draw_state->raster.viewports[0] = viewport;
    draw_state->raster.scissors[0] = {.right = kSide, .bottom = kSide};

    Target target = {.area = {.right = kSide, .bottom = kSide}, .samples = state.pixels.samples};
    const auto surface = [](auto& texels, graphics::TexelFormat format) {
      return Surface{.texels = reinterpret_cast<std::byte*>(texels.data()),
                     .format = format,
                     .row_bytes = kSide * sizeof texels[0],
                     .sample_bytes = kSide * kSide * sizeof texels[0]};
    };
    target.attachments[0] = surface(colour, *state.pixels.colors[0].format);
    target.attachments[cpu::stages::kDepthAttachment] = surface(depth, graphics::TexelFormat::D32Float);
    target.attachments[cpu::stages::kStencilAttachment] = surface(stencil, graphics::TexelFormat::R8Uint);
    Renderer renderer;
    renderer.set_target(target);
    renderer.draw({.state = draw_state,
                   .count = count != 0 ? count : static_cast<uint32_t>(vertices.size()),
                   .feedback = feedback});
    renderer.flush();
    report = stages->report();
    return renderer.counters().samples_passed;
  }
};

TEST(Stages, InterpolateFetchedAttributes) {
  Canvas canvas;
  EXPECT_EQ(canvas.draw({{-1, -1, 0, 0xff000000}, {3, -1, 0, 0xff0000ff}, {-1, 3, 0, 0xff00ff00}}), 64);
  EXPECT_EQ(canvas.at(0, 0), 0xff000808);
  EXPECT_EQ(canvas.at(7, 2), 0xff002878);
}

TEST(Stages, AVertexPastItsBufferReadsZeros) {
  Canvas canvas;
  canvas.draw({{-1, -1, 0, 0xffffffff}, {1, -1, 0, 0xffffffff}}, 3);
  EXPECT_EQ(canvas.at(3, 2), 0x60606060);
}

TEST(Stages, TestDepthAndStencilAroundADiscard) {
  Canvas canvas;
  graphics::PixelState& pixels = canvas.state.pixels;
  pixels.depth_format = graphics::TexelFormat::D32Float;
  pixels.tests_depth = pixels.writes_depth = pixels.tests_stencil = true;
  pixels.depth_compare = graphics::Compare::Less;
  pixels.front =
      pixels.back = {.on_pass = graphics::StencilOp::IncrementAndClamp, .on_depth_fail = graphics::StencilOp::Invert};
  canvas.fragment =
      "layout(location = 0) in vec4 tint; layout(location = 0) out vec4 o; void main() { if (gl_FragCoord.x > 2) "
      "discard; o = tint; }";
  EXPECT_EQ(canvas.draw(covering(0.25F, 1)), 16);
  canvas.fragment = kTintingFragment;
  EXPECT_EQ(canvas.draw(covering(0.5F, 2)), 48);
  EXPECT_EQ(std::tuple(canvas.at(1, 0), canvas.depth[1], canvas.stencil[1]), std::tuple(1, 0.25F, 0xfe));
  EXPECT_EQ(std::tuple(canvas.at(2, 0), canvas.depth[2], canvas.stencil[2]), std::tuple(2, 0.5F, 1));
  canvas.fragment.clear();
  EXPECT_EQ(canvas.draw(covering(0.375F, 3)), 48);
  EXPECT_EQ(std::tuple(canvas.at(2, 0), canvas.depth[2]), std::tuple(2, 0.375F));
}

TEST(Stages, BlendMaskAndCombineBits) {
  Canvas canvas;
  canvas.draw(covering(0, 0x10204080));
  graphics::ColorTarget& target = canvas.state.pixels.colors[0];
  target.blends = true;
  target.color = {.source = graphics::BlendFactor::SourceAlpha,
                  .destination = graphics::BlendFactor::OneMinusSourceAlpha};
  target.write_mask = 0b1101;
  canvas.draw(covering(0, 0x33ffffff));
  EXPECT_EQ(canvas.at(4, 4), 0x334d4099);
  constexpr uint8_t kAndReverse = 2;
  canvas.state.pixels.logic_op = kAndReverse;
  canvas.draw(covering(0, 0x0f0f0f0f));
  EXPECT_EQ(canvas.at(4, 4), 0x0c024006);
}

TEST(Stages, BlendingKeepsEveryCodeOfSrgb) {
  Canvas canvas;
  canvas.state.pixels.colors[0] = {.format = graphics::TexelFormat::Rgba8Srgb,
                                   .blends = true,
                                   .color = {graphics::BlendFactor::One, graphics::BlendFactor::One}};
  for (uint32_t pixel = 0; pixel < 64; ++pixel)
    canvas.colour[pixel] = 3 * pixel * 0x010101 + 0x424100 * (pixel % 2) + 0x000100;
  const std::vector<uint32_t> before = canvas.colour;
  canvas.draw(covering(0, 0));
  EXPECT_EQ(canvas.colour, before);
}

TEST(Stages, ShadeEachSampleAndClip) {
  Canvas canvas;
  canvas.state.pixels.samples = 4;
  canvas.vertex =
      "layout(location = 0) in vec4 p; out float gl_ClipDistance[1]; void main() { gl_Position = p; gl_ClipDistance[0] "
      "= 0.125 - p.x; }";
  canvas.fragment =
      "layout(location = 0) out vec4 o; void main() { o = vec4(gl_SampleID, gl_SamplePosition * 16, "
      "dFdx(gl_FragCoord.x)) / 255; }";
  EXPECT_EQ(canvas.draw(covering(0, 0)), 4 * 4 * 8 + 2 * 8);
  EXPECT_EQ(canvas.at(0, 0, 1), 0x01060e01);
  EXPECT_EQ(canvas.at(4, 0, 1), 0);
  EXPECT_EQ(canvas.at(4, 0, 2), 0x010a0202);
}

/// At a place in pixels.
ColouredVertex white_at(float x, float y) { return {2 * x / kSide - 1, 2 * y / kSide - 1, 0, 0xffffffff}; }

Canvas stippled_canvas(graphics::Topology topology, graphics::LineMode mode, graphics::LineStipple stipple) {
  Canvas canvas = {
      .values = {.stipple = stipple}, .topology = topology, .raster = {.line_mode = mode, .stipple = stipple}};
  canvas.state.pixels.stipples_lines = true;
  return canvas;
}

std::vector<uint32_t> alphas_in_row(const Canvas& canvas, int y) {
  std::vector<uint32_t> alphas(kSide);
  for (int x = 0; x < kSide; ++x) alphas[x] = canvas.at(x, y) >> 24;
  return alphas;
}

TEST(Stages, AStippleRunsOnAlongAStripAndStartsAgainWithEachLineOfAList) {
  using Alphas = std::vector<uint32_t>;
  constexpr graphics::LineStipple kStipple = {.factor = 2, .pattern = 0b1101};
  for (const graphics::LineMode mode : {graphics::LineMode::Rectangular, graphics::LineMode::Bresenham}) {
    Canvas strip = stippled_canvas(graphics::Topology::LineStrip, mode, kStipple);
    // The lines of no length put the second part into another batch.
    std::vector<ColouredVertex> vertices(600, white_at(4.75F, 0.5F));
    vertices.front() = white_at(7.75F, 0.5F);
    vertices.back() = white_at(0, 0.5F);
    strip.draw(vertices);
    EXPECT_EQ(alphas_in_row(strip, 0), (Alphas{255, 255, 255, 255, 0, 0, 255, 255}));

    Canvas list = stippled_canvas(graphics::Topology::Lines, mode, kStipple);
    list.draw({white_at(0.25F, 0.5F), white_at(3.25F, 0.5F), white_at(3.25F, 0.5F), white_at(7.25F, 0.5F)});
    EXPECT_EQ(alphas_in_row(list, 0), (Alphas{255, 255, 0, 255, 255, 0, 0, 0}));
  }
}

TEST(Stages, ASmoothLineHasItsShareOfEachPixelAsAlpha) {
  using Alphas = std::vector<uint32_t>;
  const std::vector<ColouredVertex> line = {white_at(1.75F, 1.25F), white_at(6.25F, 1.25F)};
  Canvas canvas = {.topology = graphics::Topology::Lines, .raster = {.line_mode = graphics::LineMode::Smooth}};
  canvas.state.pixels.smooths_lines = true;
  EXPECT_EQ(canvas.draw(line), 12);
  EXPECT_EQ(alphas_in_row(canvas, 0), (Alphas{0, 16, 64, 64, 64, 64, 16, 0}));
  EXPECT_EQ(alphas_in_row(canvas, 1), (Alphas{0, 48, 191, 191, 191, 191, 48, 0}));

  Canvas dashed =
      stippled_canvas(graphics::Topology::Lines, graphics::LineMode::Smooth, {.factor = 2, .pattern = 0b101});
  dashed.state.pixels.smooths_lines = true;
  dashed.draw(line);
  EXPECT_EQ(alphas_in_row(dashed, 1), (Alphas{0, 48, 191, 143, 0, 48, 48, 0}));
}

TEST(Stages, NamingTheSampleIsEnoughToShadeEachSample) {
  Canvas canvas = {
      .fragment = "layout(location = 0) out vec4 o; void main() { gl_SampleID; o = vec4(gl_SampleMaskIn[0]) / 255; }"};
  canvas.state.pixels.samples = 4;
  canvas.draw(covering(0, 0));
  EXPECT_EQ(canvas.at(0, 0, 2), 0x04040404);
}

TEST(Stages, FragCoordStaysAtTheCentreEvenIfItIsDeclaredAtTheCentroid) {
  // GLSL would not redeclare it so. The numbers say BuiltIn FragCoord.
  Canvas canvas = {.fragment = R"(
#extension GL_EXT_spirv_intrinsics : require
spirv_decorate(11, 15) centroid in vec4 place;
layout(location = 0) out vec4 o;
void main() { o = vec4(16 * place.x) / 255; })",
                   .raster = {.sample_mask = 0b0010}};
  canvas.state.pixels.samples = 4;
  canvas.draw(covering(0, 0));
  EXPECT_EQ(canvas.at(0, 0, 1), 0x08080808);
}

TEST(Stages, AWideLineStaysWithinTheViewport) {
  Canvas canvas = {.topology = graphics::Topology::Lines, .raster = {.line_width = 100}};
  canvas.viewport.height = 2;
  EXPECT_EQ(canvas.draw({white_at(0, 4), white_at(8, 4)}), 2 * kSide);
}

TEST(Stages, EarlyTestsCountASampleBeforeItIsDiscarded) {
  Canvas canvas = {.fragment = "layout(early_fragment_tests) in; void main() { if (gl_FragCoord.x > 2) discard; }"};
  EXPECT_EQ(canvas.draw(covering(0, 0)), kSide * kSide);
}

TEST(Stages, AGeometryShaderPrintsAndIsChecked) {
  Canvas canvas = {.topology = graphics::Topology::Points, .checks_and_prints = true};
  canvas.geometry = R"(
#extension GL_EXT_debug_printf : require
layout(points) in; layout(points, max_vertices = 1) out;
void main() {
  debugPrintfEXT("%d", gl_PrimitiveIDIn);
  vec4 places[2] = {gl_in[0].gl_Position, vec4(1)};
  gl_Position = places[gl_PrimitiveIDIn];
  EmitVertex();
})";
  canvas.draw(covering(0, 0));
  EXPECT_EQ(canvas.report.printed, "0\n1\n2\n");
  EXPECT_TRUE(canvas.report.failure.ends_with("in invocation 0 of the geometry shader for primitive 2"))
      << canvas.report.failure;
}

TEST(Stages, AGeometryShaderEmitsAndIsCaptured) {
  std::vector<float> captured(12);
  Feedback feedback = {.buffers = {std::as_writable_bytes(std::span(captured))}};
  Canvas canvas = {.topology = graphics::Topology::Points, .feedback = &feedback};
  canvas.geometry = R"(
layout(points) in; layout(triangle_strip, max_vertices = 4) out;
layout(location = 0) in vec4 given[];
layout(location = 0) out vec4 tint;
layout(location = 1, xfb_buffer = 0, xfb_offset = 0) out float number;
void main() {
  for (int i = 0; i < 9; ++i) {
    gl_Position = gl_in[0].gl_Position + vec4(i & 1, i >> 1, 0, 0) / 2;
    tint = given[0];
    number = 10 * gl_PrimitiveIDIn + i;
    EmitVertex();
  }
})";
  EXPECT_EQ(canvas.draw({{-1, -1, 0, 7}, {0, 0, 0, 9}}), 8);
  EXPECT_EQ(std::tuple(canvas.at(1, 1), canvas.at(2, 2), canvas.at(5, 4)), std::tuple(7, 0, 9));
  EXPECT_EQ(captured, (std::vector<float>{0, 1, 2, 1, 3, 2, 10, 11, 12, 11, 13, 12}));
}

}  // namespace
}  // namespace tepui::runtime::render
