// Checks that the CPU's code gives the same bits whatever float modes its caller has set.
#pragma once

#include "verify/spread.hpp"

namespace tepui::verify {

/// Runs the inputs of `source` with the usual modes, and again with denormals flushed and rounding toward zero.
/// Describes the first difference. None if there is none.
std::optional<std::string> check_float_modes(Spread& source, const std::function<Contents(runtime::Job)>& run_on_cpu);

}  // namespace tepui::verify
