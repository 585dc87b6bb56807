#include "runtime/host/pool.hpp"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>
#include "support/system/threads.hpp"

namespace tepui::runtime::host {
namespace {

/// Going to sleep and being woken takes about this long, so a wait that may be shorter is spent awake.
constexpr std::chrono::microseconds kTimeAwake(50);

/// Returns whether it was met in that time.
template <class Condition>
bool wait_awake(Condition is_met) {
  const auto deadline = std::chrono::steady_clock::now() + kTimeAwake;
  while (!is_met()) {
    if (std::chrono::steady_clock::now() >= deadline) return false;
    std::this_thread::yield();
  }
  return true;
}

/// The pool's lock is held for far less time than a sleep takes.
void lock_awake(std::unique_lock<std::mutex>& lock) {
  constexpr int kTries = 256;
  for (int tries = 0; tries < kTries; ++tries)
    if (lock.try_lock()) return;
  lock.lock();
}

class Pool {
 public:
  Pool() = default;
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;

  ~Pool() {
    {
      const std::lock_guard lock(mutex_);
      is_closing_ = true;
    }
    has_request_.notify_all();
    for (std::thread& worker : workers_) worker.join();
  }

  void work_together(unsigned helpers, const std::function<void()>& work) {
    Request request{.work = work, .vacancies = helpers};
    post(request);
    work();
    withdraw(request);
    // A worker that never came may be queued behind this thread while another core is idle. Given a turn, it goes to
    // sleep, and the system finds it a core when it is next woken.
    if (request.vacancies == helpers) std::this_thread::yield();
  }

 private:
  struct Request {
    const std::function<void()>& work;
    unsigned vacancies;                 ///< How many more workers may join.
    std::atomic<unsigned> working = 0;  ///< Changed under the lock, and also read without it.
  };

  void post(Request& request) {
    const unsigned wanted = request.vacancies;
    size_t workers = 0;
    {
      std::unique_lock lock(mutex_, std::defer_lock);
      lock_awake(lock);
      grow_to(wanted);
      workers = workers_.size();
      requests_.push_back(&request);
      request_count_ = requests_.size();
    }
    if (wanted >= workers) return has_request_.notify_all();
    for (unsigned woken = 0; woken < wanted; ++woken) has_request_.notify_one();
  }

  /// A worker that has not joined by now is not waited for.
  void withdraw(Request& request) {
    std::unique_lock lock(mutex_, std::defer_lock);
    lock_awake(lock);
    close(request);
    const auto is_done = [&] { return request.working == 0; };
    if (is_done()) return;
    lock.unlock();
    wait_awake(is_done);
    lock_awake(lock);
    has_finished_.wait(lock, is_done);
  }

  void close(Request& request) {
    std::erase(requests_, &request);
    request_count_ = requests_.size();
  }

  void grow_to(size_t count) {
    try {
      while (workers_.size() < count) workers_.emplace_back([this] { serve(); });
    } catch (const std::system_error&) {
      // The system allows no more threads, so those that there are share the work.
    }
  }

  void serve() {
    std::unique_lock lock(mutex_, std::defer_lock);
    while (true) {
      const bool saw_request = wait_awake([&] { return request_count_ != 0; });
      lock_awake(lock);
      if (!saw_request && requests_.empty() && !is_closing_) has_request_.wait(lock);
      if (is_closing_) return;
      // A worker that comes too late stays awake, since more work is likely to follow.
      if (!requests_.empty()) help_with_oldest(lock);
      lock.unlock();
    }
  }

  void help_with_oldest(std::unique_lock<std::mutex>& lock) {
    Request& request = *requests_.front();
    if (--request.vacancies == 0) close(request);
    ++request.working;
    lock.unlock();
    request.work();
    lock_awake(lock);
    close(request);  // Its supply is empty.
    if (--request.working == 0) has_finished_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable has_request_, has_finished_;
  std::vector<Request*> requests_;         ///< Those that workers may still join, oldest first.
  std::atomic<size_t> request_count_ = 0;  ///< Their number, for reading without the lock.
  std::vector<std::thread> workers_;
  bool is_closing_ = false;
};

/// The program is exiting. Its own exit handlers and destructors may still dispatch.
constinit std::atomic<bool> is_exiting = false;
/// How many threads are in work_together().
constinit std::atomic<unsigned> pool_users = 0;
constinit Pool* process_pool = nullptr;

/// A program may exit while another of its threads dispatches, and that work may never end. The pool then stays.
struct PoolCloser {
  ~PoolCloser() {
    is_exiting = true;
    if (pool_users == 0) delete process_pool;
  }
};

Pool& the_pool() {
  static const PoolCloser closer = [] {
    process_pool = new Pool;
    // A forked child has none of the workers, so it can neither use nor destroy its parent's pool.
    call_after_fork([] { process_pool = new Pool; });
    return PoolCloser();
  }();
  return *process_pool;
}

class PoolUse {
 public:
  PoolUse() { ++pool_users; }
  PoolUse(const PoolUse&) = delete;
  PoolUse& operator=(const PoolUse&) = delete;
  ~PoolUse() { --pool_users; }
};

}  // namespace

void work_together(unsigned helpers, const std::function<void()>& work) {
  if (helpers == 0) return work();
  const PoolUse use;
  if (is_exiting) return work();
  the_pool().work_together(helpers, work);
}

}  // namespace tepui::runtime::host
