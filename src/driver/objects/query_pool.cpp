#include "driver/objects/query_pool.hpp"

#include "driver/objects/device.hpp"

namespace tepui::driver {

QueryPool::QueryPool(const VkQueryPoolCreateInfo& info, Allocator allocator)
    : allocator_(std::move(allocator)),
      queries_(info.queryCount, &allocator_),
      kind_{.type = info.queryType, .statistics = info.pipelineStatistics} {}

VkResult vkCreateQueryPool(VkDevice device, const VkQueryPoolCreateInfo* info, const VkAllocationCallbacks* callbacks,
                           VkQueryPool* pool) {
  return create(device, callbacks, pool, *info, allocator_for(device, callbacks));
}

void vkDestroyQueryPool(VkDevice device, VkQueryPool pool, const VkAllocationCallbacks* callbacks) {
  destroy(device, callbacks, pool);
}

void vkResetQueryPool(VkDevice device, VkQueryPool pool, uint32_t first, uint32_t count) {
  ResetQueries{object_of(pool).queries(first, count)}.reset(object_of(device).progress());
}

VkResult vkGetQueryPoolResults(VkDevice device, VkQueryPool pool, uint32_t first, uint32_t count, size_t, void* data,
                               VkDeviceSize stride, VkQueryResultFlags flags) {
  Progress& progress = object_of(device).progress();
  progress.refuse_if_lost();
  const CopyQueryResults results = {.queries = object_of(pool).queries(first, count),
                                    .kind = object_of(pool).kind(),
                                    .destination = static_cast<std::byte*>(data),
                                    .stride = stride,
                                    .flags = flags};
  return results.copy(progress) ? VK_SUCCESS : VK_NOT_READY;
}

}  // namespace tepui::driver
