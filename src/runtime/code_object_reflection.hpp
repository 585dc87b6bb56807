// Lets a finished code object be bound and run as a shader is.
#pragma once

#include "runtime/devices.hpp"
#include "runtime/emulator/code_object.hpp"

namespace tepui::runtime {

/// What a code object tells of its resources. It has no layouts, so buffers are plain bytes.
analyses::Reflection reflect(const emulator::Kernel& kernel);

}  // namespace tepui::runtime
