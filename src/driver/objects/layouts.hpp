// The layouts of descriptor sets and of pipelines.
#pragma once

#include <vector>

#include "driver/base/handles.hpp"
#include "runtime/host/descriptor_set.hpp"

namespace tepui::driver {

/// What a descriptor set layout says. Sets, templates and pipeline layouts share it, since they may outlive the layout.
class SetShape {
 public:
  using Binding = runtime::host::SetLayout::Binding;

  /// Throws an InputError if a set would be too large.
  explicit SetShape(const VkDescriptorSetLayoutCreateInfo& info);

  const runtime::host::SetLayout& layout() const { return layout_; }
  /// Whether each set says how many elements its last binding has.
  bool has_variable_count() const { return has_variable_count_; }
  bool has_immutable_samplers(const Binding& binding) const { return immutable_samplers_.contains(binding.binding); }
  void write_immutable_samplers(std::span<std::byte> set) const;

 private:
  runtime::host::SetLayout layout_;
  bool has_variable_count_ = false;
  std::map<uint32_t, std::vector<graphics::SamplerWords>> immutable_samplers_;  ///< By the binding's number.
};

class DescriptorSetLayout : public VkDescriptorSetLayout_T {
 public:
  explicit DescriptorSetLayout(const VkDescriptorSetLayoutCreateInfo& info)
      : shape(std::make_shared<const SetShape>(info)) {}

  std::shared_ptr<const SetShape> shape;
};

class PipelineLayout : public VkPipelineLayout_T {
 public:
  explicit PipelineLayout(const VkPipelineLayoutCreateInfo& info);

  /// By number. A set that the layout does not have is null.
  std::array<std::shared_ptr<const SetShape>, runtime::host::kMaxSets> sets;
};

}  // namespace tepui::driver
