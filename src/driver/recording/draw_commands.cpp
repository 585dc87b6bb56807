// The recording of draws, of the buffers that they read, and of transform feedback.
#include "driver/objects/buffer.hpp"
#include "driver/recording/command_buffer.hpp"

namespace tepui::driver {
namespace {

const BoundGraphics* bound_graphics(VkCommandBuffer handle) {
  CommandBuffer& buffer = object_of(handle);
  return buffer.graphics().kept(buffer.list(), buffer.bind_point(VK_PIPELINE_BIND_POINT_GRAPHICS));
}

/// Empty for a null buffer.
std::span<std::byte> bound_range(VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size) {
  return buffer != VK_NULL_HANDLE ? object_of(buffer).range(offset, size) : std::span<std::byte>();
}

uint32_t bytes_of_index(VkIndexType type) {
  if (type == VK_INDEX_TYPE_UINT16) return sizeof(uint16_t);
  return type == VK_INDEX_TYPE_UINT32 ? sizeof(uint32_t) : sizeof(uint8_t);
}

void draw_indirectly(VkCommandBuffer buffer, bool is_indexed, VkBuffer records, VkDeviceSize offset,
                     uint32_t most_draws, uint32_t stride, const std::byte* count = nullptr) {
  record(buffer, DrawIndirect{.bound = bound_graphics(buffer),
                              .is_indexed = is_indexed,
                              .records = object_of(records).range(offset, VK_WHOLE_SIZE),
                              .stride = stride,
                              .most_draws = most_draws,
                              .count = count});
}

FeedbackCounters counters_of(uint32_t first, uint32_t count, const VkBuffer* buffers, const VkDeviceSize* offsets) {
  FeedbackCounters counters = {};
  for (uint32_t i = 0; buffers != nullptr && i < count; ++i) {
    if (buffers[i] == VK_NULL_HANDLE) continue;
    counters.at(first + i) = object_of(buffers[i]).at(offsets != nullptr ? offsets[i] : 0);
  }
  return counters;
}

}  // namespace

void vkCmdBindVertexBuffers2(VkCommandBuffer buffer, uint32_t first, uint32_t count, const VkBuffer* buffers,
                             const VkDeviceSize* offsets, const VkDeviceSize* sizes, const VkDeviceSize* strides) {
  GraphicsBindings& bindings = object_of(buffer).graphics();
  for (uint32_t i = 0; i < count; ++i) {
    bindings.bind_vertices(first + i, bound_range(buffers[i], offsets[i], sizes != nullptr ? sizes[i] : VK_WHOLE_SIZE));
    if (strides != nullptr) bindings.dynamic_state().input.strides[first + i] = static_cast<uint32_t>(strides[i]);
  }
}

void vkCmdBindVertexBuffers(VkCommandBuffer buffer, uint32_t first, uint32_t count, const VkBuffer* buffers,
                            const VkDeviceSize* offsets) {
  vkCmdBindVertexBuffers2(buffer, first, count, buffers, offsets, nullptr, nullptr);
}

void vkCmdBindIndexBuffer2(VkCommandBuffer buffer, VkBuffer indices, VkDeviceSize offset, VkDeviceSize size,
                           VkIndexType type) {
  object_of(buffer).graphics().bind_indices(bound_range(indices, offset, size), bytes_of_index(type));
}

void vkCmdBindIndexBuffer(VkCommandBuffer buffer, VkBuffer indices, VkDeviceSize offset, VkIndexType type) {
  vkCmdBindIndexBuffer2(buffer, indices, offset, VK_WHOLE_SIZE, type);
}

void vkCmdDraw(VkCommandBuffer buffer, uint32_t count, uint32_t instances, uint32_t first, uint32_t first_instance) {
  record(buffer,
         Draw{.bound = bound_graphics(buffer),
              .range = {.count = count, .first = first, .instances = instances, .first_instance = first_instance}});
}

void vkCmdDrawIndexed(VkCommandBuffer buffer, uint32_t count, uint32_t instances, uint32_t first, int32_t vertex_offset,
                      uint32_t first_instance) {
  record(buffer, Draw{.bound = bound_graphics(buffer),
                      .range = {.is_indexed = true,
                                .count = count,
                                .first = first,
                                .instances = instances,
                                .first_instance = first_instance,
                                .vertex_offset = vertex_offset}});
}

void vkCmdDrawIndirect(VkCommandBuffer buffer, VkBuffer records, VkDeviceSize offset, uint32_t draws, uint32_t stride) {
  draw_indirectly(buffer, false, records, offset, draws, stride);
}

void vkCmdDrawIndexedIndirect(VkCommandBuffer buffer, VkBuffer records, VkDeviceSize offset, uint32_t draws,
                              uint32_t stride) {
  draw_indirectly(buffer, true, records, offset, draws, stride);
}

void vkCmdDrawIndirectCount(VkCommandBuffer buffer, VkBuffer records, VkDeviceSize offset, VkBuffer count,
                            VkDeviceSize count_offset, uint32_t most_draws, uint32_t stride) {
  draw_indirectly(buffer, false, records, offset, most_draws, stride, object_of(count).at(count_offset));
}

void vkCmdDrawIndexedIndirectCount(VkCommandBuffer buffer, VkBuffer records, VkDeviceSize offset, VkBuffer count,
                                   VkDeviceSize count_offset, uint32_t most_draws, uint32_t stride) {
  draw_indirectly(buffer, true, records, offset, most_draws, stride, object_of(count).at(count_offset));
}

void vkCmdBindTransformFeedbackBuffersEXT(VkCommandBuffer buffer, uint32_t first, uint32_t count,
                                          const VkBuffer* buffers, const VkDeviceSize* offsets,
                                          const VkDeviceSize* sizes) {
  for (uint32_t i = 0; i < count; ++i) {
    object_of(buffer).graphics().feedback_buffers.at(first + i) =
        bound_range(buffers[i], offsets[i], sizes != nullptr ? sizes[i] : VK_WHOLE_SIZE);
  }
}

void vkCmdBeginTransformFeedbackEXT(VkCommandBuffer buffer, uint32_t first, uint32_t count, const VkBuffer* counters,
                                    const VkDeviceSize* offsets) {
  record(buffer, BeginFeedback{.buffers = object_of(buffer).graphics().feedback_buffers,
                               .counters = counters_of(first, count, counters, offsets)});
}

void vkCmdEndTransformFeedbackEXT(VkCommandBuffer buffer, uint32_t first, uint32_t count, const VkBuffer* counters,
                                  const VkDeviceSize* offsets) {
  record(buffer, EndFeedback{counters_of(first, count, counters, offsets)});
}

void vkCmdDrawIndirectByteCountEXT(VkCommandBuffer buffer, uint32_t instances, uint32_t first_instance,
                                   VkBuffer counter, VkDeviceSize offset, uint32_t counter_offset, uint32_t stride) {
  record(buffer, DrawCaptured{.bound = bound_graphics(buffer),
                              .range = {.instances = instances, .first_instance = first_instance},
                              .counter = object_of(counter).at(offset),
                              .counter_offset = counter_offset,
                              .stride = stride});
}

}  // namespace tepui::driver
