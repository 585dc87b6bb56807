#include "runtime/host/watchdog.hpp"

#include <gtest/gtest.h>

#include <atomic>

namespace tepui::runtime::host {
namespace {

TEST(Watchdog, SetsOnlyTheFlagsOfWatchesThatRunOut) {
  constexpr double kLong = 1e6, kShort = 0.001;
  Watchdog watchdog;
  for (int round = 0; round < 3; ++round) {
    uint32_t spared = 0, stopped = 0;
    { const Watchdog::Watch watch(watchdog, kLong, spared); }
    const Watchdog::Watch watch(watchdog, kShort, stopped);
    while (std::atomic_ref(stopped) == 0) std::this_thread::yield();
    EXPECT_EQ(spared, 0);
  }
}

}  // namespace
}  // namespace tepui::runtime::host
