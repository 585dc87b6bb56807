// The x86-64 target's row: an ELF object or assembly text, with the statistics that docs/commands.md lists.
#pragma once

#include "cpu/fixed_function/lower.hpp"
#include "cpu/kernel.hpp"
#include "targets/target.hpp"
#include "targets/x86/compile.hpp"

namespace tepui::x86 {

extern const targets::TargetInfo kTarget;

struct CompiledShader {
  cpu::Kernel kernel;
  std::optional<cpu::GraphicsBindings> graphics;  ///< If it is a fragment shader, has images or prints.
};

/// Optimizes, tunes and compiles. The module is left as wave code.
CompiledShader compile_shader(ir::Module& module, const targets::Options& options,
                              const cpu::GraphicsOptions& graphics = {}, const Foresight& foresight = {});

}  // namespace tepui::x86
