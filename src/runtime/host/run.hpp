// Runs a job that has only buffers on this machine's cores.
#pragma once

#include "cpu/kernel.hpp"
#include "runtime/job.hpp"

namespace tepui::runtime {

Outcome run_on_cpu(const cpu::Kernel& kernel, Job& job);

}  // namespace tepui::runtime
