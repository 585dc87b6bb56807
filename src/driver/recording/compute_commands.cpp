// The recording of dispatches.
#include "driver/execution/dispatch.hpp"
#include "driver/objects/buffer.hpp"
#include "driver/recording/command_buffer.hpp"
#include "support/error.hpp"

namespace tepui::driver {
namespace {

/// A dispatch of no workgroups, with all that is bound.
Dispatch bound_dispatch(CommandBuffer& buffer) {
  BindPoint& point = buffer.bind_point(VK_PIPELINE_BIND_POINT_COMPUTE);
  if (point.pipeline == nullptr) fail("a dispatch is recorded while no compute pipeline is bound");
  return {.pipeline = point.pipeline,
          .code = &point.pipeline->code(),
          .sets = point.kept_sets(buffer.list()),
          .push_constants = point.push_constants.kept(buffer.list())};
}

}  // namespace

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
