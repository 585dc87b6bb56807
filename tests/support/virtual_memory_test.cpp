#include "support/system/virtual_memory.hpp"

#include <gtest/gtest.h>

#include <thread>

#ifdef _WIN32
#include <windows.h>
#else
#include <sys/mman.h>
#endif

namespace tepui {
namespace {

bool is_mapped(std::byte* page) {
#ifdef _WIN32
  MEMORY_BASIC_INFORMATION region{};
  return VirtualQuery(page, &region, sizeof region) != 0 && region.State != MEM_FREE;
#else
  return msync(page, 1, MS_ASYNC) == 0;
#endif
}

TEST(VirtualMemory, APartOfAReservationCanBeKept) {
  constexpr size_t kMiB = 1 << 20;
  const std::span<std::byte> reserved = reserve_pages(8 * kMiB), kept = keep_pages(reserved, 3 * kMiB, kMiB);
  EXPECT_EQ(kept.data(), reserved.data() + 3 * kMiB);
  kept.front() = std::byte{1};
  EXPECT_EQ(kept.back(), std::byte{0});
  unmap_pages(kept);
}

TEST(VirtualMemory, AThreadKeepsItsPagesUntilItEnds) {
  constexpr size_t kBytes = 16 << 20;
  std::byte* pages = nullptr;
  std::thread([&] {
    pages = pages_of_this_thread(kBytes);
    pages[kBytes - 1] = std::byte{1};
    EXPECT_EQ(pages_of_this_thread(1), pages);
    EXPECT_TRUE(is_mapped(pages));
  }).join();
  EXPECT_FALSE(is_mapped(pages));
}

}  // namespace
}  // namespace tepui
