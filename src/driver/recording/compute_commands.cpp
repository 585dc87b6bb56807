// The recording of bindings and dispatches. Compute is the one bind point that a queue without graphics can have.
#include "driver/execution/dispatch.hpp"
#include "driver/objects/buffer.hpp"
#include "driver/objects/descriptor_updates.hpp"
#include "driver/recording/command_buffer.hpp"
#include "support/error.hpp"

namespace tepui::driver {
namespace {

const SetShape& shape_of(VkPipelineLayout layout, uint32_t set) {
  const std::shared_ptr<const SetShape>& shape = object_of(layout).sets.at(set);
  if (!shape) fail("the pipeline layout has no descriptor set {}", set);
  return *shape;
}

/// A dispatch of no workgroups, with all that is bound.
Dispatch bound_dispatch(CommandBuffer& buffer) {
  Pipeline* pipeline = buffer.compute().pipeline;
  if (pipeline == nullptr) fail("a dispatch is recorded while no compute pipeline is bound");
  return {.pipeline = pipeline,
          .code = &pipeline->code(),
          .sets = buffer.compute().kept_sets(buffer.list()),
          .push_constants = buffer.push_constants().kept(buffer.list())};
}

}  // namespace

void vkCmdBindPipeline(VkCommandBuffer buffer, VkPipelineBindPoint, VkPipeline pipeline) {
  object_of(buffer).compute().pipeline = pointer_of(pipeline);
}

void vkCmdBindDescriptorSets(VkCommandBuffer handle, VkPipelineBindPoint, VkPipelineLayout, uint32_t first,
                             uint32_t count, const VkDescriptorSet* sets, uint32_t offset_count,
                             const uint32_t* dynamic_offsets) {
  CommandBuffer& buffer = object_of(handle);
  std::span<const uint32_t> offsets = buffer.list().keep_array(std::span(dynamic_offsets, offset_count));
  for (uint32_t i = 0; i < count; ++i) {
    if (sets[i] == VK_NULL_HANDLE) continue;
    DescriptorSet& set = object_of(sets[i]);
    const uint32_t wanted = set.shape().layout().dynamic_offset_count();
    if (wanted > offsets.size()) fail("descriptor set {} is bound with too few dynamic offsets", first + i);
    buffer.compute().bind_set(first + i, set.memory(), offsets.first(wanted));
    offsets = offsets.subspan(wanted);
  }
}

void vkCmdBindDescriptorSets2(VkCommandBuffer buffer, const VkBindDescriptorSetsInfo* info) {
  vkCmdBindDescriptorSets(buffer, VK_PIPELINE_BIND_POINT_COMPUTE, info->layout, info->firstSet,
                          info->descriptorSetCount, info->pDescriptorSets, info->dynamicOffsetCount,
                          info->pDynamicOffsets);
}

void vkCmdPushDescriptorSet(VkCommandBuffer handle, VkPipelineBindPoint, VkPipelineLayout layout, uint32_t set,
                            uint32_t count, const VkWriteDescriptorSet* writes) {
  CommandBuffer& buffer = object_of(handle);
  const SetShape& shape = shape_of(layout, set);
  const std::span<std::byte> memory = buffer.compute().push_set(buffer.list(), set, shape);
  for (const VkWriteDescriptorSet& write : std::span(writes, count)) write_descriptors(shape, memory, write);
}

void vkCmdPushDescriptorSet2(VkCommandBuffer buffer, const VkPushDescriptorSetInfo* info) {
  vkCmdPushDescriptorSet(buffer, VK_PIPELINE_BIND_POINT_COMPUTE, info->layout, info->set, info->descriptorWriteCount,
                         info->pDescriptorWrites);
}

void vkCmdPushDescriptorSetWithTemplate(VkCommandBuffer handle, VkDescriptorUpdateTemplate update_template,
                                        VkPipelineLayout layout, uint32_t set, const void* data) {
  CommandBuffer& buffer = object_of(handle);
  const SetShape& shape = shape_of(layout, set);
  object_of(update_template).write(shape, buffer.compute().push_set(buffer.list(), set, shape), data);
}

void vkCmdPushDescriptorSetWithTemplate2(VkCommandBuffer buffer, const VkPushDescriptorSetWithTemplateInfo* info) {
  vkCmdPushDescriptorSetWithTemplate(buffer, info->descriptorUpdateTemplate, info->layout, info->set, info->pData);
}

void vkCmdPushConstants(VkCommandBuffer buffer, VkPipelineLayout, VkShaderStageFlags stages, uint32_t offset,
                        uint32_t size, const void* values) {
  if ((stages & VK_SHADER_STAGE_COMPUTE_BIT) == 0) return;
  object_of(buffer).push_constants().write(offset, {static_cast<const std::byte*>(values), size});
}

void vkCmdPushConstants2(VkCommandBuffer buffer, const VkPushConstantsInfo* info) {
  vkCmdPushConstants(buffer, info->layout, info->stageFlags, info->offset, info->size, info->pValues);
}

void vkCmdDispatchBase(VkCommandBuffer buffer, uint32_t base_x, uint32_t base_y, uint32_t base_z, uint32_t x,
                       uint32_t y, uint32_t z) {
  Dispatch dispatch = bound_dispatch(object_of(buffer));
  dispatch.base = {base_x, base_y, base_z};
  dispatch.groups = {x, y, z};
  record(buffer, dispatch);
}

void vkCmdDispatch(VkCommandBuffer buffer, uint32_t x, uint32_t y, uint32_t z) {
  vkCmdDispatchBase(buffer, 0, 0, 0, x, y, z);
}

void vkCmdDispatchIndirect(VkCommandBuffer buffer, VkBuffer groups, VkDeviceSize offset) {
  Dispatch dispatch = bound_dispatch(object_of(buffer));
  dispatch.indirect_groups = object_of(groups).at(offset);
  record(buffer, dispatch);
}

}  // namespace tepui::driver
