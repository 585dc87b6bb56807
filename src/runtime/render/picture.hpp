// Draws a job's fragment shader over its whole target, with the renderer and the fragment stage that the driver uses.
// The buffers and the device addresses are the job's own, in a table, as for a compute shader.
#pragma once

#include "runtime/job.hpp"
#include "targets/target.hpp"

namespace tepui::runtime::render {

/// Compiles a specialized module for this job, and draws it.
Outcome draw_picture(ir::Module& module, const targets::Options& options, Job& job);

}  // namespace tepui::runtime::render
