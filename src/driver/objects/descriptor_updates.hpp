// The writing of descriptors, to a set or to the memory of pushed ones.
#pragma once

#include "driver/base/allocator.hpp"
#include "driver/objects/layouts.hpp"

namespace tepui::driver {

void write_descriptors(const SetShape& shape, std::span<std::byte> set, const VkWriteDescriptorSet& write);

class DescriptorUpdateTemplate : public VkDescriptorUpdateTemplate_T {
 public:
  DescriptorUpdateTemplate(const VkDescriptorUpdateTemplateCreateInfo& info, Allocator allocator);

  void write(const SetShape& shape, std::span<std::byte> set, const void* data) const;
  /// Only for a template of pushed descriptors.
  VkPipelineBindPoint bind_point() const { return bind_point_; }

 private:
  Allocator allocator_;
  std::pmr::vector<VkDescriptorUpdateTemplateEntry> entries_;
  VkPipelineBindPoint bind_point_;
};

}  // namespace tepui::driver
