#include "runtime/host/supply.hpp"

#include <algorithm>
#include <thread>

#include "runtime/host/pool.hpp"
#include "support/system/virtual_memory.hpp"

namespace tepui::runtime::host {
namespace {

/// Enough to even out workgroups of unequal cost, and few enough that taking one costs nothing.
constexpr uint64_t kRunsPerThread = 64;
/// Brief workgroups come in longer runs, which keep a thread in one stream of memory, down to this many for each
/// thread.
constexpr double kLeastRunMicroseconds = 8;
constexpr uint64_t kFewestRunsPerThread = 4;

/// Runs grow shorter towards the end, down to about this, so that the threads finish together.
constexpr double kLastRunMicroseconds = 1;

uint64_t length_of_runs(uint64_t groups, unsigned threads, double microseconds_per_group) {
  const auto length_for = [&](uint64_t runs) { return std::max<uint64_t>(groups / (threads * runs), 1); };
  const double brief_run = kLeastRunMicroseconds / microseconds_per_group;
  if (brief_run >= static_cast<double>(length_for(kFewestRunsPerThread))) return length_for(kFewestRunsPerThread);
  return std::max(length_for(kRunsPerThread), static_cast<uint64_t>(brief_run));
}

}  // namespace

TEPUI_CALLS_GENERATED_CODE uint64_t Supply::take_from(Part& part, uint64_t length) {
  std::byte* workspace = pages_of_this_thread(workspace_size_);
  const uint64_t first = part.next.fetch_add(length);
  if (first >= part.end || std::atomic_ref(arguments_.stop).load() != 0) return 0;
  const uint64_t count = std::min(length, part.end - first);
  entry_(&arguments_, workspace, first, count);
  return count;
}

uint64_t Supply::share_among(unsigned threads, double microseconds_per_group, bool keeps_threads_apart) {
  const uint64_t first = all_.next;
  if (first >= all_.end) return 0;
  if (threads == 1) return take(all_.end);
  const uint64_t length = length_of_runs(all_.end, threads, microseconds_per_group);
  const auto last_length = static_cast<uint64_t>(
      std::clamp(kLastRunMicroseconds / microseconds_per_group, 1.0, static_cast<double>(length)));
  const auto take_run = [&](Part& part) {
    const uint64_t left = part.end - std::min(part.next.load(std::memory_order_relaxed), part.end);
    return take_from(part, std::clamp(left / (2 * uint64_t{threads}), last_length, length));
  };

  std::vector<Part> own_parts(keeps_threads_apart ? threads : 0);
  const uint64_t part_length = (all_.end - first + threads - 1) / threads;
  for (size_t i = 0; i < own_parts.size(); ++i) {
    own_parts[i].next = first + i * part_length;
    own_parts[i].end = std::min(first + (i + 1) * part_length, all_.end);
  }
  const std::span<Part> parts = keeps_threads_apart ? std::span(own_parts) : std::span(&all_, 1);

  const std::thread::id caller = std::this_thread::get_id();
  std::atomic<size_t> threads_come = 0;
  uint64_t taken_by_caller = 0;
  const auto help = [&] {
    const size_t own = threads_come++;
    uint64_t taken = 0;
    try {
      for (size_t i = 0; i < parts.size(); ++i)
        while (const uint64_t count = take_run(parts[(own + i) % parts.size()])) taken += count;
    } catch (const std::bad_alloc&) {
      // A worker that gets no workspace has taken nothing, and leaves the work to the others.
    }
    if (std::this_thread::get_id() == caller) taken_by_caller = taken;
  };
  // With its own workspace in place, this thread can finish the work whatever becomes of the others.
  pages_of_this_thread(workspace_size_);
  work_together(threads - 1, std::cref(help));
  all_.next = all_.end;
  return taken_by_caller;
}

}  // namespace tepui::runtime::host
