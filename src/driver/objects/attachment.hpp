// An image view as the renderer draws into it.
#pragma once

#include "driver/base/vulkan.hpp"
#include "runtime/render/renderer.hpp"

namespace tepui::driver {

/// It has every aspect of its format, whatever the view's mask says.
struct Attachment {
  runtime::render::Surface main, stencil;
  graphics::Rectangle area;
  uint32_t layers = 1, samples = 1;

  /// The surface that serves as the renderer's attachment of that number.
  const runtime::render::Surface& surface_for(uint32_t slot) const {
    return slot == cpu::stages::kStencilAttachment ? stencil : main;
  }
};

Attachment attachment_of(const VkImageViewCreateInfo& info);

}  // namespace tepui::driver
