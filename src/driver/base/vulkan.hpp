// Vulkan's types, what generate_driver_tables.py adds to them, and the walking of chains of structures.
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vk_icd.h>
#include <vulkan/vulkan_core.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <type_traits>

// What Vulkan's headers need of X11's. Xlib's own define macros with names such as None and Always.
struct Display;
using Window = unsigned long;
using VisualID = unsigned long;
struct xcb_connection_t;
using xcb_window_t = uint32_t;
using xcb_visualid_t = uint32_t;
#include <vulkan/vulkan_xcb.h>
#include <vulkan/vulkan_xlib.h>

namespace tepui::driver {

/// The `sType` of a structure.
template <class Structure>
inline constexpr VkStructureType kStructureType = Structure::is_not_offered;

// kApiVersion; the enumerations Extension and Feature; Properties, with the members of every structure of properties.
#include "driver/types.inc"

// Each function that the offered version and extensions bring, under its Vulkan name. They may throw: see loader.cpp.
#include "driver/functions.inc"

/// The structure of that type in a `pNext` chain, or null.
template <class Structure>
Structure* find_in_chain(void* chain) {
  auto* link = static_cast<VkBaseOutStructure*>(chain);
  while (link != nullptr && link->sType != kStructureType<Structure>) link = link->pNext;
  return reinterpret_cast<Structure*>(link);
}

template <class Structure>
const Structure* find_in_chain(const void* chain) {
  return find_in_chain<Structure>(const_cast<void*>(chain));
}

/// Answers a call that gives the number of items if `results` is null, and else as many of them as there is room for.
template <class Items, class Result, class Write>
VkResult enumerate(const Items& items, uint32_t* count, Result* results, Write write) {
  const auto total = static_cast<uint32_t>(std::size(items));
  *count = results == nullptr ? total : std::min(*count, total);
  for (uint32_t i = 0; results != nullptr && i < *count; ++i) write(items[i], results[i]);
  return *count < total ? VK_INCOMPLETE : VK_SUCCESS;
}

template <class Items, class Result>
VkResult enumerate(const Items& items, uint32_t* count, Result* results) {
  return enumerate(items, count, results, [](const auto& item, Result& result) { result = item; });
}

/// Thrown to end a call with an error code. For want of host memory, std::bad_alloc is thrown instead.
struct Refusal {
  VkResult result;
};

constexpr uint64_t round_up(uint64_t value, uint64_t multiple) { return (value + multiple - 1) / multiple * multiple; }

}  // namespace tepui::driver
