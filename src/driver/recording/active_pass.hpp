// The render pass that a command buffer is recording. Both kinds of pass become a series of Renderings.
#pragma once

#include "driver/execution/drawing.hpp"
#include "driver/objects/attachment.hpp"

namespace tepui::driver {

/// One subpass, or one pass of dynamic rendering.
struct Rendering {
  /// One of the renderer's attachments.
  struct Slot {
    const Attachment* attachment = nullptr;
    const VkClearValue* clear = nullptr;  ///< It lasts only until the beginning has been recorded.
    const Attachment* resolved_to = nullptr;
    VkResolveModeFlagBits resolve_mode = VK_RESOLVE_MODE_NONE;
  };

  std::array<Slot, cpu::stages::kAttachments> slots;
  graphics::Rectangle area;
  uint32_t layers = 1, view_mask = 0;
};

struct ActivePass {
  Rendering rendering;
  // These are only for a VkRenderPass. The arrays are in the command list's memory.
  const RenderPass* pass = nullptr;
  uint32_t subpass = 0;
  std::span<const VkImageView> views;
  std::span<const VkClearValue> clear_values;
};

}  // namespace tepui::driver
