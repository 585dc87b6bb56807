#include "runtime/host/executable.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "runtime/device_steps.hpp"
#include "runtime/host/supply.hpp"
#include "runtime/host/watchdog.hpp"
#include "support/error.hpp"
#include "support/stopwatch.hpp"
#include "support/system/cores.hpp"
#include "support/system/platform.hpp"
#include "targets/x86/processor.hpp"
#include "targets/x86/windows_entry.hpp"

namespace tepui::runtime::host {
namespace {

/// Work that takes less than this is over before a sleeping thread could help.
constexpr double kBriefMicroseconds = 20;
/// The same for a thread that is awake.
constexpr double kVeryBriefMicroseconds = 3;
/// Dispatches that have followed each other for this long are likely to go on, which keeps the threads awake.
constexpr double kLongSeriesMicroseconds = 50;
/// Work that was brief last time may not be now, so the caller looks at the clock this often.
constexpr uint64_t kRunsWhenAlone = 4;

uint64_t count_groups(const std::array<uint32_t, 3>& groups) {
  // The supply's counter goes on past the end, and must not wrap.
  constexpr uint64_t kMost = std::numeric_limits<uint64_t>::max() / 4;
  const uint64_t in_plane = uint64_t{groups[0]} * groups[1];
  if (groups[2] != 0 && in_plane > kMost / groups[2])
    fail("{}x{}x{} workgroups are too many", groups[0], groups[1], groups[2]);
  return in_plane * groups[2];
}

/// The dispatches that this thread has made with next to no time between them.
class Series {
 public:
  /// For a dispatch that starts now, the time below which it is not worth sharing.
  double brief_microseconds() {
    if (since_last_.milliseconds() * 1000 > kBriefMicroseconds) since_first_ = {};
    return since_first_.milliseconds() * 1000 > kLongSeriesMicroseconds ? kVeryBriefMicroseconds : kBriefMicroseconds;
  }
  void end_dispatch() { since_last_ = {}; }

 private:
  Stopwatch since_first_, since_last_;
};

}  // namespace

Executable::Executable(const cpu::Kernel& kernel)
    : code_(kIsWindows ? Pages::executable(x86::with_windows_entry(kernel.code)) : Pages::executable(kernel.code)),
      interface_(kernel.interface),
      workspace_size_(kernel.workspace_size),
      only_accumulates_(kernel.only_accumulates),
      microseconds_per_group_(std::numeric_limits<float>::infinity()) {
  x86::check_processor();
}

void Executable::dispatch(Bindings& bindings, const Launch& launch) const {
  if (!run(bindings.arguments(), launch)) fail_timeout(launch.timeout_seconds.value_or(0));
}

double Executable::expected_microseconds(const Launch& launch) const {
  const double for_each = microseconds_per_group_.load(std::memory_order_relaxed);
  return std::isinf(for_each) ? 0 : for_each * static_cast<double>(count_groups(launch.groups));
}

void Executable::run_one_group(cpu::Arguments& arguments) const {
  std::ranges::fill(arguments.groups, 1);
  Supply(reinterpret_cast<cpu::EntryPoint>(code_.data()), arguments, 1, workspace_size_).take(1);
}

bool Executable::run(cpu::Arguments& arguments, const Launch& launch) const {
  const uint64_t groups = count_groups(launch.groups);
  if (groups == 0) return true;
  std::ranges::copy(launch.base, arguments.base);
  std::ranges::copy(launch.groups, arguments.groups);
  Watchdog own_watchdog;
  std::optional<Watchdog::Watch> watch;
  if (launch.timeout_seconds)
    watch.emplace(launch.watchdog != nullptr ? *launch.watchdog : own_watchdog, *launch.timeout_seconds,
                  arguments.stop);

  const Stopwatch stopwatch;
  const auto microseconds = [&] { return stopwatch.milliseconds() * 1000; };
  Supply supply(reinterpret_cast<cpu::EntryPoint>(code_.data()), arguments, groups, workspace_size_);
  uint64_t taken = 0;
  thread_local Series series;
  const double brief = series.brief_microseconds();
  if (launch.threads == 0 && microseconds_per_group_ * static_cast<double>(groups) < brief) {
    const uint64_t length = (groups + kRunsWhenAlone - 1) / kRunsWhenAlone;
    do {
      taken += supply.take(length);
    } while (taken < groups && microseconds() < kBriefMicroseconds);
  }
  const unsigned wanted = launch.threads != 0 ? launch.threads : groups == 1 ? 1 : available_cores();
  taken += supply.share_among(static_cast<unsigned>(std::min<uint64_t>(wanted, groups)), microseconds_per_group_,
                              only_accumulates_);
  if (taken != 0)
    microseconds_per_group_.store(static_cast<float>(microseconds() / static_cast<double>(taken)),
                                  std::memory_order_relaxed);
  series.end_dispatch();

  watch.reset();
  return std::atomic_ref(arguments.stop).load() == 0;
}

}  // namespace tepui::runtime::host
