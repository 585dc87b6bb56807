// How far a device has come. One monitor guards all of its fences, semaphores, events and queries, so a thread can wait
// for any combination of them, and the loss of the device ends every wait.
#pragma once

#include <shared_mutex>

#include "driver/base/vulkan.hpp"
#include "driver/execution/monitor.hpp"

namespace tepui::driver {

/// The state of a timeline semaphore, the latest signal of a binary one, or, as 0 or 1, that of a fence or an event.
struct Counter {
  uint64_t value = 0;
};

/// Numbers the signals of a binary semaphore as they are submitted. A wait is for the number of the signal before it,
/// so a queue that is ahead cannot take a signal that was meant for another.
class SignalNumbers {
 public:
  uint64_t next_signal() { return ++signalled_; }
  uint64_t next_wait() { return awaited_ = std::max(signalled_, awaited_ + 1); }

 private:
  uint64_t signalled_ = 0, awaited_ = 0;
};

inline constexpr uint64_t kForever = UINT64_MAX;

class Progress {
 public:
  template <class Look>
  auto read(Look look) {
    return monitor_.read(look);
  }

  template <class Alter>
  void change(Alter alter) {
    monitor_.change(alter);
  }

  void set(Counter& counter, uint64_t value) {
    change([&] { counter.value = value; });
  }

  /// Says whether `is_met` gave true in time. Throws a Refusal if the device is lost.
  template <class Condition>
  bool wait(Condition is_met, uint64_t nanoseconds = kForever) {
    if (nanoseconds == 0) return poll(is_met);
    const bool was_met = monitor_.wait([&] { return is_lost_ || is_met(); }, deadline_in(nanoseconds));
    refuse_if_lost();
    return was_met;
  }

  /// Says whether `is_met` gives true. A thread that asks in a tight loop would take a core from the work that it is
  /// waiting for, so such a thread is put to sleep for a moment, or until the answer is yes. `subject` is what it asks
  /// about, if that is one thing.
  template <class Condition>
  bool poll(Condition is_met, const void* subject = nullptr) {
    refuse_if_lost();
    bool was_met = read(is_met);
    if (!was_met && is_spinning(subject)) was_met = wait(is_met, kSpinnersPause);
    note_poll(was_met, subject);
    return was_met;
  }

  void lose_device() {
    change([&] { is_lost_ = true; });
  }

  void refuse_if_lost() const {
    if (is_lost_) throw Refusal{VK_ERROR_DEVICE_LOST};
  }

  /// A queue holds this while it runs submissions. It must look for a loss once it has it.
  std::shared_lock<std::shared_mutex> begin_work() { return std::shared_lock(work_); }

  /// For a lost device. An application that is told of the loss may at once destroy all that the queues were using.
  void wait_until_queues_stop() { const std::lock_guard lock(work_); }

 private:
  static constexpr uint64_t kSpinnersPause = 200'000;  ///< In nanoseconds.

  static std::optional<Clock::time_point> deadline_in(uint64_t nanoseconds);
  /// Whether this thread has polled in vain many times with next to no time between, now or in its last wait for the
  /// subject.
  static bool is_spinning(const void* subject);
  static void note_poll(bool was_met, const void* subject);

  Monitor monitor_;
  std::shared_mutex work_;
  std::atomic<bool> is_lost_ = false;
};

}  // namespace tepui::driver
