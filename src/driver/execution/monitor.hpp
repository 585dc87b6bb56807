// A lock around some state, and a way to wait until that state is as wanted.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <thread>

namespace tepui::driver {

using Clock = std::chrono::steady_clock;

class Monitor {
 public:
  /// Calls `look` under the lock, and returns what it does.
  template <class Look>
  auto read(Look look) {
    const std::lock_guard lock(mutex_);
    return look();
  }

  /// Calls `alter` under the lock, and has the waiters look again if that is what one of them waits for. One that woke
  /// in vain could take the core from the thread that it is waiting for.
  template <class Alter>
  void change(Alter alter) {
    bool ends_a_sleep = false;
    {
      const std::lock_guard lock(mutex_);
      alter();
      ++changes_;
      ends_a_sleep = std::ranges::any_of(sleepers_, [](const std::function<bool()>& is_met) { return is_met(); });
    }
    if (ends_a_sleep) has_changed_.notify_all();
  }

  /// Calls `is_met` under the lock until it gives true, and says whether it did before the deadline. Other
  /// threads call it too, so it must change nothing.
  template <class Condition>
  bool wait(Condition is_met, std::optional<Clock::time_point> deadline = std::nullopt) {
    std::unique_lock lock(mutex_);
    if (is_met()) return true;
    const uint64_t changes_seen = changes_;
    lock.unlock();
    const Clock::time_point bedtime = std::min(Clock::now() + kTimeAwake, deadline.value_or(Clock::time_point::max()));
    while (changes_ == changes_seen && Clock::now() < bedtime) std::this_thread::yield();
    lock.lock();
    const auto sleeper = sleepers_.emplace(sleepers_.end(), std::ref(is_met));
    bool was_met = true;
    if (deadline)
      was_met = has_changed_.wait_until(lock, *deadline, is_met);
    else
      has_changed_.wait(lock, is_met);
    sleepers_.erase(sleeper);
    return was_met;
  }

 private:
  /// Going to sleep and being woken takes about this long, so a wait that may be shorter is spent awake.
  static constexpr std::chrono::microseconds kTimeAwake{50};

  std::mutex mutex_;
  std::condition_variable has_changed_;
  std::atomic<uint64_t> changes_ = 0;
  std::list<std::function<bool()>> sleepers_;  ///< What each waits for.
};

}  // namespace tepui::driver
