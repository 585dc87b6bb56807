// Images, texel buffers and samplers on the device. Images stay in the general layout.
#pragma once

#include "analyses/reflection.hpp"
#include "runtime/job.hpp"
#include "runtime/vulkan/device.hpp"

namespace tepui::runtime::vulkan {

class DeviceImage {
 public:
  /// Takes format and size from `image`, and no texels. A texel buffer's `usage` is a buffer's.
  DeviceImage(Session& session, const Image& image, const analyses::Resource& resource, VkFlags usage);

  /// Where the host puts the texels before `upload` and finds them after `download`.
  std::byte* staging() const { return staging_.bytes; }
  void upload(VkCommandBuffer commands) const;
  void download(VkCommandBuffer commands) const;

  VkImageView view = VK_NULL_HANDLE;
  VkBufferView buffer_view = VK_NULL_HANDLE;

 private:
  void make_texel_buffer(Session& session, const Image& image, VkBufferUsageFlags usage);
  void make_image(Session& session, const Image& image, const analyses::ImageShape& shape, VkImageUsageFlags usage);

  const Device* device_;
  MappedBuffer staging_;  ///< For a texel buffer, the buffer itself.
  VkImage handle_ = VK_NULL_HANDLE;
  VkImageSubresourceRange whole_ = {};
  std::vector<VkBufferImageCopy> levels_;
};

/// Fails unless the device can filter and compare the image's format as the sampler would.
void check_sampling(const Device& device, const Image& image, const Sampler& sampler);

VkSampler make_sampler(Session& session, const Sampler& sampler, bool for_integers);

}  // namespace tepui::runtime::vulkan
