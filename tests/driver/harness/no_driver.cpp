// In place of jobs.cpp, in a build without the driver.
#include "driver/harness/jobs.hpp"
#include "support/error.hpp"

namespace tepui::test {

bool has_driver() { return false; }

runtime::Job run_on_driver(std::span<const uint32_t> /*spirv*/, runtime::Job /*job*/,
                           const std::map<uint32_t, std::string>& /*specializations*/) {
  fail("this build has no driver");
}

}  // namespace tepui::test
