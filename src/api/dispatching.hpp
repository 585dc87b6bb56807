// What Shader::run and Kernel::dispatch have in common.
#pragma once

#include <string>
#include <vector>

#include "support/error.hpp"
#include "tepui/tepui.hpp"

namespace tepui {

inline void check_memory(const Dispatch::Buffer& buffer) {
  if (buffer.bytes.data() == nullptr && !buffer.bytes.empty()) fail("the memory of '{}' is null", buffer.name);
}

/// Warnings about the shader called `name`, as Finished has them.
inline std::string as_lines(const std::string& name, const std::vector<std::string>& warnings) {
  std::string lines;
  for (const std::string& warning : warnings) lines += format("{}: warning: {}\n", name, warning);
  return lines;
}

}  // namespace tepui
