// Swapchains, on a headless surface.
#include <sys/socket.h>
#include <unistd.h>

#include "driver/device.hpp"
#include "driver/windows/socket_watch.hpp"

namespace tepui::test {
namespace {

class Swapchains : public testing::Test {
 protected:
  static constexpr uint32_t kImages = 3;

  Swapchains() {
    const VkHeadlessSurfaceCreateInfoEXT headless = {.sType = VK_STRUCTURE_TYPE_HEADLESS_SURFACE_CREATE_INFO_EXT};
    const auto create_surface =
        device_.instance().function<PFN_vkCreateHeadlessSurfaceEXT>("vkCreateHeadlessSurfaceEXT");
    require_success(create_surface(device_.instance().handle(), &headless, nullptr, &surface_));
    const VkSwapchainCreateInfoKHR info = {.sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
                                           .surface = surface_,
                                           .minImageCount = kImages,
                                           .imageFormat = VK_FORMAT_B8G8R8A8_UNORM,
                                           .imageExtent = {5, 3},
                                           .imageArrayLayers = 1,
                                           .imageUsage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
                                           .preTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
                                           .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
                                           .presentMode = VK_PRESENT_MODE_FIFO_KHR};
    require_success(vkCreateSwapchainKHR(device_.handle(), &info, nullptr, &swapchain_));
    uint32_t count = kImages;
    require_success(vkGetSwapchainImagesKHR(device_.handle(), swapchain_, &count, images_));
  }

  ~Swapchains() override {
    vkDeviceWaitIdle(device_.handle());
    vkDestroySwapchainKHR(device_.handle(), swapchain_, nullptr);
    vkDestroySurfaceKHR(device_.instance().handle(), surface_, nullptr);
  }

  VkResult acquire(uint64_t timeout, uint32_t& index) {
    VkFence fence = device_.create(vkCreateFence, vkDestroyFence, {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO});
    const VkResult result = vkAcquireNextImageKHR(device_.handle(), swapchain_, timeout, VK_NULL_HANDLE, fence, &index);
    if (result == VK_SUCCESS) require_success(vkWaitForFences(device_.handle(), 1, &fence, VK_TRUE, UINT64_MAX));
    return result;
  }

  VkResult present(uint32_t index) {
    const VkImageMemoryBarrier2 transition = {.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER_2,
                                              .srcStageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT,
                                              .newLayout = VK_IMAGE_LAYOUT_PRESENT_SRC_KHR,
                                              .image = images_[index],
                                              .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    const VkDependencyInfo dependency = {
        .sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO, .imageMemoryBarrierCount = 1, .pImageMemoryBarriers = &transition};
    device_.run([&](VkCommandBuffer commands) { vkCmdPipelineBarrier2(commands, &dependency); });
    const VkPresentInfoKHR info = {.sType = VK_STRUCTURE_TYPE_PRESENT_INFO_KHR,
                                   .swapchainCount = 1,
                                   .pSwapchains = &swapchain_,
                                   .pImageIndices = &index};
    return vkQueuePresentKHR(device_.queue(), &info);
  }

 private:
  TestDevice device_{{.presents = true}};
  VkSurfaceKHR surface_ = VK_NULL_HANDLE;
  VkSwapchainKHR swapchain_ = VK_NULL_HANDLE;
  VkImage images_[kImages] = {};
};

TEST_F(Swapchains, GiveTheirImagesInTurn) {
  for (uint32_t frame = 0; frame < 2 * kImages; ++frame) {
    uint32_t index = kImages;
    ASSERT_EQ(acquire(UINT64_MAX, index), VK_SUCCESS);
    EXPECT_EQ(index, frame % kImages);
    ASSERT_EQ(present(index), VK_SUCCESS);
  }
}

TEST_F(Swapchains, NeverGiveAnImageThatTheApplicationHolds) {
  uint32_t index = 0;
  for (uint32_t i = 0; i < kImages; ++i) ASSERT_EQ(acquire(0, index), VK_SUCCESS);
  EXPECT_EQ(acquire(0, index), VK_NOT_READY);
  EXPECT_EQ(acquire(1000, index), VK_TIMEOUT);
  ASSERT_EQ(present(1), VK_SUCCESS);
  constexpr uint64_t kMinute = 60'000'000'000;
  ASSERT_EQ(acquire(kMinute, index), VK_SUCCESS);
  EXPECT_EQ(index, 1U);
}

TEST(SocketWatch, SeesThatASocketIsClosedThoughItsNumberIsInUse) {
  int ends[2];
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
  const driver::SocketWatch watch(ends[0]);
  EXPECT_TRUE(watch.is_open());
  ASSERT_EQ(dup2(ends[1], ends[0]), ends[0]);
  EXPECT_FALSE(watch.is_open());
  for (const int end : ends) close(end);
  EXPECT_FALSE(watch.is_open());
}

}  // namespace
}  // namespace tepui::test
