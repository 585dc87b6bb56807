// What the module declares once all of its code is there.
#pragma once

#include "hlsl/lower/context.hpp"

namespace tepui::hlsl::lowering {

/// The entry points with the variables that they use, the memory model, and the capabilities that follow from types.
void finish_preamble(Context& context);

}  // namespace tepui::hlsl::lowering
