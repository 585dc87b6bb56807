// Compressed and Y'CbCr images, filters, anisotropy, and the corners of cubes.
#include <bit>
#include <cmath>
#include <cstdlib>
#include <random>

#include "driver/textures.hpp"

namespace tepui::test {
namespace {

TEST(CompressedImages, HoldWholeBlocksAtEveryLevelAndDecodeWhatIsCopied) {
  TestDevice device;
  // Level 1 is 5 texels wide, so it has two blocks, where half of level 0's three would be one.
  const Texture image(device, {.format = VK_FORMAT_BC1_RGBA_UNORM_BLOCK, .extent = {10, 4, 1}, .levels = 3});
  constexpr uint32_t kRedAndBlue = 0x001ff800, kAllSecond = 0x55555555;
  const WordList blocks = {kRedAndBlue, 0, kRedAndBlue, kAllSecond};
  image.write(blocks, image.whole_level(1));
  image.write({0, UINT32_MAX}, image.whole_level(2));
  EXPECT_EQ(image.read(4, image.whole_level(1)), blocks);
  EXPECT_EQ(look_up(device, "sampler2D", "texelFetch(picture, ivec2(3 + i, 1), 1)", 2, image.view()),
            std::vector<float>({1, 0, 0, 1, 0, 0, 1, 1}));

  const Texture raw(device, {VK_FORMAT_R32G32_UINT, {1, 1, 1}});
  raw.write({kRedAndBlue, kAllSecond});
  device.run([&](VkCommandBuffer commands) {
    const VkImageCopy region = {raw.level(), {}, image.level(0), {8, 0, 0}, {1, 1, 1}};
    vkCmdCopyImage(commands, raw.handle(), VK_IMAGE_LAYOUT_GENERAL, image.handle(), VK_IMAGE_LAYOUT_GENERAL, 1,
                   &region);
  });
  EXPECT_EQ(look_up(device, "sampler2D", "texelFetch(picture, ivec2(9, 3), 0)", 1, image.view()),
            std::vector<float>({0, 0, 1, 1}));
}

TEST(CompressedImages, AgreeWithLavapipeOnRandomBlocks) {
  const char* manifest = std::getenv("VK_DRIVER_FILES");
  if (manifest == nullptr) GTEST_SKIP() << "VK_DRIVER_FILES names no other driver";
  TestDevice ours;
  // It is never destroyed: once lavapipe is unloaded, the leak checker cannot tell that its leaks are not Tepui's.
  static TestDevice& theirs = *new TestDevice({.variables = {{"VK_DRIVER_FILES", manifest}}, .validates = false});
  constexpr uint32_t kSide = 256;
  std::mt19937 random(1);
  WordList blocks(kSide * kSide / 4);
  for (uint32_t& word : blocks) word = static_cast<uint32_t>(random());

  // The specification fixes every bit of BC6H and BC7, and lets the others round as they like.
  constexpr std::pair<VkFormat, float> kTolerances[] = {
      {VK_FORMAT_BC1_RGB_UNORM_BLOCK, 0.01F}, {VK_FORMAT_BC1_RGBA_SRGB_BLOCK, 0.02F},
      {VK_FORMAT_BC2_UNORM_BLOCK, 0.01F},     {VK_FORMAT_BC3_UNORM_BLOCK, 0.01F},
      {VK_FORMAT_BC4_SNORM_BLOCK, 0.02F},     {VK_FORMAT_BC5_UNORM_BLOCK, 0.01F},
      {VK_FORMAT_BC6H_UFLOAT_BLOCK, 0},       {VK_FORMAT_BC6H_SFLOAT_BLOCK, 0},
      {VK_FORMAT_BC7_UNORM_BLOCK, 1e-6F}};
  for (const auto& row : kTolerances) {
    const auto decode_on = [&](TestDevice& device) {
      const Texture image(device, {row.first, {kSide, kSide, 1}});
      image.write(blocks);
      return look_up(device, "sampler2D", "texelFetch(picture, ivec2(i % 256, i / 256), 0)", kSide * kSide,
                     image.view());
    };
    const std::vector<float> got = decode_on(ours), expected = decode_on(theirs);
    size_t different = 0;
    for (size_t i = 0; i < got.size(); ++i) different += !(std::abs(got[i] - expected[i]) <= row.second);
    EXPECT_EQ(different, 0U) << "VkFormat " << row.first;
  }
}

TEST(YcbcrImages, AreConvertedToRgb) {
  TestDevice device;
  constexpr VkFormat kFormat = VK_FORMAT_G8_B8R8_2PLANE_420_UNORM;
  const Texture image(device, {kFormat, {4, 2, 1}});
  // BT.601's white and black, and then its red twice.
  image.write({0x515110eb, 0x515110eb}, image.whole_level(0, VK_IMAGE_ASPECT_PLANE_0_BIT));
  image.write({0xf05a8080},
              {.imageSubresource = image.level(0, VK_IMAGE_ASPECT_PLANE_1_BIT), .imageExtent = {2, 1, 1}});
  const VkSamplerYcbcrConversionInfo conversion = {
      .sType = VK_STRUCTURE_TYPE_SAMPLER_YCBCR_CONVERSION_INFO,
      .conversion = device.create(vkCreateSamplerYcbcrConversion, vkDestroySamplerYcbcrConversion,
                                  {.sType = VK_STRUCTURE_TYPE_SAMPLER_YCBCR_CONVERSION_CREATE_INFO,
                                   .format = kFormat,
                                   .ycbcrModel = VK_SAMPLER_YCBCR_MODEL_CONVERSION_YCBCR_601,
                                   .ycbcrRange = VK_SAMPLER_YCBCR_RANGE_ITU_NARROW,
                                   .xChromaOffset = VK_CHROMA_LOCATION_MIDPOINT,
                                   .yChromaOffset = VK_CHROMA_LOCATION_MIDPOINT})};
  constexpr VkSamplerAddressMode kClamp = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE;
  const std::vector<float> got =
      look_up(device, "sampler2D", "textureLod(picture, vec2((i + 0.5) / 4, 0.75), 0)", 3,
              image.view(VK_IMAGE_VIEW_TYPE_2D, &conversion),
              {.pNext = &conversion, .addressModeU = kClamp, .addressModeV = kClamp, .addressModeW = kClamp});
  const std::vector<float> expected = {1, 1, 1, 1, 0, 0, 0, 1, 1, 0, 0, 1};
  for (size_t i = 0; i < expected.size(); ++i) EXPECT_NEAR(got[i], expected[i], 0.005) << i;
}

TEST(LinearFilter, GivesEqualTexelsTheirOwnValue) {
  TestDevice device;
  const Texture image(device, {.format = VK_FORMAT_R32G32_SFLOAT, .extent = {2, 2, 1}});
  const auto one = std::bit_cast<uint32_t>(1.0F), other = std::bit_cast<uint32_t>(-0.7F);
  image.write({one, other, one, other, one, other, one, other});
  constexpr uint32_t kLookups = 32;
  const std::vector<float> got =
      look_up(device, "sampler2D", "textureLod(picture, vec2(0.0137, 0.0291) * i, 0)", kLookups, image.view(),
              {.magFilter = VK_FILTER_LINEAR, .minFilter = VK_FILTER_LINEAR});
  for (size_t i = 0; i < kLookups; ++i) EXPECT_EQ(std::pair(got[4 * i], got[4 * i + 1]), std::pair(1.0F, -0.7F)) << i;
}

TEST(LinearFilter, KeepsAnOpaqueImageOpaque) {
  TestDevice device;
  const Texture image(device, {.format = VK_FORMAT_R8G8B8A8_UNORM, .extent = {2, 2, 1}, .levels = 2});
  image.write(WordList(4, 0xff000000));
  image.write({0xff000000}, image.whole_level(1));
  constexpr uint32_t kLookups = 32;
  const std::vector<float> got =
      look_up(device, "sampler2D", "textureLod(picture, vec2(0.0137, 0.0291) * i, 0.031 * i)", kLookups, image.view(),
              {.magFilter = VK_FILTER_LINEAR,
               .minFilter = VK_FILTER_LINEAR,
               .mipmapMode = VK_SAMPLER_MIPMAP_MODE_LINEAR,
               .maxLod = 1});
  for (size_t i = 0; i < kLookups; ++i) EXPECT_EQ(got[4 * i + 3], 1.0F) << i;
}

TEST(Anisotropy, KeepsStripesThatRunAlongTheFootprint) {
  TestDevice device;
  const Texture image(device, {.format = VK_FORMAT_R8_UNORM, .extent = {4, 4, 1}, .levels = 3});
  image.write({0xffffffff, 0, 0x0000ffff, 0});
  image.write({0x80808080}, image.whole_level(1));
  image.write({0x80}, image.whole_level(2));
  const auto red_of_rows = [&](float anisotropy, VkFilter filter = VK_FILTER_LINEAR) {
    const std::vector<float> got =
        look_up(device, "sampler2D", "textureGrad(picture, vec2(0.5, (i + 0.5) / 4), vec2(1, 0), vec2(0, 0.25))", 3,
                image.view(),
                {.magFilter = VK_FILTER_LINEAR,
                 .minFilter = filter,
                 .anisotropyEnable = VK_TRUE,
                 .maxAnisotropy = anisotropy,
                 .maxLod = 2});
    return std::vector<long>({std::lround(got[0] * 100), std::lround(got[4] * 100), std::lround(got[8] * 100)});
  };
  EXPECT_EQ(red_of_rows(1), std::vector<long>({50, 50, 50}));
  EXPECT_EQ(red_of_rows(16), std::vector<long>({100, 0, 50}));
  EXPECT_EQ(red_of_rows(16, VK_FILTER_NEAREST), std::vector<long>({100, 0, 50}));
}

TEST(Cubes, GiveACornerTheMeanOfItsThreeFaces) {
  TestDevice device;
  const Texture cube(device, {.format = VK_FORMAT_R8G8B8A8_UNORM,
                              .extent = {1, 1, 1},
                              .layers = 6,
                              .flags = VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT});
  cube.write({0xff, 0, 0xff00, 0, 0xff0000, 0});
  VkImageView view = cube.view(VK_IMAGE_VIEW_TYPE_CUBE);
  const VkSamplerCreateInfo linear = {.magFilter = VK_FILTER_LINEAR, .minFilter = VK_FILTER_LINEAR};
  const std::vector<float> filtered =
      look_up(device, "samplerCube", "textureLod(picture, vec3(1), 0)", 1, view, linear);
  for (size_t channel = 0; channel < 3; ++channel) EXPECT_NEAR(filtered[channel], 1 / 3.0, 1e-5);
  const std::vector<float> gathered =
      look_up(device, "samplerCube", "textureGather(picture, vec3(1))", 1, view, linear);
  EXPECT_NEAR(gathered[0] + gathered[1] + gathered[2] + gathered[3], 4 / 3.0, 1e-5);
}

}  // namespace
}  // namespace tepui::test
