#include "driver/execution/queue_thread.hpp"

#include <pthread.h>

#include <system_error>

namespace tepui::driver {
namespace {

void number_binary_operations(Submission& submission) {
  for (CounterValue& wait : submission.waits)
    if (wait.numbers != nullptr) wait.value = wait.numbers->next_wait();
  for (CounterValue& signal : submission.signals)
    if (signal.numbers != nullptr) signal.value = signal.numbers->next_signal();
}

}  // namespace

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
  context_.progress.read([&] { std::ranges::for_each(submissions, number_binary_operations); });
  submitted_ += submissions.size();
  inbox_.change([&] { pending_.splice(pending_.end(), submissions); });
}

void QueueThread::wait_until_idle() {
  context_.progress.wait([&] { return completed_.value == submitted_; });
}

void QueueThread::serve() {
  pthread_setname_np(pthread_self(), "tepui-queue");
  while (true) {
    std::list<Submission> taken;
    inbox_.wait([&] { return is_closing_ || !pending_.empty(); });
    inbox_.read([&] {
      if (!is_closing_) taken.swap(pending_);
    });
    if (taken.empty()) return;

    const auto working = context_.progress.begin_work();
    try {
      for (const Submission& submission : taken) run(submission);
    } catch (const Refusal&) {
      return;  // The device is lost.
    } catch (const std::exception& error) {
      report_(error);
      return context_.progress.lose_device();
    }
  }
}

void QueueThread::run(const Submission& submission) {
  Progress& progress = context_.progress;
  for (const CounterValue& wait : submission.waits) progress.wait([&] { return wait.counter->value >= wait.value; });
  progress.refuse_if_lost();
  for (const CommandList* list : submission.lists) list->run(context_);
  progress.change([&] {
    for (const CounterValue& signal : submission.signals) {
      // The acquiring of a swapchain's image may have given a binary semaphore a later signal already.
      const bool is_overtaken = signal.numbers != nullptr && signal.counter->value > signal.value;
      if (!is_overtaken) signal.counter->value = signal.value;
    }
    ++completed_.value;
  });
}

}  // namespace tepui::driver
