// `tepui run --check`: interprets a shader on the user's own job, to find its first fault.
#pragma once

#include "runtime/job.hpp"
#include "targets/target.hpp"

namespace tepui::verify {

/// Fails at the first access out of range, race or use of a NaN, with its line and its invocation. It also fails if the
/// interpreter cannot run the shader, or passes the job's time limit.
void check_run(const ir::Module& module, const targets::Options& options, runtime::Job job, uint32_t subgroup_size);

}  // namespace tepui::verify
