// The functions of the X libraries that the driver calls. Each library is loaded on first use, so the driver runs on a
// machine that has none of them.
#pragma once

#include <xcb/shm.h>
#include <xcb/xcb.h>

#include "driver/base/vulkan.hpp"

// clang-format off
#define TEPUI_XCB_FUNCTIONS(X)                                                                                    \
  X(get_setup) X(setup_roots_iterator) X(screen_next) X(screen_allowed_depths_iterator) X(depth_next)             \
  X(depth_visuals) X(depth_visuals_length) X(get_geometry) X(get_geometry_reply) X(get_window_attributes)         \
  X(get_window_attributes_reply) X(generate_id) X(create_gc_checked) X(free_gc_checked) X(put_image_checked)      \
  X(get_maximum_request_length) X(get_file_descriptor) X(get_extension_data) X(request_check) X(discard_reply)    \
  X(flush)
#define TEPUI_XCB_SHM_FUNCTIONS(X) X(id) X(attach_fd_checked) X(detach_checked) X(put_image_checked)
// clang-format on

namespace tepui::driver {

struct Xcb {
#define TEPUI_DECLARE(name) decltype(&xcb_##name) name;
  TEPUI_XCB_FUNCTIONS(TEPUI_DECLARE)
#undef TEPUI_DECLARE
};

struct XcbShm {
#define TEPUI_DECLARE(name) decltype(&xcb_shm_##name) name;
  TEPUI_XCB_SHM_FUNCTIONS(TEPUI_DECLARE)
#undef TEPUI_DECLARE
};

/// This and connection_of() throw an InputError that names the library if it is missing.
const Xcb& xcb();
xcb_connection_t* connection_of(Display* display);
/// Null if the library is missing.
const XcbShm* xcb_shm();

}  // namespace tepui::driver
