#include "driver/textures.hpp"

#include <bit>

#include "support/format.hpp"

namespace tepui::test {

Texture::Texture(TestDevice& device, const TextureDescription& description)
    : device_(device),
      description_(description),
      handle_(device.create(vkCreateImage, vkDestroyImage,
                            {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                             .flags = description.flags,
                             .imageType = description.extent.depth > 1 ? VK_IMAGE_TYPE_3D : VK_IMAGE_TYPE_2D,
                             .format = description.format,
                             .extent = description.extent,
                             .mipLevels = description.levels,
                             .arrayLayers = description.layers,
                             .samples = description.samples,
                             .usage = description.usage | VK_IMAGE_USAGE_TRANSFER_SRC_BIT |
                                      VK_IMAGE_USAGE_TRANSFER_DST_BIT | VK_IMAGE_USAGE_SAMPLED_BIT})) {
  VkMemoryRequirements requirements = {};
  vkGetImageMemoryRequirements(device.handle(), handle_, &requirements);
  VkDeviceMemory memory =
      device.create(vkAllocateMemory, vkFreeMemory,
                    {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = requirements.size});
  require_success(vkBindImageMemory(device.handle(), handle_, memory, 0));
  const VkImageMemoryBarrier2 transition = {.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER_2,
                                            .dstStageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT,
                                            .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                            .image = handle_,
                                            .subresourceRange = range()};
  const VkDependencyInfo dependency = {
      .sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO, .imageMemoryBarrierCount = 1, .pImageMemoryBarriers = &transition};
  device.run([&](VkCommandBuffer commands) { vkCmdPipelineBarrier2(commands, &dependency); });
}

VkImageSubresourceRange Texture::range() const {
  return {.aspectMask = description_.aspects, .levelCount = description_.levels, .layerCount = description_.layers};
}

VkImageSubresourceLayers Texture::level(uint32_t number, VkImageAspectFlags aspect) const {
  return {
      .aspectMask = aspect != 0 ? aspect : description_.aspects, .mipLevel = number, .layerCount = description_.layers};
}

VkBufferImageCopy Texture::whole_level(uint32_t number, VkImageAspectFlags aspect) const {
  const auto [width, height, depth] = description_.extent;
  return {
      .imageSubresource = level(number, aspect),
      .imageExtent = {std::max(width >> number, 1U), std::max(height >> number, 1U), std::max(depth >> number, 1U)}};
}

VkImageView Texture::view(VkImageViewType type, const void* chain) const {
  return device_.create(vkCreateImageView, vkDestroyImageView,
                        {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                         .pNext = chain,
                         .image = handle_,
                         .viewType = type,
                         .format = description_.format,
                         .subresourceRange = range()});
}

void Texture::write(const WordList& words, const VkBufferImageCopy& region) const {
  const TestBuffer staging = device_.buffer(words);
  device_.run([&](VkCommandBuffer commands) {
    vkCmdCopyBufferToImage(commands, staging.handle, handle_, VK_IMAGE_LAYOUT_GENERAL, 1, &region);
  });
}

WordList Texture::read(size_t word_count, const VkBufferImageCopy& region) const {
  const TestBuffer staging = device_.buffer(WordList(word_count));
  device_.run([&](VkCommandBuffer commands) {
    vkCmdCopyImageToBuffer(commands, handle_, VK_IMAGE_LAYOUT_GENERAL, staging.handle, 1, &region);
  });
  return staging.contents();
}

std::vector<float> look_up(TestDevice& device, const std::string& sampler_type, const std::string& expression,
                           uint32_t count, VkImageView view, VkSamplerCreateInfo sampler) {
  sampler.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO;
  VkSampler handle = device.create(vkCreateSampler, vkDestroySampler, sampler);
  const TestPipeline pipeline =
      device.pipeline(format(R"(
    layout(local_size_x = 8) in;
    layout(binding = 0) buffer Results {{ vec4 results[]; }};
    layout(binding = 1) uniform {} picture;
    void main() {{ for (uint i = gl_LocalInvocationIndex; i < {}; i += 8) results[i] = {}; }})",
                             sampler_type, count, expression),
                      {{}, {.type = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, .immutable_sampler = handle}});
  const TestBuffer results = device.buffer(WordList(size_t{4} * count));
  require_success(device.dispatch(pipeline, {{.binding = 0, .buffer = all_of(results)},
                                             {.binding = 1,
                                              .type = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
                                              .image = {.imageView = view, .imageLayout = VK_IMAGE_LAYOUT_GENERAL}}}));
  std::vector<float> numbers;
  for (const uint32_t word : results.words) numbers.push_back(std::bit_cast<float>(word));
  return numbers;
}

}  // namespace tepui::test
