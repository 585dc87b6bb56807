// How many threads are worth running at once.
#pragma once

#include <filesystem>
#include <optional>

namespace tepui {

/// The cores that this process may run on, or fewer if a container's quota pays for fewer. At least 1.
unsigned available_cores();

/// The tightest CPU quota of the process's control group and those above it, in cores and rounded up. `root` is where
/// /proc and /sys are.
std::optional<unsigned> cores_by_quota(const std::filesystem::path& root = "/");

}  // namespace tepui
