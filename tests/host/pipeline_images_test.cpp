#include <bit>
#include <numeric>

#include "bench.hpp"

namespace tepui::runtime::host {
namespace {

using graphics::Filter, graphics::Swizzle, graphics::TexelFormat, graphics::Wrap;

/// Each test runs on code that is specialized, and on the general code that a long array gets.
class PipelineImages : public Bench, public testing::WithParamInterface<uint32_t> {
 protected:
  void SetUp() override {
    lay_out({{0, DescriptorKind::Buffer}, {1, DescriptorKind::Image, GetParam()}});
    out_ = bind(0, Floats(4));
  }

  /// Each texel holds its own index in the memory.
  void bind_ramp(graphics::ImageLayout image, graphics::ImageView view = {}) {
    image.format = view.format = TexelFormat::R32Float;
    Floats texels(image.size() / sizeof(float));
    std::iota(texels.begin(), texels.end(), 0.0F);
    write_image(descriptor(1), graphics::image_words(image, view), std::as_writable_bytes(allocate(texels)));
  }
  void bind_sampler(const graphics::SamplerState& state) {
    write_sampler(descriptor(1), graphics::sampler_words(state));
  }

  std::unique_ptr<Pipeline> compile_value(const std::string& type, const std::string& expression) {
    return compile(
        "layout(binding = 0) buffer Out { vec4 o; }; layout(push_constant) uniform Push { uint zero; };"
        "layout(binding = 1) uniform " +
        type + " all[];\n#define s all[zero]\nvoid main() { o = vec4(" + expression + "); }");
  }
  Floats value_of(const Pipeline& pipeline) {
    run(pipeline);
    return copy_of(out_);
  }
  Floats value_of(const std::string& type, const std::string& expression) {
    return value_of(*compile_value(type, expression));
  }

 private:
  std::span<float> out_;
};

INSTANTIATE_TEST_SUITE_P(Arrays, PipelineImages, testing::Values(1, 100));

TEST_P(PipelineImages, EachAxisWrapsInItsOwnWay) {
  bind_ramp({.extent = {4, 4, 1}});
  const auto pipeline =
      compile_value("sampler2D", "textureLod(s, vec2(1.4, 1.4), 0).x, textureLod(s, vec2(1.4, 0), 0).x, 0, 0");
  const graphics::Texel border = {std::bit_cast<uint32_t>(-1.0F)};
  const std::pair<Wrap, float> modes[] = {
      {Wrap::Repeat, 1}, {Wrap::MirroredRepeat, 2}, {Wrap::ClampToEdge, 3}, {Wrap::ClampToBorder, -1}};
  // There are more states than a pipeline specializes on.
  for (const auto& [across, x] : modes) {
    for (const auto& [down, y] : modes) {
      bind_sampler({.wrap = {across, down}, .custom_border = border});
      EXPECT_EQ(value_of(*pipeline), (Floats{x < 0 || y < 0 ? -1 : 4 * y + x, x, 0, 0}));
    }
  }
}

TEST_P(PipelineImages, LevelsAreBiasedAndClamped) {
  bind_ramp({.extent = {8, 1, 1}, .levels = 4}, {.levels = 4});
  bind_sampler({.lod_bias = 1, .min_lod = 1, .max_lod = 2});
  EXPECT_EQ(value_of("sampler1D",
                     "textureLod(s, 0, -5).x, textureLod(s, 0, 0).x, textureLod(s, 0, 1).x, textureLod(s, 0, 2).x"),
            (Floats{8, 8, 12, 12}));
}

TEST_P(PipelineImages, MagnificationHasItsOwnFilter) {
  bind_ramp({.extent = {4, 1, 1}});
  bind_sampler({.mag_filter = Filter::Linear});
  EXPECT_EQ(value_of("sampler1D", "textureLod(s, 0.5, 0).x, textureLod(s, 0.5, 1).x, 0, 0"), (Floats{1.5, 2, 0, 0}));
}

TEST_P(PipelineImages, UnnormalizedCoordinatesCountTexelsOfPaddedRows) {
  bind_ramp({.extent = {3, 3, 1}, .row_pitch = 10});
  bind_sampler({.wrap = {Wrap::ClampToEdge, Wrap::ClampToEdge}, .is_unnormalized = true});
  EXPECT_EQ(
      value_of("sampler2D", "textureLod(s, vec2(1.5, 2.5), 0).x, textureLod(s, vec2(7, 1), 0).x, textureSize(s, 0)"),
      (Floats{21, 12, 3, 3}));
}

TEST_P(PipelineImages, AViewPicksLevelsLayersAndChannels) {
  bind_ramp({.extent = {4, 1, 1}, .layers = 3, .levels = 3},
            {.first_level = 1,
             .levels = 2,
             .first_layer = 1,
             .layers = 2,
             .swizzle = {Swizzle::One, Swizzle::Red, Swizzle::Zero, Swizzle::Red}});
  EXPECT_EQ(value_of("sampler1DArray", "texelFetch(s, ivec2(1, 1), 0)"), (Floats{1, 17, 0, 17}));
  EXPECT_EQ(value_of("sampler1DArray", "textureLod(s, vec2(0, 0), 1)"), (Floats{1, 19, 0, 19}));
}

TEST_P(PipelineImages, EachSampleHasItsOwnTexels) {
  bind_ramp({.extent = {2, 1, 1}, .samples = 4});
  EXPECT_EQ(value_of("sampler2DMS",
                     "texelFetch(s, ivec2(1, 0), 0).x, texelFetch(s, ivec2(1, 0), 3).x, texelFetch(s, ivec2(1, 0), "
                     "4).x, textureSamples(s)"),
            (Floats{1, 7, 0, 4}));
}

TEST_P(PipelineImages, ANullDescriptorGivesZeros) {
  bind_sampler({.mag_filter = Filter::Linear, .min_filter = Filter::Linear});
  EXPECT_EQ(value_of("sampler2D",
                     "textureLod(s, vec2(0.3), 0) + texelFetch(s, ivec2(0), 0) + vec4(textureSize(s, int(zero)), "
                     "textureQueryLevels(s), 0)"),
            Floats(4));
}

}  // namespace
}  // namespace tepui::runtime::host
