#include "driver/objects/descriptor_set.hpp"

#include "driver/objects/device.hpp"

namespace tepui::driver {

DescriptorSet::DescriptorSet(Allocator& allocator, std::shared_ptr<const SetShape> shape, uint32_t variable_count)
    : shape_(std::move(shape)), blocks_(&allocator) {
  const runtime::host::SetLayout& layout = shape_->layout();
  blocks_.resize(SetBlock::count_for(shape_->has_variable_count() ? layout.size(variable_count) : layout.size()));
  shape_->write_immutable_samplers(memory());
}

/// Each set has memory of its own, so a pool is never fragmented, and only its number of sets is a limit.
class DescriptorPool : public VkDescriptorPool_T {
 public:
  DescriptorPool(Allocator allocator, uint32_t most) : sets(std::move(allocator)), most_sets(most) {}

  Pool<DescriptorSet> sets;
  uint32_t most_sets;
};

VkResult vkCreateDescriptorPool(VkDevice device, const VkDescriptorPoolCreateInfo* info,
                                const VkAllocationCallbacks* callbacks, VkDescriptorPool* pool) {
  return create(device, callbacks, pool, allocator_for(device, callbacks), info->maxSets);
}

void vkDestroyDescriptorPool(VkDevice device, VkDescriptorPool pool, const VkAllocationCallbacks* callbacks) {
  destroy(device, callbacks, pool);
}

VkResult vkResetDescriptorPool(VkDevice, VkDescriptorPool pool, VkDescriptorPoolResetFlags) {
  object_of(pool).sets.members().clear();
  return VK_SUCCESS;
}

VkResult vkAllocateDescriptorSets(VkDevice, const VkDescriptorSetAllocateInfo* info, VkDescriptorSet* sets) {
  DescriptorPool& pool = object_of(info->descriptorPool);
  const auto* counts = find_in_chain<VkDescriptorSetVariableDescriptorCountAllocateInfo>(info->pNext);
  const bool has_counts = counts != nullptr && counts->descriptorSetCount != 0;
  pool.sets.allocate(std::span(sets, info->descriptorSetCount), [&](size_t i) {
    if (pool.sets.members().size() >= pool.most_sets) throw Refusal{VK_ERROR_OUT_OF_POOL_MEMORY};
    return pool.sets.add(object_of(info->pSetLayouts[i]).shape, has_counts ? counts->pDescriptorCounts[i] : 0);
  });
  return VK_SUCCESS;
}

VkResult vkFreeDescriptorSets(VkDevice, VkDescriptorPool pool, uint32_t count, const VkDescriptorSet* sets) {
  object_of(pool).sets.free(std::span(sets, count));
  return VK_SUCCESS;
}

}  // namespace tepui::driver
