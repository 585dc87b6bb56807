// HLSL compilers give every pointer that a function takes or derives the type of a local variable, wherever it really
// points, and store a value into a variable whose type differs in layout or image format. The IR is always well typed,
// so such an instruction gets its true type as it is read or inlined.
#pragma once

#include "ir/builder.hpp"

namespace tepui::ir {

/// Emits an instruction whose operands may not have the types that it expects. A pointer that it derives follows its
/// base, and a value that it loads or stores goes through a CopyLogical. Fails if that does not make it well typed.
Value emit_retyped(Builder& builder, const Expression& expression, Note notes = {});

}  // namespace tepui::ir
