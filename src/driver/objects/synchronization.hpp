// Fences, semaphores and events. Each is a Counter that the device's Progress guards.
#pragma once

#include "driver/base/handles.hpp"
#include "driver/execution/progress.hpp"

namespace tepui::driver {

class Fence : public VkFence_T {
 public:
  explicit Fence(bool is_signalled) : counter{.value = is_signalled} {}
  Counter counter;
};

class Semaphore : public VkSemaphore_T {
 public:
  explicit Semaphore(const VkSemaphoreCreateInfo& info);
  bool is_timeline = false;
  Counter counter;
};

class Event : public VkEvent_T {
 public:
  Counter counter;
};

}  // namespace tepui::driver
