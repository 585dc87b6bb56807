// Runs jobs on Tepui's Vulkan driver, for tests that want the same result from it as from the other devices.
#pragma once

#include <map>
#include <span>
#include <string>

#include "runtime/job.hpp"

namespace tepui::test {

/// A build with old Vulkan headers has none.
bool has_driver();

/// Returns the job with its results. Throws if the driver or the validation layer reports an error. The specialization
/// constants are in text, by ID.
runtime::Job run_on_driver(std::span<const uint32_t> spirv, runtime::Job job,
                           const std::map<uint32_t, std::string>& specializations = {});

}  // namespace tepui::test
