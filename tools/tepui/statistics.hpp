// The JSON that --stats writes: one object on one line.
#pragma once

#include <optional>
#include <string>

#include "runtime/job.hpp"
#include "tepui/tepui.hpp"

namespace tepui::cli {

std::string compile_statistics(const std::string& input, const std::optional<std::string>& error, double compile_ms,
                               const Compiled& compiled);
std::string run_statistics(const runtime::Outcome& outcome);

}  // namespace tepui::cli
