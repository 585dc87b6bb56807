#include "support/system/cores.hpp"

#include <sched.h>

#include <algorithm>
#include <cstdint>
#include <thread>

#include "support/system/control_groups.hpp"

namespace tepui {
namespace {

unsigned cores_by_affinity() {
  cpu_set_t allowed;
  // The call fails on a machine with more processors than the set can hold.
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return std::thread::hardware_concurrency();
  return static_cast<unsigned>(CPU_COUNT(&allowed));
}

}  // namespace

unsigned available_cores() {
  static const unsigned cores = std::max(std::min(cores_by_affinity(), cores_by_quota().value_or(UINT32_MAX)), 1U);
  return cores;
}

}  // namespace tepui
