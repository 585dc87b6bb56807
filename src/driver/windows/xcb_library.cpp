#include "driver/windows/xcb_library.hpp"

#include <dlfcn.h>

#include <optional>

#include "support/error.hpp"

namespace tepui::driver {
namespace {

/// The library stays loaded.
void* open_x_library(const char* name) {
  void* library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) fail("X11 surfaces need {}, which cannot be loaded", name);
  return library;
}

template <class Pointer>
void find_x_symbol(void* library, const char* name, Pointer& pointer) {
  pointer = reinterpret_cast<Pointer>(dlsym(library, name));
  if (pointer == nullptr) fail("the X11 libraries lack {}", name);
}

}  // namespace

const Xcb& xcb() {
  static const Xcb functions = [] {
    void* library = open_x_library("libxcb.so.1");
    Xcb found = {};
#define TEPUI_FIND(name) find_x_symbol(library, "xcb_" #name, found.name);
    TEPUI_XCB_FUNCTIONS(TEPUI_FIND)
#undef TEPUI_FIND
    return found;
  }();
  return functions;
}

const XcbShm* xcb_shm() {
  static const auto functions = []() -> std::optional<XcbShm> {
    void* library = dlopen("libxcb-shm.so.0", RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) return std::nullopt;
    XcbShm found = {};
#define TEPUI_FIND(name) find_x_symbol(library, "xcb_shm_" #name, found.name);
    TEPUI_XCB_SHM_FUNCTIONS(TEPUI_FIND)
#undef TEPUI_FIND
    return found;
  }();
  return functions ? &*functions : nullptr;
}

xcb_connection_t* connection_of(Display* display) {
  static const auto get_connection = [] {
    xcb_connection_t* (*function)(Display*) = nullptr;
    find_x_symbol(open_x_library("libX11-xcb.so.1"), "XGetXCBConnection", function);
    return function;
  }();
  return get_connection(display);
}

}  // namespace tepui::driver
