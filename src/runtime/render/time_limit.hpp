// Stops the shaders of a series of draws when their time has run out, so that an endless one does not hang.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>
#include <vector>

namespace tepui::runtime::render {

/// Its time starts when it is made. Any threads may use it at once.
class TimeLimit {
 public:
  explicit TimeLimit(double seconds);

  /// If so, what has been drawn is undefined.
  bool has_run_out();
  /// The owner of the first code that it stopped. Null if it has stopped none.
  void* first_stopped();

  /// While it lasts, the flag that stops running code is set once the time has run out.
  class Watch {
   public:
    Watch(TimeLimit& limit, uint32_t& stop, void* owner);
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch();

   private:
    friend class TimeLimit;
    void stop();

    TimeLimit& limit_;
    uint32_t& stop_;
    void* owner_;
  };

 private:
  void await(double seconds, const std::stop_token& is_destroyed);

  std::mutex mutex_;  ///< Guards the next three.
  std::vector<Watch*> watches_;
  void* first_stopped_ = nullptr;
  bool has_run_out_ = false;
  std::condition_variable_any wake_;
  std::jthread thread_;
};

}  // namespace tepui::runtime::render
