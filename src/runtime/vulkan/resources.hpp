// A job's buffers, images and samplers on the device, and the descriptor sets that bind them.
#pragma once

#include <map>

#include "analyses/reflection.hpp"
#include "runtime/job.hpp"
#include "runtime/vulkan/device.hpp"
#include "runtime/vulkan/image.hpp"

namespace tepui::runtime::vulkan {

class Resources {
 public:
  Resources(Session& session, const analyses::Reflection& reflection, Job& job);

  VkPipelineLayout layout() const { return layout_; }
  void bind(VkCommandBuffer commands, VkPipelineBindPoint bind_point) const;

  /// Copies the job's contents to the device, or back.
  void upload() const;
  void download() const;

 private:
  void check_descriptor_counts() const;
  void check_uniform_range(const analyses::Reflection& reflection, const analyses::Resource& resource) const;
  void make_layout();
  void write_descriptor(const analyses::Resource& resource, uint32_t element);
  uint32_t descriptor_count(const analyses::Resource& resource) const;
  VkDeviceAddress address_of(size_t buffer) const;

  Session& session_;
  const Device& device_;
  Job& job_;
  std::vector<const analyses::Resource*> bindings_;  ///< One for each binding that the shader uses.
  std::vector<MappedBuffer> buffers_;                ///< In the job's order.
  std::map<size_t, DeviceImage> images_;             ///< By their index in the job.
  std::map<size_t, VkSampler> samplers_;             ///< Likewise.
  Bytes push_constants_;
  std::vector<VkDescriptorSet> sets_;
  VkPipelineLayout layout_ = VK_NULL_HANDLE;
  VkCommandBuffer upload_images_ = VK_NULL_HANDLE;
};

}  // namespace tepui::runtime::vulkan
