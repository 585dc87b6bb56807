// The command that makes one sample of each pixel's four.
#pragma once

#include "driver/execution/command_list.hpp"
#include "runtime/render/renderer.hpp"

namespace tepui::driver {

struct Resolve {
  runtime::render::Surface source, destination;
  graphics::Rectangle area;  ///< In the source.
  uint32_t first_layer = 0, layers = 1;
  VkResolveModeFlagBits mode;  ///< The average, or sample zero. Integers always take the second.
  VkOffset2D shift = {};       ///< From the area to its place in the destination.

  void run(Context& context) const;
};

}  // namespace tepui::driver
