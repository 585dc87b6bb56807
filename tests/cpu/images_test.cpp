// Storage images, and every format against the scalar conversions of texel_format.hpp.
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "common/graphics_jobs.hpp"
#include "common/scratch.hpp"
#include "support/format.hpp"

namespace tepui::graphics {
namespace {

using runtime::BindPoint;

constexpr uint32_t kTexels = 63;

runtime::Image blank(BindPoint bind_point, TexelFormat format, uint32_t width, uint32_t height = 1) {
  runtime::Image image{.bind_point = bind_point, .format = format, .width = width, .height = height};
  image.texels.resize(image.size_in_bytes());
  return image;
}

/// Runs `statement` for each texel `at` of `image`, with `data[at.x]` beside it. Returns the data and the texels.
std::pair<std::vector<Texel>, runtime::Bytes> for_each_texel(runtime::Image image, bool is_known,
                                                             const std::vector<Texel>& data,
                                                             const std::string& statement) {
  const Encoding encoding = layout_of(image.format).encoding;
  const bool is_read = statement.find("texelFetch") != std::string::npos;
  runtime::Job job{.buffers = {{BindPoint{0, 0}, bytes_of(data)}}, .images = {std::move(image)}};
  run("cpu", "test.comp",
      format(R"(
    #extension GL_EXT_samplerless_texture_functions : require
    layout(local_size_x = {0}) in;
    layout(binding = 0) buffer Data {{ {1}vec4 data[]; }};
    layout(binding = 1) uniform {2} {1}{3} images{4};
    #define image images{5}
    void main() {{ ivec2 at = ivec2(gl_LocalInvocationID); {6}; }})",
             kTexels,
             encoding == Encoding::Uint   ? "u"
             : encoding == Encoding::Sint ? "i"
                                          : "",
             is_read ? "" : "writeonly", is_read ? "texture2D" : "image2D", is_known ? "" : "[2]",
             is_known ? "" : "[0]", statement),
      job);
  return {elements_of<Texel>(job.buffers[0].bytes), job.images[0].texels};
}

void expect_close(const Texel& got, const Texel& expected, bool is_integer, float relative) {
  for (size_t channel = 0; channel < 4; ++channel) {
    const auto a = std::bit_cast<float>(got[channel]), b = std::bit_cast<float>(expected[channel]);
    if (got[channel] == expected[channel] || (!is_integer && std::isnan(a) && std::isnan(b))) continue;
    ASSERT_FALSE(is_integer) << got[channel] << " is not " << expected[channel];
    ASSERT_NEAR(a, b, std::abs(b) * relative);
  }
}

class EveryFormat : public testing::TestWithParam<bool> {
 protected:
  template <class Test>
  void for_each_format(Test test) {
    for (size_t index = 0; index < kTexelFormatCount; ++index) {
      const auto format = static_cast<TexelFormat>(index);
      SCOPED_TRACE(layout_of(format).name);
      test(blank({0, 1}, format, kTexels), layout_of(format));
    }
  }

  std::mt19937 random_{1};
};

TEST_P(EveryFormat, IsRead) {
  for_each_format([&](runtime::Image image, const TexelLayout& layout) {
    for (std::byte& byte : image.texels) byte = static_cast<std::byte>(random_());
    const std::vector<Texel> read =
        for_each_texel(image, GetParam(), std::vector<Texel>(kTexels), "data[at.x] = texelFetch(image, at, 0)").first;
    for (size_t i = 0; i < kTexels; ++i)
      expect_close(read[i], decode_texel(image.format, &image.texels[i * layout.bytes()]), layout.is_integer(),
                   layout.encoding == Encoding::Srgb ? 2e-4F : 2e-7F);
  });
}

TEST_P(EveryFormat, IsWritten) {
  for_each_format([&](const runtime::Image& image, const TexelLayout& layout) {
    if (layout.encoding == Encoding::Srgb || layout.encoding == Encoding::SharedExponent) return;
    std::vector<Texel> data(kTexels);
    for (Texel& texel : data) {
      for (uint32_t& channel : texel) {
        const auto number = static_cast<int32_t>(random_()) >> random_() % 32;
        channel = layout.is_integer() ? static_cast<uint32_t>(number)
                                      : std::bit_cast<uint32_t>(static_cast<float>(random_() % 3001) / 1000 - 1.5F);
      }
    }
    const runtime::Bytes written = for_each_texel(image, GetParam(), data, "imageStore(image, at, data[at.x])").second;
    for (size_t i = 0; i < kTexels; ++i) {
      std::array<std::byte, 16> expected{};
      encode_texel(image.format, data[i], expected.data());
      // Floats of 10 and 11 bits may round toward zero.
      expect_close(decode_texel(image.format, &written[i * layout.bytes()]),
                   decode_texel(image.format, expected.data()), layout.is_integer(),
                   image.format == TexelFormat::Rg11B10Float ? 1.0F / 32 : 0);
    }
  });
}

INSTANTIATE_TEST_SUITE_P(KnownOrNot, EveryFormat, testing::Bool());

TEST(StorageImage, IgnoresWhatIsOutside) {
  runtime::Job job{.buffers = {{BindPoint{0, 1}, runtime::Bytes(4)}},
                   .images = {blank({0, 0}, TexelFormat::R32Uint, 3, 2)}};
  run("cpu", "test.comp", R"(
    layout(local_size_x = 8, local_size_y = 8) in;
    layout(binding = 0, r32ui) uniform uimage2D image;
    layout(binding = 1) buffer Sum { uint sum; };
    void main() {
      ivec2 at = ivec2(gl_LocalInvocationID) - 2;
      imageStore(image, at, uvec4(at.y * 10 + at.x));
      atomicAdd(sum, imageAtomicAdd(image, at, 100) + imageLoad(image, at).x);
    })",
      job);
  EXPECT_EQ(elements_of<uint32_t>(job.images[0].texels), (std::vector<uint32_t>{100, 101, 102, 110, 111, 112}));
  EXPECT_EQ(elements_of<uint32_t>(job.buffers[0].bytes)[0], 36u + 636u);
}

TEST(StorageImage, AtomicsCountEveryInvocation) {
  runtime::Job job{.groups = {50, 1, 1}, .images = {blank({0, 0}, TexelFormat::R32Sint, 3)}};
  run("cpu", "test.comp", R"(
    layout(local_size_x = 30) in;
    layout(binding = 0, r32i) uniform iimageBuffer counts;
    void main() { imageAtomicAdd(counts, int(gl_GlobalInvocationID.x % 3), -1); })",
      job);
  EXPECT_EQ(elements_of<int32_t>(job.images[0].texels), (std::vector<int32_t>{-500, -500, -500}));
}

TEST(StorageImage, ThatOthersMayChangeIsReadEachTime) {
  const auto loads = [](const std::string& first_lines) {
    const std::string source = "#version 460\n" + first_lines + R"( layout(binding = 0, r32ui) uniform uimage1D flag;
      void main() { imageStore(flag, 1, imageLoad(flag, 0) * imageLoad(flag, 0)); })";
    ir::Module module = input::read(input::load(source, "test.comp", {}));
    targets::named("x86-64").compile(module, {});
    return std::ranges::count(module.functions.front().code, ir::Op::WaveLoad, &ir::Inst::op);
  };
  EXPECT_EQ(loads(""), 1);
  EXPECT_EQ(loads("volatile"), 2);
  EXPECT_EQ(loads("coherent"), 2);
  EXPECT_EQ(loads("#pragma use_vulkan_memory_model\nvolatile"), 2);
}

TEST(ImageArray, EachLaneMayPickItsOwnImageAndSampler) {
  runtime::Job job{.buffers = {{BindPoint{0, 2}, runtime::Bytes(16)}},
                   .images = {blank({0, 0, 0}, TexelFormat::R8Unorm, 2), blank({0, 0, 1}, TexelFormat::R32Float, 3)},
                   .samplers = {{.bind_point = {0, 1, 0}, .filter = Filter::Nearest},
                                {.bind_point = {0, 1, 1}, .wrap = Wrap::ClampToEdge}}};
  job.images[0].texels = bytes_of<uint8_t>({0, 255});
  job.images[1].texels = bytes_of<float>({10, 20, 30});
  run("cpu", "test.comp", R"(
    #extension GL_EXT_nonuniform_qualifier : require
    layout(local_size_x = 4) in;
    layout(binding = 0) uniform texture1D images[];
    layout(binding = 1) uniform sampler samplers[];
    layout(binding = 2) buffer Out { float o[]; };
    void main() {
      uint i = gl_LocalInvocationIndex;
      o[i] = textureLod(nonuniformEXT(sampler1D(images[nonuniformEXT(i % 2)], samplers[nonuniformEXT(i / 2)])), 0.625, 0).x;
    })",
      job);
  EXPECT_EQ(elements_of<float>(job.buffers[0].bytes), (std::vector<float>{1, 20, 0.75F, 23.75F}));
}

TEST(Images, WhatDoesNotSuitIsRefused) {
  auto attempt = [](const std::string& declaration, const std::string& statement, TexelFormat format) {
    return [=] {
      runtime::Job job{
          .buffers = {{BindPoint{0, 1}, runtime::Bytes(16)}}, .images = {blank({0, 0}, format, 1)}, .samplers = {{}}};
      run("cpu", "test.comp",
          declaration + "; layout(binding = 1) buffer Out { vec4 o; }; void main() { o = vec4(" + statement + "); }",
          job);
    };
  };
  EXPECT_TRUE(
      test::refuses(attempt("layout(binding = 0, r32f) uniform image1D t", "imageLoad(t, 0)", TexelFormat::R8Unorm),
                    "'t' is declared as r32f, but its image is r8"));
  EXPECT_TRUE(
      test::refuses(attempt("layout(binding = 0) uniform usampler1D t", "texelFetch(t, 0, 0)", TexelFormat::R8Unorm),
                    "'t' holds integers"));
  EXPECT_TRUE(test::refuses(
      attempt("layout(binding = 0) uniform sampler1DShadow t", "textureLod(t, o.xyz, 0)", TexelFormat::D16Unorm),
      "has no comparison"));
}

}  // namespace
}  // namespace tepui::graphics
