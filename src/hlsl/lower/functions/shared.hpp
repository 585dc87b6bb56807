// What the methods of objects have in common with the built-in functions.
#pragma once

#include "hlsl/lower/context.hpp"

namespace tepui::hlsl::lowering {

/// Lets the entry point take derivatives, which `what` needs. A workgroup gets an order of quads for that. It is an
/// error in a stage that has no quads.
void require_derivatives(Context& context, std::string_view what);

/// The atomic operation `op` on the scalar of `type` at `pointer`, which gives what was there. `operands` are in HLSL's
/// order, so the value to compare with comes first.
Value emit_atomic(Context& context, ir::Op op, const Type* type, ir::Value pointer, Values operands);

}  // namespace tepui::hlsl::lowering
