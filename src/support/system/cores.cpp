#include "support/system/cores.hpp"

#include <sched.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <string>
#include <thread>

#include "support/system/control_groups.hpp"

namespace tepui {
namespace {

namespace fs = std::filesystem;

/// Version 2 of control groups has both numbers in one file, and version 1 a file for each. No quota is "max" or -1.
std::optional<unsigned> quota_of_group(const fs::path& folder) {
  int64_t quota = 0, period = 0;
  if (std::ifstream both(folder / "cpu.max"); both) {
    both >> quota >> period;
  } else {
    std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
    std::ifstream(folder / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<unsigned>((quota + period - 1) / period);
}

unsigned cores_by_affinity() {
  cpu_set_t allowed;
  // The call fails on a machine with more processors than the set can hold.
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return std::thread::hardware_concurrency();
  return static_cast<unsigned>(CPU_COUNT(&allowed));
}

}  // namespace

std::optional<unsigned> cores_by_quota(const fs::path& root) {
  std::optional<unsigned> tightest;
  for (const fs::path& folder : control_group_folders("cpu", root)) {
    const std::optional<unsigned> quota = quota_of_group(folder);
    if (quota && (!tightest || quota < tightest)) tightest = quota;
  }
  return tightest;
}

unsigned available_cores() {
  static const unsigned cores = std::max(std::min(cores_by_affinity(), cores_by_quota().value_or(UINT32_MAX)), 1U);
  return cores;
}

}  // namespace tepui
