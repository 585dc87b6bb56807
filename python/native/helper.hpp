// A thread that dispatches for Python's main thread, which must stay free to handle signals. Starting a thread for each
// dispatch would take longer than a small one runs.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>

namespace tepui::python {

/// It is never destroyed, and its thread ends with the process.
class Helper {
 public:
  /// One that is not busy. It is new only if a signal's handler dispatches during a dispatch. This needs the GIL.
  static Helper& take();
  void give_back();
  /// For a forked child, which has none of their threads.
  static void forget_all();

  /// `work` must not throw, and must live until a wait has returned true.
  void start(const std::function<void()>& work);
  /// Returns whether the work has ended.
  bool wait_for(std::chrono::milliseconds limit);

 private:
  Helper() = default;
  void serve();
  void set_work(const std::function<void()>* work);

  std::mutex mutex_;
  std::condition_variable has_changed_;
  std::atomic<const std::function<void()>*> work_ = nullptr;  ///< Changed under the lock, and also read without it.
  Helper* next_idle_ = nullptr;
};

}  // namespace tepui::python
