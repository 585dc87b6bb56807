#include "support/system/virtual_memory.hpp"

#include <gtest/gtest.h>

#include <set>
#include <thread>

namespace tepui {
namespace {

TEST(VirtualMemory, APartOfAReservationCanBeKept) {
  constexpr size_t kMiB = 1 << 20;
  const std::span<std::byte> reserved = reserve_pages(8 * kMiB), kept = keep_pages(reserved, 3 * kMiB, kMiB);
  EXPECT_EQ(kept.data(), reserved.data() + 3 * kMiB);
  kept.front() = std::byte{1};
  EXPECT_EQ(kept.back(), std::byte{0});
  unmap_pages(kept);
}

TEST(VirtualMemory, AThreadKeepsItsPagesUntilItEnds) {
  std::set<std::byte*> places;
  constexpr size_t kThreads = 50, kBytes = 16 << 20;
  for (size_t round = 0; round < kThreads; ++round) {
    std::thread([&] {
      std::byte* const pages = pages_of_this_thread(kBytes);
      pages[kBytes - 1] = std::byte{1};
      EXPECT_EQ(pages_of_this_thread(1), pages);
      places.insert(pages);
    }).join();
  }
  EXPECT_LT(places.size(), kThreads);  // Only what was freed can be given again.
}

}  // namespace
}  // namespace tepui
