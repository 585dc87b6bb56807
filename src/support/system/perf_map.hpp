// Names generated code for Linux's perf, in the file /tmp/perf-PID.map that it reads.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

namespace tepui {

/// Any threads may call it at once. Fails if the file cannot be written.
void add_to_perf_map(std::span<const std::byte> code, std::string_view name);

}  // namespace tepui
