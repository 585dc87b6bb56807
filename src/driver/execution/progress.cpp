#include "driver/execution/progress.hpp"

namespace tepui::driver {
namespace {

/// More than a program has fences in flight, so that one look at each of them is not taken for spinning.
constexpr unsigned kPollsOfASpinner = 32;
/// To ask again at once about the same thing counts as this many polls.
constexpr unsigned kWeightOfRepeatedPoll = 16;
/// A thread that polls less often than this has other work.
constexpr std::chrono::microseconds kGapOfASpinner(100);
/// A century. The clock could not hold every later time.
constexpr uint64_t kLongestWait = uint64_t{100} * 365 * 24 * 3600 * 1'000'000'000;

struct Polls {
  unsigned vain_count = 0;
  /// What the thread last spun on. It is expected to do so in its next wait, until it lets time pass after a vain poll.
  const void* spun_on = nullptr;
  Clock::time_point last;
  const void* subject = nullptr;
};
thread_local Polls polls;

}  // namespace

std::optional<Clock::time_point> Progress::deadline_in(uint64_t nanoseconds) {
  if (nanoseconds > kLongestWait) return std::nullopt;
  return Clock::now() + std::chrono::nanoseconds(nanoseconds);
}

bool Progress::is_spinning(const void* subject) {
  if (polls.vain_count != 0 && Clock::now() - polls.last > kGapOfASpinner) polls = {};
  return polls.vain_count == kPollsOfASpinner || (subject != nullptr && subject == polls.spun_on);
}

void Progress::note_poll(bool was_met, const void* subject) {
  const unsigned weight = subject != nullptr && subject == polls.subject ? kWeightOfRepeatedPoll : 1;
  polls.vain_count = was_met ? 0 : std::min(polls.vain_count + weight, kPollsOfASpinner);
  if (polls.vain_count == kPollsOfASpinner) polls.spun_on = subject;
  polls.last = Clock::now();
  polls.subject = subject;
}

}  // namespace tepui::driver
