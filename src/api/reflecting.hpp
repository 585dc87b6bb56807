// What Shader::reflect and `tepui show interface --json` share.
#pragma once

#include "passes/options.hpp"
#include "tepui/interface.hpp"

namespace tepui {

/// The interface that `module` has with the entry point and the specialization of `options`.
Interface reflect_interface(ir::Module module, const passes::Options& options);

}  // namespace tepui
