#include "support/system/cores.hpp"

#include <algorithm>
#include <bit>
#include <thread>

#include "support/system/windows/win32.hpp"

namespace tepui {

unsigned available_cores() {
  // There is no mask for a process that spans several groups of 64 processors.
  DWORD_PTR own = 0, all = 0;
  if (GetProcessAffinityMask(GetCurrentProcess(), &own, &all) && own != 0) return std::popcount(own);
  return std::max(std::thread::hardware_concurrency(), 1U);
}

}  // namespace tepui
