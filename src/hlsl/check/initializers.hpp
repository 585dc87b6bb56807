// Initializers, lists in braces, and constructors such as `float4(a, b)`. Braces only group: it is the leaves that
// count.
#pragma once

#include "hlsl/check/nodes.hpp"

namespace tepui::hlsl::check {

/// The result has this type, or where that is an array with no length, the length that the initializer gives it.
const Expression* check_initializer(Context& context, const syntax::Expression& initializer, const Type* type);

/// `type(arguments)`, for any type but an object.
const Expression* construct(Context& context, const Type* type, const Operands& arguments, source::Position position);

}  // namespace tepui::hlsl::check
