// Blits, resolves, and the clears of depth and stencil.
#include "driver/textures.hpp"

namespace tepui::test {
namespace {

void blit_texture(TestDevice& device, const Texture& from, const Texture& to, const VkImageBlit& region,
                  VkFilter filter) {
  device.run([&](VkCommandBuffer commands) {
    vkCmdBlitImage(commands, from.handle(), VK_IMAGE_LAYOUT_GENERAL, to.handle(), VK_IMAGE_LAYOUT_GENERAL, 1, &region,
                   filter);
  });
}

TEST(Blits, MirrorStretchAndConvert) {
  TestDevice device;
  const Texture from(device, {VK_FORMAT_R8G8B8A8_UNORM, {2, 1, 1}}), to(device, {VK_FORMAT_B8G8R8A8_UNORM, {6, 1, 1}});
  from.write({0x01020304, 0x05060708});
  to.write(WordList(6, 9));
  blit_texture(device, from, to, {from.level(), {{0, 0, 0}, {2, 1, 1}}, to.level(), {{5, 0, 0}, {1, 1, 1}}},
               VK_FILTER_NEAREST);
  EXPECT_EQ(to.read(6), WordList({9, 0x05080706, 0x05080706, 0x01040302, 0x01040302, 9}));
}

TEST(Blits, MakeTheNextLevelOfEachLayerInLinearLight) {
  TestDevice device;
  const Texture image(device, {.format = VK_FORMAT_R8G8B8A8_SRGB, .extent = {2, 2, 1}, .levels = 2, .layers = 2});
  image.write({0, 0xfe0000ff, 0xfe0000ff, 0, 0x40404040, 0x40404040, 0x40404040, 0x40404040});
  blit_texture(device, image, image, {image.level(0), {{}, {2, 2, 1}}, image.level(1), {{}, {1, 1, 1}}},
               VK_FILTER_LINEAR);
  EXPECT_EQ(image.read(2, image.whole_level(1)), WordList({0x7f0000bc, 0x40404040}));
}

TEST(Blits, FilterAcrossSlices) {
  TestDevice device;
  const Texture image(device, {.format = VK_FORMAT_R8G8B8A8_UNORM, .extent = {1, 1, 4}, .levels = 2});
  image.write({10, 20, 100, 200});
  blit_texture(device, image, image, {image.level(0), {{}, {1, 1, 4}}, image.level(1), {{}, {1, 1, 2}}},
               VK_FILTER_LINEAR);
  EXPECT_EQ(image.read(2, image.whole_level(1)), WordList({15, 150}));
}

TEST(Blits, KeepEveryBitOfClearedDepthAndStencil) {
  TestDevice device;
  constexpr VkImageAspectFlags kBoth = VK_IMAGE_ASPECT_DEPTH_BIT | VK_IMAGE_ASPECT_STENCIL_BIT;
  const Texture from(device, {.format = VK_FORMAT_D24_UNORM_S8_UINT, .extent = {1, 1, 1}, .aspects = kBoth});
  const Texture to(device, {.format = VK_FORMAT_D24_UNORM_S8_UINT, .extent = {4, 1, 1}, .aspects = kBoth});
  device.run([&](VkCommandBuffer commands) {
    const VkClearDepthStencilValue value = {.depth = 1, .stencil = 0x142};
    const VkImageSubresourceRange range = from.range();
    vkCmdClearDepthStencilImage(commands, from.handle(), VK_IMAGE_LAYOUT_GENERAL, &value, 1, &range);
  });
  blit_texture(device, from, to, {from.level(), {{}, {1, 1, 1}}, to.level(), {{}, {4, 1, 1}}}, VK_FILTER_NEAREST);
  EXPECT_EQ(to.read(4, to.whole_level(0, VK_IMAGE_ASPECT_DEPTH_BIT)), WordList(4, 0xffffff));
  EXPECT_EQ(to.read(1, to.whole_level(0, VK_IMAGE_ASPECT_STENCIL_BIT)), WordList({0x42424242}));
}

TEST(Resolves, AverageTheSamplesOfARegionInEachLayer) {
  TestDevice device;
  const Texture from(device, {.format = VK_FORMAT_R8G8B8A8_UNORM,
                              .extent = {3, 2, 1},
                              .layers = 2,
                              .samples = VK_SAMPLE_COUNT_4_BIT,
                              .usage = VK_IMAGE_USAGE_STORAGE_BIT});
  const Texture to(device, {.format = VK_FORMAT_R8G8B8A8_UNORM, .extent = {2, 1, 1}, .layers = 2});
  const TestPipeline fill = device.pipeline(R"(
    layout(local_size_x = 3, local_size_y = 2, local_size_z = 2) in;
    layout(binding = 0, rgba8) writeonly uniform image2DMSArray picture;
    void main() {
      const ivec3 at = ivec3(gl_LocalInvocationID);
      for (int i = 0; i < 4; ++i) imageStore(picture, at, i, vec4(at, 2 * i) / 255);
    })",
                                            {{VK_DESCRIPTOR_TYPE_STORAGE_IMAGE}});
  require_success(device.dispatch(fill, {{.type = VK_DESCRIPTOR_TYPE_STORAGE_IMAGE,
                                          .image = {.imageView = from.view(VK_IMAGE_VIEW_TYPE_2D_ARRAY),
                                                    .imageLayout = VK_IMAGE_LAYOUT_GENERAL}}}));
  to.write(WordList(4, 9));
  device.run([&](VkCommandBuffer commands) {
    const VkImageResolve region = {from.level(), {2, 1, 0}, to.level(), {1, 0, 0}, {1, 1, 1}};
    vkCmdResolveImage(commands, from.handle(), VK_IMAGE_LAYOUT_GENERAL, to.handle(), VK_IMAGE_LAYOUT_GENERAL, 1,
                      &region);
  });
  EXPECT_EQ(to.read(4), WordList({9, 0x03000102, 9, 0x03010102}));
}

TEST(Resolves, CopyASourceOfOneSample) {
  TestDevice device({.validates = false});  // Vulkan does not allow it.
  const Texture from(device, {.format = VK_FORMAT_R8G8B8A8_UNORM, .extent = {1, 4, 1}});
  const Texture to(device, {.format = VK_FORMAT_R8G8B8A8_UNORM, .extent = {1, 4, 1}});
  from.write({1, 20, 40, 80});
  device.run([&](VkCommandBuffer commands) {
    const VkImageResolve region = {from.level(), {}, to.level(), {}, {1, 4, 1}};
    vkCmdResolveImage(commands, from.handle(), VK_IMAGE_LAYOUT_GENERAL, to.handle(), VK_IMAGE_LAYOUT_GENERAL, 1,
                      &region);
  });
  EXPECT_EQ(to.read(4), WordList({1, 20, 40, 80}));
}

}  // namespace
}  // namespace tepui::test
