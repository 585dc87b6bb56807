// Vulkan's memory model, in which each access says what GLSL's model says with a decoration of the variable.
#pragma once

#include "hlsl/lower/context.hpp"

namespace tepui::hlsl::lowering {

/// Gives the accesses to groupshared, Coherent and Volatile memory their operands, and removes those decorations. An
/// access to a resource that is not known yet counts as coherent if any resource is. Linear.
void use_vulkan_memory_model(Context& context);

}  // namespace tepui::hlsl::lowering
