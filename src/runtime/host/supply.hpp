// The workgroups of a dispatch, from which threads take runs of consecutive ones.
#pragma once

#include <atomic>

#include "cpu/kernel.hpp"

namespace tepui::runtime::host {

class Supply {
 public:
  Supply(cpu::EntryPoint entry, cpu::Arguments& arguments, uint64_t groups, size_t workspace_size)
      : entry_(entry), arguments_(arguments), workspace_size_(workspace_size), all_{.end = groups} {}

  /// Runs up to `length` workgroups on this thread. Returns how many there were.
  uint64_t take(uint64_t length) { return take_from(all_, length); }

  /// Has `threads` threads run all that are left, and returns how many this thread ran. They start in order, unless
  /// `keeps_threads_apart`: then each thread has a part of its own, and helps with the others' when that is done.
  uint64_t share_among(unsigned threads, double microseconds_per_group, bool keeps_threads_apart);

 private:
  struct Part {
    std::atomic<uint64_t> next = 0;
    uint64_t end = 0;
  };

  uint64_t take_from(Part& part, uint64_t length);

  cpu::EntryPoint entry_;
  cpu::Arguments& arguments_;
  size_t workspace_size_;
  Part all_;
};

}  // namespace tepui::runtime::host
