// Images: their transfers, their views, and the states of samplers.
#include <bit>

#include "driver/device.hpp"

namespace tepui::test {
namespace {

VkImageSubresourceLayers level_of_image(uint32_t level) {
  return {.aspectMask = VK_IMAGE_ASPECT_COLOR_BIT, .mipLevel = level, .layerCount = 1};
}

void clear_level(VkCommandBuffer commands, const TestImage& image, uint32_t level, const VkClearColorValue& colour) {
  const VkImageSubresourceRange range = {
      .aspectMask = VK_IMAGE_ASPECT_COLOR_BIT, .baseMipLevel = level, .levelCount = 1, .layerCount = 1};
  vkCmdClearColorImage(commands, image.handle, VK_IMAGE_LAYOUT_GENERAL, &colour, 1, &range);
}

/// These two take the first level of an image whose texels are words.
void upload(TestDevice& device, const TestImage& image, const WordList& texels, uint32_t row_length = 0) {
  const TestBuffer staging = device.buffer(texels);
  const VkBufferImageCopy region = {
      .bufferRowLength = row_length, .imageSubresource = level_of_image(0), .imageExtent = image.extent};
  device.run([&](VkCommandBuffer commands) {
    vkCmdCopyBufferToImage(commands, staging.handle, image.handle, VK_IMAGE_LAYOUT_GENERAL, 1, &region);
  });
}

WordList download(TestDevice& device, const TestImage& image) {
  const TestBuffer staging = device.buffer(WordList(size_t{image.extent.width} * image.extent.height));
  const VkBufferImageCopy region = {.imageSubresource = level_of_image(0), .imageExtent = image.extent};
  device.run([&](VkCommandBuffer commands) {
    vkCmdCopyImageToBuffer(commands, image.handle, VK_IMAGE_LAYOUT_GENERAL, staging.handle, 1, &region);
  });
  return staging.contents();
}

TEST(Images, AreClearedAndCopiedInParts) {
  TestDevice device;
  const TestImage from = device.image(VK_FORMAT_R32_UINT, 2, 2), to = device.image(VK_FORMAT_R8G8B8A8_UNORM, 3, 2);
  upload(device, from, {1, 2, 99, 3, 4}, /*row_length=*/3);
  device.run([&](VkCommandBuffer commands) {
    clear_level(commands, to, 0, {.float32 = {1, 0, 0.2F, 0}});
    barrier(commands);
    const VkImageCopy region = {.srcSubresource = level_of_image(0),
                                .srcOffset = {1, 0, 0},
                                .dstSubresource = level_of_image(0),
                                .dstOffset = {2, 0, 0},
                                .extent = {1, 2, 1}};
    vkCmdCopyImage(commands, from.handle, VK_IMAGE_LAYOUT_GENERAL, to.handle, VK_IMAGE_LAYOUT_GENERAL, 1, &region);
  });
  constexpr uint32_t kCleared = 0x003300ff;
  EXPECT_EQ(download(device, to), WordList({kCleared, kCleared, 2, kCleared, kCleared, 4}));
}

TEST(Images, AreStoredToInWhicheverFormatIsBound) {
  TestDevice device;
  const TestPipeline pipeline = device.pipeline(R"(
    layout(local_size_x = 3) in;
    layout(binding = 0) writeonly uniform image2D picture;
    void main() { imageStore(picture, ivec2(gl_LocalInvocationID.x, 0), vec4(1, 0, 0, 0)); })",
                                                {{VK_DESCRIPTOR_TYPE_STORAGE_IMAGE}});
  constexpr std::pair<VkFormat, uint32_t> kOnes[] = {
      {VK_FORMAT_R8G8B8A8_UNORM, 0xff}, {VK_FORMAT_R16G16_SFLOAT, 0x3c00}, {VK_FORMAT_R32_SFLOAT, 0x3f800000}};
  for (const auto& [format, one] : kOnes) {
    const TestImage image = device.image(format, 2, 2);
    upload(device, image, {5, 5, 5, 5});
    ASSERT_EQ(device.dispatch(pipeline,
                              {{.type = VK_DESCRIPTOR_TYPE_STORAGE_IMAGE,
                                .image = {.imageView = device.view(image), .imageLayout = VK_IMAGE_LAYOUT_GENERAL}}}),
              VK_SUCCESS);
    // The third invocation is out of range, and must not reach the second row.
    EXPECT_EQ(download(device, image), WordList({one, one, 5, 5}));
  }
}

TEST(Images, GoByTheBoundFormatIfAnotherIsDeclared) {
  TestDevice device({.validates = false});  // Vulkan leaves the result undefined.
  const TestPipeline pipeline = device.pipeline(R"(
    layout(binding = 0, rg16) writeonly uniform image2D picture;
    void main() { imageStore(picture, ivec2(0), vec4(1, 2, 0, 0)); })",
                                                {{VK_DESCRIPTOR_TYPE_STORAGE_IMAGE}});
  const TestImage image = device.image(VK_FORMAT_R16G16_SFLOAT, 1, 1);
  ASSERT_EQ(
      device.dispatch(pipeline, {{.type = VK_DESCRIPTOR_TYPE_STORAGE_IMAGE,
                                  .image = {.imageView = device.view(image), .imageLayout = VK_IMAGE_LAYOUT_GENERAL}}}),
      VK_SUCCESS);
  EXPECT_EQ(download(device, image), WordList({0x40003c00}));
}

TEST(Images, HaveNoDifferenceBetweenEqualTexels) {
  TestDevice device;
  const TestPipeline pipeline = device.pipeline(R"(
    layout(local_size_x = 4) in;
    layout(binding = 0, rgba8) readonly uniform image2D picture;
    layout(binding = 1) buffer B { float differences[]; };
    void main() {
      int x = int(gl_LocalInvocationID.x);
      differences[x] = imageLoad(picture, ivec2(x, 0)).r - imageLoad(picture, ivec2(x, 1)).r;
    })",
                                                {{VK_DESCRIPTOR_TYPE_STORAGE_IMAGE}, {}});
  const TestImage image = device.image(VK_FORMAT_R8G8B8A8_UNORM, 4, 2);
  upload(device, image, {3, 77, 131, 254, 3, 77, 131, 254});
  const TestBuffer differences = device.buffer({1, 1, 1, 1});
  ASSERT_EQ(
      device.dispatch(pipeline, {{.type = VK_DESCRIPTOR_TYPE_STORAGE_IMAGE,
                                  .image = {.imageView = device.view(image), .imageLayout = VK_IMAGE_LAYOUT_GENERAL}},
                                 {.binding = 1, .buffer = all_of(differences)}}),
      VK_SUCCESS);
  EXPECT_EQ(differences.contents(), WordList(4, 0));
}

TEST(Images, AreCopiedByTheHost) {
  TestDevice device({.validates = false});  // The tests' device does not enable the feature, nor its image the use.
  const TestImage image = device.image(VK_FORMAT_R32_UINT, 2, 2);
  const WordList padded_rows = {1, 2, 0, 3, 4};
  const VkMemoryToImageCopy region = {.sType = VK_STRUCTURE_TYPE_MEMORY_TO_IMAGE_COPY,
                                      .pHostPointer = padded_rows.data(),
                                      .memoryRowLength = 3,
                                      .imageSubresource = level_of_image(0),
                                      .imageExtent = image.extent};
  const VkCopyMemoryToImageInfo info = {.sType = VK_STRUCTURE_TYPE_COPY_MEMORY_TO_IMAGE_INFO,
                                        .dstImage = image.handle,
                                        .dstImageLayout = VK_IMAGE_LAYOUT_GENERAL,
                                        .regionCount = 1,
                                        .pRegions = &region};
  require_success(
      device.instance().function<PFN_vkCopyMemoryToImage>("vkCopyMemoryToImageEXT")(device.handle(), &info));
  EXPECT_EQ(download(device, image), WordList({1, 2, 3, 4}));
}

/// One pipeline meets every state. Level 0 of its image is 10 * y + x, and levels 1 and 2 are 100 and 200.
class Samplers : public testing::Test {
 protected:
  Samplers() {
    WordList texels;
    for (uint32_t y = 0; y < kSide; ++y)
      for (uint32_t x = 0; x < kSide; ++x) texels.push_back(std::bit_cast<uint32_t>(static_cast<float>(10 * y + x)));
    upload(device_, image_, texels);
    device_.run([&](VkCommandBuffer commands) {
      clear_level(commands, image_, 1, {.float32 = {100}});
      clear_level(commands, image_, 2, {.float32 = {200}});
    });
  }

  struct Point {
    float u = 0, v = 0, level = 0;
  };

  /// Gives the red of the result.
  float sample(VkSamplerCreateInfo state, Point point, VkComponentMapping swizzle = {}) {
    state.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO;
    const auto bits = [](float number) { return std::bit_cast<uint32_t>(number); };
    const TestBuffer data = device_.buffer({bits(point.u), bits(point.v), bits(point.level)});
    const TestImage image = state.unnormalizedCoordinates == VK_TRUE ? only_first_level() : image_;
    require_success(
        device_.dispatch(pipeline_, {{.binding = 0, .buffer = all_of(data)},
                                     {.binding = 1,
                                      .type = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
                                      .image = {.sampler = device_.create(vkCreateSampler, vkDestroySampler, state),
                                                .imageView = device_.view(image, swizzle),
                                                .imageLayout = VK_IMAGE_LAYOUT_GENERAL}}}));
    return std::bit_cast<float>(data.words[0]);
  }

 private:
  static constexpr uint32_t kSide = 4;

  TestImage only_first_level() {
    const TestImage copy = device_.image(image_.format, kSide, kSide);
    upload(device_, copy, download(device_, image_));
    return copy;
  }

  TestDevice device_;
  const TestImage image_ = device_.image(VK_FORMAT_R32_SFLOAT, kSide, kSide, 3);
  const TestPipeline pipeline_ = device_.pipeline(R"(
    layout(binding = 0) buffer Data { vec3 data; };
    layout(binding = 1) uniform sampler2D picture;
    void main() { data.x = textureLod(picture, data.xy, data.z).r; })",
                                                  {{}, {VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER}});
};

TEST_F(Samplers, WrapEachAxisInItsOwnWay) {
  EXPECT_EQ(sample({.addressModeV = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE}, {1.3F, 1.3F}), 31);
  EXPECT_EQ(sample({.addressModeU = VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT}, {1.3F, 1.3F}), 12);
  EXPECT_EQ(sample({.addressModeU = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER,
                    .borderColor = VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE},
                   {1.3F, 0.3F}),
            1);
}

TEST_F(Samplers, BiasAndClampTheLevel) {
  EXPECT_EQ(sample({.mipLodBias = 1, .maxLod = 2}, {.level = 1}), 200);
  EXPECT_EQ(sample({.maxLod = 1}, {.level = 2}), 100);
  EXPECT_EQ(sample({.mipmapMode = VK_SAMPLER_MIPMAP_MODE_LINEAR, .minLod = 1.5F, .maxLod = 2}, {}), 150);
}

TEST_F(Samplers, FilterInUnnormalizedCoordinates) {
  EXPECT_EQ(sample({.magFilter = VK_FILTER_LINEAR,
                    .minFilter = VK_FILTER_LINEAR,
                    .addressModeU = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
                    .addressModeV = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
                    .unnormalizedCoordinates = VK_TRUE},
                   {2, 1.5F}),
            11.5F);
}

TEST_F(Samplers, FollowTheSwizzleOfTheView) {
  EXPECT_EQ(sample({}, {0.6F, 0.6F}), 22);
  EXPECT_EQ(sample({}, {0.6F, 0.6F}, {.r = VK_COMPONENT_SWIZZLE_A}), 1);
}

}  // namespace
}  // namespace tepui::test
