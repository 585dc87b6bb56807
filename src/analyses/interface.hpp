// A module's interface as the public API gives it. reflection.hpp has what Tepui's own devices need of one entry point.
#pragma once

#include <string_view>

#include "ir/module.hpp"
#include "tepui/interface.hpp"

namespace tepui::analyses {

struct Resource;

/// Describes the entry points called `entry`, or all if that is empty. `frozen` is `module` with its specialization
/// constants at their defaults, and gives the sizes. Linear for each entry point.
Interface interface_of(const ir::Module& module, const ir::Module& frozen, std::string_view entry);

/// Vulkan's names in lower case, such as `tessellation_control` and `storage_buffer`.
std::string_view name_of(Interface::Stage stage);
std::string_view name_of(Interface::Descriptor kind);

/// Whether its kind or its declaration forbids the shader to write it.
bool is_read_only(const ir::Module& module, const Resource& resource);

}  // namespace tepui::analyses
