#include "support/system/control_groups.hpp"

#include <gtest/gtest.h>

#include "common/scratch.hpp"

namespace tepui {
namespace {

TEST(Cores, TheTightestQuotaAboveTheProcessCounts) {
  const test::Scratch root;
  root.write("proc/self/cgroup", "0::/jobs/one\n");
  root.write("sys/fs/cgroup/jobs/one/cpu.max", "max 100000\n");
  EXPECT_EQ(cores_by_quota(root.path()), std::nullopt);
  root.write("sys/fs/cgroup/jobs/cpu.max", "250000 100000\n");
  root.write("sys/fs/cgroup/cpu.max", "800000 100000\n");
  EXPECT_EQ(cores_by_quota(root.path()), 3U);
}

TEST(Cores, TheOlderControlGroupsCountToo) {
  const test::Scratch root;
  root.write("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(cores_by_quota(root.path()), 1U);
}

}  // namespace
}  // namespace tepui
