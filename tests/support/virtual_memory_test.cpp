#include "support/system/virtual_memory.hpp"

#include <gtest/gtest.h>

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

}  // namespace
}  // namespace tepui
