// A command buffer: the list that it records, and the state that its next command will use.
#pragma once

#include "driver/recording/active_pass.hpp"
#include "driver/recording/graphics_bindings.hpp"

namespace tepui::driver {

class CommandBuffer : public VkCommandBuffer_T {
 public:
  explicit CommandBuffer(Allocator& allocator) : list_(allocator) {}

  CommandList& list() { return list_; }
  BindPoint& bind_point(VkPipelineBindPoint point) { return bind_points_.at(point); }
  GraphicsBindings& graphics() { return graphics_; }
  ActivePass& pass() { return pass_; }

  void begin();
  void reset();

  /// A call that records has no result, so its failure waits for vkEndCommandBuffer.
  void set_error(VkResult error) { result_ = error; }
  VkResult result() const { return result_; }

  std::pmr::list<CommandBuffer>::iterator place_in_pool;

 private:
  CommandList list_;
  std::array<BindPoint, VK_PIPELINE_BIND_POINT_COMPUTE + 1> bind_points_;
  GraphicsBindings graphics_;
  ActivePass pass_;
  VkResult result_ = VK_SUCCESS;
  bool has_begun_ = false;
};

template <class Command>
void record(VkCommandBuffer buffer, const Command& command) {
  object_of(buffer).list().add(command);
}

}  // namespace tepui::driver
