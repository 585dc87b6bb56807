// A thread that sets a flag when a time runs out. It starts with the first watch. Later watches of the same length
// seldom wake it, so whoever dispatches often should keep one.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>

namespace tepui::runtime::host {

class Watchdog {
 public:
  /// Has the flag set after that time, unless it is destroyed first. A watchdog keeps one watch at a time.
  class Watch {
   public:
    Watch(Watchdog& watchdog, double seconds, uint32_t& flag);
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch();

   private:
    Watchdog& watchdog_;
  };

  Watchdog() = default;
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog();

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr Clock::time_point kNever = Clock::time_point::max();

  void serve();

  std::mutex mutex_;
  std::condition_variable wake_;
  uint32_t* flag_ = nullptr;
  Clock::time_point deadline_ = kNever;
  Clock::time_point next_look_ = kNever;  ///< When the thread will wake by itself.
  bool is_closing_ = false;
  std::thread thread_;
};

}  // namespace tepui::runtime::host
