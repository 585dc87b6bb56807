// What Windows has no counterpart of.
#include "support/error.hpp"
#include "support/system/children.hpp"
#include "support/system/perf_map.hpp"

namespace tepui {

void run_in_children(size_t /*count*/, unsigned /*parallel*/, double /*seconds*/,
                     const std::function<void(size_t, const Send&)>& /*task*/,
                     const std::function<void(size_t, const Ending&)>& /*ended*/) {
  fail("this command is not supported on Windows: it forks a process for each shader");
}

void add_to_perf_map(std::span<const std::byte> /*code*/, std::string_view /*name*/) {
  fail("a map for perf is not supported on Windows");
}

}  // namespace tepui
