#include "driver/objects/layouts.hpp"

#include "driver/description/properties.hpp"
#include "driver/objects/device.hpp"
#include "driver/objects/sampler.hpp"
#include "support/error.hpp"

namespace tepui::driver {
namespace {

using runtime::host::DescriptorKind;

DescriptorKind kind_of(VkDescriptorType type) {
  switch (type) {
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER: return DescriptorKind::Buffer;
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC: return DescriptorKind::DynamicBuffer;
    case VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK: return DescriptorKind::InlineBlock;
    default: return DescriptorKind::Image;
  }
}

/// The binding whose count each set gives, or null.
const VkDescriptorSetLayoutBinding* variable_binding_of(const VkDescriptorSetLayoutCreateInfo& info) {
  const auto* flags = find_in_chain<VkDescriptorSetLayoutBindingFlagsCreateInfo>(info.pNext);
  for (uint32_t i = 0; flags != nullptr && i < flags->bindingCount; ++i) {
    if ((flags->pBindingFlags[i] & VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT) != 0) return &info.pBindings[i];
  }
  return nullptr;
}

bool is_partial(const VkDescriptorSetLayoutCreateInfo& info, const VkDescriptorSetLayoutBinding& binding) {
  constexpr VkDescriptorBindingFlags kPartial =
      VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT | VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT;
  const auto* flags = find_in_chain<VkDescriptorSetLayoutBindingFlagsCreateInfo>(info.pNext);
  return flags != nullptr && flags->bindingCount != 0 &&
         (flags->pBindingFlags[&binding - info.pBindings] & kPartial) != 0;
}

}  // namespace

SetShape::SetShape(const VkDescriptorSetLayoutCreateInfo& info)
    : has_variable_count_(variable_binding_of(info) != nullptr) {
  std::vector<runtime::host::BindingLayout> bindings;
  for (const VkDescriptorSetLayoutBinding& binding : std::span(info.pBindings, info.bindingCount)) {
    const VkDescriptorType type = binding.descriptorType;
    bindings.push_back({.binding = binding.binding,
                        .kind = kind_of(type),
                        .count = binding.descriptorCount,
                        .is_partial = is_partial(info, binding)});
    const bool has_samplers = type == VK_DESCRIPTOR_TYPE_SAMPLER || type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    if (!has_samplers || binding.pImmutableSamplers == nullptr) continue;
    for (VkSampler sampler : std::span(binding.pImmutableSamplers, binding.descriptorCount)) {
      immutable_samplers_[binding.binding].push_back(object_of(sampler).words);
    }
  }
  layout_ = runtime::host::SetLayout(bindings);
}

void SetShape::write_immutable_samplers(std::span<std::byte> set) const {
  for (const auto& [number, samplers] : immutable_samplers_) {
    const Binding& binding = *layout_.find(number);
    for (uint32_t i = 0; i < samplers.size() && binding.offset_of(i + 1) <= set.size(); ++i) {
      runtime::host::write_sampler(&set[binding.offset_of(i)], samplers[i]);
    }
  }
}

VkResult vkCreateDescriptorSetLayout(VkDevice device, const VkDescriptorSetLayoutCreateInfo* info,
                                     const VkAllocationCallbacks* callbacks, VkDescriptorSetLayout* layout) {
  return create(device, callbacks, layout, *info);
}

void vkDestroyDescriptorSetLayout(VkDevice device, VkDescriptorSetLayout layout,
                                  const VkAllocationCallbacks* callbacks) {
  destroy(device, callbacks, layout);
}

void vkGetDescriptorSetLayoutSupport(VkDevice, const VkDescriptorSetLayoutCreateInfo* info,
                                     VkDescriptorSetLayoutSupport* support) {
  const VkDescriptorSetLayoutBinding* variable = variable_binding_of(*info);
  uint64_t fixed_bytes = 0, variable_bytes = 0;
  for (const VkDescriptorSetLayoutBinding& binding : std::span(info->pBindings, info->bindingCount)) {
    const uint64_t bytes = uint64_t{binding.descriptorCount} * descriptor_bytes(kind_of(binding.descriptorType));
    (&binding == variable ? variable_bytes : fixed_bytes) += round_up(bytes, runtime::host::kSetAlignment);
  }
  const bool fits = fixed_bytes + variable_bytes <= runtime::host::kMaxSetBytes;
  support->supported = fits;

  auto* count = find_in_chain<VkDescriptorSetVariableDescriptorCountLayoutSupport>(support->pNext);
  if (count == nullptr) return;
  count->maxVariableDescriptorCount = 0;
  if (variable == nullptr || !fits) return;
  const DescriptorKind kind = kind_of(variable->descriptorType);
  uint64_t most = (runtime::host::kMaxSetBytes - fixed_bytes) / descriptor_bytes(kind);
  if (kind == DescriptorKind::InlineBlock)
    most = std::min<uint64_t>(most, device_properties().maxInlineUniformBlockSize);
  count->maxVariableDescriptorCount = static_cast<uint32_t>(most);
}

PipelineLayout::PipelineLayout(const VkPipelineLayoutCreateInfo& info) {
  if (info.setLayoutCount > sets.size()) fail("a pipeline layout has at most {} descriptor sets", sets.size());
  for (uint32_t i = 0; i < info.setLayoutCount; ++i) {
    if (info.pSetLayouts[i] != VK_NULL_HANDLE) sets[i] = object_of(info.pSetLayouts[i]).shape;
  }
}

VkResult vkCreatePipelineLayout(VkDevice device, const VkPipelineLayoutCreateInfo* info,
                                const VkAllocationCallbacks* callbacks, VkPipelineLayout* layout) {
  return create(device, callbacks, layout, *info);
}

void vkDestroyPipelineLayout(VkDevice device, VkPipelineLayout layout, const VkAllocationCallbacks* callbacks) {
  destroy(device, callbacks, layout);
}

}  // namespace tepui::driver
