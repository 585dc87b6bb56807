#include "runtime/host/executable.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <thread>

#include "runtime/device_steps.hpp"
#include "runtime/host/pool.hpp"
#include "runtime/host/watchdog.hpp"
#include "support/error.hpp"
#include "support/stopwatch.hpp"
#include "support/system/cores.hpp"
#include "support/system/platform.hpp"
#include "support/system/virtual_memory.hpp"
#include "targets/x86/processor.hpp"
#include "targets/x86/windows_entry.hpp"

namespace tepui::runtime::host {
namespace {

/// Enough to even out workgroups of unequal cost, and few enough that taking one costs nothing.
constexpr uint64_t kRunsPerThread = 64;
/// Brief workgroups come in longer runs, which keep a thread in one stream of memory, down to this many for each
/// thread.
constexpr double kLeastRunMicroseconds = 8;
constexpr uint64_t kFewestRunsPerThread = 4;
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

/// The workgroups of a dispatch, from which threads take runs of consecutive ones.
class Supply {
 public:
  Supply(cpu::EntryPoint entry, cpu::Arguments& arguments, uint64_t groups, size_t workspace_size)
      : entry_(entry), arguments_(arguments), groups_(groups), workspace_size_(workspace_size) {}

  /// Runs up to `length` workgroups on this thread. Returns how many there were.
  TEPUI_CALLS_GENERATED_CODE uint64_t take(uint64_t length) {
    std::byte* workspace = pages_of_this_thread(workspace_size_);
    const uint64_t first = next_.fetch_add(length);
    if (first >= groups_ || std::atomic_ref(arguments_.stop).load() != 0) return 0;
    const uint64_t count = std::min(length, groups_ - first);
    entry_(&arguments_, workspace, first, count);
    return count;
  }

  /// Has `threads` threads run all that are left. Returns how many this thread ran.
  uint64_t share_among(unsigned threads, double microseconds_per_group) {
    if (next_ >= groups_) return 0;
    if (threads == 1) return take(groups_);
    const auto length_for = [&](uint64_t runs) { return std::max<uint64_t>(groups_ / (threads * runs), 1); };
    const double brief_run = kLeastRunMicroseconds / microseconds_per_group;
    length_ = brief_run >= static_cast<double>(length_for(kFewestRunsPerThread))
                  ? length_for(kFewestRunsPerThread)
                  : std::max(length_for(kRunsPerThread), static_cast<uint64_t>(brief_run));
    // With its own workspace in place, this thread can finish the work whatever becomes of the others.
    pages_of_this_thread(workspace_size_);
    work_together(threads - 1, [this] { help(); });
    return taken_by_caller_;
  }

 private:
  void help() {
    uint64_t taken = 0;
    try {
      while (const uint64_t count = take(length_)) taken += count;
    } catch (const std::bad_alloc&) {
      // A worker that gets no workspace has taken nothing, and leaves the work to the others.
    }
    if (std::this_thread::get_id() == caller_) taken_by_caller_ = taken;
  }

  cpu::EntryPoint entry_;
  cpu::Arguments& arguments_;
  uint64_t groups_;
  size_t workspace_size_;
  uint64_t length_ = 0, taken_by_caller_ = 0;
  const std::thread::id caller_ = std::this_thread::get_id();
  std::atomic<uint64_t> next_ = 0;
};

}  // namespace

Executable::Executable(const cpu::Kernel& kernel)
    : code_(kIsWindows ? Pages::executable(x86::with_windows_entry(kernel.code)) : Pages::executable(kernel.code)),
      interface_(kernel.interface),
      workspace_size_(kernel.workspace_size),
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
  taken += supply.share_among(static_cast<unsigned>(std::min<uint64_t>(wanted, groups)), microseconds_per_group_);
  if (taken != 0)
    microseconds_per_group_.store(static_cast<float>(microseconds() / static_cast<double>(taken)),
                                  std::memory_order_relaxed);
  series.end_dispatch();

  watch.reset();
  return std::atomic_ref(arguments.stop).load() == 0;
}

}  // namespace tepui::runtime::host
