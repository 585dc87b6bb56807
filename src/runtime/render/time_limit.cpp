#include "runtime/render/time_limit.hpp"

#include <algorithm>
#include <atomic>

namespace tepui::runtime::render {

TimeLimit::TimeLimit(double seconds)
    : thread_([this, seconds](const std::stop_token& is_destroyed) { await(seconds, is_destroyed); }) {}

void TimeLimit::await(double seconds, const std::stop_token& is_destroyed) {
  constexpr double kLongestWait = 1e9;  // Longer would overflow the clock.
  std::unique_lock lock(mutex_);
  wake_.wait_for(lock, is_destroyed, std::chrono::duration<double>(std::min(seconds, kLongestWait)),
                 [] { return false; });
  has_run_out_ = true;
  for (uint32_t* flag : flags_) std::atomic_ref(*flag).store(1);
}

bool TimeLimit::has_run_out() {
  const std::lock_guard lock(mutex_);
  return has_run_out_;
}

TimeLimit::Watch::Watch(TimeLimit& limit, uint32_t& stop) : limit_(limit), stop_(stop) {
  const std::lock_guard lock(limit_.mutex_);
  limit_.flags_.push_back(&stop_);
  if (limit_.has_run_out_) stop_ = 1;
}

TimeLimit::Watch::~Watch() {
  const std::lock_guard lock(limit_.mutex_);
  std::erase(limit_.flags_, &stop_);
}

}  // namespace tepui::runtime::render
