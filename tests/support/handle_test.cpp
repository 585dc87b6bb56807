#include "support/handle.hpp"

#include <gtest/gtest.h>

namespace tepui {
namespace {

using Thing = Handle<struct ThingTag>;

TEST(Handle, DefaultIsNoneAndZeroIsNot) {
  EXPECT_FALSE(Thing());
  EXPECT_TRUE(Thing(0));
}

TEST(Table, AddReturnsTheKeyOfTheNewElement) {
  Table<Thing, int> table;
  table.add(5);
  const Thing second = table.add(7);
  EXPECT_EQ(second.index(), 1U);
  EXPECT_EQ(table[second], 7);
}

}  // namespace
}  // namespace tepui
