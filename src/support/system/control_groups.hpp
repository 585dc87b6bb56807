// The limits that Linux's control groups, and so containers, put on this process. In each function, `root` is where
// /proc and /sys are.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace tepui {

/// The folders of the process's groups and of those above them, which may have files of this controller.
std::vector<std::filesystem::path> control_group_folders(const std::string& controller,
                                                         const std::filesystem::path& root);

/// The tightest quota of time, in cores and rounded up.
std::optional<unsigned> cores_by_quota(const std::filesystem::path& root = "/");

/// The tightest limit on memory, in bytes.
std::optional<uint64_t> memory_by_quota(const std::filesystem::path& root = "/");

}  // namespace tepui
