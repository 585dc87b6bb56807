#include "runtime/host/pages.hpp"

#include <gtest/gtest.h>

#include <new>

namespace tepui::runtime::host {
namespace {

TEST(Pages, ARefusalIsALackOfMemory) { EXPECT_THROW(Pages(size_t{1} << 60), std::bad_alloc); }

}  // namespace
}  // namespace tepui::runtime::host
