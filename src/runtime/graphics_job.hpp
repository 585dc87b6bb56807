// Runs a job that has images, a target or printing on a device that has only buffers. graphics/lower.hpp makes the
// shader's half of that change.
#pragma once

#include <functional>

#include "graphics/lower.hpp"
#include "runtime/job.hpp"

namespace tepui::runtime {

/// The contents of graphics::kDescriptorsBinding, for which the job's texels are not needed. Fails if an image or a
/// sampler does not suit the shader.
std::vector<graphics::Descriptor> descriptor_table(const Job& job, std::span<const graphics::ImageBinding> bindings);

/// The same for one variable that is no array.
graphics::Descriptor describe(const Job& job, const graphics::ImageBinding& binding);

Outcome run_with_buffers(const graphics::Bindings& bindings, Job& job, const std::function<Outcome(Job&)>& device);

}  // namespace tepui::runtime
