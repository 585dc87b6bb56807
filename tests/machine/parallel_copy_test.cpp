#include "machine/parallel_copy.hpp"

#include <gtest/gtest.h>

#include <array>
#include <numeric>

namespace tepui::machine {
namespace {

constexpr uint32_t kPlaces = 5;

/// Tries every parallel copy among five places, of which the first `registers` are registers and the rest slots.
void try_every_copy(uint32_t registers) {
  auto location = [&](uint32_t place) {
    return place < registers ? Location::in_register(place) : Location::in_slot(place);
  };
  for (uint32_t code = 0; code < 5 * 5 * 5 * 5 * 5; ++code) {
    std::array<uint32_t, kPlaces> source{};
    ParallelCopy copy;
    size_t needed = 0;
    for (uint32_t place = 0, rest = code; place < kPlaces; ++place, rest /= kPlaces) {
      source[place] = rest % kPlaces;
      needed += source[place] != place ? 1 : 0;
      copy.add(location(place), location(source[place]), {});
    }
    std::vector<Transfer> ordered;
    copy.order(0, location(kPlaces), ordered);

    std::array<uint32_t, kPlaces + 1> held{};
    std::iota(held.begin(), held.end(), 0u);
    for (const Transfer& transfer : ordered) {
      ASSERT_TRUE(!transfer.is_swap || (transfer.to.is_register() && transfer.from.is_register()));
      if (transfer.is_swap)
        std::swap(held[transfer.to.index], held[transfer.from.index]);
      else
        held[transfer.to.index] = held[transfer.from.index];
    }
    for (uint32_t place = 0; place < kPlaces; ++place) ASSERT_EQ(held[place], source[place]) << code;
    ASSERT_LE(ordered.size(), registers == kPlaces ? needed : needed + needed / 2) << code;
  }
}

// This includes cycles through every register, which leave none free.
TEST(ParallelCopy, OrdersEveryCopyAmongRegisters) { try_every_copy(kPlaces); }
TEST(ParallelCopy, OrdersEveryCopyWithSlots) { try_every_copy(2); }

TEST(ParallelCopy, WritesALocationOnce) {
  ParallelCopy copy;
  copy.add(Location::in_register(1), Location::in_register(0), {});
  copy.add(Location::in_register(1), Location::in_register(2), {});
  std::vector<Transfer> ordered;
  copy.order(0, Location::in_slot(0), ordered);
  EXPECT_EQ(ordered.size(), 1u);
}

}  // namespace
}  // namespace tepui::machine
