// The values that a pipeline gives to a shader's specialization constants.
#pragma once

#include "ir/module.hpp"
#include "runtime/host/pipeline.hpp"

namespace tepui::runtime::host {

/// Makes the given values the constants' defaults, which the optimizer then fixes. They are bits, so that a NaN keeps
/// its payload.
void set_defaults(ir::Module& module, std::span<const Specialization> specializations);

}  // namespace tepui::runtime::host
