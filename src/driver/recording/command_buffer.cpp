#include "driver/recording/command_buffer.hpp"

#include "driver/objects/device.hpp"

namespace tepui::driver {

void CommandBuffer::begin() {
  reset();
  has_begun_ = true;
}

/// The state is large, and most buffers of a pool that is reset may not have been used.
void CommandBuffer::reset() {
  if (!std::exchange(has_begun_, false)) return;
  list_.clear();
  bind_points_ = {};
  graphics_ = {};
  pass_ = {};
  result_ = VK_SUCCESS;
}

class CommandPool : public VkCommandPool_T {
 public:
  explicit CommandPool(Allocator allocator) : buffers(std::move(allocator)) {}

  Pool<CommandBuffer> buffers;
};

VkResult vkCreateCommandPool(VkDevice device, const VkCommandPoolCreateInfo*, const VkAllocationCallbacks* callbacks,
                             VkCommandPool* pool) {
  return create(device, callbacks, pool, allocator_for(device, callbacks));
}

void vkDestroyCommandPool(VkDevice device, VkCommandPool pool, const VkAllocationCallbacks* callbacks) {
  destroy(device, callbacks, pool);
}

VkResult vkResetCommandPool(VkDevice, VkCommandPool pool, VkCommandPoolResetFlags) {
  for (CommandBuffer& buffer : object_of(pool).buffers.members()) buffer.reset();
  return VK_SUCCESS;
}

// A pool keeps no spare memory.
void vkTrimCommandPool(VkDevice, VkCommandPool, VkCommandPoolTrimFlags) {}

VkResult vkAllocateCommandBuffers(VkDevice, const VkCommandBufferAllocateInfo* info, VkCommandBuffer* buffers) {
  Pool<CommandBuffer>& pool = object_of(info->commandPool).buffers;
  pool.allocate(std::span(buffers, info->commandBufferCount), [&](size_t) { return pool.add(); });
  return VK_SUCCESS;
}

void vkFreeCommandBuffers(VkDevice, VkCommandPool pool, uint32_t count, const VkCommandBuffer* buffers) {
  object_of(pool).buffers.free(std::span(buffers, count));
}

VkResult vkResetCommandBuffer(VkCommandBuffer buffer, VkCommandBufferResetFlags) {
  object_of(buffer).reset();
  return VK_SUCCESS;
}

VkResult vkBeginCommandBuffer(VkCommandBuffer buffer, const VkCommandBufferBeginInfo*) {
  object_of(buffer).begin();
  return VK_SUCCESS;
}

VkResult vkEndCommandBuffer(VkCommandBuffer buffer) { return object_of(buffer).result(); }

void vkCmdExecuteCommands(VkCommandBuffer buffer, uint32_t count, const VkCommandBuffer* secondaries) {
  for (VkCommandBuffer secondary : std::span(secondaries, count))
    record(buffer, CallList{&object_of(secondary).list()});
}

// A group has one device.
void vkCmdSetDeviceMask(VkCommandBuffer, uint32_t) {}

}  // namespace tepui::driver
