// Gives a type to what has a literal one.
//
// `1` and `1.0` have no type of their own in HLSL: each takes that of the value it meets. Arithmetic on constants is
// folded in 64 bits as it is checked. What is left, such as `c ? 1 : 2` or `i * 0.5`, is typed here once its use is
// known.
#pragma once

#include "hlsl/check/context.hpp"

namespace tepui::hlsl::check {

inline bool has_literal_type(const Expression& value) {
  return value.type->is_numeric() && is_literal(value.type->basic);
}

/// `value`, which has a literal type, as `basic`, which is not literal.
const Expression* settle(Context& context, const Expression* value, Basic basic);
/// For a value whose use has no type for it: a float, or the first of int, uint and int64_t that holds its constants.
/// Any other value is returned as it is.
const Expression* settle(Context& context, const Expression* value);

}  // namespace tepui::hlsl::check
