// The recording of barriers, events, queries and conditions. Stages and accesses do not matter: only draws can be
// unfinished when the next command runs, and a barrier finishes them.
#include "driver/execution/events.hpp"
#include "driver/objects/buffer.hpp"
#include "driver/objects/query_pool.hpp"
#include "driver/objects/synchronization.hpp"
#include "driver/recording/command_buffer.hpp"

namespace tepui::driver {

void vkCmdPipelineBarrier(VkCommandBuffer buffer, VkPipelineStageFlags, VkPipelineStageFlags, VkDependencyFlags,
                          uint32_t, const VkMemoryBarrier*, uint32_t, const VkBufferMemoryBarrier*, uint32_t,
                          const VkImageMemoryBarrier*) {
  vkCmdPipelineBarrier2(buffer, nullptr);
}

void vkCmdPipelineBarrier2(VkCommandBuffer buffer, const VkDependencyInfo*) { record(buffer, FlushDrawing()); }

void vkCmdSetEvent2(VkCommandBuffer buffer, VkEvent event, const VkDependencyInfo*) {
  record(buffer, SetEvent{.event = &object_of(event).counter, .is_set = true});
}

void vkCmdSetEvent(VkCommandBuffer buffer, VkEvent event, VkPipelineStageFlags) {
  vkCmdSetEvent2(buffer, event, nullptr);
}

void vkCmdResetEvent2(VkCommandBuffer buffer, VkEvent event, VkPipelineStageFlags2) {
  record(buffer, SetEvent{.event = &object_of(event).counter, .is_set = false});
}

void vkCmdResetEvent(VkCommandBuffer buffer, VkEvent event, VkPipelineStageFlags stages) {
  vkCmdResetEvent2(buffer, event, stages);
}

void vkCmdWaitEvents2(VkCommandBuffer buffer, uint32_t count, const VkEvent* events, const VkDependencyInfo*) {
  record(buffer, FlushDrawing());
  for (VkEvent event : std::span(events, count)) record(buffer, AwaitEvent{&object_of(event).counter});
}

void vkCmdWaitEvents(VkCommandBuffer buffer, uint32_t count, const VkEvent* events, VkPipelineStageFlags,
                     VkPipelineStageFlags, uint32_t, const VkMemoryBarrier*, uint32_t, const VkBufferMemoryBarrier*,
                     uint32_t, const VkImageMemoryBarrier*) {
  vkCmdWaitEvents2(buffer, count, events, nullptr);
}

void vkCmdBeginConditionalRenderingEXT(VkCommandBuffer buffer, const VkConditionalRenderingBeginInfoEXT* info) {
  record(buffer, SetCondition{.word = object_of(info->buffer).at(info->offset),
                              .is_inverted = (info->flags & VK_CONDITIONAL_RENDERING_INVERTED_BIT_EXT) != 0});
}

void vkCmdEndConditionalRenderingEXT(VkCommandBuffer buffer) { record(buffer, SetCondition()); }

void vkCmdResetQueryPool(VkCommandBuffer buffer, VkQueryPool pool, uint32_t first, uint32_t count) {
  record(buffer, ResetQueries{object_of(pool).queries(first, count)});
}

void vkCmdBeginQueryIndexedEXT(VkCommandBuffer buffer, VkQueryPool handle, uint32_t query, VkQueryControlFlags,
                               uint32_t stream) {
  QueryPool& pool = object_of(handle);
  record(buffer, BeginQuery{.queries = pool.queries_from(query), .kind = pool.kind(), .stream = stream});
}

void vkCmdBeginQuery(VkCommandBuffer buffer, VkQueryPool pool, uint32_t query, VkQueryControlFlags flags) {
  vkCmdBeginQueryIndexedEXT(buffer, pool, query, flags, 0);
}

void vkCmdEndQueryIndexedEXT(VkCommandBuffer buffer, VkQueryPool handle, uint32_t query, uint32_t stream) {
  QueryPool& pool = object_of(handle);
  record(buffer, EndQuery{.queries = pool.queries_from(query), .kind = pool.kind(), .stream = stream});
}

void vkCmdEndQuery(VkCommandBuffer buffer, VkQueryPool pool, uint32_t query) {
  vkCmdEndQueryIndexedEXT(buffer, pool, query, 0);
}

void vkCmdWriteTimestamp2(VkCommandBuffer buffer, VkPipelineStageFlags2, VkQueryPool pool, uint32_t query) {
  record(buffer, WriteTimestamp{object_of(pool).queries_from(query)});
}

void vkCmdWriteTimestamp(VkCommandBuffer buffer, VkPipelineStageFlagBits stage, VkQueryPool pool, uint32_t query) {
  vkCmdWriteTimestamp2(buffer, stage, pool, query);
}

void vkCmdCopyQueryPoolResults(VkCommandBuffer buffer, VkQueryPool pool, uint32_t first, uint32_t count,
                               VkBuffer destination, VkDeviceSize offset, VkDeviceSize stride,
                               VkQueryResultFlags flags) {
  record(buffer, CopyQueryResults{.queries = object_of(pool).queries(first, count),
                                  .kind = object_of(pool).kind(),
                                  .destination = object_of(destination).at(offset),
                                  .stride = stride,
                                  .flags = flags});
}

}  // namespace tepui::driver
