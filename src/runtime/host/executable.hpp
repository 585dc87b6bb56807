// Compiled code that is mapped once, and then dispatched any number of times from any threads.
#pragma once

#include <array>
#include <atomic>
#include <optional>

#include "runtime/host/bindings.hpp"
#include "runtime/host/pages.hpp"

namespace tepui::runtime::host {

class Watchdog;

struct Launch {
  std::array<uint32_t, 3> groups = {1, 1, 1};
  /// 0 for one on each core, or for the caller's alone if the work is too brief to be worth waking others.
  unsigned threads = 0;
  std::optional<double> timeout_seconds;
  Watchdog* watchdog = nullptr;       ///< If it is null, a time limit starts a thread for this dispatch alone.
  std::array<uint32_t, 3> base = {};  ///< The ID of the first workgroup.
};

class Executable {
 public:
  /// Fails if this processor cannot run it.
  explicit Executable(const cpu::Kernel& kernel);

  const wave::Interface& interface() const { return interface_; }

  /// Runs the workgroups on this thread and the pool's. One that waits for an earlier one makes progress.
  /// Fails if the time runs out.
  void dispatch(Bindings& bindings, const Launch& launch) const;
  /// The same for arguments that the caller has laid out, with their buffer table. Returns false if their flag to stop
  /// was set: by the time limit, by the code itself or by the caller.
  bool run(cpu::Arguments& arguments, const Launch& launch) const;

  /// How long that would take one thread, by the last dispatch. It is 0 before the first.
  double expected_microseconds(const Launch& launch) const;

  /// One workgroup on this thread, with no more ado. Throws only std::bad_alloc.
  void run_one_group(cpu::Arguments& arguments) const;

  std::span<const std::byte> code() const { return code_.bytes(); }

 private:
  Pages code_;
  wave::Interface interface_;
  size_t workspace_size_;
  bool only_accumulates_;
  /// How long a workgroup took one thread in the last dispatch. Only a hint.
  mutable std::atomic<float> microseconds_per_group_;
};

}  // namespace tepui::runtime::host
