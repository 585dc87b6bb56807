// The device and its queues, and the making of the objects that belong to it.
#pragma once

#include <deque>

#include "driver/execution/drawing.hpp"
#include "driver/execution/queue_thread.hpp"
#include "driver/objects/annotator.hpp"
#include "driver/objects/instance.hpp"
#include "driver/objects/shared_stages.hpp"

namespace tepui::driver {

class Queue : public VkQueue_T {
 public:
  explicit Queue(Device& device);
  QueueThread& thread() { return thread_; }
  Progress& progress() { return thread_.progress(); }

 private:
  Drawing drawing_;
  runtime::host::Watchdog watchdog_;
  QueueThread thread_;
};

class Device : public VkDevice_T {
 public:
  Device(Instance& instance, const VkDeviceCreateInfo& info, Allocator allocator);
  ~Device();

  Instance& instance() const { return instance_; }
  const Allocator& allocator() const { return allocator_; }
  /// Its own, and those of its instance.
  const Extensions& extensions() const { return extensions_; }
  const Features& features() const { return features_; }

  Annotator& annotator() { return annotator_; }
  AddressedBuffers& addressed_buffers() { return addressed_buffers_; }
  SharedStages& shared_stages() { return shared_stages_; }
  Progress& progress() { return progress_; }
  std::pmr::deque<Queue>& queues() { return queues_; }

 private:
  Instance& instance_;
  Allocator allocator_;
  Extensions extensions_;
  Features features_;
  Annotator annotator_;
  AddressedBuffers addressed_buffers_;
  SharedStages shared_stages_;
  Progress progress_;
  std::pmr::deque<Queue> queues_{&allocator_};
};

/// The allocator for one of the device's objects.
inline Allocator allocator_for(VkDevice device, const VkAllocationCallbacks* callbacks) {
  return object_of(device).allocator().with(callbacks);
}

/// Makes an object of the handle's class from the arguments.
template <class Handle, class... Arguments>
VkResult create(VkDevice device, const VkAllocationCallbacks* callbacks, Handle** handle, Arguments&&... arguments) {
  *handle = allocator_for(device, callbacks).create<typename Handle::Class>(std::forward<Arguments>(arguments)...);
  return VK_SUCCESS;
}

template <class Handle>
void destroy(VkDevice device, const VkAllocationCallbacks* callbacks, Handle* handle) {
  allocator_for(device, callbacks).destroy(pointer_of(handle));
}

}  // namespace tepui::driver
