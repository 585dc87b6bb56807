// The formats that a vertex attribute can have.
#pragma once

#include "driver/base/vulkan.hpp"
#include "graphics/draw_state.hpp"

namespace tepui::driver {

std::optional<graphics::VertexFormat> vertex_format_of(VkFormat format);

}  // namespace tepui::driver
