// The optimizer as a whole.
#pragma once

#include <span>
#include <string_view>

#include "passes/options.hpp"

namespace tepui::passes {

void optimize(ir::Module& module, const Options& options);

/// What pays again once wave::lower() has exposed the scalars and the offsets.
void optimize_wave_code(ir::Module& module, const Options& options);

/// The names that Options::disabled and Options::after_pass use.
std::span<const std::string_view> pass_names();

}  // namespace tepui::passes
