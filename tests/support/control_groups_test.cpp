#include "support/system/control_groups.hpp"

#include <gtest/gtest.h>

#include "common/scratch.hpp"

namespace tepui {
namespace {

TEST(ControlGroups, LimitMemoryInBothVersions) {
  const test::Scratch root;
  root.write("proc/self/cgroup", "0::/jobs/one\n");
  root.write("sys/fs/cgroup/jobs/one/memory.max", "max\n");
  EXPECT_EQ(memory_by_quota(root.path()), std::nullopt);
  root.write("sys/fs/cgroup/jobs/memory.max", "8589934592\n");
  EXPECT_EQ(memory_by_quota(root.path()), uint64_t{8} << 30);

  root.write("proc/self/cgroup", "4:memory:/docker/abc\n");
  root.write("sys/fs/cgroup/memory/docker/abc/memory.limit_in_bytes", "9223372036854771712\n");
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "4096\n");
  EXPECT_EQ(memory_by_quota(root.path()), 4096U);
}

}  // namespace
}  // namespace tepui
