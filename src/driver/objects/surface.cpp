#include "driver/objects/surface.hpp"

#include "driver/description/properties.hpp"
#include "driver/objects/instance.hpp"
#include "driver/windows/xcb_library.hpp"

namespace tepui::driver {
namespace {

constexpr VkSurfaceFormatKHR kSurfaceFormats[] = {{VK_FORMAT_B8G8R8A8_SRGB, VK_COLOR_SPACE_SRGB_NONLINEAR_KHR},
                                                  {VK_FORMAT_B8G8R8A8_UNORM, VK_COLOR_SPACE_SRGB_NONLINEAR_KHR},
                                                  {VK_FORMAT_R8G8B8A8_SRGB, VK_COLOR_SPACE_SRGB_NONLINEAR_KHR},
                                                  {VK_FORMAT_R8G8B8A8_UNORM, VK_COLOR_SPACE_SRGB_NONLINEAR_KHR}};
/// A window takes only those that start with blue.
constexpr size_t kWindowFormatCount = 2;

/// They are all alike: a picture is shown as soon as it is ready.
constexpr VkPresentModeKHR kPresentModes[] = {VK_PRESENT_MODE_IMMEDIATE_KHR, VK_PRESENT_MODE_MAILBOX_KHR,
                                              VK_PRESENT_MODE_FIFO_KHR, VK_PRESENT_MODE_FIFO_RELAXED_KHR};

VkResult create_surface(VkInstance instance, const VkAllocationCallbacks* callbacks, VkSurfaceKHR* surface,
                        std::optional<XWindow> window) {
  *surface = object_of(instance).allocator().with(callbacks).create<Surface>(window);
  return VK_SUCCESS;
}

std::span<const VkSurfaceFormatKHR> formats_of(VkSurfaceKHR surface) {
  const std::span all(kSurfaceFormats);
  return object_of(surface).window ? all.first(kWindowFormatCount) : all.subspan(0);
}

}  // namespace

VkResult vkCreateHeadlessSurfaceEXT(VkInstance instance, const VkHeadlessSurfaceCreateInfoEXT*,
                                    const VkAllocationCallbacks* callbacks, VkSurfaceKHR* surface) {
  return create_surface(instance, callbacks, surface, std::nullopt);
}

VkResult vkCreateXcbSurfaceKHR(VkInstance instance, const VkXcbSurfaceCreateInfoKHR* info,
                               const VkAllocationCallbacks* callbacks, VkSurfaceKHR* surface) {
  return create_surface(instance, callbacks, surface, XWindow(info->connection, info->window));
}

VkResult vkCreateXlibSurfaceKHR(VkInstance instance, const VkXlibSurfaceCreateInfoKHR* info,
                                const VkAllocationCallbacks* callbacks, VkSurfaceKHR* surface) {
  return create_surface(instance, callbacks, surface,
                        XWindow(connection_of(info->dpy), static_cast<xcb_window_t>(info->window)));
}

void vkDestroySurfaceKHR(VkInstance instance, VkSurfaceKHR surface, const VkAllocationCallbacks* callbacks) {
  object_of(instance).allocator().with(callbacks).destroy(pointer_of(surface));
}

VkBool32 vkGetPhysicalDeviceXcbPresentationSupportKHR(VkPhysicalDevice, uint32_t, xcb_connection_t* connection,
                                                      xcb_visualid_t visual) {
  return can_show_on(connection, visual);
}

VkBool32 vkGetPhysicalDeviceXlibPresentationSupportKHR(VkPhysicalDevice, uint32_t, Display* display, VisualID visual) {
  return can_show_on(connection_of(display), static_cast<xcb_visualid_t>(visual));
}

VkResult vkGetPhysicalDeviceSurfaceSupportKHR(VkPhysicalDevice, uint32_t, VkSurfaceKHR surface,
                                              VkBool32* is_supported) {
  const std::optional<XWindow>& window = object_of(surface).window;
  *is_supported = !window || can_show_on(window->connection, window->visual());
  return VK_SUCCESS;
}

VkResult vkGetPhysicalDeviceSurfaceCapabilitiesKHR(VkPhysicalDevice, VkSurfaceKHR surface,
                                                   VkSurfaceCapabilitiesKHR* capabilities) {
  const uint32_t largest = device_properties().limits.maxImageDimension2D;
  *capabilities = {.minImageCount = 2,
                   .currentExtent = {UINT32_MAX, UINT32_MAX},
                   .minImageExtent = {1, 1},
                   .maxImageExtent = {largest, largest},
                   .maxImageArrayLayers = 1,
                   .supportedTransforms = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
                   .currentTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
                   .supportedCompositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR | VK_COMPOSITE_ALPHA_INHERIT_BIT_KHR,
                   .supportedUsageFlags = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT |
                                          VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_STORAGE_BIT |
                                          VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT};
  if (const std::optional<XWindow>& window = object_of(surface).window) {
    const WindowGeometry geometry = window->geometry();
    capabilities->currentExtent = capabilities->minImageExtent = capabilities->maxImageExtent = geometry.extent;
    if (geometry.has_alpha()) {
      capabilities->supportedCompositeAlpha =
          VK_COMPOSITE_ALPHA_PRE_MULTIPLIED_BIT_KHR | VK_COMPOSITE_ALPHA_INHERIT_BIT_KHR;
    }
  }
  return VK_SUCCESS;
}

VkResult vkGetPhysicalDeviceSurfaceCapabilities2KHR(VkPhysicalDevice device,
                                                    const VkPhysicalDeviceSurfaceInfo2KHR* info,
                                                    VkSurfaceCapabilities2KHR* capabilities) {
  return vkGetPhysicalDeviceSurfaceCapabilitiesKHR(device, info->surface, &capabilities->surfaceCapabilities);
}

VkResult vkGetPhysicalDeviceSurfaceFormatsKHR(VkPhysicalDevice, VkSurfaceKHR surface, uint32_t* count,
                                              VkSurfaceFormatKHR* results) {
  return enumerate(formats_of(surface), count, results);
}

VkResult vkGetPhysicalDeviceSurfaceFormats2KHR(VkPhysicalDevice, const VkPhysicalDeviceSurfaceInfo2KHR* info,
                                               uint32_t* count, VkSurfaceFormat2KHR* results) {
  return enumerate(formats_of(info->surface), count, results,
                   [](VkSurfaceFormatKHR each, VkSurfaceFormat2KHR& result) { result.surfaceFormat = each; });
}

VkResult vkGetPhysicalDeviceSurfacePresentModesKHR(VkPhysicalDevice, VkSurfaceKHR, uint32_t* count,
                                                   VkPresentModeKHR* results) {
  return enumerate(kPresentModes, count, results);
}

// The device is the only one of its group, and presents its own images.

VkResult vkGetPhysicalDevicePresentRectanglesKHR(VkPhysicalDevice device, VkSurfaceKHR surface, uint32_t* count,
                                                 VkRect2D* results) {
  VkSurfaceCapabilitiesKHR capabilities;
  vkGetPhysicalDeviceSurfaceCapabilitiesKHR(device, surface, &capabilities);
  return enumerate(std::array{VkRect2D{.extent = capabilities.maxImageExtent}}, count, results);
}

VkResult vkGetDeviceGroupPresentCapabilitiesKHR(VkDevice, VkDeviceGroupPresentCapabilitiesKHR* capabilities) {
  *capabilities = {.sType = capabilities->sType,
                   .pNext = capabilities->pNext,
                   .presentMask = {1},
                   .modes = VK_DEVICE_GROUP_PRESENT_MODE_LOCAL_BIT_KHR};
  return VK_SUCCESS;
}

VkResult vkGetDeviceGroupSurfacePresentModesKHR(VkDevice, VkSurfaceKHR, VkDeviceGroupPresentModeFlagsKHR* modes) {
  *modes = VK_DEVICE_GROUP_PRESENT_MODE_LOCAL_BIT_KHR;
  return VK_SUCCESS;
}

}  // namespace tepui::driver
