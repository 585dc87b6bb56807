// Device memory, which is host memory and is always mapped; and what buffers and images share in being bound to it.
#pragma once

#include "driver/base/handles.hpp"
#include "runtime/host/device_memory.hpp"

namespace tepui::driver {

/// Some bytes of the heap, which all devices of the process share. The system would promise more memory than it has,
/// and end the process when that is touched, so the driver refuses to go past the heap's size.
class HeapShare {
 public:
  explicit HeapShare(VkDeviceSize bytes);
  HeapShare(const HeapShare&) = delete;
  HeapShare& operator=(const HeapShare&) = delete;
  ~HeapShare();

  static VkDeviceSize total();

 private:
  VkDeviceSize bytes_;
};

class DeviceMemory : public VkDeviceMemory_T {
 public:
  explicit DeviceMemory(VkDeviceSize size);
  std::byte* at(VkDeviceSize offset) const { return pages_.bytes().data() + offset; }

 private:
  HeapShare share_;
  runtime::host::DeviceMemory pages_;
};

/// Those of a buffer or an image of this size.
VkMemoryRequirements memory_requirements(VkDeviceSize size);
void write_memory_requirements(VkDeviceSize size, VkMemoryRequirements2& chain);

/// Tells the application that a binding succeeded, if its chain asks.
void write_bind_status(const void* chain);

}  // namespace tepui::driver
