#include "driver/windows/x_window.hpp"

#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdlib>
#include <memory>

#include "driver/windows/xcb_library.hpp"

namespace tepui::driver {
namespace {

constexpr size_t kPixelBytes = 4;

struct FreeReply {
  void operator()(void* reply) const { std::free(reply); }
};

template <class Reply, class Cookie>
std::unique_ptr<Reply, FreeReply> reply_to(xcb_connection_t* connection, Cookie request,
                                           Reply* (*wait)(xcb_connection_t*, Cookie, xcb_generic_error_t**)) {
  xcb_generic_error_t* error = nullptr;
  std::unique_ptr<Reply, FreeReply> reply(wait(connection, request, &error));
  std::free(error);
  if (!reply) throw Refusal{VK_ERROR_SURFACE_LOST_KHR};
  return reply;
}

void ignore_outcome(xcb_connection_t* connection, xcb_void_cookie_t request) {
  xcb().discard_reply(connection, request.sequence);
}

/// Only such a connection can carry a file.
bool is_local(xcb_connection_t* connection) {
  int domain = 0;
  socklen_t size = sizeof domain;
  return getsockopt(xcb().get_file_descriptor(connection), SOL_SOCKET, SO_DOMAIN, &domain, &size) == 0 &&
         domain == AF_UNIX;
}

}  // namespace

bool can_show_on(xcb_connection_t* connection, xcb_visualid_t visual) {
  const Xcb& x = xcb();
  for (auto screen = x.setup_roots_iterator(x.get_setup(connection)); screen.rem != 0; x.screen_next(&screen)) {
    for (auto depth = x.screen_allowed_depths_iterator(screen.data); depth.rem != 0; x.depth_next(&depth)) {
      const std::span visuals(x.depth_visuals(depth.data), static_cast<size_t>(x.depth_visuals_length(depth.data)));
      const auto found = std::ranges::find(visuals, visual, &xcb_visualtype_t::visual_id);
      if (found != visuals.end()) return found->red_mask == 0xff0000 && found->blue_mask == 0xff;
    }
  }
  return false;
}

XWindow::XWindow(xcb_connection_t* its_connection, xcb_window_t its_id)
    : connection(its_connection), id(its_id), socket(xcb().get_file_descriptor(its_connection)) {}

void XWindow::require_connection() const {
  if (!socket.is_open()) throw Refusal{VK_ERROR_SURFACE_LOST_KHR};
}

WindowGeometry XWindow::geometry() const {
  require_connection();
  const auto reply = reply_to(connection, xcb().get_geometry(connection, id), xcb().get_geometry_reply);
  return {.extent = {reply->width, reply->height}, .depth = reply->depth};
}

xcb_visualid_t XWindow::visual() const {
  require_connection();
  return reply_to(connection, xcb().get_window_attributes(connection, id), xcb().get_window_attributes_reply)->visual;
}

XPicture::XPicture(XWindow window, std::span<std::byte> pixels, VkExtent2D extent)
    : window_(window),
      pixels_(pixels),
      width_(static_cast<uint16_t>(extent.width)),
      height_(static_cast<uint16_t>(extent.height)),
      depth_(window.geometry().depth),
      graphics_context_(xcb().generate_id(window.connection)) {
  share_pixels();
  ignore_outcome(window.connection,
                 xcb().create_gc_checked(window.connection, graphics_context_, window.id, 0, nullptr));
}

XPicture::~XPicture() {
  if (!window_.socket.is_open()) return;
  xcb_connection_t* connection = window_.connection;
  if (size_request_) xcb().discard_reply(connection, *size_request_);
  if (segment_) ignore_outcome(connection, xcb_shm()->detach_checked(connection, *segment_));
  ignore_outcome(connection, xcb().free_gc_checked(connection, graphics_context_));
  xcb().flush(connection);
}

void XPicture::share_pixels() {
  xcb_connection_t* connection = window_.connection;
  const XcbShm* shm = xcb_shm();
  if (shm == nullptr || !is_local(connection)) return;
  const xcb_query_extension_reply_t* extension = xcb().get_extension_data(connection, shm->id);
  if (extension == nullptr || extension->present == 0) return;

  const int file = memfd_create("tepui-swapchain", MFD_CLOEXEC);
  if (file < 0) return;
  if (ftruncate(file, static_cast<off_t>(pixels_.size())) != 0 ||
      mmap(pixels_.data(), pixels_.size(), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0) == MAP_FAILED) {
    close(file);
    throw Refusal{VK_ERROR_OUT_OF_DEVICE_MEMORY};
  }
  // The library closes the file once it has sent it.
  const uint32_t segment = xcb().generate_id(connection);
  const std::unique_ptr<xcb_generic_error_t, FreeReply> error(
      xcb().request_check(connection, shm->attach_fd_checked(connection, segment, file, /*read_only=*/1)));
  if (!error) segment_ = segment;
}

void XPicture::send_pixels() const {
  xcb_connection_t* connection = window_.connection;
  // The limit counts words, and a long request has one more in its header.
  const size_t room =
      (xcb().get_maximum_request_length(connection) - size_t{1}) * sizeof(uint32_t) - sizeof(xcb_put_image_request_t);
  const size_t row_bytes = width_ * kPixelBytes, band = room / row_bytes;
  for (size_t y = 0; y < height_; y += band) {
    const size_t rows = std::min(band, height_ - y);
    ignore_outcome(connection,
                   xcb().put_image_checked(connection, XCB_IMAGE_FORMAT_Z_PIXMAP, window_.id, graphics_context_, width_,
                                           static_cast<uint16_t>(rows), 0, static_cast<int16_t>(y), 0, depth_,
                                           static_cast<uint32_t>(rows * row_bytes),
                                           reinterpret_cast<const uint8_t*>(&pixels_[y * row_bytes])));
  }
}

void XPicture::show() {
  if (!window_.socket.is_open()) return;
  xcb_connection_t* connection = window_.connection;
  if (segment_) {
    ignore_outcome(connection, xcb_shm()->put_image_checked(connection, window_.id, graphics_context_, width_, height_,
                                                            0, 0, width_, height_, 0, 0, depth_,
                                                            XCB_IMAGE_FORMAT_Z_PIXMAP, /*send_event=*/0, *segment_, 0));
  } else {
    send_pixels();
  }
  size_request_ = xcb().get_geometry(connection, window_.id).sequence;
  xcb().flush(connection);
}

bool XPicture::finish_showing() {
  window_.require_connection();
  if (!size_request_) return true;
  const xcb_get_geometry_cookie_t request = {*size_request_};
  size_request_.reset();
  const auto reply = reply_to(window_.connection, request, xcb().get_geometry_reply);
  return reply->width == width_ && reply->height == height_;
}

}  // namespace tepui::driver
