// The binding of pipelines, descriptor sets and push constants, for draws and for dispatches.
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

/// Calls `bind` with each bind point that has one of the stages.
template <class Bind>
void for_each_bind_point(VkShaderStageFlags stages, Bind bind) {
  if ((stages & VK_SHADER_STAGE_ALL_GRAPHICS) != 0) bind(VK_PIPELINE_BIND_POINT_GRAPHICS);
  if ((stages & VK_SHADER_STAGE_COMPUTE_BIT) != 0) bind(VK_PIPELINE_BIND_POINT_COMPUTE);
}

}  // namespace

void vkCmdBindPipeline(VkCommandBuffer buffer, VkPipelineBindPoint point, VkPipeline pipeline) {
  object_of(buffer).bind_point(point).pipeline = pointer_of(pipeline);
}

void vkCmdBindDescriptorSets(VkCommandBuffer handle, VkPipelineBindPoint point, VkPipelineLayout, uint32_t first,
                             uint32_t count, const VkDescriptorSet* sets, uint32_t offset_count,
                             const uint32_t* dynamic_offsets) {
  CommandBuffer& buffer = object_of(handle);
  std::span<const uint32_t> offsets = buffer.list().keep_array(std::span(dynamic_offsets, offset_count));
  for (uint32_t i = 0; i < count; ++i) {
    if (sets[i] == VK_NULL_HANDLE) continue;
    DescriptorSet& set = object_of(sets[i]);
    const uint32_t wanted = set.shape().layout().dynamic_offset_count();
    if (wanted > offsets.size()) fail("descriptor set {} is bound with too few dynamic offsets", first + i);
    buffer.bind_point(point).bind_set(first + i, set.memory(), offsets.first(wanted));
    offsets = offsets.subspan(wanted);
  }
}

void vkCmdBindDescriptorSets2(VkCommandBuffer buffer, const VkBindDescriptorSetsInfo* info) {
  for_each_bind_point(info->stageFlags, [&](VkPipelineBindPoint point) {
    vkCmdBindDescriptorSets(buffer, point, info->layout, info->firstSet, info->descriptorSetCount,
                            info->pDescriptorSets, info->dynamicOffsetCount, info->pDynamicOffsets);
  });
}

void vkCmdPushDescriptorSet(VkCommandBuffer handle, VkPipelineBindPoint point, VkPipelineLayout layout, uint32_t set,
                            uint32_t count, const VkWriteDescriptorSet* writes) {
  CommandBuffer& buffer = object_of(handle);
  const SetShape& shape = shape_of(layout, set);
  const std::span<std::byte> memory = buffer.bind_point(point).push_set(buffer.list(), set, shape);
  for (const VkWriteDescriptorSet& write : std::span(writes, count)) write_descriptors(shape, memory, write);
}

void vkCmdPushDescriptorSet2(VkCommandBuffer buffer, const VkPushDescriptorSetInfo* info) {
  for_each_bind_point(info->stageFlags, [&](VkPipelineBindPoint point) {
    vkCmdPushDescriptorSet(buffer, point, info->layout, info->set, info->descriptorWriteCount, info->pDescriptorWrites);
  });
}

void vkCmdPushDescriptorSetWithTemplate(VkCommandBuffer handle, VkDescriptorUpdateTemplate update_template,
                                        VkPipelineLayout layout, uint32_t set, const void* data) {
  CommandBuffer& buffer = object_of(handle);
  const SetShape& shape = shape_of(layout, set);
  object_of(update_template)
      .write(shape, buffer.bind_point(object_of(update_template).bind_point()).push_set(buffer.list(), set, shape),
             data);
}

void vkCmdPushDescriptorSetWithTemplate2(VkCommandBuffer buffer, const VkPushDescriptorSetWithTemplateInfo* info) {
  vkCmdPushDescriptorSetWithTemplate(buffer, info->descriptorUpdateTemplate, info->layout, info->set, info->pData);
}

void vkCmdPushConstants(VkCommandBuffer buffer, VkPipelineLayout, VkShaderStageFlags stages, uint32_t offset,
                        uint32_t size, const void* values) {
  for_each_bind_point(stages, [&](VkPipelineBindPoint point) {
    object_of(buffer).bind_point(point).push_constants.write(offset, {static_cast<const std::byte*>(values), size});
  });
}

void vkCmdPushConstants2(VkCommandBuffer buffer, const VkPushConstantsInfo* info) {
  vkCmdPushConstants(buffer, info->layout, info->stageFlags, info->offset, info->size, info->pValues);
}

}  // namespace tepui::driver
