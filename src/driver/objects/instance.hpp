// The instance, with its one physical device and its debug messengers.
#pragma once

#include <mutex>

#include "driver/base/allocator.hpp"
#include "driver/base/handles.hpp"
#include "driver/base/settings.hpp"
#include "driver/description/offer.hpp"

namespace tepui::driver {

class PhysicalDevice : public VkPhysicalDevice_T {
 public:
  explicit PhysicalDevice(Instance& instance) : instance_(instance) {}
  Instance& instance() const { return instance_; }

 private:
  Instance& instance_;
};

class DebugUtilsMessenger : public VkDebugUtilsMessengerEXT_T {
 public:
  explicit DebugUtilsMessenger(const VkDebugUtilsMessengerCreateInfoEXT& info) : info_(info) {}

  /// Passes the message on if the application asked for its kind.
  void offer(VkDebugUtilsMessageSeverityFlagBitsEXT severity, VkDebugUtilsMessageTypeFlagsEXT types,
             const VkDebugUtilsMessengerCallbackDataEXT& message) const;

 private:
  VkDebugUtilsMessengerCreateInfoEXT info_;
};

class Messengers {
 public:
  void add(const DebugUtilsMessenger* messenger);
  void remove(const DebugUtilsMessenger* messenger);
  void send(VkDebugUtilsMessageSeverityFlagBitsEXT severity, VkDebugUtilsMessageTypeFlagsEXT types,
            const VkDebugUtilsMessengerCallbackDataEXT& message) const;

  /// Tells them, and standard error too.
  void report_error(const std::string& text, std::span<const VkDebugUtilsObjectNameInfoEXT> objects = {}) const;

 private:
  mutable std::mutex mutex_;
  std::vector<const DebugUtilsMessenger*> messengers_;
};

class Instance : public VkInstance_T {
 public:
  Instance(const VkInstanceCreateInfo& info, Allocator allocator);

  const Allocator& allocator() const { return allocator_; }
  /// The version that the application is written for.
  uint32_t api_version() const { return api_version_; }
  const Extensions& extensions() const { return extensions_; }
  const Settings& settings() const { return settings_; }
  PhysicalDevice& physical_device() { return physical_device_; }
  Messengers& messengers() { return messengers_; }

 private:
  Allocator allocator_;
  uint32_t api_version_ = VK_API_VERSION_1_0;
  Extensions extensions_;
  Settings settings_ = settings_from_environment();
  PhysicalDevice physical_device_{*this};
  Messengers messengers_;
};

}  // namespace tepui::driver
