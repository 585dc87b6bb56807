// A surface is a window of an X server, or is headless.
#pragma once

#include "driver/base/handles.hpp"
#include "driver/windows/x_window.hpp"

namespace tepui::driver {

class Surface : public VkSurfaceKHR_T {
 public:
  explicit Surface(std::optional<XWindow> shown_in) : window(shown_in) {}

  std::optional<XWindow> window;
};

}  // namespace tepui::driver
