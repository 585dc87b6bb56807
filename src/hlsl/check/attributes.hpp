// Checks attributes against a table: where each may stand, and what arguments it takes.
#pragma once

#include "hlsl/check/context.hpp"

namespace tepui::hlsl::check {

enum class AttributePlace : uint8_t {
  None = 0,
  Loop = 1 << 0,
  Branch = 1 << 1,  ///< An `if` or a `switch`.
  Function = 1 << 2,
  Global = 1 << 3,  ///< Also a `cbuffer` and its members.
  Parameter = 1 << 4,
  Field = 1 << 5,
  Local = 1 << 6,
  Struct = 1 << 7,
};
TEPUI_FLAG_OPERATORS(AttributePlace)

/// Leaves out, with a warning, those that are unknown, and silently those that cannot change the module.
Attributes check_attributes(Context& context, const syntax::Attributes& attributes, AttributePlace place);

}  // namespace tepui::hlsl::check
