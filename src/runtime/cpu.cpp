// Builds a kernel's arguments from a job, and hands out runs of workgroups to one thread on each core.
#include "runtime/cpu.hpp"

#include <xmmintrin.h>

#include <algorithm>
#include <atomic>
#include <barrier>
#include <chrono>
#include <condition_variable>
#include <limits>
#include <mutex>
#include <thread>

#include "runtime/cpu_pages.hpp"
#include "runtime/device_steps.hpp"
#include "support/error.hpp"
#include "support/stopwatch.hpp"

namespace tepui::runtime {
namespace {

/// Enough to even out workgroups of unequal cost, and few enough that taking one costs nothing.
constexpr uint64_t kRunsPerThread = 64;

void check_processor() {
  // Every processor with these has F16C, LZCNT and BMI1 too.
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi2"))
    fail("this CPU lacks AVX2, FMA or BMI2, which the x86-64 target needs; try --on vulkan");
}

uint64_t count_groups(const Job& job) {
  uint64_t count = uint64_t{job.groups[0]} * job.groups[1];
  if (__builtin_mul_overflow(count, job.groups[2], &count) || count > std::numeric_limits<uint64_t>::max() / 4)
    fail("{}x{}x{} workgroups are too many", job.groups[0], job.groups[1], job.groups[2]);
  return count;
}

/// The kernel's arguments, and aligned copies of the job's buffers for it to work on.
class Bindings {
 public:
  Bindings(const wave::Interface& interface, Job& job)
      : job_(job),
        storage_(sizeof(x86::Arguments) +
                 sizeof(x86::BufferEntry) * (interface.bound_buffer_count + 1 + job.buffers.size())),
        arguments_(new (storage_.data()) x86::Arguments) {
    std::ranges::copy(job.groups, arguments_->groups);
    arguments_->address_count = static_cast<uint32_t>(job.buffers.size());
    std::copy_n(job.push_constants.begin(), std::min<size_t>(job.push_constants.size(), x86::kMaxPushConstantBytes),
                arguments_->push_constants);

    auto* table = reinterpret_cast<x86::BufferEntry*>(arguments_ + 1);
    for (const Buffer& buffer : job.buffers) {
      if (buffer.bytes.size() > x86::kMaxBufferBytes)
        fail("a buffer has {} bytes, and the CPU's limit is {}", buffer.bytes.size(), x86::kMaxBufferBytes);
      const x86::BufferEntry entry = {copies_.emplace_back(buffer.bytes.size()).data(), buffer.bytes.size()};
      table[interface.bound_buffer_count + copies_.size()] = entry;
      for (const wave::BufferBinding& binding : interface.buffers) {
        if (!buffer.slot || buffer.slot->set != binding.set || buffer.slot->binding != binding.binding) continue;
        if (buffer.slot->element < binding.count) table[binding.first + buffer.slot->element] = entry;
      }
    }
  }

  x86::Arguments& arguments() { return *arguments_; }

  void restore() {
    for (size_t i = 0; i < copies_.size(); ++i) std::ranges::copy(job_.buffers[i].bytes, copies_[i].data());
    for (const Address& address : job_.addresses) {
      const std::span<std::byte> holder =
          address.holder ? std::span(copies_[*address.holder].data(), job_.buffers[*address.holder].bytes.size())
                         : std::span<std::byte>(arguments_->push_constants);
      write_address(holder, address, uint64_t{address.pointee + 1} << 32);
    }
  }

  void write_back() {
    for (size_t i = 0; i < copies_.size(); ++i)
      std::copy_n(copies_[i].data(), job_.buffers[i].bytes.size(), job_.buffers[i].bytes.begin());
  }

 private:
  Job& job_;
  Pages storage_;
  x86::Arguments* arguments_;
  std::vector<Pages> copies_;
};

/// Sets a flag, unless it is destroyed in time.
class Watchdog {
 public:
  Watchdog(double seconds, uint32_t& flag)
      : thread_([this, seconds, &flag](const std::stop_token& finished) {
          constexpr double kForever = 1e9;  // Longer would overflow the clock.
          std::unique_lock lock(mutex_);
          wake_.wait_for(lock, finished, std::chrono::duration<double>(std::min(seconds, kForever)),
                         [] { return false; });
          if (!finished.stop_requested()) std::atomic_ref(flag).store(1);
        }) {}

 private:
  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::jthread thread_;
};

/// The calling thread and `threads - 1` others, which wait between dispatches.
class Team {
 public:
  Team(unsigned threads, x86::EntryPoint entry, x86::Arguments& arguments, size_t workspace_size, uint64_t groups)
      : entry_(entry),
        arguments_(arguments),
        groups_(groups),
        run_length_(std::max<uint64_t>(groups / (threads * kRunsPerThread), 1)),
        meeting_(threads) {
    for (unsigned i = 0; i < threads; ++i) workspaces_.emplace_back(workspace_size);
    helpers_.reserve(threads);
    try {
      for (unsigned i = 1; i < threads; ++i) helpers_.emplace_back([this, i] { help(workspaces_[i].data()); });
    } catch (const std::system_error&) {
      // The threads that did start share the work.
      for (size_t i = helpers_.size() + 1; i < threads; ++i) meeting_.arrive_and_drop();
    }
  }
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;

  ~Team() {
    dismissed_ = true;
    meeting_.arrive_and_wait();
  }

  void dispatch() {
    next_ = 0;
    meeting_.arrive_and_wait();
    work(workspaces_[0].data());
    meeting_.arrive_and_wait();
  }

 private:
  void help(std::byte* workspace) {
    for (meeting_.arrive_and_wait(); !dismissed_; meeting_.arrive_and_wait()) {
      work(workspace);
      meeting_.arrive_and_wait();
    }
  }

  // Generated code has no type signature before it for the sanitizer to read.
  __attribute__((no_sanitize("undefined"))) void work(std::byte* workspace) {
    while (!std::atomic_ref(arguments_.stop).load()) {
      const uint64_t first = next_.fetch_add(run_length_);
      if (first >= groups_) return;
      entry_(&arguments_, workspace, first, std::min(run_length_, groups_ - first));
    }
  }

  x86::EntryPoint entry_;
  x86::Arguments& arguments_;
  uint64_t groups_, run_length_;
  std::atomic<uint64_t> next_ = 0;
  bool dismissed_ = false;
  std::barrier<> meeting_;
  std::vector<Pages> workspaces_;
  std::vector<std::jthread> helpers_;
};

}  // namespace

Outcome run_on_cpu(const x86::Kernel& kernel, Job& job) {
  check_processor();
  const Stopwatch mapping;
  const Pages code = Pages::executable(kernel.code);
  Outcome outcome = {.compile_ms = mapping.milliseconds(), .run_ms = std::numeric_limits<double>::infinity()};

  Bindings bindings(kernel.interface, job);
  const uint64_t groups = count_groups(job);
  const unsigned wanted = job.threads ? job.threads : std::thread::hardware_concurrency();
  const auto threads = static_cast<unsigned>(std::max<uint64_t>(std::min<uint64_t>(wanted, groups), 1));
  Team team(threads, reinterpret_cast<x86::EntryPoint>(code.data()), bindings.arguments(), kernel.workspace_size,
            groups);

  for (unsigned run = 0; run < std::max(job.repeat, 1U); ++run) {
    bindings.restore();
    std::optional<Watchdog> watchdog;
    if (job.timeout_seconds) watchdog.emplace(*job.timeout_seconds, bindings.arguments().stop);
    const Stopwatch running;
    const uint32_t own_mxcsr = _mm_getcsr();
    _mm_setcsr(job.callers_mxcsr.value_or(own_mxcsr));
    team.dispatch();
    _mm_setcsr(own_mxcsr);
    outcome.run_ms = std::min(outcome.run_ms, running.milliseconds());
    watchdog.reset();
    if (bindings.arguments().stop) fail_timeout(*job.timeout_seconds);
  }
  bindings.write_back();
  return outcome;
}

}  // namespace tepui::runtime
