// What a Kernel holds. Shader::kernel() makes it, and kernel.cpp and parameters.cpp use it.
#pragma once

#include <optional>
#include <string>
#include <vector>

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
  std::vector<bool> is_read_only;  ///< For each of the reflection's resources, by its declaration.
  std::string warnings;            ///< Of the compile. Each dispatch gives them again.
};

}  // namespace tepui
