// Which types convert to which, what that costs in overload resolution, and the nodes that do it.
#pragma once

#include "hlsl/check/context.hpp"

namespace tepui::hlsl::check {

/// Whether a numeric value of the first's dimensions can become one of the second's: by repeating a scalar, by
/// dropping components, or between a vector and a matrix with as many.
bool dimensions_convert(const Type* from, const Type* to);

/// None if there is no implicit conversion. The costs of a call's arguments add up, and the least sum wins.
std::optional<uint64_t> conversion_cost(Context& context, const Type* from, const Type* to);

/// An implicit conversion.
const Expression* convert(Context& context, const Expression* value, const Type* to);
const Expression* cast(Context& context, const Expression* value, const Type* to, source::Position position);
/// Of a numeric value or an enum. The dimensions stay.
const Expression* convert_components(Context& context, const Expression* value, Basic to);

/// An enum as its integer. Any other value, and one of an `enum class`, is returned as it is.
const Expression* decay_enum(Context& context, const Expression* value);
/// The struct in a ConstantBuffer or TextureBuffer. Any other value is returned as it is.
const Expression* open_contents(Context& context, const Expression* value);
/// The bool that a statement tests.
const Expression* to_condition(Context& context, const Expression* value);

/// `what` names the use, for the error if the value is not a constant integer.
int64_t constant_integer(Context& context, const Expression& value, std::string_view what);

}  // namespace tepui::hlsl::check
