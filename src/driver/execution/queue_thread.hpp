// The thread that runs one queue's submissions in order. It starts with the first, and sleeps while there are none.
#pragma once

#include <exception>
#include <functional>
#include <list>
#include <vector>

#include "driver/execution/command_list.hpp"

namespace tepui::driver {

struct CounterValue {
  Counter* counter;
  uint64_t value = 0;
  SignalNumbers* numbers = nullptr;  ///< Those of a binary semaphore, which give the value when it is submitted.
};

struct Submission {
  std::vector<CounterValue> waits;
  std::vector<const CommandList*> lists;
  std::vector<CounterValue> signals;
};

class QueueThread {
 public:
  /// If a command throws, `report` gets the exception on the queue's thread, and then the device is lost.
  QueueThread(const Context& context, std::function<void(const std::exception&)> report);
  QueueThread(const QueueThread&) = delete;
  QueueThread& operator=(const QueueThread&) = delete;
  /// Submissions that have not begun are dropped.
  ~QueueThread();

  /// Takes all of them, or none if it throws. This and wait_until_idle() are for one thread at a time.
  void submit(std::list<Submission> submissions);
  void wait_until_idle();
  Progress& progress() const { return context_.progress; }

 private:
  void serve();
  void run(const Submission& submission);

  Context context_;
  std::function<void(const std::exception&)> report_;
  uint64_t submitted_ = 0;
  Counter completed_;

  Monitor inbox_;  ///< It guards the next two.
  std::list<Submission> pending_;
  bool is_closing_ = false;

  std::thread thread_;
};

}  // namespace tepui::driver
