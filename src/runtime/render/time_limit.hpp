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

  /// While it lasts, the flag that stops running code is set once the time has run out.
  class Watch {
   public:
    Watch(TimeLimit& limit, uint32_t& stop);
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch();

   private:
    TimeLimit& limit_;
    uint32_t& stop_;
  };

 private:
  void await(double seconds, const std::stop_token& is_destroyed);

  std::mutex mutex_;  ///< Guards the next two.
  std::vector<uint32_t*> flags_;
  bool has_run_out_ = false;
  std::condition_variable_any wake_;
  std::jthread thread_;
};

}  // namespace tepui::runtime::render
