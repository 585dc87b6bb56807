// Handles are pointers. The class of a VkBuffer is Buffer, which derives from VkBuffer_T, so a Buffer* converts to its
// handle, and object_of() is the way back. So it is for every other type of handle.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "driver/base/vulkan.hpp"

namespace tepui::driver {

/// What an application has attached to an object.
struct Annotations {
  std::string name;
  std::map<uint64_t, uint64_t> private_data;  ///< By the number of the slot.
};

/// What every handle points to.
struct Object {
  /// The loader keeps its dispatch table in the first word of an instance, a device, a queue or a command buffer.
  VK_LOADER_DATA loader_data = {.loaderMagic = ICD_LOADER_MAGIC};
  std::unique_ptr<Annotations> annotations;  ///< Null if there are none. The device's Annotator guards them.
};

template <class Handle>
typename Handle::Class* pointer_of(Handle* handle) {
  return static_cast<typename Handle::Class*>(handle);
}

template <class Handle>
typename Handle::Class& object_of(Handle* handle) {
  return *pointer_of(handle);
}

/// For the calls that take a handle of any type as a number.
inline Object& object_at(uint64_t handle) { return *reinterpret_cast<Object*>(handle); }

}  // namespace tepui::driver

#define TEPUI_HANDLE(Handle, Name)        \
  namespace tepui::driver {               \
  class Name;                             \
  }                                       \
  struct Handle : tepui::driver::Object { \
    using Class = tepui::driver::Name;    \
  };
#include "driver/handles.inc"
#undef TEPUI_HANDLE
