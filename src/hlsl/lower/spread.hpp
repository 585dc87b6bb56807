// Spreads the two marks that hold for more than the value that they are written on.
//
// Both follow data through variables and calls, without regard to the order of the code or to the parts of a variable.
// That marks more than is needed, which is safe. Each is linear in the module.
#pragma once

#include "hlsl/lower/context.hpp"

namespace tepui::hlsl::lowering {

/// Gives NoContraction to the arithmetic that leads to an Emitter::precise(), or to all of it if the options say so.
void spread_precise(Context& context);
/// Gives NonUniform to the descriptors that an Emitter::non_uniform() leads to, and declares their capabilities.
void spread_non_uniform(Context& context);

}  // namespace tepui::hlsl::lowering
