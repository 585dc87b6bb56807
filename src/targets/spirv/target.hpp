// The SPIR-V target: the optimizer, legalization and the writer.
#pragma once

#include "targets/target.hpp"
#include "writer/writer.hpp"

namespace tepui::spirv {

extern const targets::TargetInfo kTarget;

writer::Binary compile_shader(ir::Module& module, const targets::Options& options);

}  // namespace tepui::spirv
