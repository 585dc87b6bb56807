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
  for (Watch* watch : watches_) watch->stop();
}

bool TimeLimit::has_run_out() {
  const std::lock_guard lock(mutex_);
  return has_run_out_;
}

void* TimeLimit::first_stopped() {
  const std::lock_guard lock(mutex_);
  return first_stopped_;
}

TimeLimit::Watch::Watch(TimeLimit& limit, uint32_t& stop, void* owner) : limit_(limit), stop_(stop), owner_(owner) {
  const std::lock_guard lock(limit_.mutex_);
  limit_.watches_.push_back(this);
  if (limit_.has_run_out_) this->stop();
}

void TimeLimit::Watch::stop() {
  std::atomic_ref(stop_).store(1);
  if (limit_.first_stopped_ == nullptr) limit_.first_stopped_ = owner_;
}

TimeLimit::Watch::~Watch() {
  const std::lock_guard lock(limit_.mutex_);
  std::erase(limit_.watches_, this);
}

}  // namespace tepui::runtime::render
