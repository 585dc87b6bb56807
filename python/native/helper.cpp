#include "helper.hpp"

#include <memory>
#include <thread>
#include <utility>

namespace tepui::python {
namespace {

/// About the time that Python takes from one dispatch of a loop to the next, and that sleeping and waking would take.
constexpr std::chrono::microseconds kTimeAwake(100);

Helper* first_idle = nullptr;

template <class Condition>
void wait_awake(Condition is_met) {
  const auto deadline = std::chrono::steady_clock::now() + kTimeAwake;
  while (!is_met() && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
}

}  // namespace

Helper& Helper::take() {
  if (first_idle != nullptr) return *std::exchange(first_idle, first_idle->next_idle_);
  std::unique_ptr<Helper> helper(new Helper);
  std::thread(&Helper::serve, helper.get()).detach();
  return *helper.release();
}

void Helper::give_back() { next_idle_ = std::exchange(first_idle, this); }

void Helper::forget_all() { first_idle = nullptr; }

void Helper::start(const std::function<void()>& work) { set_work(&work); }

bool Helper::wait_for(std::chrono::milliseconds limit) {
  const auto has_ended = [&] { return work_ == nullptr; };
  wait_awake(has_ended);
  std::unique_lock lock(mutex_);
  return has_changed_.wait_for(lock, limit, has_ended);
}

void Helper::serve() {
  const auto has_work = [&] { return work_ != nullptr; };
  while (true) {
    wait_awake(has_work);
    {
      std::unique_lock lock(mutex_);
      has_changed_.wait(lock, has_work);
    }
    (*work_)();
    set_work(nullptr);
  }
}

void Helper::set_work(const std::function<void()>* work) {
  {
    const std::lock_guard lock(mutex_);
    work_ = work;
  }
  has_changed_.notify_all();
}

}  // namespace tepui::python
