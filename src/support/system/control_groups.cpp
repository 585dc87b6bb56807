#include "support/system/control_groups.hpp"

#include <fstream>

namespace tepui {
namespace {

/// Version 2 of control groups has both numbers in one file, and version 1 a file for each. No quota is "max" or -1.
std::optional<unsigned> quota_of_group(const std::filesystem::path& folder) {
  int64_t quota = 0, period = 0;
  if (std::ifstream both(folder / "cpu.max"); both) {
    both >> quota >> period;
  } else {
    std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
    std::ifstream(folder / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<unsigned>((quota + period - 1) / period);
}

}  // namespace

std::vector<std::filesystem::path> control_group_folders(const std::string& controller,
                                                         const std::filesystem::path& root) {
  std::vector<std::filesystem::path> folders;
  std::ifstream groups(root / "proc/self/cgroup");
  // Each line is ID:CONTROLLERS:PATH, and version 2 has no controllers.
  for (std::string id, controllers, path;
       std::getline(groups, id, ':') && std::getline(groups, controllers, ':') && std::getline(groups, path);) {
    if (!controllers.empty() && ("," + controllers + ",").find("," + controller + ",") == std::string::npos) continue;
    for (auto group = std::filesystem::path(path).relative_path();; group = group.parent_path()) {
      folders.push_back(root / "sys/fs/cgroup" / controllers / group);
      if (group.empty()) break;
    }
  }
  return folders;
}

std::optional<unsigned> cores_by_quota(const std::filesystem::path& root) {
  std::optional<unsigned> tightest;
  for (const std::filesystem::path& folder : control_group_folders("cpu", root)) {
    const std::optional<unsigned> quota = quota_of_group(folder);
    if (quota && (!tightest || quota < tightest)) tightest = quota;
  }
  return tightest;
}

std::optional<uint64_t> memory_by_quota(const std::filesystem::path& root) {
  std::optional<uint64_t> tightest;
  for (const std::filesystem::path& folder : control_group_folders("memory", root)) {
    // For no limit, version 2 has "max" in the first file, and version 1 a huge number in the second.
    for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
      std::ifstream file(folder / name);
      if (uint64_t bytes = 0; file >> bytes && (!tightest || bytes < *tightest)) tightest = bytes;
    }
  }
  return tightest;
}

}  // namespace tepui
