// The arguments of --groups, --size and --timeout, for the commands that run a shader.
#pragma once

#include "runtime/job.hpp"

namespace tepui::cli {

std::array<uint32_t, 3> parse_groups(const std::string& text);
runtime::Target parse_size(const std::string& text);
double parse_seconds(const std::string& text);

}  // namespace tepui::cli
