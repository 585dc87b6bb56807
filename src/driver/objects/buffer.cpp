#include "driver/objects/buffer.hpp"

#include "driver/description/formats.hpp"
#include "driver/description/properties.hpp"
#include "driver/objects/device.hpp"
#include "driver/objects/memory.hpp"

namespace tepui::driver {

Buffer::Buffer(Device& device, const VkBufferCreateInfo& info) : size_(info.size) {
  if (size_ > device_properties().maxBufferSize) throw Refusal{VK_ERROR_OUT_OF_DEVICE_MEMORY};
  const auto* usage2 = find_in_chain<VkBufferUsageFlags2CreateInfo>(info.pNext);
  const VkBufferUsageFlags2 usage = usage2 != nullptr ? usage2->usage : info.usage;
  const bool has_address = (usage & VK_BUFFER_USAGE_2_SHADER_DEVICE_ADDRESS_BIT) != 0;
  if (has_address && device.instance().settings().is_checked) listed_in_ = &device.addressed_buffers();
}

Buffer::~Buffer() {
  if (listed_in_ != nullptr && data_ != nullptr) listed_in_->remove({data_, size_});
}

void Buffer::bind(std::byte* memory) {
  if (listed_in_ != nullptr) listed_in_->add({memory, size_});
  data_ = memory;
}

VkResult vkCreateBuffer(VkDevice device, const VkBufferCreateInfo* info, const VkAllocationCallbacks* callbacks,
                        VkBuffer* buffer) {
  return create(device, callbacks, buffer, object_of(device), *info);
}

void vkDestroyBuffer(VkDevice device, VkBuffer buffer, const VkAllocationCallbacks* callbacks) {
  destroy(device, callbacks, buffer);
}

void vkGetBufferMemoryRequirements(VkDevice, VkBuffer buffer, VkMemoryRequirements* requirements) {
  *requirements = memory_requirements(object_of(buffer).size());
}

void vkGetBufferMemoryRequirements2(VkDevice, const VkBufferMemoryRequirementsInfo2* info,
                                    VkMemoryRequirements2* requirements) {
  write_memory_requirements(object_of(info->buffer).size(), *requirements);
}

void vkGetDeviceBufferMemoryRequirements(VkDevice, const VkDeviceBufferMemoryRequirements* info,
                                         VkMemoryRequirements2* requirements) {
  write_memory_requirements(info->pCreateInfo->size, *requirements);
}

VkResult vkBindBufferMemory(VkDevice, VkBuffer buffer, VkDeviceMemory memory, VkDeviceSize offset) {
  object_of(buffer).bind(object_of(memory).at(offset));
  return VK_SUCCESS;
}

VkResult vkBindBufferMemory2(VkDevice device, uint32_t count, const VkBindBufferMemoryInfo* infos) {
  for (const VkBindBufferMemoryInfo& info : std::span(infos, count)) {
    vkBindBufferMemory(device, info.buffer, info.memory, info.memoryOffset);
    write_bind_status(info.pNext);
  }
  return VK_SUCCESS;
}

VkDeviceAddress vkGetBufferDeviceAddress(VkDevice, const VkBufferDeviceAddressInfo* info) {
  return reinterpret_cast<VkDeviceAddress>(object_of(info->buffer).at(0));
}

BufferView::BufferView(const VkBufferViewCreateInfo& info)
    : texels(object_of(info.buffer).range(info.offset, info.range)) {
  const graphics::TexelFormat format = texel_format_of(info.format);
  const uint32_t texel_bytes = graphics::layout_of(format).bytes();
  const auto count = static_cast<uint32_t>(texels.size() / texel_bytes);
  texels = texels.first(size_t{count} * texel_bytes);
  words = graphics::texel_buffer_words(format, count);
}

VkResult vkCreateBufferView(VkDevice device, const VkBufferViewCreateInfo* info, const VkAllocationCallbacks* callbacks,
                            VkBufferView* view) {
  return create(device, callbacks, view, *info);
}

void vkDestroyBufferView(VkDevice device, VkBufferView view, const VkAllocationCallbacks* callbacks) {
  destroy(device, callbacks, view);
}

}  // namespace tepui::driver
