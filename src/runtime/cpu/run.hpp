// Runs a job that has only buffers on this machine's cores.
#pragma once

#include "runtime/job.hpp"
#include "targets/x86/kernel.hpp"

namespace tepui::runtime {

Outcome run_on_cpu(const x86::Kernel& kernel, Job& job);

}  // namespace tepui::runtime
