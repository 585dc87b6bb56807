// The optimizer as a whole.
#pragma once

#include <span>
#include <string_view>

#include "passes/options.hpp"

namespace tepui::passes {

void optimize(ir::Module& module, const Options& options);

/// The names that Options::disabled and Options::after_pass use.
std::span<const std::string_view> pass_names();

}  // namespace tepui::passes
