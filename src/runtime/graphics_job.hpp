// Runs a job that has images, a target or printing on a device that has only buffers. graphics/lower.hpp makes the
// shader's half of that change.
#pragma once

#include <functional>

#include "graphics/lower.hpp"
#include "runtime/job.hpp"

namespace tepui::runtime {

/// The descriptor of a variable that is no array. Fails if what the job has for it does not suit the shader.
graphics::Descriptor describe(const Job& job, const graphics::ImageBinding& binding);

Outcome run_with_buffers(const graphics::Bindings& bindings, Job& job, const std::function<Outcome(Job&)>& device);

}  // namespace tepui::runtime
