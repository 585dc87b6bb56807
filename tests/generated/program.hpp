// Random compute shaders whose results are fully defined, whatever the subgroup size and the order of invocations.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "runtime/job.hpp"

namespace tepui::test {

/// GLSL. Deleting a line, or a block with its braces, leaves it defined if it still compiles.
std::string generate_program(uint32_t seed);

/// Inputs for that program. Its results are in all of the buffers.
runtime::Job generate_job(uint32_t seed);

/// Deletes lines and blocks for as long as `still_fails`.
std::string reduce_program(const std::string& program, const std::function<bool(const std::string&)>& still_fails);

}  // namespace tepui::test
