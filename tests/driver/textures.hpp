// Images of any kind on a TestDevice, in the general layout, and short ways to fill and read them.
#pragma once

#include "driver/device.hpp"

namespace tepui::test {

struct TextureDescription {
  VkFormat format;
  VkExtent3D extent;  ///< The image is 3D if it has a depth.
  uint32_t levels = 1, layers = 1;
  VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT;
  VkImageUsageFlags usage = 0;  ///< Besides transfers and sampling.
  VkImageCreateFlags flags = 0;
  VkImageAspectFlags aspects = VK_IMAGE_ASPECT_COLOR_BIT;
};

class Texture {
 public:
  Texture(TestDevice& device, const TextureDescription& description);

  VkImage handle() const { return handle_; }
  VkImageSubresourceRange range() const;
  /// All the layers of a level.
  VkImageSubresourceLayers level(uint32_t number = 0, VkImageAspectFlags aspect = 0) const;
  VkBufferImageCopy whole_level(uint32_t number = 0, VkImageAspectFlags aspect = 0) const;
  VkImageView view(VkImageViewType type = VK_IMAGE_VIEW_TYPE_2D, const void* chain = nullptr) const;

  void write(const WordList& words, const VkBufferImageCopy& region) const;
  void write(const WordList& words) const { write(words, whole_level()); }
  WordList read(size_t word_count, const VkBufferImageCopy& region) const;
  WordList read(size_t word_count) const { return read(word_count, whole_level()); }

 private:
  TestDevice& device_;
  TextureDescription description_;
  VkImage handle_;
};

/// Evaluates `expression`, a vec4 of `uint i` and of `picture`, for each i below `count`.
std::vector<float> look_up(TestDevice& device, const std::string& sampler_type, const std::string& expression,
                           uint32_t count, VkImageView view, VkSamplerCreateInfo sampler = {});

}  // namespace tepui::test
