// Runs a job that has images, a target or printing on a device that has only buffers. cpu::lower_graphics() makes the
// shader's half of that change.
#pragma once

#include <functional>

#include "cpu/fixed_function/lower.hpp"
#include "runtime/job.hpp"

namespace tepui::runtime {

/// The contents of graphics::kDescriptorsBinding, for which the job's texels are not needed. Fails if an image or a
/// sampler does not suit the shader.
std::vector<graphics::Descriptor> descriptor_table(const Job& job, std::span<const cpu::ImageBinding> bindings);

/// All of one variable's descriptor, or nothing if it is an array.
cpu::KnownWords describe(const Job& job, const cpu::ImageBinding& binding);

Outcome run_with_buffers(const cpu::GraphicsBindings& bindings, Job& job, const std::function<Outcome(Job&)>& device);

}  // namespace tepui::runtime
