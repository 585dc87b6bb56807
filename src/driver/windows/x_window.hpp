// Windows of an X server, and pictures that are sent to them. No request here leaves an error or an event for the
// application to find.
#pragma once

#include <optional>

#include "driver/base/vulkan.hpp"
#include "driver/windows/socket_watch.hpp"

namespace tepui::driver {

/// Whether the visual's pixels are bytes of blue, green and red, and one more.
bool can_show_on(xcb_connection_t* connection, xcb_visualid_t visual);

struct WindowGeometry {
  VkExtent2D extent;
  uint8_t depth;  ///< The bits of a pixel.

  bool has_alpha() const { return depth == 32; }
};

struct XWindow {
  XWindow(xcb_connection_t* its_connection, xcb_window_t its_id);

  // These refuse with VK_ERROR_SURFACE_LOST_KHR if the window or the connection is gone.
  void require_connection() const;
  WindowGeometry geometry() const;
  xcb_visualid_t visual() const;

  xcb_connection_t* connection;
  xcb_window_t id;
  /// Programs free their connection as they end, while zink's thread or a queue has yet to present their last picture.
  SocketWatch socket;
};

/// One image of a swapchain. The server reads it in place if it can share memory, and is sent a copy otherwise.
class XPicture {
 public:
  /// `pixels` start a page, and are replaced by shared pages.
  XPicture(XWindow window, std::span<std::byte> pixels, VkExtent2D extent);
  XPicture(const XPicture&) = delete;
  XPicture& operator=(const XPicture&) = delete;
  ~XPicture();

  /// It does not wait for the server.
  void show();
  /// Waits until the server has read the pixels, and says whether the window then had the picture's size. Refuses if
  /// the window is gone.
  bool finish_showing();

 private:
  void share_pixels();
  void send_pixels() const;

  XWindow window_;
  std::span<std::byte> pixels_;
  uint16_t width_, height_;
  uint8_t depth_;
  uint32_t graphics_context_;
  std::optional<uint32_t> segment_;       ///< The server's name for the shared pages.
  std::optional<unsigned> size_request_;  ///< Its reply comes after the picture has been drawn.
};

}  // namespace tepui::driver
