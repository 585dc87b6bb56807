#include "driver/execution/queue_thread.hpp"

#include <pthread.h>

#include <system_error>

namespace tepui::driver {

QueueThread::QueueThread(const Context& context, std::function<void(const std::exception&)> report)
    : context_(context), report_(std::move(report)) {}

QueueThread::~QueueThread() {
  inbox_.change([&] { is_closing_ = true; });
  if (thread_.joinable()) thread_.join();
}

void QueueThread::submit(std::list<Submission> submissions) {
  context_.progress.refuse_if_lost();
  if (!thread_.joinable()) {
    try {
      thread_ = std::thread([this] { serve(); });
    } catch (const std::system_error&) {
      throw Refusal{VK_ERROR_OUT_OF_HOST_MEMORY};
    }
  }
  submitted_ += submissions.size();
  inbox_.change([&] { pending_.splice(pending_.end(), submissions); });
}

void QueueThread::wait_until_idle() {
  context_.progress.wait([&] { return completed_.value == submitted_; });
}

void QueueThread::serve() {
  pthread_setname_np(pthread_self(), "tepui-queue");
  try {
    while (true) {
      std::list<Submission> taken;
      inbox_.wait([&] {
        if (!is_closing_) taken.swap(pending_);
        return is_closing_ || !taken.empty();
      });
      if (taken.empty()) return;
      for (const Submission& submission : taken) run(submission);
    }
  } catch (const Refusal&) {
    // A wait found that the device is lost.
  } catch (const std::exception& error) {
    report_(error);
    context_.progress.lose_device();
  }
}

void QueueThread::run(const Submission& submission) {
  Progress& progress = context_.progress;
  for (const CounterValue& wait : submission.waits) {
    progress.wait([&] { return wait.counter->value >= wait.value; });
    if (wait.is_reset_by_wait) progress.change([&] { --wait.counter->value; });
  }
  for (const CommandList* list : submission.lists) {
    progress.refuse_if_lost();
    list->run(context_);
  }
  progress.change([&] {
    for (const CounterValue& signal : submission.signals) signal.counter->value = signal.value;
    ++completed_.value;
  });
}

}  // namespace tepui::driver
