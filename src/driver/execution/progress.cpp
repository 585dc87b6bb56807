#include "driver/execution/progress.hpp"

namespace tepui::driver {
namespace {

/// More than a program has fences in flight, so that one look at each of them is not taken for spinning.
constexpr unsigned kPollsOfASpinner = 32;
/// A thread that polls less often than this has other work.
constexpr std::chrono::microseconds kGapOfASpinner(100);
/// A century. The clock could not hold every later time.
constexpr uint64_t kLongestWait = uint64_t{100} * 365 * 24 * 3600 * 1'000'000'000;

struct VainPolls {
  unsigned count = 0;
  Clock::time_point last;
};
thread_local VainPolls vain_polls;

}  // namespace

std::optional<Clock::time_point> Progress::deadline_in(uint64_t nanoseconds) {
  if (nanoseconds > kLongestWait) return std::nullopt;
  return Clock::now() + std::chrono::nanoseconds(nanoseconds);
}

bool Progress::is_spinning() {
  if (Clock::now() - vain_polls.last > kGapOfASpinner) vain_polls.count = 0;
  return vain_polls.count >= kPollsOfASpinner;
}

void Progress::note_poll(bool was_met) {
  vain_polls = {.count = was_met ? 0 : vain_polls.count + 1, .last = Clock::now()};
}

}  // namespace tepui::driver
