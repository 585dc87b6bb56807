// Fences, semaphores and events. Each is a Counter that the device's Progress guards.
#pragma once

#include "driver/base/handles.hpp"
#include "driver/execution/queue_thread.hpp"

namespace tepui::driver {

class Fence : public VkFence_T {
 public:
  explicit Fence(bool is_signalled) : counter{.value = is_signalled} {}
  Counter counter;
};

class Semaphore : public VkSemaphore_T {
 public:
  explicit Semaphore(const VkSemaphoreCreateInfo& info);

  /// A wait or a signal, for a submission. A binary semaphore ignores the value.
  CounterValue operation(uint64_t value = 0) {
    return {.counter = &counter, .value = value, .numbers = is_timeline ? nullptr : &numbers};
  }

  bool is_timeline = false;
  Counter counter;
  SignalNumbers numbers;
};

class Event : public VkEvent_T {
 public:
  Counter counter;
};

}  // namespace tepui::driver
