#include "runtime/host/watchdog.hpp"

#include <algorithm>
#include <atomic>

namespace tepui::runtime::host {

Watchdog::Watch::Watch(Watchdog& watchdog, double seconds, uint32_t& flag) : watchdog_(watchdog) {
  constexpr double kMostSeconds = 1e9;  // More would overflow the clock.
  const std::chrono::duration<double> limit(std::min(seconds, kMostSeconds));
  const std::lock_guard lock(watchdog.mutex_);
  if (!watchdog.thread_.joinable()) watchdog.thread_ = std::thread(&Watchdog::serve, &watchdog);
  watchdog.flag_ = &flag;
  watchdog.deadline_ = Clock::now() + std::chrono::duration_cast<Clock::duration>(limit);
  if (watchdog.deadline_ < watchdog.next_look_) {
    watchdog.next_look_ = watchdog.deadline_;
    watchdog.wake_.notify_one();
  }
}

Watchdog::Watch::~Watch() {
  const std::lock_guard lock(watchdog_.mutex_);
  watchdog_.deadline_ = kNever;
}

Watchdog::~Watchdog() {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    is_closing_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void Watchdog::serve() {
  std::unique_lock lock(mutex_);
  while (!is_closing_) {
    const Clock::time_point now = Clock::now();
    if (now >= deadline_) {
      std::atomic_ref(*flag_).store(1);
      deadline_ = kNever;
    }
    if (now >= next_look_) next_look_ = deadline_;
    if (next_look_ == kNever) {
      wake_.wait(lock);
    } else {
      wake_.wait_until(lock, Clock::time_point(next_look_));
    }
  }
}

}  // namespace tepui::runtime::host
