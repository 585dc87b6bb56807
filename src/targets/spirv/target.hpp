// The SPIR-V target: the optimizer, legalization and the writer.
#pragma once

#include "targets/target.hpp"
#include "writer/writer.hpp"

namespace tepui::spirv {

extern const targets::TargetInfo kTarget;

/// Whether a compile starts with optimize_for_any_constants().
bool specializes(const ir::Module& module, const passes::Options& options);
/// Does what does not depend on the values of the specialization constants, so that a caller can keep the result for
/// other values. It reads only the level, and what `options` strips and preserves.
void optimize_for_any_constants(ir::Module& module, const passes::Options& options);

writer::Binary compile_shader(ir::Module& module, const targets::Options& options);

}  // namespace tepui::spirv
