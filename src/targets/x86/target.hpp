// The x86-64 target's row: an ELF object or assembly text, with the statistics that docs/commands.md lists.
#pragma once

#include "graphics/lower.hpp"
#include "targets/target.hpp"
#include "targets/x86/kernel.hpp"

namespace tepui::x86 {

extern const targets::TargetInfo kTarget;

struct CompiledShader {
  Kernel kernel;
  std::optional<graphics::Bindings> graphics;  ///< If it is a fragment shader, has images or prints.
};

/// Optimizes and compiles. The module is left as wave code.
CompiledShader compile_shader(ir::Module& module, const targets::Options& options,
                              const graphics::KnownDescriptors& known = {});

}  // namespace tepui::x86
