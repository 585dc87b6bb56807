// The renderer with stages written in C++, against exact models of coverage.
#include "runtime/render/renderer.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <functional>
#include <random>

namespace tepui::runtime::render {
namespace {

using namespace cpu::stages;
using graphics::Topology;
using Position = std::array<float, 4>;

/// Each covered sample's word becomes `mix(word, primitive, x, y)`.
class ModelStages : public Stages {
 public:
  using Mix = std::function<uint32_t(uint32_t, const Primitive&, float, float)>;

  ModelStages(std::vector<Position> positions, uint32_t samples, Mix mix)
      : positions_(std::move(positions)), samples_(samples), mix_(std::move(mix)) {
    facts_.attachments_used = facts_.attachments_written = 1;
    facts_.after_vertex.captured = {{.word = 0}};
    facts_.after_vertex.feedback_buffers[0].stride = 4;
  }

  const StageFacts& facts() const override { return facts_; }
  void shade_vertices(const VertexWork& work) const override {
    for (uint32_t vertex = 0; vertex < work.vertex_indices.size(); ++vertex)
      for (uint32_t word = 0; word < 4; ++word)
        work.vertices[vertex_start(vertex, 4) + word * kLanes] =
            std::bit_cast<uint32_t>(positions_[work.vertex_indices[vertex] % positions_.size()][word]);
  }
  void shade_geometry(const GeometryWork&) const override { FAIL(); }
  uint64_t shade_fragments(const FragmentWork& work) const override {
    uint64_t count = 0;
    uint32_t next = 0;
    for (const Run& run : work.runs) {
      for (; next < run.end; ++next) {
        const Block block = work.blocks[next];
        for (uint32_t bits = block.coverage; bits != 0; bits &= bits - 1, ++count) {
          const uint32_t sample = std::countr_zero(bits) / kLanes, lane = std::countr_zero(bits) % kLanes;
          const uint32_t x = work.tile_x + block.index % kBlocksInRow * kBlockWidth + lane_x(lane);
          const uint32_t y = work.tile_y + block.index / kBlocksInRow * kBlockHeight + lane_y(lane);
          uint32_t& word = work.tiles[0][tile_index(block.index, sample, 0, samples_, 1) + lane];
          word = mix_(word, work.primitives[run.primitive], static_cast<float>(x) + 0.5F, static_cast<float>(y) + 0.5F);
        }
      }
    }
    return count;
  }

 private:
  std::vector<Position> positions_;
  uint32_t samples_;
  Mix mix_;
  StageFacts facts_;
};

uint32_t count_up(uint32_t word, const Primitive&, float, float) { return word + 1; }

struct Scene {
  int32_t size = 128;
  uint32_t samples = 1;
  unsigned threads = 1;
  Topology topology = Topology::Triangles;
  std::vector<Position> positions;
  std::vector<uint16_t> indices;
  graphics::RasterState raster;
  ModelStages::Mix mix = count_up;
  Feedback* feedback = nullptr;
  Counters counters;

  /// In 256ths of a pixel, which a size that is a power of two keeps exact.
  void add(int64_t x, int64_t y, float z = 0.5F, float w = 1) {
    const auto clip = [&](int64_t subpixels) {
      return static_cast<float>(static_cast<double>(subpixels) / 128 / size - 1) * w;
    };
    positions.push_back({clip(x), clip(y), z * w, w});
  }

  /// By sample, row and column.
  std::vector<uint32_t> draw() {
    const size_t area = static_cast<size_t>(size) * size;
    std::vector<uint32_t> words(area * samples);
    Target target = {.area = {.right = size, .bottom = size}, .samples = samples};
    target.attachments[0] = {.texels = reinterpret_cast<std::byte*>(words.data()),
                             .format = graphics::TexelFormat::R32Uint,
                             .row_bytes = uint64_t{4} * size,
                             .sample_bytes = 4 * area};
    target.attachments[kDepthAttachment].format = graphics::TexelFormat::X8D24Unorm;
    raster.viewports[0] = {.width = static_cast<float>(size), .height = static_cast<float>(size)};
    if (raster.scissors[0].is_empty())
      raster.scissors[0] = {.left = -5, .top = -5, .right = INT32_MAX, .bottom = INT32_MAX};
    const auto state =
        std::make_shared<DrawState>(DrawState{.stages = std::make_shared<ModelStages>(positions, samples, mix),
                                              .topology = topology,
                                              .restarts_primitives = true,
                                              .raster = raster});
    Renderer renderer(threads);
    renderer.set_target(target);
    renderer.draw({.state = state,
                   .count = static_cast<uint32_t>(indices.empty() ? positions.size() : indices.size()),
                   .index_bytes = indices.empty() ? 0U : 2U,
                   .indices = std::as_bytes(std::span(indices)),
                   .feedback = feedback});
    renderer.flush();
    counters = renderer.counters();
    return words;
  }
};

struct Spot {
  int64_t x, y;
};

/// By moving the sample a little to the right, and much less down.
bool is_inside(const std::array<Spot, 3>& corners, Spot sample) {
  int sides = 0;
  for (size_t at = 0; at < 3; ++at) {
    const Spot a = corners[at], b = corners[(at + 1) % 3];
    const std::array<int64_t, 3> side = {(b.x - a.x) * (sample.y - a.y) - (b.y - a.y) * (sample.x - a.x), a.y - b.y,
                                         b.x - a.x};
    sides += side > std::array<int64_t, 3>{} ? 1 : side < std::array<int64_t, 3>{} ? -1 : 0;
  }
  return std::abs(sides) == 3;
}

TEST(Renderer, CoversWhatTheExactModelDoes) {
  std::mt19937 random(1);
  for (int round = 0; round < 60; ++round) {
    Scene scene = {.samples = round % 3 == 0 ? 4U : 1U};
    // Coarse grids put many samples on edges.
    const int64_t grid = round % 2 == 0 ? 128 : 1, reach = int64_t{1} << (9 + round % 14);
    const Spot middle = {static_cast<int64_t>(random() % 256) * 128, static_cast<int64_t>(random() % 256) * 128};
    std::array<Spot, 3> corners = {};
    for (Spot& corner : corners) {
      const auto near = [&](int64_t centre) {
        return centre + (static_cast<int64_t>(random() % (2 * reach)) - reach) / grid * grid;
      };
      corner = {near(middle.x), near(middle.y)};
      scene.add(corner.x, corner.y);
    }
    std::vector<uint32_t> expected;
    for (uint32_t sample = 0; sample < scene.samples; ++sample) {
      const Spot offset = scene.samples == 1 ? Spot{128, 128}
                                             : Spot{graphics::kStandardSamplePlaces[sample][0] * int64_t{16},
                                                    graphics::kStandardSamplePlaces[sample][1] * int64_t{16}};
      for (int64_t y = 0; y < scene.size; ++y)
        for (int64_t x = 0; x < scene.size; ++x)
          expected.push_back(is_inside(corners, {x * 256 + offset.x, y * 256 + offset.y}) ? 1 : 0);
    }
    ASSERT_TRUE(scene.draw() == expected) << "round " << round;
  }
}

TEST(Renderer, AFanOfAnySizeCoversEachSampleOnce) {
  std::mt19937 random(2);
  for (int round = 0; round < 40; ++round) {
    Scene scene = {.size = 64, .samples = round % 2 == 0 ? 4U : 1U, .topology = Topology::TriangleFan};
    scene.add(static_cast<int64_t>(random() % 128) * 128, static_cast<int64_t>(random() % 128) * 128);
    const int spokes = 6 + round % 9;
    for (int spoke = 0; spoke < spokes; ++spoke) {
      const double angle = (spoke + static_cast<double>(random() % 4) / 8) * 2 * M_PI / spokes,
                   radius = std::ldexp(1.0, 16 + round * 3 / 4);
      scene.add(std::llround(radius * std::cos(angle)), std::llround(radius * std::sin(angle)), 0.5F,
                static_cast<float>(1 << random() % 4));
    }
    scene.positions.push_back(scene.positions[1]);
    const std::vector<uint32_t> words = scene.draw();
    ASSERT_EQ(std::ranges::count(words, 1U), std::ssize(words)) << "round " << round;
  }
}

TEST(Renderer, APictureDoesNotDependOnTheThreads) {
  Scene scene = {.size = 512};
  scene.mix = [](uint32_t word, const Primitive& primitive, float, float) {
    return word * 31 + primitive.primitive_id;
  };
  std::mt19937 random(3);
  for (int triangle = 0; triangle < 1500; ++triangle) {
    const int64_t x = random() % 131072, y = random() % 131072, reach = triangle % 300 == 0 ? 200000 : 4000;
    for (int corner = 0; corner < 3; ++corner)
      scene.add(x + random() % reach - reach / 2, y + random() % reach - reach / 2);
  }
  const std::vector<uint32_t> alone = scene.draw();
  scene.threads = 5;
  EXPECT_TRUE(scene.draw() == alone);

  // A later triangle is drawn later, whether it is large or small.
  scene.mix = [](uint32_t word, const Primitive& primitive, float, float) {
    return word <= primitive.primitive_id ? primitive.primitive_id : UINT32_MAX;
  };
  EXPECT_EQ(std::ranges::count(scene.draw(), UINT32_MAX), 0);
}

/// Whether the segment leaves the pixel's diamond, with its ends moved as Vulkan says.
bool leaves_diamond(Spot from, Spot to, int64_t x, int64_t y) {
  double enters = 0, leaves = 2;
  const double start_x = static_cast<double>(from.x - (x * 256 + 128)) - 1e-3,
               start_y = static_cast<double>(from.y - (y * 256 + 128)) - 1e-9;
  for (const double sign_x : {-1.0, 1.0}) {
    for (const double sign_y : {-1.0, 1.0}) {
      const double room = 128 - sign_x * start_x - sign_y * start_y;
      const double speed = sign_x * static_cast<double>(to.x - from.x) + sign_y * static_cast<double>(to.y - from.y);
      if (speed == 0 && room < 0) return false;
      if (speed > 0) leaves = std::min(leaves, room / speed);
      if (speed < 0) enters = std::max(enters, room / speed);
    }
  }
  return enters < leaves && leaves <= 1;
}

TEST(Renderer, BresenhamLinesFollowTheDiamondRule) {
  std::mt19937 random(4);
  for (int round = 0; round < 400; ++round) {
    Scene scene = {.size = 16, .topology = Topology::Lines, .raster = {.line_mode = graphics::LineMode::Bresenham}};
    const int64_t grid = round % 2 == 0 ? 128 : 1;
    const auto any = [&] { return static_cast<int64_t>(random() % 4096) / grid * grid; };
    const Spot from = {any(), any()}, to = {any(), any()};
    scene.add(from.x, from.y);
    scene.add(to.x, to.y);
    const std::vector<uint32_t> words = scene.draw();
    for (int pixel = 0; pixel < 256; ++pixel)
      ASSERT_EQ(words[pixel], leaves_diamond(from, to, pixel % 16, pixel / 16) ? 1 : 0)
          << "round " << round << ", pixel " << pixel;
  }
}

TEST(Renderer, WeightsAreThoseOfTheUnclippedVertices) {
  // The second vertex is behind the eye.
  Scene scene = {.positions = {{-1, -1, 0.5F, 1}, {3, 0, -2, -1}, {0, 2, 1, 2}}};
  double worst = 0;
  scene.mix = [&](uint32_t, const Primitive& primitive, float x, float y) {
    const auto at = [&](const Plane& plane) {
      return plane.at_origin + plane.per_x * (x - primitive.origin_x) + plane.per_y * (y - primitive.origin_y);
    };
    const auto varying = [&](size_t axis) {
      const float first = scene.positions[0][axis];
      return first + (at(primitive.perspective[0]) * (scene.positions[1][axis] - first) +
                      at(primitive.perspective[1]) * (scene.positions[2][axis] - first)) /
                         at(primitive.inverse_w);
    };
    worst = std::max<double>({worst, std::abs(varying(0) / varying(3) - (x / 64 - 1)),
                              std::abs(varying(1) / varying(3) - (y / 64 - 1)),
                              std::abs(varying(2) / varying(3) - at(primitive.depth))});
    return 1;
  };
  EXPECT_GT(std::ranges::count(scene.draw(), 1U), 1000);
  EXPECT_LT(worst, 1e-3);
}

TEST(Renderer, ADepthBiasOfOneIsOneStepOf24Bits) {
  Scene scene = {.size = 16, .raster = {.depth_bias = {{.constant = 1}}}};
  scene.mix = [](uint32_t, const Primitive& primitive, float, float) {
    return std::bit_cast<uint32_t>(primitive.depth.at_origin);
  };
  scene.add(0, 0);
  scene.add(4096, 0);
  scene.add(0, 4096);
  EXPECT_EQ(std::bit_cast<float>(scene.draw()[0]), 0.5F + 0x1p-24F);
}

TEST(Renderer, WildPositionsTouchNothingOutsideTheScissor) {
  const float wild[] = {0, 1, -1, 0.5F, 1e-40F, 3e38F, -3e38F, INFINITY, -INFINITY, NAN, 1e-20F, 1e20F};
  std::mt19937 random(5);
  for (const Topology topology : {Topology::Points, Topology::LineStrip, Topology::TriangleStrip}) {
    Scene scene = {
        .size = 16,
        .topology = topology,
        .raster = {.clips_depth = false, .depth_bias = {{1, 1, 0}}, .line_width = 3, .scissors = {{{2, 3, 9, 12}}}}};
    scene.positions.resize(3000);
    for (Position& position : scene.positions)
      for (float& coordinate : position) coordinate = wild[random() % std::size(wild)];
    const std::vector<uint32_t> words = scene.draw();
    EXPECT_GT(scene.counters.samples_passed, 0);
    for (int pixel = 0; pixel < 256; ++pixel) {
      const bool is_within = pixel % 16 >= 2 && pixel % 16 < 9 && pixel / 16 >= 3 && pixel / 16 < 12;
      EXPECT_TRUE(is_within || words[pixel] == 0) << pixel;
    }
  }
}

TEST(Renderer, CullsByWindingAndDrawsPoints) {
  Scene scene = {.size = 16, .raster = {.culls_back = true}};
  scene.add(0, 0);
  scene.add(4096, 0);
  scene.add(0, 4096);
  EXPECT_EQ(std::ranges::count(scene.draw(), 1U), 0);
  scene.raster.front_is_clockwise = true;
  EXPECT_EQ(std::ranges::count(scene.draw(), 1U), 120);
  scene.raster.polygon_mode = graphics::PolygonMode::Point;
  scene.positions = {{-0.5F, -0.5F, 0, 1}, {0.5F, -0.5F, 0, 1}, {0, 0.5F, 0, 1}};
  EXPECT_EQ(std::ranges::count(scene.draw(), 1U), 3);
}

TEST(Renderer, CapturesWholePrimitivesInOrderAcrossRestarts) {
  std::vector<float> captured(11, -1);
  Feedback feedback = {.buffers = {std::as_writable_bytes(std::span(captured))}};
  Scene scene = {.topology = Topology::TriangleStrip,
                 .indices = {0, 1, 2, 3, UINT16_MAX, 4, 5, UINT16_MAX, 6, 7, 8, 9},
                 .raster = {.discards_all = true},
                 .feedback = &feedback};
  for (int vertex = 0; vertex < 10; ++vertex) scene.positions.push_back({static_cast<float>(vertex), 0, 0, 1});
  scene.draw();
  EXPECT_EQ(captured, (std::vector<float>{0, 1, 2, 1, 3, 2, 6, 7, 8, -1, -1}));
  EXPECT_EQ(scene.counters.primitives_written[0], 3);
  EXPECT_EQ(scene.counters.primitives_generated[0], 4);
}

TEST(Renderer, ClearsOnlyTheirAreaInEveryTexelSize) {
  using graphics::TexelFormat;
  for (const TexelFormat format : {TexelFormat::R8Uint, TexelFormat::R16Uint, TexelFormat::R32Uint,
                                   TexelFormat::Rg32Uint, TexelFormat::Rgba32Uint}) {
    const size_t bytes = layout_of(format).bytes(), side = 70;
    std::vector<uint8_t> memory(2 * side * side * bytes, 0xee);
    Target target = {.area = {.right = 70, .bottom = 70}, .layers = 2};
    target.attachments[3] = {.texels = reinterpret_cast<std::byte*>(memory.data()),
                             .format = format,
                             .row_bytes = side * bytes,
                             .layer_bytes = side * side * bytes};
    Renderer renderer;
    renderer.set_target(target);
    const std::array<uint32_t, 4> texel = {0x03020100, 0x07060504, 0x0b0a0908, 0x0f0e0d0c};
    renderer.clear({.attachment = 3, .texel = texel, .area = {3, 5, 9, 8}, .first_layer = 1});
    renderer.clear({.attachment = 3, .texel = texel, .area = {13, 21, 200, 67}, .first_layer = 1, .layers = 9});
    renderer.flush();
    for (size_t at = 0; at < memory.size(); ++at) {
      const size_t x = at / bytes % side, y = at / bytes / side % side, layer = at / bytes / side / side;
      const bool is_cleared = layer == 1 && ((x >= 3 && x < 9 && y >= 5 && y < 8) || (x >= 13 && y >= 21 && y < 67));
      ASSERT_EQ(memory[at], is_cleared ? at % bytes : 0xee) << layout_of(format).name << " at " << x << ", " << y;
    }
  }
}

}  // namespace
}  // namespace tepui::runtime::render
