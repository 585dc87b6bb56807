#include "batch.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "command_line.hpp"
#include "support/system/cores.hpp"
#include "support/system/program.hpp"

namespace tepui::cli {
namespace {

class Progress {
 public:
  explicit Progress(size_t count) : messages_(count) { print_message(bar()); }

  void finish(size_t index, std::string messages) {
    const std::lock_guard lock(mutex_);
    messages_[index] = std::move(messages);
    ++finished_;
    std::string text = has_bar_ ? "\r\033[K" : "";
    for (; reported_ < messages_.size() && messages_[reported_]; ++reported_)
      text += std::exchange(*messages_[reported_], {});
    print_message(text + bar());
  }

 private:
  std::string bar() const {
    constexpr size_t kWidth = 30;
    if (!has_bar_ || finished_ == messages_.size()) return "";
    return format("[{:<{}}] {}/{}", std::string(kWidth * finished_ / messages_.size(), '='), kWidth, finished_,
                  messages_.size());
  }

  const bool has_bar_ = can_redraw_standard_error();
  std::mutex mutex_;
  std::vector<std::optional<std::string>> messages_;
  size_t finished_ = 0;
  size_t reported_ = 0;
};

}  // namespace

void perform_batch(size_t count, unsigned threads, const std::function<std::string(size_t)>& perform) {
  if (count == 1) return print_message(perform(0));
  Progress progress(count);
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t index = next++; index < count; index = next++) progress.finish(index, perform(index));
  };
  const size_t wanted = std::min<size_t>(count, threads != 0 ? threads : available_cores());
  std::vector<std::jthread> others;
  while (others.size() + 1 < wanted) others.emplace_back(work);
  work();
}

}  // namespace tepui::cli
