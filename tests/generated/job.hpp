// Between a program's numbers and the bytes that a device works on.
#pragma once

#include "generated/evaluate.hpp"
#include "runtime/job.hpp"

namespace tepui::generated {

/// With the gate closed, a loop that waits on it never ends.
runtime::Job job_of(const Program& program, bool is_gate_open = true);

/// Describes the first difference between what a job has left and what it should have. It is empty if there is none.
std::string first_difference(const Program& program, const Evaluation& expected, const runtime::Job& job);

}  // namespace tepui::generated
