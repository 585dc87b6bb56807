// VK_EXT_debug_utils: the messengers, and the names that messages use. No message quotes a label or a tag.
#include "driver/base/messages.hpp"
#include "driver/objects/device.hpp"

namespace tepui::driver {

void DebugUtilsMessenger::offer(VkDebugUtilsMessageSeverityFlagBitsEXT severity, VkDebugUtilsMessageTypeFlagsEXT types,
                                const VkDebugUtilsMessengerCallbackDataEXT& message) const {
  if ((info_.messageSeverity & severity) != 0 && (info_.messageType & types) != 0) {
    info_.pfnUserCallback(severity, types, &message, info_.pUserData);
  }
}

void Messengers::add(const DebugUtilsMessenger* messenger) {
  const std::lock_guard lock(mutex_);
  messengers_.push_back(messenger);
}

void Messengers::remove(const DebugUtilsMessenger* messenger) {
  const std::lock_guard lock(mutex_);
  std::erase(messengers_, messenger);
}

void Messengers::send(VkDebugUtilsMessageSeverityFlagBitsEXT severity, VkDebugUtilsMessageTypeFlagsEXT types,
                      const VkDebugUtilsMessengerCallbackDataEXT& message) const {
  const std::lock_guard lock(mutex_);
  for (const DebugUtilsMessenger* messenger : messengers_) messenger->offer(severity, types, message);
}

void Messengers::report_error(const std::string& text, std::span<const VkDebugUtilsObjectNameInfoEXT> objects) const {
  print_error(text.c_str());
  send(VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT, VK_DEBUG_UTILS_MESSAGE_TYPE_GENERAL_BIT_EXT,
       {.sType = kStructureType<VkDebugUtilsMessengerCallbackDataEXT>,
        .pMessageIdName = "Tepui",
        .pMessage = text.c_str(),
        .objectCount = static_cast<uint32_t>(objects.size()),
        .pObjects = objects.data()});
}

VkResult vkCreateDebugUtilsMessengerEXT(VkInstance instance, const VkDebugUtilsMessengerCreateInfoEXT* info,
                                        const VkAllocationCallbacks* callbacks, VkDebugUtilsMessengerEXT* result) {
  Allocator allocator = object_of(instance).allocator().with(callbacks);
  auto* messenger = allocator.create<DebugUtilsMessenger>(*info);
  try {
    object_of(instance).messengers().add(messenger);
  } catch (const std::bad_alloc&) {
    allocator.destroy(messenger);
    throw;
  }
  *result = messenger;
  return VK_SUCCESS;
}

void vkDestroyDebugUtilsMessengerEXT(VkInstance instance, VkDebugUtilsMessengerEXT messenger,
                                     const VkAllocationCallbacks* callbacks) {
  object_of(instance).messengers().remove(pointer_of(messenger));
  object_of(instance).allocator().with(callbacks).destroy(pointer_of(messenger));
}

void vkSubmitDebugUtilsMessageEXT(VkInstance instance, VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                                  VkDebugUtilsMessageTypeFlagsEXT types,
                                  const VkDebugUtilsMessengerCallbackDataEXT* message) {
  object_of(instance).messengers().send(severity, types, *message);
}

VkResult vkSetDebugUtilsObjectNameEXT(VkDevice device, const VkDebugUtilsObjectNameInfoEXT* info) {
  // Messages name no other objects, and the handles of some others are the loader's own.
  if (info->objectType == VK_OBJECT_TYPE_PIPELINE || info->objectType == VK_OBJECT_TYPE_SHADER_MODULE) {
    object_of(device).annotator().set_name(object_at(info->objectHandle),
                                           info->pObjectName != nullptr ? info->pObjectName : "");
  }
  return VK_SUCCESS;
}

VkResult vkSetDebugUtilsObjectTagEXT(VkDevice, const VkDebugUtilsObjectTagInfoEXT*) { return VK_SUCCESS; }
void vkQueueBeginDebugUtilsLabelEXT(VkQueue, const VkDebugUtilsLabelEXT*) {}
void vkQueueEndDebugUtilsLabelEXT(VkQueue) {}
void vkQueueInsertDebugUtilsLabelEXT(VkQueue, const VkDebugUtilsLabelEXT*) {}
void vkCmdBeginDebugUtilsLabelEXT(VkCommandBuffer, const VkDebugUtilsLabelEXT*) {}
void vkCmdEndDebugUtilsLabelEXT(VkCommandBuffer) {}
void vkCmdInsertDebugUtilsLabelEXT(VkCommandBuffer, const VkDebugUtilsLabelEXT*) {}

}  // namespace tepui::driver
