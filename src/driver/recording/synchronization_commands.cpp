// The recording of barriers, events and queries. Commands run one after another, so stages and accesses do not matter.
#include "driver/execution/events.hpp"
#include "driver/objects/buffer.hpp"
#include "driver/objects/query_pool.hpp"
#include "driver/objects/synchronization.hpp"
#include "driver/recording/command_buffer.hpp"

namespace tepui::driver {

void vkCmdPipelineBarrier(VkCommandBuffer, VkPipelineStageFlags, VkPipelineStageFlags, VkDependencyFlags, uint32_t,
                          const VkMemoryBarrier*, uint32_t, const VkBufferMemoryBarrier*, uint32_t,
                          const VkImageMemoryBarrier*) {}

void vkCmdPipelineBarrier2(VkCommandBuffer, const VkDependencyInfo*) {}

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
  for (VkEvent event : std::span(events, count)) record(buffer, AwaitEvent{&object_of(event).counter});
}

void vkCmdWaitEvents(VkCommandBuffer buffer, uint32_t count, const VkEvent* events, VkPipelineStageFlags,
                     VkPipelineStageFlags, uint32_t, const VkMemoryBarrier*, uint32_t, const VkBufferMemoryBarrier*,
                     uint32_t, const VkImageMemoryBarrier*) {
  vkCmdWaitEvents2(buffer, count, events, nullptr);
}

void vkCmdResetQueryPool(VkCommandBuffer buffer, VkQueryPool pool, uint32_t first, uint32_t count) {
  record(buffer, ResetQueries{object_of(pool).queries(first, count)});
}

void vkCmdBeginQuery(VkCommandBuffer buffer, VkQueryPool pool, uint32_t query, VkQueryControlFlags) {
  record(buffer, BeginStatistics{&object_of(pool).query(query)});
}

void vkCmdEndQuery(VkCommandBuffer buffer, VkQueryPool pool, uint32_t query) {
  record(buffer, EndStatistics{&object_of(pool).query(query)});
}

void vkCmdWriteTimestamp2(VkCommandBuffer buffer, VkPipelineStageFlags2, VkQueryPool pool, uint32_t query) {
  record(buffer, WriteTimestamp{&object_of(pool).query(query)});
}

void vkCmdWriteTimestamp(VkCommandBuffer buffer, VkPipelineStageFlagBits stage, VkQueryPool pool, uint32_t query) {
  vkCmdWriteTimestamp2(buffer, stage, pool, query);
}

void vkCmdCopyQueryPoolResults(VkCommandBuffer buffer, VkQueryPool pool, uint32_t first, uint32_t count,
                               VkBuffer destination, VkDeviceSize offset, VkDeviceSize stride,
                               VkQueryResultFlags flags) {
  record(buffer, CopyQueryResults{.queries = object_of(pool).queries(first, count),
                                  .statistics = object_of(pool).statistics(),
                                  .destination = object_of(destination).at(offset),
                                  .stride = stride,
                                  .flags = flags});
}

}  // namespace tepui::driver
