// Runs a job that has only buffers on this machine's cores.
#pragma once

#include <functional>

#include "cpu/kernel.hpp"
#include "cpu/tuning/known_dispatch.hpp"
#include "runtime/host/bindings.hpp"
#include "runtime/job.hpp"

namespace tepui::runtime {

/// What the job tells wave code of its dispatch.
cpu::KnownDispatch foresee(const Job& job, const ir::Module& module, const wave::Interface& interface);

Outcome run_on_cpu(const cpu::Kernel& kernel, Job& job);

/// Calls `run` for each repetition, with fresh copies of the job's buffers, and leaves the last results in the job.
/// Returns the milliseconds of the fastest.
double repeat_on_copies(const wave::Interface& interface, Job& job, const std::function<void(host::Bindings&)>& run);

}  // namespace tepui::runtime
