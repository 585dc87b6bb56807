// Values that are made leaf by leaf: casts of a number to any type, and flattened initializers. See tree.hpp.
#pragma once

#include "hlsl/lower/context.hpp"

namespace tepui::hlsl::lowering {

/// As ExpressionKind::Fill. Objects are left undefined. The code does not grow with the length of an array.
Value fill(Context& context, const Type* type, Value scalar);
/// As ExpressionKind::Flatten.
Value flatten(Context& context, const Type* type, Values operands);
/// The constant with these bits in its leaves.
Value from_bits(Context& context, const Type* type, List<uint64_t> bits);

}  // namespace tepui::hlsl::lowering
