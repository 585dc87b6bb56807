// Lowers statements to the IR's constructs. Code that cannot be reached is left out.
#pragma once

#include "hlsl/lower/context.hpp"

namespace tepui::hlsl::lowering {

/// The parameters have been bound. A function that runs off its end returns an undefined value.
void lower_body(Context& context, const Function& function);

}  // namespace tepui::hlsl::lowering
