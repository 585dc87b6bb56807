// What a Kernel holds. Shader::kernel() makes it, and kernel.cpp uses it.
#pragma once

#include <optional>
#include <string>

#include "analyses/reflection.hpp"
#include "runtime/host/executable.hpp"
#include "targets/x86/target.hpp"
#include "tepui/tepui.hpp"

namespace tepui {

struct Kernel::State {
  State(std::string shader_name, analyses::Reflection description, const x86::CompiledShader& compiled)
      : name(std::move(shader_name)),
        reflection(std::move(description)),
        graphics(compiled.graphics),
        executable(compiled.kernel) {}

  std::string name;
  analyses::Reflection reflection;
  std::optional<cpu::GraphicsBindings> graphics;  ///< If it has images or prints.
  runtime::host::Executable executable;
  std::string warnings;  ///< Of the compile. Each dispatch gives them again.
};

}  // namespace tepui
